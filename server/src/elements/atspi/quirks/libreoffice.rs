//! LibreOffice.
//!
//! LibreOffice gives the name of whichever toolkit draws it, so it has no `QUIRKS`. These functions are called for
//! every app instead.

use std::collections::HashMap;

use crate::elements::model::{Node, Role};

/// LibreOffice has a second menu bar, of no height, whose items claim to lie over its toolbar.
pub fn is_phantom_menu_bar(node: &Node) -> bool {
    node.role == Role::MenuBar && node.extents.is_none()
}

/// Whether a cell with these attributes has the formula `wanted`. None if that cannot be known.
pub fn has_formula(attributes: &HashMap<String, String>, wanted: &str) -> Option<bool> {
    let plain = |formula: &str| formula.replace(['\\', ' '], "").replace(';', ",").to_uppercase();
    let reported = attributes.get("Formula").map_or("", String::as_str);
    // LibreOffice cuts a formula off at its first colon or semicolon, and leaves the backslash that escaped it.
    if reported.ends_with('\\') && plain(wanted).starts_with(&plain(reported)) {
        return None;
    }
    Some(!reported.is_empty() && plain(reported) == plain(wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_that_was_cut_off_is_neither_right_nor_wrong() {
        let has = |reported: &str, wanted| has_formula(&[("Formula".into(), reported.into())].into(), wanted);
        assert_eq!(has("A1+B1", "a1 + b1"), Some(true));
        assert_eq!(has("SUM(A1\\", "SUM(A1:A3)"), None);
        assert_eq!([has("SUM(A1\\", "MAX(A1:A3)"), has("", "A1")], [Some(false); 2]);
    }
}

//! LibreOffice.
//!
//! LibreOffice gives the name of whichever toolkit draws it, so it has no `QUIRKS`. These functions are called for
//! every app instead.

use std::collections::HashMap;

use crate::elements::atspi::bus::Bus;
use crate::elements::atspi::error::{AppResult, optional};
use crate::elements::model::{Node, Role};

/// LibreOffice has a second menu bar, of no height, whose items claim to lie over its toolbar.
pub fn is_phantom_menu_bar(node: &Node) -> bool {
    node.role == Role::MenuBar && node.extents.is_none()
}

/// A paragraph on a slide claims to start at its shape's left edge, however it is aligned. Its characters know better.
pub async fn correct_slides(bus: &Bus, window: &mut Node) -> AppResult<()> {
    let mut unvisited = vec![(window, false)];
    while let Some((node, is_on_slide)) = unvisited.pop() {
        let is_on_slide = is_on_slide || node.role == Role::DocumentPresentation;
        let has_text = |it: &&mut Node| it.role == Role::Paragraph && it.text.as_deref() > Some("");
        if let Some(shape) = node.extents.filter(|_| is_on_slide) {
            for paragraph in node.children.iter_mut().filter(has_text) {
                let first = optional(bus.character_extents(&paragraph.object, 0)).await?.flatten();
                if let (Some(first), Some(own)) = (first, paragraph.extents) {
                    paragraph.correction.0 = (first.x.min(shape.right() - own.width) - own.x).max(0);
                }
            }
        }
        unvisited.extend(node.children.iter_mut().map(|child| (child, is_on_slide)));
    }
    Ok(())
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

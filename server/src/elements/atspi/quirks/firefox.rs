//! Firefox.
//!
//! Firefox also claims to have set a field's text when it has not. That needs no flag here, because text that is set
//! on request is read back in every toolkit, and typed if nothing has changed.

use super::{Cache, Quirks};
use crate::elements::model::{Node, Role, State, Toolkit};

pub const QUIRKS: Quirks = Quirks {
    toolkit: Toolkit { name: "Gecko", is_browser: true, selects_when_closed: true, ..Toolkit::PLAIN },
    cache: Cache::OnlyForSearches,
    correct_tree,
    ..Quirks::NONE
};

/// A time input is a plain panel, where a date input has the role for both.
fn correct_tree(node: &mut Node) {
    let has_parts = node.children.first().is_some_and(|part| part.role.is(&[Role::SpinButton, Role::Entry]))
        && node.children.iter().any(|part| part.role == Role::SpinButton);
    if node.role == Role::Panel && node.has(State::Editable) && has_parts {
        node.role = Role::DateEditor;
    }
    node.children.iter_mut().for_each(correct_tree);
}

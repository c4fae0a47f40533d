//! Firefox.
//!
//! The "select" action of a closed select's option reports success and does nothing, so `selects_when_closed` stays off.
//!
//! Firefox also claims to have set a field's text when it has not. That needs no flag here, because text that is set
//! on request is read back in every toolkit, and typed if nothing has changed.

use agent_bridge_protocol::Rect;

use super::{Cache, Quirks};
use crate::elements::model::{Kind, Node, Role, State, Toolkit};

pub const QUIRKS: Quirks = Quirks {
    toolkit: Toolkit {
        name: "Gecko",
        is_browser: true,
        takes_points_in_pixels: true,
        overlay_bar_width: 12,
        ..Toolkit::PLAIN
    },
    cache: Cache::OnlyForSearches,
    has_menu_surfaces: true,
    correct_tree: |root| {
        mark_time_inputs(root);
        reveal_transparent(root, None);
    },
    ..Quirks::NONE
};

/// Firefox says that a transparent control is not showing, and does not notice when a hover makes it opaque. So a
/// control is taken to show if it lies within all of its containers. `clip` is what those of a page have in common.
fn reveal_transparent(node: &mut Node, clip: Option<Rect>) {
    let is_inside = clip.zip(node.extents).is_some_and(|(clip, own)| clip.intersection(own) == Some(own));
    let is_control =
        matches!(node.kind(), Kind::Control | Kind::Field) && !node.role.word().starts_with("menu");
    if is_inside && is_control && node.has(State::Visible) && !node.has(State::Showing) {
        node.states.insert(State::Showing);
        node.is_transparent = true;
    }
    let clip = match node.role {
        _ if !node.has(State::Showing) => None,
        Role::DocumentWeb => node.extents,
        _ => clip.zip(node.extents).and_then(|(clip, own)| clip.intersection(own)),
    };
    node.children.iter_mut().for_each(|child| reveal_transparent(child, clip));
}

/// A time input is a plain panel, where a date input has the role for both.
fn mark_time_inputs(node: &mut Node) {
    let has_parts = node.children.first().is_some_and(|part| part.role.is(&[Role::SpinButton, Role::Entry]))
        && node.children.iter().any(|part| part.role == Role::SpinButton);
    if node.role == Role::Panel && node.has(State::Editable) && has_parts {
        node.role = Role::DateEditor;
    }
    node.children.iter_mut().for_each(mark_time_inputs);
}

//! GTK 3, and GTK 2, which shares its accessibility code.
//!
//! GTK 3 runs an app's handler while it is still dispatching our request, and the handler may run a modal dialog.
//! If anything more arrives on that connection meanwhile, even the news that we have closed it, the app deadlocks
//! at its next key. So we give each request a connection to itself.

use std::collections::HashMap;

use super::{Cache, Quirks};
use crate::elements::model::{Feature, Node, Role, State, Toolkit};

pub const QUIRKS: Quirks = Quirks {
    toolkit: Toolkit { name: "gtk", selects_when_closed: true, ..Toolkit::PLAIN },
    other_names: &["GAIL"],
    cache: Cache::AfterRegistering,
    needs_direct_requests: true,
    has_popover_surfaces: true,
    has_children_that_deny_showing: |node| node.role == Role::ScrollPane && node.has(State::Showing),
    correct_tree,
    ..Quirks::NONE
};

/// A viewport that is scrolled by more than its own size takes itself to be out of view. The cells of a table do
/// the opposite, and claim to show wherever they are.
fn correct_tree(node: &mut Node) {
    let is_scroll_pane = node.role == Role::ScrollPane && node.has(State::Showing);
    for child in &mut node.children {
        if is_scroll_pane && child.role == Role::Viewport {
            child.states.insert(State::Showing);
            child.extents = child.extents.or(node.extents);
        }
        if child.role == Role::TableCell && child.extents.is_none() && node.role.word() == "table" {
            child.hide();
        }
        // LibreOffice builds a combo box from a field and a button, and calls that button a combo box too.
        if node.role == Role::ComboBox && child.role == Role::ComboBox && child.children.is_empty() {
            child.role = Role::ToggleButton;
        }
        correct_tree(child);
    }
}

/// A GTK 3 menu has the extents of its title in the menu bar, while its items count from their popup's buffer.
///
/// Other toolkits copy this shape, so it is tested for in every app.
pub fn is_title_of_open_menu(node: &Node) -> bool {
    let is_showing_item = |item: &Node| item.has(State::Showing) && item.role.word().starts_with("menu");
    node.role == Role::Menu && node.children.iter().any(is_showing_item)
}

/// The sliders of a colour editor have the role of the whole editor.
pub fn is_colour_scale(node: &Node) -> bool {
    node.role == Role::ColorChooser && node.offers(Feature::Value)
}

/// A switch has the role of a toggle button, or in GTK 4 of a check box. Only its action tells it from those.
pub fn are_actions_of_switch(actions: &[String]) -> bool {
    actions.first().is_some_and(|action| action == "toggle")
}

/// Whether a node with these attributes is a widget of GTK 3 or GTK 4, which both name their switches' actions alike.
pub fn is_either_gtk(attributes: &HashMap<String, String>) -> bool {
    attributes.get("toolkit").is_some_and(|name| name.eq_ignore_ascii_case("gtk"))
}

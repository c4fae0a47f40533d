//! GTK 4.
//!
//! GTK 4 reports a position by adding up each ancestor's offset in its parent, which goes wrong in two ways. A
//! stack's page and that page's child are one widget, so its offset is counted twice. And each offset is measured
//! from inside the parent's padding and border, which the sum leaves out. Both faults are still in GTK 4.24.

use std::time::Duration;

use agent_bridge_protocol::Rect;

use super::{Cache, Quirks, gtk4_alerts, gtk4_padding};
use crate::elements::model::{Node, Role, State, Toolkit};
use crate::elements::outline::OutlineEntry;

pub const QUIRKS: Quirks = Quirks {
    toolkit: Toolkit {
        name: "GTK",
        action_delay: Duration::from_millis(250),
        clips_every_child: true,
        lists_only_nearby_options: true,
        omits_field_menus: true,
        ..Toolkit::PLAIN
    },
    cache: Cache::Ready,
    may_omit_rows: |node| node.role == Role::List && node.has(State::Showing),
    correct_tree,
    correct_positions,
    ..Quirks::NONE
};

/// No widget is this wide.
const IMPOSSIBLE_WIDTH: i32 = 1 << 20;
/// How much lower than its surface a popover may be. A drop-down list has a gap above it.
const MOST_GAP: i32 = 12;

fn correct_tree(node: &mut Node) {
    // For a widget that has never been drawn, GTK sends whatever is in its memory as the size.
    node.extents = node.extents.filter(|extents| extents.width < IMPOSSIBLE_WIDTH);
    if node.role == Role::ComboBox {
        node.text = take_choice(node).or(node.text.take());
    }
    for child in &mut node.children {
        // A row that its list leaves out has no role, and repeats the text of its field.
        if node.role == Role::List && child.role == Role::Invalid {
            (child.role, child.text) = (Role::ListItem, None);
        }
        // The titles of a column view have no role.
        if node.role == Role::TableRow && child.role == Role::Filler {
            child.role = Role::ColumnHeader;
        }
        correct_tree(child);
        if node.role != Role::ScrollPane && shrinks_its_child(child) {
            child.children[0].mark_misplaced();
        }
    }
}

/// Whether the widget draws its child scaled down to fit, which the child's positions leave out.
fn shrinks_its_child(node: &Node) -> bool {
    let (Some(own), [Node { extents: Some(inner), .. }]) = (node.extents, &node.children[..]) else {
        return false;
    };
    let ratio = |inner: i32, own: i32| f64::from(inner) / f64::from(own);
    let (across, down) = (ratio(inner.width, own.width), ratio(inner.height, own.height));
    node.role == Role::Panel && across > 1.05 && (across / down - 1.0).abs() < 0.03
}

/// libadwaita's combo row shows its choice as a list of one row. This makes that list plain layout, and returns its
/// text. The list that opens differs in that it is in a scroll pane.
fn take_choice(node: &mut Node) -> Option<String> {
    match (node.role, &mut node.children[..]) {
        (Role::ScrollPane, _) => None,
        (Role::List, [row]) => {
            let choice = OutlineEntry::of(row, None).name;
            (node.role, row.role) = (Role::Panel, Role::Panel);
            row.children.clear();
            Some(choice)
        }
        (_, children) => children.iter_mut().find_map(take_choice),
    }
}

fn correct_positions(root: &mut Node, popups: &[Rect]) {
    let Some(own) = root.extents else { return };
    // A window's own padding is known exactly, because the window gives its position from inside that.
    let padding = (own.x.saturating_neg(), own.y.saturating_neg());
    let parent = Parent { role: root.role, extents: Some(own), padding_of_each_child: None };
    root.children.iter_mut().for_each(|child| correct_below(child, parent, padding, popups));
}

#[derive(Clone, Copy)]
struct Parent {
    role: Role,
    /// As GTK reported them.
    extents: Option<Rect>,
    padding_of_each_child: Option<(i32, i32)>,
}

/// Sets the position correction of `node` and of the nodes below it. `shift` is this node's correction.
fn correct_below(node: &mut Node, parent: Parent, shift: (i32, i32), popups: &[Rect]) {
    // A popover's position means nothing until it is anchored to its surface.
    if node.role == Role::Menu && !fits_a_popup(node, popups) {
        return node.mark_misplaced();
    }
    let is_laid_out =
        |child: &&Node| child.has(State::Showing) && child.role != Role::Menu && !fits_a_popup(child, popups);
    let children: Vec<_> = node.children.iter().filter(is_laid_out).collect();
    let alert = gtk4_alerts::padding_of(node, &children);
    let known_padding = parent.padding_of_each_child.or(alert.as_ref().map(|padding| padding.own));
    let (dx, dy) = match known_padding.or_else(|| counted_twice(node, parent.extents)) {
        Some(correction) => correction,
        // The room around a popover's contents is for its shadow and arrow.
        None if fits_a_popup(node, popups) => (0, 0),
        None => gtk4_padding::estimate(node, parent.role, &children).unwrap_or_default(),
    };
    node.correction = shift;
    let padding_of_each_child = alert.and_then(|padding| padding.of_each_child);
    let own = Parent { role: node.role, extents: node.extents, padding_of_each_child };
    let shift = (shift.0.saturating_add(dx), shift.1.saturating_add(dy));
    // A web page comes from another process, and has none of these faults.
    for child in node.children.iter_mut().filter(|child| child.object.owner == node.object.owner) {
        correct_below(child, own, shift, popups);
    }
}

fn fits_a_popup(node: &Node, popups: &[Rect]) -> bool {
    let fits = |extents: Rect| {
        popups.iter().any(|popup| {
            popup.width.abs_diff(extents.width) <= 1
                && (-1..=MOST_GAP).contains(&popup.height.saturating_sub(extents.height))
        })
    };
    node.extents.is_some_and(fits)
}

fn offset(from: Rect, to: Rect) -> (i32, i32) {
    (to.x.saturating_sub(from.x), to.y.saturating_sub(from.y))
}

/// Returns the correction for a stack page whose offset was counted twice. Such a page has the size of its
/// only child, and that child repeats the page's offset.
fn counted_twice(page: &Node, stack: Option<Rect>) -> Option<(i32, i32)> {
    let [child] = &page.children[..] else { return None };
    let (page, child) = (page.extents?, child.extents?);
    let is_page = (page.width, page.height) == (child.width, child.height)
        && offset(stack?, page) == offset(page, child);
    is_page.then(|| offset(child, page))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::elements::model::Object;

    fn widget(role: Role, (width, height): (i32, i32), children: Vec<Node>) -> Node {
        let bare = Node::new(Object::new(":1.1", "/a"), role, String::new(), Default::default(), Vec::new());
        Node { extents: Some(Rect::new(0, 0, width, height)), children, ..bare }
    }

    #[test]
    fn what_is_drawn_scaled_has_no_place_but_what_is_scrolled_has() {
        let is_misplaced = |role, size| {
            let holder = widget(Role::Panel, (228, 470), vec![widget(Role::Panel, size, vec![])]);
            let mut root = widget(role, (228, 470), vec![holder]);
            correct_tree(&mut root);
            root.children[0].children[0].is_misplaced
        };
        assert!(is_misplaced(Role::Panel, (410, 852)));
        assert!(!is_misplaced(Role::ScrollPane, (410, 852)) && !is_misplaced(Role::Panel, (228, 852)));
    }
}

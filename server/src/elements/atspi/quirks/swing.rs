//! Java's Swing, through the ATK wrapper.
//!
//! The wrapper adds a component's offset in its real parent to the position of its accessible parent. That is
//! wrong wherever the two differ: for a window, a tab's page, a popup, and the items of a menu.

use agent_bridge_protocol::Rect;

use super::{Quirks, centring};
use crate::elements::model::{Node, Role, State, Toolkit};

pub const QUIRKS: Quirks = Quirks {
    toolkit: Toolkit { name: "J2SE-access-bridge", ..Toolkit::PLAIN },
    correct_tree,
    correct_positions,
    popups_share_coordinates: true,
    // An open popup is listed under its menu or select, and again at the front of the window's layered pane.
    reads_children_backwards: |node| node.role == Role::LayeredPane,
    ..Quirks::NONE
};

/// The most room that a popup has beside or below its items.
const MOST_BORDER: i32 = 16;

fn correct_tree(root: &mut Node) {
    measure_window(root);
    give_rows_their_roles(root);
}

/// An item of a list, select or tree has the role of the label that draws it. So has a table's cell, but that stays
/// text, because it is a new object at each read and would pass for an option that has just appeared.
fn give_rows_their_roles(node: &mut Node) {
    let item = match node.role {
        Role::List => Role::ListItem,
        Role::Tree | Role::TreeItem => Role::TreeItem,
        _ => Role::Label,
    };
    for child in &mut node.children {
        if child.role == Role::Label {
            child.role = item;
        }
        give_rows_their_roles(child);
    }
}

/// A window has no usable extents, but its root pane fills it, below the title bar.
fn measure_window(window: &mut Node) {
    let pane = window.children.iter().find(|child| child.role == Role::RootPane);
    if let Some(pane) = pane.and_then(|pane| pane.extents) {
        let (width, height) = (pane.right().saturating_add(pane.x), pane.bottom().saturating_add(pane.x));
        window.extents = Some(Rect::new(0, 0, width, height));
    }
}

fn correct_positions(root: &mut Node, popup_windows: &[Rect]) {
    // A popup that fits in the window is drawn there, as a panel of the layered pane.
    let is_popup_panel = |panel: &&Node| {
        panel.role == Role::Panel && matches!(&panel.children[..], [only] if only.role == Role::PopupMenu)
    };
    let layers = root.walk().filter(|node| node.role == Role::LayeredPane);
    let panels = layers.flat_map(|layers| &layers.children).filter(is_popup_panel);
    let mut popups = panels.filter_map(|panel| panel.extents).chain(popup_windows.iter().copied()).collect();
    correct_below(root, &mut popups);
    drop_copies_of_popups(root);
}

/// Whether `popup` is the second listing of a menu's or select's popup, whose items went to the first.
pub fn is_emptied_copy(popup: &Node) -> bool {
    popup.walk().all(|node| {
        node.role.is(&[
            Role::Window,
            Role::RootPane,
            Role::LayeredPane,
            Role::Panel,
            Role::PopupMenu,
            Role::Separator,
        ])
    })
}

fn drop_copies_of_popups(node: &mut Node) {
    match node.role {
        Role::LayeredPane => node.children.retain(|layer| !is_emptied_copy(layer)),
        _ => node.children.iter_mut().for_each(drop_copies_of_popups),
    }
}

fn correct_below(node: &mut Node, popups: &mut Vec<Rect>) {
    let Some(own) = node.corrected_extents() else { return };
    match node.role {
        Role::PageTabList => node.children.iter_mut().for_each(|tab| move_children(tab, Some(own))),
        Role::Menu if node.children.iter().any(|item| item.has(State::Showing)) => {
            let popup = take_popup_of(node, own, popups);
            move_children(node, popup);
        }
        Role::ComboBox => node.children.iter_mut().for_each(centre_on_contents),
        _ => {}
    }
    node.children.iter_mut().for_each(|child| correct_below(child, popups));
}

/// Makes the children of `node` count from `real_parent`. If that is unknown, they lose their positions.
fn move_children(node: &mut Node, real_parent: Option<Rect>) {
    let (from, to) = (node.corrected_extents(), real_parent);
    for child in &mut node.children {
        match from.zip(to) {
            Some((from, to)) => child.correction = (to.x.saturating_sub(from.x), to.y.saturating_sub(from.y)),
            None => child.mark_misplaced(),
        }
    }
}

/// Finds the popup that holds the items of `menu`: the nearest one of the right size.
fn take_popup_of(menu: &Node, title: Rect, popups: &mut Vec<Rect>) -> Option<Rect> {
    let items = menu.children.iter().filter_map(|item| item.extents).reduce(Rect::union)?;
    let is_border = |outer: i32, inner_end: i32, start: i32| {
        (-1..=MOST_BORDER).contains(&outer.saturating_sub(inner_end.saturating_sub(start)))
    };
    let fitting = popups.iter().enumerate().filter(|(_, popup)| {
        is_border(popup.width, items.right(), title.x) && is_border(popup.height, items.bottom(), title.y)
    });
    let distance = |popup: &Rect| u64::from(popup.x.abs_diff(title.x)) + u64::from(popup.y.abs_diff(title.y));
    let (index, _) = fitting.min_by_key(|(_, popup)| distance(popup))?;
    Some(popups.remove(index))
}

/// A select's popup is misplaced, but its contents are not.
fn centre_on_contents(popup: &mut Node) {
    let contents = popup.children.iter().filter_map(|child| child.extents).reduce(Rect::union);
    if let Some((own, contents)) = popup.extents.zip(contents).filter(|_| popup.role == Role::PopupMenu) {
        popup.correction = centring(own, contents);
    }
}

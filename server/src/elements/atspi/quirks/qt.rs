//! Qt.
//!
//! Selecting an option of a closed select only highlights it, so `selects_when_closed` stays off. Qt also leaves its
//! decorations out of a window's size, which `geometry` detects from that size.

use std::time::Duration;

use agent_bridge_protocol::Rect;

use super::Quirks;
use crate::elements::model::{Kind, Node, Role, State, Toolkit};

pub const QUIRKS: Quirks = Quirks {
    toolkit: Toolkit {
        name: "Qt",
        action_delay: Duration::from_millis(100),
        clips_every_child: true,
        ticks_only_on_box_and_label: true,
        ..Toolkit::PLAIN
    },
    hides_context_menus: true,
    correct_tree: |root| hide_what_is_clipped(root, None),
    correct_positions: fit_lists_to_popups,
    ..Quirks::NONE
};

/// The thickness of a scroll bar in Qt's usual styles, rounded up.
const SCROLL_BAR: i32 = 20;

/// Qt says that a widget is showing even while a scroll area hides all of it.
fn hide_what_is_clipped(node: &mut Node, clip: Option<Rect>) {
    let area = node.extents.map(|own| clip.map_or(Some(own), |clip| clip.intersection(own)));
    if area == Some(None) {
        node.states.remove(State::Showing);
    }
    // The rows of a closed list say that they show, too.
    if node.role == Role::List && !node.has(State::Showing) {
        node.hide();
    }
    // What is inside a control may be its popup, which nothing clips.
    let is_layout = matches!(node.kind(), Kind::Other | Kind::Group);
    let clip = if is_layout { area.map(Option::unwrap_or_default).or(clip) } else { None };
    // A select's list has no scroll bar below it, and its size tells which popup it is in.
    if node.role != Role::ComboBox {
        node.children.iter_mut().for_each(leave_out_scroll_bars);
    }
    node.children.iter_mut().for_each(|child| hide_what_is_clipped(child, clip));
}

/// The scroll bars of a list or table are not in the tree, and rows and cells claim to show behind them.
fn leave_out_scroll_bars(list: &mut Node) {
    let Some(view) = list.extents.filter(|_| ["list", "table"].contains(&list.role.word())) else { return };
    let is_too_wide =
        |row: &Node| row.extents.is_some_and(|row| row.x < view.x || row.right() > view.right());
    // Only a cell is narrow enough to lie mostly behind the bar at the side.
    let is_too_tall = |cell: &Node| {
        cell.role == Role::TableCell
            && cell.extents.is_some_and(|it| it.y < view.y || it.bottom() > view.bottom())
    };
    let without_bar = |length: i32, has_bar: bool| match has_bar && length > 2 * SCROLL_BAR {
        true => length - SCROLL_BAR,
        false => length,
    };
    // A child that was left unread is out of view in one direction or the other.
    let width = without_bar(
        view.width,
        list.children.iter().any(is_too_tall) || (list.role == Role::Table && list.unread > 0),
    );
    let height = without_bar(view.height, list.children.iter().any(is_too_wide));
    list.extents = Some(Rect { width, height, ..view });
}

/// A select's list lies inside the frame of its popup, which is not in the tree. Gives the list that frame's size,
/// by which it is then matched with the popup.
fn fit_lists_to_popups(node: &mut Node, popups: &[Rect]) {
    /// At the sides there is only a border. Above and below there can also be arrows that scroll.
    const MOST_FRAME: (i32, i32) = (12, 60);
    for child in &mut node.children {
        let is_open_list =
            node.role == Role::ComboBox && child.role == Role::List && child.has(State::Showing);
        let framed = |list: Rect| {
            let margins = |popup: &Rect| (popup.width - list.width, popup.height - list.height);
            let fits =
                |(dx, dy): &(i32, i32)| (0..=MOST_FRAME.0).contains(dx) && (0..=MOST_FRAME.1).contains(dy);
            let (dx, dy) = popups.iter().map(margins).find(fits)?;
            Some(Rect::new(list.x - dx / 2, list.y - dy / 2, list.width + dx, list.height + dy))
        };
        child.extents = child.extents.filter(|_| is_open_list).and_then(framed).or(child.extents);
        fit_lists_to_popups(child, popups);
    }
}

/// Whether a toolkit of this version is Qt 5, the only one with that number. Its window coordinates are garbled
/// for a window that is away from the screen's corner, but its screen coordinates are right.
pub fn needs_screen_coordinates(version: &str) -> bool {
    version.starts_with("5.")
}

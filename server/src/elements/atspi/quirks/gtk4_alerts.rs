//! The padding in libadwaita's alert dialogs. It differs above and below, so halving the spare room gets it wrong.
//! We recognise such a dialog's parts by the exact size of that room, and take the padding from libadwaita's style.

use agent_bridge_protocol::Rect;

use super::gtk4_padding::Room;
use crate::elements::model::{Node, Role};

struct Style {
    /// At both sides of the heading, the body and the app's own widget, and at the sides and below the buttons.
    edge: i32,
    above_message: i32,
    above_buttons: i32,
}

/// The usual style, and the one for a window of little height.
const STYLES: [Style; 2] = [
    Style { edge: 24, above_message: 32, above_buttons: 12 },
    Style { edge: 18, above_message: 24, above_buttons: 9 },
];
const BELOW_MESSAGE: i32 = 9;

/// Paddings at the left and the top.
pub struct Padding {
    pub own: (i32, i32),
    pub of_each_child: Option<(i32, i32)>,
}

/// Returns the padding if `node` holds an alert's message or its buttons. `children` are those that take up room.
pub fn padding_of(node: &Node, children: &[&Node]) -> Option<Padding> {
    let room = room_after(node, children.iter().copied()).filter(|_| node.role == Role::Panel)?;
    STYLES.iter().find_map(|style| {
        let has_edges = |child: &&Node| room_after(child, &child.children) == Some((2 * style.edge, 0));
        if room == (0, style.above_message + BELOW_MESSAGE) && children.iter().any(has_edges) {
            return Some(Padding { own: (0, style.above_message), of_each_child: Some((style.edge, 0)) });
        }
        let holds_buttons = room == (2 * style.edge, style.above_buttons + style.edge)
            && children.iter().all(|child| child.role == Role::Button);
        holds_buttons.then_some(Padding { own: (style.edge, style.above_buttons), of_each_child: None })
    })
}

/// How much more room there is after the children than before them, across and down.
fn room_after<'a>(node: &Node, children: impl IntoIterator<Item = &'a Node>) -> Option<(i32, i32)> {
    let content = children.into_iter().filter_map(|child| child.extents).reduce(Rect::union)?;
    let (across, down) = Room::around(content, node.extents?);
    Some((across.surplus().try_into().ok()?, down.surplus().try_into().ok()?))
}

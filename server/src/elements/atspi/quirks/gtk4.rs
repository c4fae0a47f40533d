//! GTK 4.
//!
//! GTK 4 reports a position by adding up each ancestor's offset in its parent, which goes wrong in two ways. A
//! stack's page and that page's child are one widget, so its offset is counted twice. And each offset is measured
//! from inside the parent's padding and border, which the sum leaves out.

use std::time::Duration;

use agent_bridge_protocol::Rect;

use super::{Cache, Quirks};
use crate::elements::model::{Node, Toolkit};

pub const QUIRKS: Quirks = Quirks {
    toolkit: Toolkit {
        name: "GTK",
        action_delay: Duration::from_millis(250),
        clips_every_child: true,
        lists_only_nearby_options: true,
        ..Toolkit::PLAIN
    },
    cache: Cache::Ready,
    correct_tree,
    ..Quirks::NONE
};

/// The most padding that is inferred, for both sides together. More spare room than this comes from the layout.
const MOST_PADDING: i32 = 26;

fn correct_tree(root: &mut Node) {
    correct_below(root, None, (0, 0));
}

/// Sets the position correction of `node` and of the nodes below it. `parent` is the parent's extents as GTK
/// reported them, and `shift` is this node's correction.
fn correct_below(node: &mut Node, parent: Option<Rect>, shift: (i32, i32)) {
    let own = node.extents;
    let (dx, dy) = counted_twice(node, parent).or_else(|| padding(node)).unwrap_or_default();
    node.correction = shift;
    let shift = (shift.0.saturating_add(dx), shift.1.saturating_add(dy));
    node.children.iter_mut().for_each(|child| correct_below(child, own, shift));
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

/// Estimates the padding that GTK left out of the children's positions. It shows as more room after the
/// children than before them, on both axes.
fn padding(node: &Node) -> Option<(i32, i32)> {
    let own = node.extents?;
    let content = node.children.iter().filter_map(|child| child.extents).reduce(Rect::union)?;
    let (left, top) = offset(own, content);
    let across = own.right().saturating_sub(content.right()).saturating_sub(left);
    let down = own.bottom().saturating_sub(content.bottom()).saturating_sub(top);
    [across, down].iter().all(|room| (1..=MOST_PADDING).contains(room)).then_some((across / 2, down / 2))
}

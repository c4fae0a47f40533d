//! Corrects the positions that GTK 4 reports. Pure.
//!
//! GTK 4 adds up each ancestor's offset in its parent, which goes wrong in two ways. A stack's page
//! stands for its child, so their one offset counts twice. And an offset counts from inside the
//! parent's padding and border, which the sum leaves out.

use agent_bridge_protocol::Rect;

use crate::elements::model::Node;

/// Of both sides together. More room than this is the layout's, not the style's.
const MOST_PADDING: i32 = 26;

pub fn correct(root: &mut Node) {
    correct_below(root, None, (0, 0));
}

/// `parent` is as reported, and `shift` what this node needs.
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

/// A page has its only child's size, and that child repeats the page's offset.
fn counted_twice(page: &Node, stack: Option<Rect>) -> Option<(i32, i32)> {
    let [child] = &page.children[..] else { return None };
    let (page, child) = (page.extents?, child.extents?);
    let is_page = (page.width, page.height) == (child.width, child.height)
        && offset(stack?, page) == offset(page, child);
    is_page.then(|| offset(child, page))
}

/// Padding that was left out shows as more room after the children than before them, on both axes.
fn padding(node: &Node) -> Option<(i32, i32)> {
    let own = node.extents?;
    let content = node.children.iter().filter_map(|child| child.extents).reduce(Rect::union)?;
    let (left, top) = offset(own, content);
    let across = own.right().saturating_sub(content.right()).saturating_sub(left);
    let down = own.bottom().saturating_sub(content.bottom()).saturating_sub(top);
    [across, down].iter().all(|room| (1..=MOST_PADDING).contains(room)).then_some((across / 2, down / 2))
}

//! WebKitGTK.
//!
//! A web view is a widget of a GTK app, so it has no `QUIRKS`. Its page comes from another process: the app's tree
//! ends in a socket, whose child is that process's plug, which holds a scroll pane with the document. None of the
//! three says that it is showing, and all positions in the page count from the web view.

use agent_bridge_protocol::Rect;

use super::centring;
use crate::elements::atspi::bus::Bus;
use crate::elements::atspi::error::{AppResult, optional};
use crate::elements::model::{Node, Object, Role, State, StateSet};

/// Whether an object with these states may be a socket, a plug or a page's scroll pane, and so is worth a look.
pub fn may_hold_a_page(states: StateSet, is_only_child_in_page: bool) -> bool {
    states == StateSet::default() || (is_only_child_in_page && !states.contains(State::Visible))
}

/// Whether the children of `node` may show, although they do not say so. A notebook lists the pages of all its
/// tabs.
pub fn may_show_a_page(node: &Node) -> bool {
    node.has(State::Showing) && (node.role != Role::PageTab || node.has(State::Selected))
}

/// Marks `node` as showing if it is one of the containers that `may_hold_a_page` looks for.
pub fn reveal(node: &mut Node) {
    if node.role.is(&[Role::Filler, Role::ScrollPane]) {
        node.states = node.states.iter().chain([State::Showing, State::Visible]).collect();
    }
}

/// Moves each page below `root` into the coordinates of its window.
pub async fn correct_pages(bus: &Bus, root: &mut Node) -> AppResult<()> {
    let window = (root.object.clone(), root.extents);
    let mut parents = vec![root];
    while let Some(parent) = parents.pop() {
        let siblings: Vec<_> = (parent.children.iter())
            .filter(|child| child.has(State::Showing) && plug_of(child).is_none())
            .filter_map(Node::corrected_extents)
            .collect();
        for child in &mut parent.children {
            let Some(plug) = plug_of(child) else {
                parents.push(child);
                continue;
            };
            let view = place_of_view(bus, &window, child, plug).await?;
            match view.zip(plug.extents).filter(|(view, _)| !is_hidden_behind(*view, &siblings)) {
                Some((view, own)) => {
                    let shift = (view.x.saturating_sub(own.x), view.y.saturating_sub(own.y));
                    shift_page(&mut child.children[0], shift);
                }
                None => child.children[0].mark_misplaced(),
            }
        }
    }
    Ok(())
}

fn plug_of(socket: &Node) -> Option<&Node> {
    let [plug] = &socket.children[..] else { return None };
    (plug.object.owner != socket.object.owner).then_some(plug)
}

/// GTK 4's socket has the web view's extents. GTK 3's has those of the view's parent, but there the plug knows
/// its place on the screen, which on Wayland counts from the window.
async fn place_of_view(
    bus: &Bus,
    (window, in_window): &(Object, Option<Rect>),
    socket: &Node,
    plug: &Node,
) -> AppResult<Option<Rect>> {
    let Some(((around, own), in_window)) = socket.corrected_extents().zip(plug.extents).zip(*in_window)
    else {
        return Ok(None);
    };
    if around.width.abs_diff(own.width) <= 1 && around.height.abs_diff(own.height) <= 1 {
        return Ok(Some(around));
    }
    let (view, window) =
        tokio::try_join!(optional(bus.screen_extents(&plug.object)), optional(bus.screen_extents(window)))?;
    let view = view.flatten().zip(window.flatten()).map(|(view, window)| Rect {
        x: view.x.saturating_sub(window.x).saturating_add(in_window.x),
        y: view.y.saturating_sub(window.y).saturating_add(in_window.y),
        ..own
    });
    Ok(view.filter(|view| view.intersection(in_window).is_some()))
}

/// A web view that the app has hidden keeps its last place. It is given away by the widgets that now fill that.
fn is_hidden_behind(view: Rect, siblings: &[Rect]) -> bool {
    let area = |rect: Rect| i64::from(rect.width) * i64::from(rect.height);
    siblings
        .iter()
        .filter_map(|sibling| sibling.intersection(view))
        .any(|shared| area(shared) > area(view) / 2)
}

fn shift_page(node: &mut Node, shift: (i32, i32)) {
    node.correction = shift;
    let frame = node.corrected_extents();
    for child in &mut node.children {
        shift_page(child, shift);
        // The scroll pane of an inline frame counts the frame's position twice.
        if let Some((pane, frame)) = child.extents.zip(frame)
            && child.role == Role::ScrollPane
        {
            child.correction = centring(pane, frame);
        }
    }
}

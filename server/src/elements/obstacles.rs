//! Works out from a window's tree where a click on an element would reach it, and what would take the click
//! instead. Pure.
//!
//! Toolkits paint a widget's children in order, so whatever comes later in the tree lies on top. That does not
//! hold inside a web page, where the browser itself has to be asked.

use agent_bridge_protocol::{Point, Rect};

use super::model::{Kind, Node, Role, State, Toolkit};
use super::outline::{OutlineEntry, is_mirrored, is_right_to_left};

/// A part of an element that is thinner than this is too easy to miss.
const LEAST_SIZE: i32 = 3;
/// How far inside an element's edge its check box or first line lies.
const INSET: i32 = 10;
/// A child that fills this much of its parent is the parent's face, and no control of its own.
const FACE_SHARE: f64 = 0.8;

/// Something that takes the clicks in `area`.
#[derive(Clone, Copy)]
pub struct Obstacle<'a> {
    pub node: &'a Node,
    pub area: Rect,
}

/// The end of `ancestry` that is drawn on one surface: from the innermost popup down, or else all of it.
pub fn on_own_surface<'a, 'b>(ancestry: &'b [&'a Node]) -> &'b [&'a Node] {
    &ancestry[ancestry.iter().rposition(|node| node.popup.is_some()).unwrap_or(0)..]
}

/// The part of the last node that its containers let show.
pub fn showing_area(ancestry: &[&Node], toolkit: Toolkit) -> Option<Rect> {
    let (node, containers) = on_own_surface(ancestry).split_last()?;
    let mut clips = containers.iter().filter(|container| clips_children(container, toolkit));
    clips.try_fold(node.visible?, |area, container| {
        container.bounds.map_or(Some(area), |it| it.intersection(area))
    })
}

/// Whether nothing of its children shows outside it. If they reach beyond it, they can usually be scrolled.
pub fn clips_children(node: &Node, toolkit: Toolkit) -> bool {
    let is_layout = matches!(node.kind(), Kind::Other | Kind::Group) && node.role != Role::PageTabList;
    node.role.is(&[Role::ScrollPane, Role::Viewport, Role::DocumentWeb])
        || (node.role.word() == "table" && !toolkit.is_browser)
        || (toolkit.clips_every_child && is_layout)
}

/// What lies on top of the last node of `ancestry`, outside any web page.
pub fn on_top<'a>(ancestry: &[&'a Node]) -> Vec<Obstacle<'a>> {
    let mut found = Vec::new();
    for (parent, sibling) in painted_later(ancestry) {
        add_solid_parts(sibling, parent.visible.filter(|_| parent.kind() == Kind::Other), &mut found);
    }
    found
}

/// A layout container that lies over the last node of `ancestry` at `point`. The tree does not say whether it lets
/// clicks through.
pub fn panel_over<'a>(ancestry: &[&'a Node], point: Point) -> Option<&'a Node> {
    let is_at_point = |node: &Node| node.visible.is_some_and(|area| area.contains(point));
    let mut later = painted_later(ancestry).into_iter();
    later.rfind(|(_, node)| node.popup.is_none() && is_at_point(node)).map(|(_, node)| node)
}

/// The siblings that are painted after each node of `ancestry`, each after its parent.
fn painted_later<'a>(ancestry: &[&'a Node]) -> Vec<(&'a Node, &'a Node)> {
    let mut found = Vec::new();
    // Swing draws a select's list inside the window, above whatever follows the select.
    let outside_pages = ancestry.iter().take_while(|node| node.role != Role::DocumentWeb);
    let lists = outside_pages.enumerate().filter(|(_, node)| node.role == Role::PopupMenu);
    let ancestry = &ancestry[lists.last().map_or(0, |(depth, _)| depth)..];
    let native = on_own_surface(ancestry).windows(2).take_while(|pair| pair[0].role != Role::DocumentWeb);
    for (parent, child) in native.map(|pair| (pair[0], pair[1])) {
        let place = parent.children.iter().position(|it| it.object == child.object).unwrap_or(0);
        // Rows scroll under their table's header, although it comes first.
        let is_over_rows = |node: &&Node| node.role.word() == "header" && child.role.word() != "header";
        let headers = parent.children[..place].iter().filter(is_over_rows);
        found.extend(headers.chain(&parent.children[place + 1..]).map(|sibling| (parent, sibling)));
    }
    found
}

/// The scroll bars that a browser lays over the edges of the boxes around the last node of `ancestry`.
pub fn overlay_bars<'a>(ancestry: &[&'a Node], toolkit: Toolkit) -> Vec<Obstacle<'a>> {
    let containers = on_own_surface(ancestry).split_last().map_or(&[][..], |(_, containers)| containers);
    let in_page = containers.iter().skip_while(|node| node.role != Role::DocumentWeb);
    // A plain box can have the focus only if it scrolls.
    let scrolls =
        |node: &&&Node| node.more.is_some() || (node.role == Role::Section && node.has(State::Focusable));
    let bar = |node: &&'a Node| {
        let (whole, width) = (node.bounds?, toolkit.overlay_bar_width);
        let x = if is_mirrored(node) { whole.x } else { whole.right() - width };
        (width > 0).then_some(Obstacle { node, area: Rect { x, width, ..whole } })
    };
    in_page.filter(scrolls).filter_map(bar).collect()
}

/// A layout container may let clicks through, so only what a person can see in it counts here.
fn add_solid_parts<'a>(node: &'a Node, clip: Option<Rect>, found: &mut Vec<Obstacle<'a>>) {
    let area = node.visible.and_then(|area| clip.map_or(Some(area), |clip| clip.intersection(area)));
    let Some(area) = area.filter(|_| node.popup.is_none()) else { return };
    // The shell's labels and pictures let clicks through too, and say so by not being enabled.
    let is_solid = node.kind() != Kind::Other
        || node.role.is(&[Role::ScrollBar, Role::Notification, Role::InfoBar])
        || (node.role.is(&[Role::Label, Role::Image]) && node.is_enabled());
    if is_solid {
        found.push(Obstacle { node, area });
    } else {
        node.children.iter().for_each(|child| add_solid_parts(child, Some(area), found));
    }
}

/// A dialog or popover inside the window that keeps all input from the last node of `ancestry`.
pub fn modal_over<'a>(ancestry: &[&'a Node]) -> Option<&'a Node> {
    let native = on_own_surface(ancestry).windows(2).take_while(|pair| pair[0].role != Role::DocumentWeb);
    let later =
        native.flat_map(|pair| pair[0].children.iter().skip_while(|it| it.object != pair[1].object).skip(1));
    later.filter_map(showing_modal).last()
}

fn showing_modal(node: &Node) -> Option<&Node> {
    match node.visible {
        Some(_) if node.has(State::Modal) => Some(node),
        Some(_) if node.role != Role::DocumentWeb => node.children.iter().rev().find_map(showing_modal),
        _ => None,
    }
}

/// The controls and items inside `node` that would take a click for themselves.
pub fn inner_rivals(node: &Node) -> Vec<Obstacle<'_>> {
    if node.role == Role::ComboBox {
        return Vec::new();
    }
    let name = |node: &Node| OutlineEntry::of(node, None).name;
    let own_name = name(node);
    let is_rival = |inner: &&Node| {
        let is_face = inner.visible_area() as f64 >= node.visible_area() as f64 * FACE_SHARE;
        let is_plain_cell = inner.role.word() == "cell" && !inner.has(State::Checkable);
        (matches!(inner.kind(), Kind::Control | Kind::Field | Kind::Item) || inner.takes_clicks)
            && inner.role.word() != "progress"
            && !inner.is_paragraph()
            && !(node.kind() != Kind::Group && (is_face || is_plain_cell))
            && (own_name.is_empty() || inner.role == node.role || name(inner) != own_name)
    };
    let inside = node.walk().skip(1).filter(is_rival);
    inside.filter_map(|node| Some(Obstacle { node, area: node.visible? })).collect()
}

/// The parts of `area` that no obstacle covers, the roomiest first. They may overlap.
pub fn free_parts(area: Rect, obstacles: &[Obstacle<'_>]) -> Vec<Rect> {
    const MOST_PARTS: usize = 32;
    let mut parts = vec![area];
    for obstacle in obstacles {
        parts = parts.into_iter().flat_map(|part| around(part, obstacle.area)).collect();
        parts.sort_by_key(|part| {
            std::cmp::Reverse((part.width.min(part.height), part.width.max(part.height)))
        });
        parts.truncate(MOST_PARTS);
    }
    parts.retain(|part| part.width >= LEAST_SIZE && part.height >= LEAST_SIZE);
    parts
}

/// What is left of `area` above, below and beside `hole`.
fn around(area: Rect, hole: Rect) -> Vec<Rect> {
    let Some(hole) = hole.intersection(area) else { return vec![area] };
    let sides = [
        Rect { height: hole.y - area.y, ..area },
        Rect { y: hole.bottom(), height: area.bottom() - hole.bottom(), ..area },
        Rect { width: hole.x - area.x, ..area },
        Rect { x: hole.right(), width: area.right() - hole.right(), ..area },
    ];
    sides.into_iter().filter(|side| side.width >= LEAST_SIZE && side.height >= LEAST_SIZE).collect()
}

/// Where a person would click on the node, which shows in `area` of `window`. The best place comes first.
pub fn natural_points(window: &Node, node: &Node, area: Rect, toolkit: Toolkit) -> Vec<Point> {
    let (first_line, inset) = (area.y + INSET.min(area.height / 2), INSET.min(area.width / 2));
    let start = |is_mirrored| if is_mirrored { area.right() - inset } else { area.x + inset };
    if toolkit.ticks_only_on_box_and_label && ["checkbox", "radio"].contains(&node.role.word()) {
        let y = if node.children.is_empty() { area.center().y } else { first_line.into() };
        return vec![Point::new(start(is_right_to_left(&node.name)), y)];
    }
    // A spin button's own buttons are not in the tree, and can reach past its middle.
    if node.role == Role::SpinButton && node.has(State::Horizontal) {
        return vec![Point::new(start(is_mirrored(window)), area.center().y)];
    }
    // An open tree item or expander reaches around its contents, and only its heading takes the click.
    let is_open = node.has(State::Expanded) && node.children.iter().any(|child| child.visible.is_some());
    // A box that is named after its first line may be a list that listens for clicks on behalf of its rows.
    let is_named_by_a_part = node.takes_clicks && node.name.is_empty() && node.children.len() > 1;
    if !((is_open && area.height > 4 * INSET) || is_named_by_a_part) && inner_rivals(node).is_empty() {
        return vec![area.center()];
    }
    let own_name = OutlineEntry::of(node, None).name;
    let is_own_label = |inner: &&Node| {
        let name = OutlineEntry::of(inner, None).name;
        inner.kind() == Kind::Other && !name.is_empty() && own_name.starts_with(&name)
    };
    let label = node.walk().skip(1).find(is_own_label).and_then(|label| label.visible?.intersection(area));
    let heading = is_open.then(|| Point::new(area.x + (4 * INSET).min(area.width / 2), first_line));
    label.map(Rect::center).into_iter().chain(heading).chain([area.center()]).collect()
}

/// Where a shape on a slide takes a click for editing: on its text. An empty one has buttons in its middle that insert
/// things, and that are not in the tree.
pub fn point_on_shape(shape: &Node, area: Rect) -> Option<Point> {
    let text = shape
        .children
        .iter()
        .filter(|child| child.is_paragraph())
        .find_map(|it| it.visible?.intersection(area));
    let first_line = Point::new(area.center().x, area.y + (2 * INSET).min(area.height / 2));
    (!shape.is_paragraph()).then(|| text.map_or(first_line, Rect::center))
}

/// Points near the edges and corners of `area`, for when something unknown covers its middle.
pub fn outer_points(area: Rect) -> Vec<Point> {
    let (dx, dy) = ((area.width / 5).min(INSET), (area.height / 5).min(INSET));
    let (left, right, top, bottom) =
        (area.x + dx, area.right() - 1 - dx, area.y + dy, area.bottom() - 1 - dy);
    let middle = area.center();
    vec![
        Point::new(left, middle.y),
        Point::new(right, middle.y),
        Point::new(middle.x, top),
        Point::new(middle.x, bottom),
        Point::new(right, top),
        Point::new(left, bottom),
    ]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::elements::model::Object;

    fn node(role: Role, name: &str, area: Rect, children: Vec<Node>) -> Node {
        let object = Object::new(":1.1", &format!("/{name}{area}"));
        let bare = Node::new(object, role, name.into(), [State::Showing].into_iter().collect(), Vec::new());
        Node { bounds: Some(area), visible: Some(area), children, ..bare }
    }

    fn names(obstacles: Vec<Obstacle<'_>>) -> Vec<&str> {
        obstacles.iter().map(|obstacle| obstacle.node.name.as_str()).collect()
    }

    #[test]
    fn later_controls_lie_on_top_but_their_containers_do_not() {
        let all = Rect::new(0, 0, 400, 400);
        let button = |name, y| node(Role::Button, name, Rect::new(0, y, 100, 30), vec![]);
        let overlay = node(Role::Panel, "overlay", all, vec![button("Undo", 40)]);
        let window = node(Role::Frame, "", all, vec![button("Back", 0), button("Save", 40), overlay]);
        assert_eq!(names(on_top(&[&window, &window.children[1]])), ["Undo"]);
        assert_eq!(names(on_top(&[&window, &window.children[2], &window.children[2].children[0]])), [""; 0]);
    }

    #[test]
    fn a_row_is_clicked_on_its_label_and_not_on_what_it_holds() {
        let label = node(Role::Label, "Fruit", Rect::new(20, 0, 60, 20), vec![]);
        let child = node(Role::TreeItem, "Pear", Rect::new(20, 20, 280, 40), vec![]);
        let row = node(Role::TreeItem, "Fruit", Rect::new(0, 0, 300, 60), vec![label, child]);
        assert_eq!(names(inner_rivals(&row)), ["Pear"]);
        assert_eq!(
            natural_points(&row, &row, Rect::new(0, 0, 300, 60), Toolkit::PLAIN)[0],
            Point::new(50, 10)
        );
    }

    #[test]
    fn a_spin_button_is_clicked_where_its_text_starts() {
        let area = Rect::new(100, 0, 110, 30);
        let aim = |label| {
            let mut spin = node(Role::SpinButton, "", area, vec![]);
            spin.states.insert(State::Horizontal);
            let window = node(Role::Frame, "", area, vec![node(Role::Label, label, area, vec![]), spin]);
            natural_points(&window, &window.children[1], area, Toolkit::PLAIN)
        };
        assert_eq!([aim("Copies"), aim("עותקים")], [[Point::new(110, 15)], [Point::new(200, 15)]]);
    }

    #[test]
    fn a_child_that_fills_a_button_is_its_face() {
        let area = Rect::new(0, 0, 30, 30);
        assert!(
            inner_rivals(&node(Role::Button, "More", area, vec![node(Role::ToggleButton, "", area, vec![])]))
                .is_empty()
        );
    }

    proptest! {
        #[test]
        fn free_parts_touch_no_obstacle(holes in prop::collection::vec((0..90, 0..90, 1..60, 1..60), 0..8)) {
            let (area, cover) = (Rect::new(10, 10, 80, 80), node(Role::Button, "", Rect::default(), vec![]));
            let obstacle = |&(x, y, width, height)| Obstacle { node: &cover, area: Rect::new(x, y, width, height) };
            let obstacles: Vec<_> = holes.iter().map(obstacle).collect();
            for part in free_parts(area, &obstacles) {
                prop_assert_eq!(part.intersection(area), Some(part));
                prop_assert!(obstacles.iter().all(|obstacle| obstacle.area.intersection(part).is_none()));
            }
        }
    }
}

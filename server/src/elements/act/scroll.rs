//! Scrolling an element into view, and out from under whatever floats above it.
//!
//! A browser is asked to scroll. Elsewhere the scroll bar is set, because a slider that passes under the pointer
//! would take the wheel and change its value. The wheel is for what has no scroll bar in the tree. How far one
//! step goes differs from one list to the next, and is learnt from the first turn.

use agent_bridge_protocol::{Point, Rect, Scroll, Window, limits};

use super::Element;
use crate::base::failure::Result;
use crate::elements::atspi::{Alignment, Request, hit_test, optional};
use crate::elements::model::{Feature, Kind, Node, Object, Role, State};
use crate::elements::obstacles::{self, Obstacle};

const MOST_TURNS: usize = 40;
/// The first guess at how far one notch scrolls.
const UNITS_PER_NOTCH: f64 = 80.0;
/// After this many turns that moved nothing or had to go back, scrolling does not help.
const MOST_SETBACKS: usize = 3;
/// Controls that take the wheel for themselves, and change their value.
const WHEEL_TAKERS: [Role; 5] = [Role::Slider, Role::SpinButton, Role::ComboBox, Role::Dial, Role::PageTab];

/// What has been tried for one element.
#[derive(Default)]
pub(super) struct Scrolling {
    requests: usize,
    turns: usize,
    setbacks: usize,
    last_turn: Option<Turn>,
    /// Setting the scroll bar has moved nothing.
    needs_wheel: bool,
    is_exhausted: bool,
}

impl Scrolling {
    pub(super) fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    pub(super) fn has_turned(&self) -> bool {
        self.turns > 0
    }

    /// How many notches should cover the way, going by the last turn. None once it is time to give up.
    fn notches_for(&mut self, way: &Way) -> Option<f64> {
        let mut units_per_notch = UNITS_PER_NOTCH;
        if let Some(last) = self.last_turn.take().filter(|last| last.way.is_same_axis(way)) {
            let gained = (last.way.distance - way.distance) / last.notches;
            let has_moved = last.way.landmark != way.landmark;
            self.needs_wheel |= !has_moved;
            self.setbacks += usize::from(!has_moved || way.distance * last.way.distance < 0.0);
            units_per_notch = if gained >= 1.0 { gained } else { UNITS_PER_NOTCH };
        }
        self.turns += 1;
        let most = *limits::SCROLL_NOTCHES.end();
        let notches = (way.distance.abs() / units_per_notch).clamp(1.0, most).round().copysign(way.distance);
        self.last_turn = Some(Turn { way: way.clone(), notches });
        (self.turns <= MOST_TURNS && self.setbacks < MOST_SETBACKS).then_some(notches)
    }
}

struct Turn {
    way: Way,
    notches: f64,
}

/// How far one scroller has to go along one axis.
#[derive(Clone)]
struct Way {
    scroller: Object,
    /// The part of the stage in which its contents show.
    view: Rect,
    is_sideways: bool,
    distance: f64,
    /// The first thing that shows in the scroller, and where. It tells whether a turn has moved anything.
    landmark: Option<(Object, Option<Rect>)>,
}

impl Way {
    fn is_same_axis(&self, other: &Self) -> bool {
        self.scroller == other.scroller && self.is_sideways == other.is_sideways
    }

    fn of(scroller: &Node, view: Rect, is_sideways: bool, distance: f64) -> Self {
        let moves = |node: &&Node| {
            node.children.is_empty()
                && node.visible.is_some()
                && !["header", "scroll bar"].contains(&node.role.word())
        };
        let landmark = scroller.walk().find(moves).map(|node| (node.object.clone(), node.bounds));
        Self { scroller: scroller.object.clone(), view, is_sideways, distance, landmark }
    }
}

impl Element<'_> {
    /// Scrolls toward an element that is out of view. Returns false if that is impossible, or has not helped.
    pub(super) async fn scroll_into_view(&self, scrolling: &mut Scrolling) -> Result<bool> {
        if self.ask_to_scroll(scrolling).await? {
            return Ok(true);
        }
        let has_turned = match self.way_into_view()? {
            Some(way) => self.take_turn(&way, scrolling).await?,
            None => false,
        };
        scrolling.is_exhausted = !has_turned;
        Ok(has_turned)
    }

    /// Scrolls the element to the middle of its view, away from a header or banner.
    pub(super) async fn scroll_clear_of(&self, cover: &Object, scrolling: &mut Scrolling) -> Result<bool> {
        let (ancestry, toolkit) = (self.ancestry()?, self.surface.toolkit);
        let covers = self.surface.nodes_down_to(cover).unwrap_or_default();
        let is_modal =
            covers.iter().any(|it| it.has(State::Modal) && it.nodes_down_to(&self.object).is_none());
        if is_modal || self.node()?.nodes_down_to(cover).is_some() {
            return Ok(false);
        }
        if self.page()?.is_some() {
            return self.ask_to_scroll(scrolling).await;
        }
        let mut containers = obstacles::on_own_surface(&ancestry).iter().rev().skip(1);
        let scroller =
            containers.find(|node| is_scroller(node) || overflows(node, toolkit.clips_every_child));
        let (Some(scroller), Some(bounds)) = (scroller, self.node()?.bounds) else { return Ok(false) };
        let view = scroller.visible.unwrap_or(bounds);
        let distance = bounds.center().y - view.center().y;
        Ok(distance.abs() > f64::from(bounds.height) / 2.0
            && self.take_turn(&Way::of(scroller, view, false, distance), scrolling).await?)
    }

    /// Asks a browser for the next of the places to which it can scroll the element.
    async fn ask_to_scroll(&self, scrolling: &mut Scrolling) -> Result<bool> {
        let (Some(page), node) = (self.page()?, self.node()?) else { return Ok(false) };
        let view = page.visible.unwrap_or_default();
        let rise =
            node.bounds.map_or(0, |bounds| bounds.y - view.y - ((view.height - bounds.height) / 2).max(0));
        let raised = |moved: &Node| {
            let (x, y) = hit_test::to_toolkit(page, moved.bounds.map(|it| Point::new(it.x, it.y - rise))?)?;
            Some((moved.object.clone(), Alignment::At(x, y)))
        };
        // Chromium misses the point for an element in a scroller of its own, so what is around that is moved instead.
        let is_large = |it: &&Node| it.bounds.is_some_and(|bounds| bounds.height > view.height / 2);
        let holder = self
            .ancestry()?
            .into_iter()
            .rev()
            .skip(1)
            .take_while(|it| it.object != page.object)
            .find(is_large);
        let aligned = |alignment| Some((self.object.clone(), alignment));
        let places = [
            aligned(Alignment::Nearest).filter(|_| node.visible.is_none() || node.visible != node.bounds),
            raised(node),
            aligned(Alignment::Nearest),
            holder.and_then(raised),
            aligned(Alignment::Top),
            aligned(Alignment::Bottom),
            // If nothing has helped, end where the error will name the cover that stays.
            raised(holder.unwrap_or(node)),
        ];
        for place in places.into_iter().skip(scrolling.requests) {
            scrolling.requests += 1;
            if let Some((object, alignment)) = place {
                return self.request(&object, Request::Scroll(alignment)).await;
            }
        }
        Ok(false)
    }

    /// Finds the innermost scroller in view that hides the element, or that hides a scroller around the element.
    fn way_into_view(&self) -> Result<Option<Way>> {
        let (ancestry, toolkit) = (self.ancestry()?, self.surface.toolkit);
        let line = obstacles::on_own_surface(&ancestry);
        // The items of a GTK 3 menu are in its popup, while the menu itself stands for its title.
        if let ([item], [.., menu, _]) = (line, &ancestry[..])
            && let (Some(view), Some(bounds)) = (item.popup, item.bounds)
        {
            return Ok(Some(Way::of(menu, view, false, bounds.center().y - view.center().y)));
        }
        let mut subject = line.len() - 1;
        for (depth, scroller) in line.iter().enumerate().rev().skip(1) {
            if !(obstacles::clips_children(scroller, toolkit) || scroller.popup.is_some()) {
                continue;
            }
            let Some(view) = obstacles::showing_area(&line[..=depth], toolkit) else {
                subject = if scroller.bounds.is_some() { depth } else { subject };
                continue;
            };
            let Some(bounds) = line[subject].bounds.filter(|it| has_true_place(line[subject], *it, view))
            else {
                let pages = pages_away(&line[depth..=subject]).filter(|_| is_scroller(scroller));
                match pages {
                    Some(pages) => {
                        return Ok(Some(Way::of(scroller, view, false, pages * f64::from(view.height))));
                    }
                    None => continue,
                }
            };
            let whole_view = scroller.popup.or(scroller.bounds).unwrap_or(view);
            let is_beyond = |from: i32, to: i32, start: i32, end: i32| (from < start) != (to > end);
            if is_beyond(bounds.y, bounds.bottom(), whole_view.y, whole_view.bottom()) {
                return Ok(Some(Way::of(scroller, view, false, bounds.center().y - whole_view.center().y)));
            }
            if is_beyond(bounds.x, bounds.right(), whole_view.x, whole_view.right()) {
                return Ok(Some(Way::of(scroller, view, true, bounds.center().x - whole_view.center().x)));
            }
        }
        Ok(None)
    }

    async fn take_turn(&self, way: &Way, scrolling: &mut Scrolling) -> Result<bool> {
        let Some(notches) = scrolling.notches_for(way) else { return Ok(false) };
        let line = self.surface.nodes_down_to(&way.scroller).unwrap_or_default();
        let bar = scroll_bar_of(&line, way.is_sideways);
        if let Some(bar) = bar.filter(|bar| !scrolling.needs_wheel && bar.offers(Feature::Value))
            && let Some(value) = optional(self.scene.bus.value(&bar.object)).await?
            && self
                .request(&bar.object, Request::SetNumber((value + notches * UNITS_PER_NOTCH).max(0.0)))
                .await?
        {
            return Ok(true);
        }
        let on_bar = || bar?.visible.map(Rect::center).filter(|point| self.is_free(*point, way));
        let Some(at) = self.wheel_point(&line, way).or_else(on_bar) else { return Ok(false) };
        let scroll =
            if way.is_sideways { Scroll { dx: notches, dy: 0.0 } } else { Scroll { dx: 0.0, dy: notches } };
        self.job.sent(self.bridge().scroll(self.job.options(), self.aim_at(at), scroll).await)?;
        Ok(true)
    }

    /// Whether the point is on the window or popup that the scroller is in.
    fn is_free(&self, point: Point, way: &Way) -> bool {
        let is_own = |top: &Window| {
            Some(top.id) == self.window() || top.frame.intersection(way.view) == Some(way.view)
        };
        self.window().is_none() || self.scene.view().top_at(point).is_some_and(is_own)
    }

    /// A point at which the wheel moves the last node of `line`, and no control that is known can take it instead.
    fn wheel_point(&self, line: &[&Node], way: &Way) -> Option<Point> {
        let (scroller, view) = (line.last()?, way.view);
        let takes_wheel = |node: &&Node| {
            let is_bar = |child: &Node| is_scroll_bar(child, way.is_sideways);
            let has_room_to_scroll = node.role != Role::ScrollPane || node.children.iter().any(is_bar);
            node.role.is(&WHEEL_TAKERS)
                || (is_scroller(node) && has_room_to_scroll && node.nodes_down_to(&self.object).is_none())
        };
        let lane = |node: &'_ Node| {
            let bounds = node.bounds?;
            Some(match way.is_sideways {
                true => Rect { x: view.x, width: view.width, ..bounds },
                false => Rect { y: view.y, height: view.height, ..bounds },
            })
        };
        let takers = scroller.walk().skip(1).filter(takes_wheel);
        let mut avoided: Vec<_> =
            takers.filter_map(|node| Some(Obstacle { node, area: lane(node)? })).collect();
        avoided.extend(obstacles::on_top(line));
        // Controls that are still out of view are least likely to reach the edge.
        let near_edge = |part: Rect| match way.is_sideways {
            true => Point::new(part.center().x, part.bottom() - 1 - (part.height / 2).min(4)),
            false => Point::new(part.x + (part.width / 2).min(4), part.center().y),
        };
        obstacles::free_parts(view, &avoided)
            .into_iter()
            .map(near_edge)
            .find(|point| self.is_free(*point, way))
    }
}

fn is_scroller(node: &Node) -> bool {
    node.role.is(&[Role::ScrollPane, Role::Viewport, Role::DocumentWeb])
        || node.role.word() == "table"
        || node.popup.is_some()
}

/// Qt's scroll areas have no role of their own, and are known by the contents that reach beyond them.
fn overflows(node: &Node, clips: bool) -> bool {
    let is_taller =
        |child: &Node| child.bounds.zip(node.bounds).is_some_and(|(it, own)| it.height > own.height);
    clips && node.children.iter().any(is_taller)
}

/// A row that is not drawn keeps whatever position it had last.
fn has_true_place(node: &Node, bounds: Rect, view: Rect) -> bool {
    node.has(State::Showing) || bounds.intersection(view).is_none()
}

/// Estimates from the reading order how many views away the last node of `line` is, for a toolkit that gives no
/// position to what is out of view. None if the node is hidden, rather than scrolled away.
fn pages_away(line: &[&Node]) -> Option<f64> {
    let depth = line.iter().position(|node| node.visible.is_none())?;
    let (parent, hidden) = (line.get(depth.checked_sub(1)?)?, line[depth]);
    if !hidden.has(State::Visible) && hidden.kind() != Kind::Item || parent.role == Role::PageTab {
        return None;
    }
    let is_in_view =
        |node: &&Node| node.visible.is_some() && !["header", "scroll bar"].contains(&node.role.word());
    let in_view: Vec<_> = parent.children.iter().filter(is_in_view).map(|node| node.index as f64).collect();
    let (first, last) = (in_view.first()?, in_view.last()?);
    Some((hidden.index as f64 - (first + last) / 2.0) / (last - first + 1.0))
}

/// The scroll bar that shows beside the contents of the last node of `line`. Qt keeps it two levels away.
fn scroll_bar_of<'a>(line: &[&'a Node], is_sideways: bool) -> Option<&'a Node> {
    let (scroller, holder) = (line.last()?, line.iter().rev().nth(1)?);
    let wrapped = holder.children.iter().filter(|it| it.children.len() == 1).flat_map(|it| &it.children);
    let beside = holder.children.iter().chain(wrapped).filter(|_| scroller.role != Role::ScrollPane);
    scroller.children.iter().chain(beside).find(|node| is_scroll_bar(node, is_sideways))
}

fn is_scroll_bar(node: &Node, is_sideways: bool) -> bool {
    node.role == Role::ScrollBar && node.visible.is_some_and(|bar| (bar.width > bar.height) == is_sideways)
}

//! Finding a point at which the pointer reaches an element, and clearing the way to it as a person would.

use std::time::Duration;

use agent_bridge_protocol::{Aim, Point, Rect};

use super::obstruction::Obstruction;
use super::scroll::Scrolling;
use super::{ELEMENT_LIMIT, Element, gone};
use crate::base::failure::Result;
use crate::elements::Poller;
use crate::elements::atspi::optional;
use crate::elements::model::{Kind, Node, Object, Role};
use crate::elements::obstacles::{self, Obstacle};
use crate::elements::outline::OutlineEntry;

/// An element that has not moved for this long, which is three frames, is not being animated.
const STILL_FOR: Duration = Duration::from_millis(50);
/// If less than this shows of an element's height or width, it is scrolled further into view.
const SLIVER: i32 = 12;
/// Each Escape closes one level of a menu.
const MOST_ESCAPES: usize = 6;

/// The point at which the element is reached, or what is in the way.
pub(super) type Reached = std::result::Result<Point, Obstruction>;

/// Which points of an element will do.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// Only those at which no control inside it would take a click.
    Itself,
    Anywhere,
}

/// What has been tried so far to clear the way.
#[derive(Default)]
struct Attempts {
    scrolling: Scrolling,
    escapes: usize,
    has_hovered_container: bool,
    has_left_tooltip: bool,
    has_opened: Vec<Object>,
}

impl Element<'_> {
    /// Raises the element's window, brings the element into view, and moves the pointer to a point where a click
    /// reaches it. Otherwise it fails, and names what is in the way.
    pub async fn aim(&mut self, part: Part) -> Result<Aim> {
        let point = self.reach_or_fail(part).await?;
        Ok(self.aim_at(point))
    }

    /// As `aim`, but gives only the point.
    pub(super) async fn reach_or_fail(&mut self, part: Part) -> Result<Point> {
        match self.reach(part).await? {
            Ok(point) => Ok(point),
            Err(obstruction) => Err(self.explain(obstruction).await),
        }
    }

    /// Aims at a point of the element's window. The plugin then refuses if the window has moved since we read
    /// it, or if another window covers the point.
    pub(super) fn aim_at(&self, at: Point) -> Aim {
        let frame = self.surface.window.as_ref().map(|window| window.frame);
        Aim { at: Some(at), modifiers: None, window: self.window(), frame }
    }

    /// A hover changes nothing that lasts, so it does not count as input that was sent.
    pub(super) async fn hover(&self, at: Point) -> Result<()> {
        Ok(self.bridge().move_pointer(self.job.options(), self.aim_at(at)).await.map(drop)?)
    }

    pub(super) fn showing_area(&self) -> Result<Option<Rect>> {
        Ok(obstacles::showing_area(&self.ancestry()?, self.surface.toolkit))
    }

    /// The web page that the element is in. A page's own popups, such as a select's list, are not part of it.
    pub(super) fn page(&self) -> Result<Option<&Node>> {
        let ancestry = self.ancestry()?;
        let (_, containers) = obstacles::on_own_surface(&ancestry).split_last().ok_or_else(gone)?;
        Ok(containers.iter().find(|node| node.role == Role::DocumentWeb).copied())
    }

    pub(super) async fn reach(&mut self, part: Part) -> Result<Reached> {
        let item = self.name_as_item()?;
        self.raise().await?;
        let (mut poller, mut attempts) = (Poller::new(ELEMENT_LIMIT.get()), Attempts::default());
        loop {
            let reached = self.look_for_point(part, attempts.scrolling.is_exhausted()).await?;
            // A list that scrolls reuses its rows for other items.
            if item.is_some() && self.node()?.visible.is_some() && self.name_as_item()? != item {
                return Err(gone());
            }
            let Err(obstruction) = reached else { return Ok(reached) };
            if self.clear(&obstruction, &mut attempts).await? {
                poller = Poller::new(ELEMENT_LIMIT.get());
            }
            if !poller.pause(&self.scene).await? {
                return Ok(Err(match obstruction {
                    Obstruction::OutOfView if attempts.scrolling.has_turned() => Obstruction::OutOfReach,
                    other => other,
                }));
            }
            self.reread().await?;
        }
    }

    /// The name of an item that has one of its own, which hovering does not change.
    fn name_as_item(&self) -> Result<Option<String>> {
        let node = self.node()?;
        let is_reusable = node.kind() == Kind::Item && self.surface.toolkit.lists_only_nearby_options;
        Ok(is_reusable.then(|| OutlineEntry::of(node, None).name).filter(|name| !name.is_empty()))
    }

    /// Takes one step toward removing the obstruction. Returns false if only waiting is left.
    async fn clear(&mut self, obstruction: &Obstruction, attempts: &mut Attempts) -> Result<bool> {
        match obstruction {
            Obstruction::OwnMenu if attempts.escapes < MOST_ESCAPES => {
                attempts.escapes += 1;
                self.close_one_popup().await
            }
            Obstruction::OutOfView => {
                if let Some(menu) = self.closed_menu_around()?.filter(|it| !attempts.has_opened.contains(it))
                {
                    attempts.has_opened.push(menu.clone());
                    return self.click_other(menu).await.map(|()| true);
                }
                Ok(self.scroll_into_view(&mut attempts.scrolling).await?
                    || (!std::mem::replace(&mut attempts.has_hovered_container, true)
                        && self.hover_container().await?))
            }
            Obstruction::Element(cover) => self.scroll_clear_of(cover, &mut attempts.scrolling).await,
            // A tooltip goes when the pointer leaves what it explains.
            Obstruction::Window(_) if !std::mem::replace(&mut attempts.has_left_tooltip, true) => {
                let middle = self.showing_area()?.and_then(|area| self.on_monitor(area)).map(Rect::center);
                match middle.filter(|it| self.scene.view().window_at(*it) == self.window()) {
                    Some(middle) => self.hover(middle).await.map(|()| true),
                    None => Ok(false),
                }
            }
            _ => Ok(false),
        }
    }

    /// Some controls show only while the pointer is over the row or banner that holds them.
    async fn hover_container(&self) -> Result<bool> {
        let ancestry = self.ancestry()?;
        let container = ancestry[1..].iter().rev().skip(1).find_map(|node| self.on_monitor(node.visible?));
        match container.map(Rect::center).filter(|it| self.window_over(*it).is_ok_and(|it| it.is_none())) {
            Some(middle) => self.hover(middle).await.map(|()| true),
            None => Ok(false),
        }
    }

    /// Moves the pointer onto the element as it is now, and checks what is under it there.
    async fn look_for_point(&mut self, part: Part, accepts_sliver: bool) -> Result<Reached> {
        if let Some(menu) = self.menu_in_the_way()? {
            return Ok(Err(menu));
        }
        let points = match self.free_points(part, accepts_sliver)? {
            Ok(points) => points,
            // What seems to be in the way may only be passing, and scrolling must not start before that is over.
            Err(_) if !self.is_still().await? => return Ok(Err(Obstruction::Moving)),
            Err(obstruction) => return Ok(Err(obstruction)),
        };
        if let Some(page) = self.page()?.map(|page| page.object.clone()) {
            return self.test_in_page(&page, points, part).await;
        }
        if let Some(panel) = Box::pin(self.blocking_panel(points[0])).await? {
            return Ok(Err(Obstruction::Element(panel)));
        }
        // The hover can bring up controls that were not there, so the window is read again.
        let before = self.node()?.bounds;
        if self.object.is_recognised() {
            // After a menu has closed, Tk ignores clicks on its title until the pointer moves.
            self.hover(Point::new(points[0].x + 1.0, points[0].y)).await?;
        }
        self.hover(points[0]).await?;
        tokio::time::sleep(STILL_FOR).await;
        self.reread().await?;
        let is_still = !self.scene.layout.animating && self.node()?.bounds == before;
        Ok(match (self.menu_in_the_way()?, self.free_points(part, accepts_sliver)?) {
            (Some(obstruction), _) | (_, Err(obstruction)) if is_still => Err(obstruction),
            (None, Ok(now)) if is_still && now.contains(&points[0]) => Ok(points[0]),
            _ => Err(Obstruction::Moving),
        })
    }

    /// The points of the element that nothing in the tree or on the desktop covers, best first. Never empty.
    fn free_points(
        &self,
        part: Part,
        accepts_sliver: bool,
    ) -> Result<std::result::Result<Vec<Point>, Obstruction>> {
        let (ancestry, node, toolkit) = (self.ancestry()?, self.node()?, self.surface.toolkit);
        let is_enough = |area: &Rect| {
            let whole = node.bounds.unwrap_or(*area);
            accepts_sliver
                || (area.height >= whole.height.min(SLIVER) && area.width >= whole.width.min(SLIVER))
        };
        let Some(area) = self.showing_area()?.and_then(|area| self.on_monitor(area)).filter(is_enough) else {
            return Ok(Err(Obstruction::OutOfView));
        };
        if let Some(modal) = obstacles::modal_over(&ancestry) {
            return Ok(Err(Obstruction::Modal(modal.object.clone())));
        }
        let mut known: Vec<Obstacle<'_>> = obstacles::on_top(&ancestry);
        let others = self.surface.roots.iter().filter(|root| root.object != ancestry[0].object);
        let is_bubble =
            |area: &Rect| self.surface.window.as_ref().is_some_and(|it| it.surfaces.contains(area));
        known.extend(others.filter_map(|node| Some(Obstacle { node, area: node.popup.filter(is_bubble)? })));
        known.extend(obstacles::overlay_bars(&ancestry, toolkit));
        known.extend(obstacles::inner_rivals(node).into_iter().filter(|_| part == Part::Itself));
        known.retain(|obstacle| obstacle.area.intersection(area).is_some());
        let parts = obstacles::free_parts(area, &known);
        let Some(&roomiest) = parts.first() else {
            let cover = known.first().map(|obstacle| obstacle.node.object.clone());
            return Ok(Err(cover.map_or(Obstruction::TooSmall, Obstruction::Element)));
        };
        let mut points = obstacles::natural_points(ancestry[0], node, area, toolkit);
        if self.is_on_slide()? {
            points.splice(..0, obstacles::point_on_shape(node, area));
        }
        points.retain(|point| parts.iter().any(|part| part.contains(*point)));
        points
            .extend(parts.iter().take(3).map(|part| part.center()).chain(obstacles::outer_points(roomiest)));
        points.dedup();
        let first_cover = self.window_over(points[0])?;
        points.retain(|point| self.window_over(*point).is_ok_and(|window| window.is_none()));
        Ok(match first_cover {
            Some(window) if points.is_empty() => Err(Obstruction::Window(window)),
            _ => Ok(points),
        })
    }

    /// The largest part of the area that is on one monitor.
    fn on_monitor(&self, area: Rect) -> Option<Rect> {
        let parts = self.scene.layout.monitors.iter().filter_map(|monitor| monitor.rect.intersection(area));
        parts.max_by_key(|part| i64::from(part.width) * i64::from(part.height))
    }

    /// The window or popup, other than the element's own, that is on top at the point.
    pub(super) fn window_over(&self, point: Point) -> Result<Option<u32>> {
        let Some(own) = self.window() else { return Ok(None) };
        let own_popup = self.ancestry()?.iter().rev().find_map(|node| node.popup);
        let top = self.scene.view().top_at(point);
        Ok(top.filter(|top| top.id != own && Some(top.frame) != own_popup).map(|top| top.id))
    }

    /// Waits a moment, and says whether the element and its window are still where they were read.
    pub(super) async fn is_still(&self) -> Result<bool> {
        tokio::time::sleep(STILL_FOR).await;
        let frame = |windows: &[agent_bridge_protocol::Window]| {
            windows.iter().find(|window| Some(window.id) == self.window()).map(|window| window.frame)
        };
        let window_is_still = !self.scene.layout.animating
            && frame(&self.bridge().list_windows().await?) == frame(&self.scene.windows);
        Ok(window_is_still
            && optional(self.scene.bus.extents(&self.object)).await?.flatten() == self.node()?.extents)
    }
}

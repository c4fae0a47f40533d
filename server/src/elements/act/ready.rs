//! Getting an element ready for input: enabled, in a raised window, in view and still.

use std::time::Duration;

use agent_bridge_protocol::{Aim, Point, Scroll};

use super::{ELEMENT_LIMIT, Element, unready};
use crate::base::failure::Result;
use crate::elements::Poller;
use crate::elements::atspi::{Request, optional};
use crate::elements::model::{Node, Role, State};

const MOST_SCROLLS: usize = 40;
/// Roughly how far one wheel notch scrolls. It is used to estimate how many notches are needed.
const UNITS_PER_NOTCH: f64 = 80.0;
/// An element that has not moved for this long, which is three frames, is not being animated.
const STILL_FOR: Duration = Duration::from_millis(50);

impl Element<'_> {
    /// Waits until the element is enabled, and refuses if a modal dialog blocks it. The check is needed
    /// because an accessible action would work even where a person's click could not.
    pub(super) async fn await_enabled(&mut self) -> Result<()> {
        if !self.await_until(ELEMENT_LIMIT.get(), |element| Ok(element.node()?.is_enabled())).await? {
            return Err(unready("the element is disabled", "Do first whatever it waits for."));
        }
        if let Some(dialog) = self.window().and_then(|id| self.scene.modal_dialog_of(id)) {
            return Err(unready(
                format!("the modal dialog {} is over its window", dialog.id),
                "Answer that first.",
            ));
        }
        if !self.surface.is_certain() {
            self.raise().await?;
        }
        Ok(())
    }

    /// Raises and focuses the element's window. If two windows look alike, the focus also shows which tree is
    /// this one's.
    pub(super) async fn raise(&mut self) -> Result<()> {
        let Some(window) = &self.surface.window else { return Ok(()) };
        if !window.focused || self.scene.layout.shell_in_front {
            self.job.sent(self.bridge().activate_window(self.job.options(), window.id).await)?;
            self.reread().await?;
        }
        if !self.await_until(ELEMENT_LIMIT.get(), |element| Ok(element.surface.is_certain())).await? {
            let message = "another window looks the same, and the app does not say which is which";
            return Err(unready(message, "Use a screenshot and coordinates."));
        }
        self.node().map(drop)
    }

    /// Raises the element's window, scrolls the element into view, and returns where to aim the pointer.
    pub async fn aim(&mut self) -> Result<Aim> {
        self.raise().await?;
        let at = self.still_point().await?;
        Ok(self.aim_at(at))
    }

    /// Returns the element's middle without raising or scrolling anything. Fails if that point is hidden.
    pub fn uncovered_point(&self) -> Result<Point> {
        let middle = self.node()?.visible.map(|area| area.center()).filter(|_| self.surface.is_certain());
        middle.filter(|middle| self.scene.view().window_at(*middle) == self.window()).ok_or_else(|| {
            unready("the element is out of view or covered", "Scroll to it, or move what covers it.")
        })
    }

    /// Aims at a point of the element's window. The plugin then refuses if the window has moved since we read
    /// it, or if another window covers the point.
    fn aim_at(&self, at: Point) -> Aim {
        let frame = self.surface.window.as_ref().map(|window| window.frame);
        Aim { at: Some(at), modifiers: None, window: self.window(), frame }
    }

    async fn is_still(&self) -> Result<bool> {
        tokio::time::sleep(STILL_FOR).await;
        let frame = |windows: &[agent_bridge_protocol::Window]| {
            windows.iter().find(|window| Some(window.id) == self.window()).map(|window| window.frame)
        };
        let window_is_still = !self.scene.layout.animating
            && frame(&self.bridge().list_windows().await?) == frame(&self.scene.windows);
        Ok(window_is_still
            && optional(self.scene.bus.extents(&self.object)).await?.flatten() == self.node()?.extents)
    }

    /// Returns the middle of the element's visible part, once it is in view and has stopped moving.
    async fn still_point(&mut self) -> Result<Point> {
        let (mut poller, mut scrolls) = (Poller::new(ELEMENT_LIMIT.get()), 0);
        loop {
            let (is_still, visible) = (self.is_still().await?, self.node()?.visible);
            match visible {
                Some(area) if is_still => return Ok(area.center()),
                None if is_still && scrolls < MOST_SCROLLS && self.scroll_toward(scrolls == 0).await? => {
                    (poller, scrolls) = (Poller::new(ELEMENT_LIMIT.get()), scrolls + 1);
                }
                _ => {}
            }
            if !poller.pause(&self.scene).await? {
                return Err(match is_still {
                    true => unready(
                        "the element is not showing, or has no known place",
                        "Open or scroll to what holds it.",
                    ),
                    false => unready("the element keeps moving", "Wait, and try again."),
                });
            }
            self.reread().await?;
        }
    }

    /// Returns the innermost visible scroll area that contains the element.
    fn scroller(&self) -> Result<Option<&Node>> {
        let is_scroller = |node: &&Node| {
            node.role.is(&[Role::ScrollPane, Role::Viewport, Role::DocumentWeb]) && node.visible.is_some()
        };
        Ok(self.ancestry()?.into_iter().rev().find(is_scroller))
    }

    /// Whether the pointer can get to it, if need be by scrolling.
    pub(super) fn is_within_reach(&self) -> Result<bool> {
        let node = self.node()?;
        Ok(node.visible.is_some()
            || node.has(State::Showing) && !self.surface.lacks_positions()
            || node.has(State::Visible) && self.scroller()?.is_some())
    }

    /// Scrolls toward the element with the wheel, or with `ask_app`, first by asking the app. Returns false
    /// if there is no way to scroll to it.
    async fn scroll_toward(&self, ask_app: bool) -> Result<bool> {
        if ask_app && self.request(&self.object, Request::ScrollIntoView).await? {
            return Ok(true);
        }
        let Some(scroller) = self.scroller()? else { return Ok(false) };
        let (view, middle) = scroller.visible.map(|view| (view, view.center())).unwrap_or_default();
        // GTK 3 gives no position for an element that is out of view, but the reading order shows whether it
        // is above or below.
        let a_page_away = || {
            let is_landmark = |node: &&Node| {
                node.object == self.object || (node.children.is_empty() && node.visible.is_some())
            };
            let is_above = scroller.walk().find(is_landmark).is_some_and(|first| first.object == self.object);
            Point::new(middle.x, middle.y + f64::from(if is_above { -view.height } else { view.height }))
        };
        let wanted = self.node()?.bounds.map_or_else(a_page_away, |bounds| bounds.center());
        let notches = |distance: f64, edge: i32| match distance.abs() * 2.0 < edge.into() {
            true => 0.0,
            false => (distance.abs() / UNITS_PER_NOTCH).clamp(1.0, 100.0).round().copysign(distance),
        };
        let scroll = Scroll {
            dx: notches(wanted.x - middle.x, view.width),
            dy: notches(wanted.y - middle.y, view.height),
        };
        // Scroll at the left edge of the area, where no slider or spin button would take the wheel events.
        let at = Point::new(view.x + 2, middle.y);
        Ok(!self.job.sent(self.bridge().scroll(self.job.options(), self.aim_at(at), scroll).await)?.unchanged)
    }
}

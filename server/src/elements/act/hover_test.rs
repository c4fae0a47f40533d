//! Finding out whether a panel that lies over a control keeps the pointer from it.
//!
//! A tree looks the same for a veil that blocks a busy window and for a layer that lets clicks through. A control that
//! the pointer reaches changes its look, so its pixels tell the two apart.

use agent_bridge_imaging::Picture;
use agent_bridge_protocol::{Allowance, Error, ErrorKind, Point, Rect};

use super::Element;
use crate::base::blocking;
use crate::base::failure::Result;
use crate::elements::model::Object;
use crate::elements::{Poller, obstacles};

/// The controls that stock themes light up under the pointer.
const LIT_BY_HOVER: [&str; 6] = ["button", "toggle", "checkbox", "radio", "switch", "combobox"];
const LIGHT_UP_LIMIT: Allowance = Allowance::from_millis(400);
/// How far outside the control the pointer rests when it has to leave it.
const MARGIN: i32 = 4;

/// A window's pixels, and its place on the stage.
struct Look {
    picture: Picture,
    region: Rect,
}

impl Element<'_> {
    /// The panel that would take a click at `point`. None if there is none, or if that cannot be found out.
    pub(super) async fn blocking_panel(&self, point: Point) -> Result<Option<Object>> {
        let (ancestry, node) = (self.ancestry()?, self.node()?);
        let can_tell = self.scene.may_capture && LIT_BY_HOVER.contains(&node.role.word());
        let panel = obstacles::panel_over(&ancestry, point).filter(|_| can_tell);
        let (Some(panel), Some(window), Some(area)) = (panel, self.window(), self.showing_area()?) else {
            return Ok(None);
        };
        let before = match self.look(window).await {
            Err(failure) if failure.is(ErrorKind::ToolDenied) => return Ok(None),
            look => look?,
        };
        // A spinner on the panel changes by itself.
        let watched = obstacles::free_parts(area, &obstacles::on_top(&ancestry));
        // If the pointer is on the control already, only leaving it changes anything.
        for place in [Some(point), self.point_beside(area)].into_iter().flatten() {
            self.hover(place).await?;
            if self.changes_soon(window, &before, &watched).await? {
                return Ok(None);
            }
        }
        Ok(Some(panel.object.clone()))
    }

    fn point_beside(&self, area: Rect) -> Option<Point> {
        let middle = area.center();
        let sides = [
            Point::new(middle.x, area.bottom() + MARGIN),
            Point::new(middle.x, area.y - MARGIN),
            Point::new(area.right() + MARGIN, middle.y),
            Point::new(area.x - MARGIN, middle.y),
        ];
        sides.into_iter().find(|side| self.scene.view().window_at(*side) == self.window())
    }

    async fn changes_soon(&self, window: u32, before: &Look, watched: &[Rect]) -> Result<bool> {
        let in_picture = |it: &Rect| Rect { x: it.x - before.region.x, y: it.y - before.region.y, ..*it };
        let mut poller = Poller::new(LIGHT_UP_LIMIT.get());
        while poller.pause(&self.scene).await? {
            let now = self.look(window).await?;
            if watched.iter().any(|area| before.picture.differs_in(&now.picture, in_picture(area))) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn look(&self, window: u32) -> Result<Look> {
        let capture = self.bridge().capture_window(window, false).await?;
        let region = capture.region;
        let decode = || Ok(Picture::of_stage(capture).map_err(|error| Error::failed(error.to_string()))?);
        Ok(Look { picture: blocking(decode).await?, region })
    }
}

//! Clicking and focusing an element.

use agent_bridge_protocol::{Access, Aim, Click, Point, Scroll};
use atspi::{Role as Known, State};

use super::{ELEMENT_LIMIT, Element, Patience, unready};
use crate::a11y::node::Node;
use crate::a11y::role::Kind;
use crate::failure::{Failure, Result};

/// The actions that mean what a click does, best first. Never go by index: a text view's first
/// action can be "delete line".
const ACTIVATING: [&str; 10] =
    ["click", "press", "toggle", "switch", "check", "uncheck", "jump", "push", "open", "showmenu"];
const SCROLL_ANYWHERE: u32 = 6;
const MOST_SCROLLS: usize = 40;
/// About what a notch moves, to guess how many are needed.
const UNITS_PER_NOTCH: f64 = 80.0;

pub struct Press {
    pub button: u32,
    pub count: u32,
    /// An advertised action, or `focus`.
    pub action: Option<String>,
}

impl Default for Press {
    fn default() -> Self {
        Self { button: 1, count: 1, action: None }
    }
}

impl Element<'_> {
    /// Gives the reply's `clicked_via`.
    pub async fn click(&mut self, press: &Press) -> Result<String> {
        self.await_enabled().await?;
        let node = self.node()?;
        let find = |wanted: &str| node.actions.iter().position(|name| name.eq_ignore_ascii_case(wanted));
        let index = match press.action.as_deref() {
            Some("focus") => return self.focus().await,
            Some(wanted) => Some(find(wanted).ok_or_else(|| {
                Failure::invalid(
                    format!("the element has no action {wanted:?}"),
                    format!("It has focus and {:?}.", node.actions),
                )
            })?),
            None if (press.button, press.count) == (1, 1) && node.kind() == Kind::Control => {
                ACTIVATING.into_iter().find_map(find)
            }
            None => None,
        };
        // Wayland opens a menu only for real input.
        let opens_menu = node.has(State::HasPopup) || node.role.is(&[Known::Menu, Known::ComboBox]);
        if let Some(index) = index.filter(|_| press.action.is_some() || !opens_menu) {
            let name = node.actions[index].clone();
            if self.do_action(index).await? {
                return Ok(format!("action:{name}"));
            }
            if press.action.is_some() {
                return Err(unready(
                    format!("the app refused the action {name:?}"),
                    "Try without action, which can use the pointer.",
                ));
            }
        }
        self.click_with_pointer(press).await
    }

    /// Wayland opens a menu only for real input.
    pub async fn open_menu(&mut self) -> Result<()> {
        self.await_enabled().await?;
        self.click_with_pointer(&Press::default()).await.map(drop)
    }

    /// An accessible action would work even where a person's click could not.
    pub(super) async fn await_enabled(&mut self) -> Result<()> {
        let patience = Patience::new(ELEMENT_LIMIT);
        while !self.node()?.is_enabled() {
            if !patience.pause().await {
                return Err(unready("the element is disabled", "Do first whatever it waits for."));
            }
            self.reread().await?;
        }
        let is_over_it = |other: &&agent_bridge_protocol::Window| {
            other.kind == "modal_dialog" && other.parent.is_some() && other.parent == self.window()
        };
        if let Some(dialog) = self.scene.windows.iter().find(is_over_it) {
            return Err(unready(
                format!("the modal dialog {} is over its window", dialog.id),
                "Answer that first.",
            ));
        }
        if !self.surface.certain {
            self.raise().await?;
        }
        Ok(())
    }

    /// Focusing also settles which of two alike windows is this one.
    async fn raise(&mut self) -> Result<()> {
        let Some(window) = &self.surface.window else { return Ok(()) };
        if !window.focused || self.scene.layout.shell_in_front {
            self.bridge.activate_window(self.call.job(), window.id).await?;
            self.reread().await?;
        }
        let patience = Patience::new(ELEMENT_LIMIT);
        while !self.surface.certain {
            if !patience.pause().await {
                return Err(unready(
                    "another window looks the same, and the app does not say which is which",
                    "Use a screenshot and coordinates.",
                ));
            }
            self.reread().await?;
        }
        self.node().map(drop)
    }

    /// The policy may have changed while we waited.
    pub(super) async fn permission(&self) -> Result<()> {
        Ok(self.bridge.admit(Access::Act).await.map(drop)?)
    }

    async fn do_action(&self, index: usize) -> Result<bool> {
        self.permission().await?;
        // Some toolkits answer only when the dialog that the action opened has closed.
        let answer = self.scene.bus.call(&self.object, "Action.DoAction", &(index as i32)).await;
        answer.map(|done| done == Some(true)).map_err(|silent| Failure::from(silent).with("input_sent", true))
    }

    pub(super) async fn focus(&mut self) -> Result<String> {
        self.raise().await?;
        self.permission().await?;
        let asked = self.node()?.has(State::Focused)
            || self.scene.bus.call(&self.object, "Component.GrabFocus", &()).await? == Some(true);
        if asked && self.await_focus().await? {
            return Ok("action:focus".to_owned());
        }
        // GTK 4 refuses; and a click would do more than focus anything but a field or an item.
        if !matches!(self.node()?.kind(), Kind::Field | Kind::Item) {
            return Err(unready("the app would not focus the element", "Reach it with Tab."));
        }
        self.click_with_pointer(&Press::default()).await
    }

    /// GTK 4's entries give the focus to a child.
    pub(super) async fn await_focus(&mut self) -> Result<bool> {
        let patience = Patience::new(ELEMENT_LIMIT / 2);
        while !self.node()?.walk().any(|node| node.has(State::Focused)) {
            if !patience.pause().await {
                return Ok(false);
            }
            self.reread().await?;
        }
        Ok(true)
    }

    pub(super) async fn click_with_pointer(&mut self, press: &Press) -> Result<String> {
        self.raise().await?;
        let at = self.still_point().await?;
        self.bridge
            .click(self.call.job(), self.aim(at), Click { button: press.button, count: press.count })
            .await?;
        Ok("pointer".to_owned())
    }

    /// The plugin refuses if another window covers the point.
    fn aim(&self, at: Point) -> Aim {
        Aim { at: Some(at), modifiers: None, window: self.window() }
    }

    /// The middle of what shows of it, once it is in view and has stopped moving.
    async fn still_point(&mut self) -> Result<Point> {
        let (mut patience, mut scrolls) = (Patience::new(ELEMENT_LIMIT), 0);
        loop {
            let (extents, visible) = self.node().map(|node| (node.extents, node.visible))?;
            let has_time = patience.pause().await;
            match visible {
                _ if self.fresh().await?.extents != extents && has_time => {}
                Some(area) if has_time => return Ok(area.center()),
                Some(_) => return Err(unready("the element keeps moving", "Wait, and try again.")),
                None if scrolls < MOST_SCROLLS && self.scroll_toward(scrolls == 0).await? => {
                    (patience, scrolls) = (Patience::new(ELEMENT_LIMIT), scrolls + 1);
                    patience.pause().await;
                }
                None if has_time => {}
                None => {
                    return Err(unready(
                        "the element is not showing, or has no known place",
                        "Open or scroll to what holds it.",
                    ));
                }
            }
            self.reread().await?;
        }
    }

    /// False if there is no way to scroll to it.
    async fn scroll_toward(&self, ask_app: bool) -> Result<bool> {
        self.permission().await?;
        if ask_app
            && self.scene.bus.call(&self.object, "Component.ScrollTo", &SCROLL_ANYWHERE).await? == Some(true)
        {
            return Ok(true);
        }
        let is_scroller = |node: &&Node| {
            node.role.is(&[Known::ScrollPane, Known::Viewport, Known::DocumentWeb]) && node.visible.is_some()
        };
        let Some(scroller) = self.line()?.into_iter().rev().find(is_scroller) else { return Ok(false) };
        let (view, middle) = scroller.visible.map(|view| (view, view.center())).unwrap_or_default();
        // GTK 3 gives no place for what is out of view, but the reading order says which way it is.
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
        // At the edge, where no slider or spin button can take the wheel.
        let at = Point::new(view.x + 2, middle.y);
        Ok(!self.bridge.scroll(self.call.job(), self.aim(at), scroll).await?.unchanged)
    }
}

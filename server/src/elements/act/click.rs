//! Clicking an element.

use agent_bridge_protocol::Click;

use super::{Element, unready};
use crate::base::failure::{Failure, Result};
use crate::elements::atspi::{Request, describe};
use crate::elements::model::{Kind, Role, State};

/// The actions that mean what a click does, best first. Never go by index: a text view's first
/// action can be "delete line".
const ACTIVATING: [&str; 10] =
    ["click", "press", "toggle", "switch", "check", "uncheck", "jump", "push", "open", "showmenu"];

pub struct Press {
    pub button: u32,
    pub count: u32,
    /// The name of an accessible action to use instead of a click, or `focus`.
    pub action: Option<String>,
}

impl Default for Press {
    fn default() -> Self {
        Self { button: 1, count: 1, action: None }
    }
}

fn index_of(wanted: &str, actions: &[String]) -> Option<usize> {
    actions.iter().position(|name| name.eq_ignore_ascii_case(wanted))
}

impl Element<'_> {
    pub async fn actions(&self) -> Result<Vec<String>> {
        Ok(describe::actions(&self.scene.bus, self.node()?).await?)
    }

    /// Returns the index in `actions` of the action that does what a click does, if the element has one.
    pub fn activating_action(&self, actions: &[String]) -> Result<Option<usize>> {
        let is_control = self.node()?.kind() == Kind::Control;
        Ok(ACTIVATING.into_iter().find_map(|name| index_of(name, actions)).filter(|_| is_control))
    }

    /// Clicks the element, by an accessible action or with the pointer. Returns which, for the reply's
    /// `clicked_via`.
    pub async fn click(&mut self, press: &Press) -> Result<String> {
        self.await_enabled().await?;
        let (node, actions) = (self.node()?, self.actions().await?);

        let index = match press.action.as_deref() {
            Some("focus") => return self.focus().await,
            Some(wanted) => Some(index_of(wanted, &actions).ok_or_else(|| {
                Failure::invalid(
                    format!("the element has no action {wanted:?}"),
                    format!("It has focus and {actions:?}."),
                )
            })?),
            None if (press.button, press.count) == (1, 1) => self.activating_action(&actions)?,
            None => None,
        };
        // Wayland opens a menu only for real input.
        let opens_menu = node.has(State::HasPopup) || node.role.is(&[Role::Menu, Role::ComboBox]);

        let needs_pointer = opens_menu || (self.surface.toolkit.prefers_pointer && self.is_within_reach()?);
        if let Some(index) = index.filter(|_| press.action.is_some() || !needs_pointer) {
            let name = &actions[index];
            if self.request(&self.object, Request::Action(index)).await? {
                tokio::time::sleep(self.surface.toolkit.action_delay).await;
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

    /// Opens a menu with the pointer, because Wayland opens one only for real input.
    pub async fn open_menu(&mut self) -> Result<()> {
        self.await_enabled().await?;
        self.click_with_pointer(&Press::default()).await.map(drop)
    }

    pub(super) async fn click_with_pointer(&mut self, press: &Press) -> Result<String> {
        let (aim, click) = (self.aim().await?, Click { button: press.button, count: press.count });
        self.job.sent(self.bridge().click(self.job.options(), aim, click).await)?;
        Ok("pointer".to_owned())
    }
}

//! Asking an app through accessibility to change something, in a way that cannot deadlock it.
//!
//! GTK 3 runs the app's handler while it is still dispatching our request, and the handler may run a modal dialog.
//! If anything more arrives on that connection meanwhile, even the news that we have closed it, the app's next key
//! deadlocks it. So each request gets a connection to itself, which the plugin keeps open.

use super::Element;
use crate::base::failure::Result;
use crate::elements::atspi::Toolkit;
use crate::elements::atspi::bus::{Answer, Bus};
use crate::elements::model::Object;

const SCROLL_ANYWHERE: u32 = 6;

#[derive(Clone, Copy)]
pub(super) enum Request<'a> {
    Action(usize),
    Focus,
    ScrollIntoView,
    SelectChild(usize),
    SetNumber(f64),
    SetText(&'a str),
}

impl Request<'_> {
    async fn send(self, bus: &Bus, object: &Object) -> Answer<bool> {
        match self {
            Self::Action(index) => bus.call(object, "Action.DoAction", &(index as i32)).await,
            Self::Focus => bus.call(object, "Component.GrabFocus", &()).await,
            Self::ScrollIntoView => bus.call(object, "Component.ScrollTo", &SCROLL_ANYWHERE).await,
            Self::SelectChild(index) => bus.call(object, "Selection.SelectChild", &(index as i32)).await,
            Self::SetNumber(number) => {
                Ok(bus.set(object, "Value.CurrentValue", number.into()).await?.map(|()| true))
            }
            Self::SetText(text) => bus.call(object, "EditableText.SetTextContents", &text).await,
        }
    }
}

impl Element<'_> {
    /// False if the app refused, or could not be asked safely.
    pub(super) async fn request(&self, object: &Object, request: Request<'_>) -> Result<bool> {
        let direct = match self.surface.toolkit {
            Toolkit::Gtk3 => match self.scene.bus.connect_directly(object).await? {
                None => return Ok(false),
                direct => direct,
            },
            _ => None,
        };
        self.permission().await?;
        match request.send(direct.as_ref().unwrap_or(&self.scene.bus), object).await {
            Ok(done) => Ok(done == Some(true)),
            // The answer comes only when the dialog that the request opened has closed.
            Err(_) if self.has_opened_a_window().await? => Ok(true),
            Err(silent) => Err(silent.into()),
        }
    }

    async fn has_opened_a_window(&self) -> Result<bool> {
        Ok(self.bridge().list_windows().await?.iter().any(|window| self.scene.window(window.id).is_none()))
    }
}

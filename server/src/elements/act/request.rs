//! Asking an app to change something through accessibility, without real input.

use super::Element;
use crate::base::failure::Result;
use crate::elements::atspi::{Channel, Request, optional};
use crate::elements::model::Object;

impl Element<'_> {
    /// Returns false if the app declined, or could not be asked safely. The caller can then use real input.
    pub(super) async fn request(&self, object: &Object, request: Request<'_>) -> Result<bool> {
        let Some(channel) = Channel::to(object, self.surface.toolkit, &self.scene.bus).await? else {
            return Ok(false);
        };
        self.confirm_may_act().await?;
        match optional(channel.send(object, request)).await {
            Ok(done) => Ok(done == Some(true)),
            // A request that opens a modal dialog is answered only when that dialog closes.
            Err(_) if self.has_opened_a_window().await? => Ok(true),
            Err(unanswered) => Err(unanswered.into()),
        }
    }

    async fn has_opened_a_window(&self) -> Result<bool> {
        Ok(self.bridge().list_windows().await?.iter().any(|window| self.scene.window(window.id).is_none()))
    }
}

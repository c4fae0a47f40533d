//! Getting an element ready for input: enabled, and in a raised window.

use super::{ELEMENT_LIMIT, Element, unready};
use crate::base::failure::Result;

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
}

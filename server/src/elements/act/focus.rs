//! Giving an element the keyboard.

use super::{ELEMENT_LIMIT, Element, Press, unready};
use crate::base::failure::Result;
use crate::elements::atspi::Request;
use crate::elements::model::{Kind, State};

impl Element<'_> {
    pub(super) async fn focus(&mut self) -> Result<String> {
        self.raise().await?;
        if self.node()?.holds_focus() {
            return Ok("action:focus".to_owned());
        }
        if self.request(&self.object, Request::Focus).await? && self.await_focus().await? {
            return Ok("action:focus".to_owned());
        }
        // The app did not move the focus, which GTK 4 never does on request. Fall back to a click only for a
        // field or an item, because a click would activate any other control.
        if !matches!(self.node()?.kind(), Kind::Field | Kind::Item) {
            return Err(unready("the app would not focus the element", "Reach it with Tab."));
        }
        self.click_with_pointer(&Press::default()).await
    }

    async fn await_focus(&mut self) -> Result<bool> {
        self.await_until(ELEMENT_LIMIT.get() / 2, |element| Ok(element.node()?.holds_focus())).await
    }

    pub(super) async fn take_keyboard(&mut self) -> Result<()> {
        self.focus().await?;
        if !self.await_focus().await? {
            return Err(unready(
                "the element did not take the focus, so nothing was typed",
                "Click it, and use type_text.",
            ));
        }
        Ok(())
    }

    /// Focuses the element for typing. If a field did not have the focus, its caret is moved to the end, so
    /// that typing does not replace a selection.
    pub async fn prepare_for_typing(&mut self) -> Result<()> {
        self.await_enabled().await?;
        let had_focus = self.node()?.holds_focus();
        self.take_keyboard().await?;
        let node = self.node()?;
        if !had_focus && node.kind() == Kind::Field && node.role.word() != "terminal" {
            self.press(if node.has(State::MultiLine) { "ctrl+End" } else { "End" }).await?;
        }
        Ok(())
    }
}

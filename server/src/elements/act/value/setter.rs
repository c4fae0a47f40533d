//! Setting a value through accessibility, for callers that ask for that. The app gets no focus, keys or commit.

use agent_bridge_protocol::number;

use super::notation::{Decimal, is_close};
use super::{SetValueOutcome, Shown, invalid};
use crate::base::failure::Result;
use crate::elements::act::{ELEMENT_LIMIT, Element, Press};
use crate::elements::atspi::Request;
use crate::elements::model::{Feature, Kind, State};

impl Element<'_> {
    /// Uses the app's own setter or action. Where there is none, or it does nothing, this does as `set_value`.
    pub async fn set_value_by_request(&mut self, value: &str) -> Result<SetValueOutcome> {
        self.await_enabled().await?;
        let node = self.node()?;
        let outcome = match node.role.word() {
            "checkbox" | "switch" | "toggle" | "radio" => {
                let actions = self.actions().await?;
                let action = self.activating_action(&actions)?.map(|index| actions[index].clone());
                Some(self.tick(value, &Press { action, ..Press::default() }).await?)
            }
            "slider" | "spinbutton" if node.value.is_some() => self.request_number(value).await?,
            _ if node.kind() == Kind::Field && node.role.word() != "terminal" => {
                self.request_text(value).await?
            }
            _ => None,
        };
        match outcome {
            Some(outcome) => Ok(outcome),
            None => Box::pin(self.set_value(value)).await,
        }
    }

    async fn request_number(&self, value: &str) -> Result<Option<SetValueOutcome>> {
        let wanted = Decimal::plain(value).ok_or_else(|| invalid("Give a number, such as 2.5."))?.value();
        self.range().await?.check(wanted)?;
        self.request(&self.object, Request::SetNumber(wanted)).await?;
        let is_right = |shown: &Shown| shown.node.value.is_some_and(|value| is_close(value, wanted));
        let shown = self.await_shown(ELEMENT_LIMIT.get() / 2, &is_right).await?;
        let outcome = SetValueOutcome::read("value", shown.node.value.map(number), is_right(&shown));
        Ok((is_right(&shown) || shown.node.value != self.node()?.value).then_some(outcome))
    }

    async fn request_text(&self, value: &str) -> Result<Option<SetValueOutcome>> {
        let node = self.node()?;
        // A password is always typed, because it cannot be read back to see whether the setter worked.
        if node.is_password() || node.has(State::ReadOnly) || !node.offers(Feature::EditableText) {
            return Ok(None);
        }
        let before = self.shown().await?;
        if !self.request(&self.object, Request::SetText(value)).await? {
            return Ok(None);
        }
        let outcome = SetValueOutcome { via: "text", ..self.judged(&|shown| shown.text() == value).await? };
        // Firefox claims to have set the text when it has not.
        Ok((!outcome.is_wrong() || self.shown().await?.text != before.text).then_some(outcome))
    }
}

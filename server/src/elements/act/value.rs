//! Setting an element's value, and reading it back.

use std::time::Duration;

use agent_bridge_protocol::number;
use serde_json::Value;

use super::{ELEMENT_LIMIT, Element, Press};
use crate::base::failure::{Category, Failure, Result};
use crate::elements::Poller;
use crate::elements::atspi::{Request, optional, text};
use crate::elements::model::{Feature, Kind, Node, State};

/// How long to wait for text to show after the app says that it has set it. After that, the text is typed
/// instead.
const SET_TEXT_LIMIT: Duration = Duration::from_millis(400);

pub struct SetValueOutcome {
    pub via: &'static str,
    /// The value that the element holds afterwards. None for a password.
    pub readback: Option<Value>,
    /// Whether that is the wanted value. None if the value cannot be read.
    pub verified: Option<bool>,
}

impl Element<'_> {
    pub async fn set_value(&mut self, value: &str) -> Result<SetValueOutcome> {
        self.await_enabled().await?;
        let node = self.node()?;
        if let Some(cell) = node.cell.clone() {
            return self.set_cell(&cell, value).await;
        }
        let inner_field = node.walk().find(|inner| inner.kind() == Kind::Field && inner.shows());
        match node.role.word() {
            "combobox" if node.has(State::Editable) => self.set_text(value).await,
            "combobox" => match inner_field.map(|field| field.object.clone()) {
                Some(field) => {
                    self.object = field;
                    self.set_text(value).await
                }
                None => self.choose(value).await,
            },
            "checkbox" | "switch" | "toggle" | "radio" => self.set_checked(value).await,
            "slider" | "spinbutton" if node.value.is_some() => self.set_number(value).await,
            _ if node.kind() == Kind::Field
                && !node.has(State::ReadOnly)
                && node.role.word() != "terminal" =>
            {
                self.set_text(value).await
            }
            word => {
                let hint = "It sets text fields, numbers, sliders, check boxes, switches, selects and cells. Use click_element or type_text for others.";
                Err(Failure::new(
                    Category::UnsupportedCapability,
                    "unsupported",
                    format!("set_value cannot set this {word}"),
                    hint,
                ))
            }
        }
    }

    async fn read_back(
        &self,
        via: &'static str,
        limit: Duration,
        read: impl Fn(&Node, Option<String>) -> (Value, bool),
    ) -> Result<SetValueOutcome> {
        let mut poller = Poller::new(limit);
        loop {
            let node = self.fresh().await?;
            let (readback, verified) = read(&node, text::own(&self.scene.bus, &node).await?);
            // Check again whether the field hides its text, because an empty field may give no sign of that.
            if self.scene.bus.is_hidden(&self.object) {
                return Ok(SetValueOutcome { via, readback: None, verified: None });
            }
            if verified || !poller.pause(&self.scene).await? {
                return Ok(SetValueOutcome { via, readback: Some(readback), verified: Some(verified) });
            }
        }
    }

    async fn set_checked(&mut self, value: &str) -> Result<SetValueOutcome> {
        let wanted = match value.trim().to_lowercase().as_str() {
            "true" | "on" | "checked" | "yes" | "1" => true,
            "false" | "off" | "unchecked" | "no" | "0" => false,
            _ => return Err(Failure::invalid("text is not valid for this element", "Give true or false.")),
        };
        let needs_click = self.node()?.is_checked() != wanted;
        if needs_click {
            self.click(&Press::default()).await?;
        }
        self.read_back(if needs_click { "click" } else { "none" }, ELEMENT_LIMIT.get(), |node, _| {
            (node.is_checked().into(), node.is_checked() == wanted)
        })
        .await
    }

    async fn set_number(&mut self, value: &str) -> Result<SetValueOutcome> {
        let bus = &self.scene.bus;
        let least = optional(bus.minimum_value(&self.object)).await?.unwrap_or(f64::MIN);
        let most =
            optional(bus.maximum_value(&self.object)).await?.filter(|most| *most > least).unwrap_or(f64::MAX);
        let wanted = value.trim().parse().ok().filter(|wanted| (least..=most).contains(wanted));
        let wanted: f64 = wanted.ok_or_else(|| {
            Failure::invalid(
                "text is not valid for this element",
                format!("Give a number from {least:?} to {most:?}."),
            )
        })?;
        self.request(&self.object, Request::SetNumber(wanted)).await?;
        // Compare with a tolerance, because browsers store the value in single precision.
        let is_wanted = |actual: f64| (actual - wanted).abs() <= wanted.abs().max(1.0) * 1e-6;
        self.read_back("value", ELEMENT_LIMIT.get() / 2, |node, _| {
            (node.value.map_or(Value::Null, number), node.value.is_some_and(is_wanted))
        })
        .await
    }

    async fn set_text(&mut self, value: &str) -> Result<SetValueOutcome> {
        let is_password = self.node()?.is_password();
        let shown = |_: &_, text: Option<String>| (text.clone().into(), text.as_deref() == Some(value));
        // Firefox claims to have set the text when it has not, so the text is read back. A password cannot be
        // read back, so it is always typed.
        if !is_password && self.node()?.offers(Feature::EditableText) {
            let before = text::own(&self.scene.bus, self.node()?).await?;
            if self.request(&self.object, Request::SetText(value)).await? {
                let outcome = self.read_back("text", SET_TEXT_LIMIT, shown).await?;
                if outcome.verified != Some(false) || outcome.readback != Some(before.into()) {
                    return Ok(outcome);
                }
            }
        }
        self.retype(value).await?;
        if is_password {
            return Ok(SetValueOutcome { via: "keys", readback: None, verified: None });
        }
        self.read_back("keys", ELEMENT_LIMIT.get() / 2, shown).await
    }

    async fn retype(&mut self, value: &str) -> Result<()> {
        if value.contains(['\t', '\x08'])
            || (value.contains(['\n', '\r']) && !self.node()?.has(State::MultiLine))
        {
            return Err(Failure::invalid(
                "this field takes its text by keys, and a tab or newline would leave it",
                "Leave those out.",
            ));
        }
        self.take_keyboard().await?;
        self.press("ctrl+a").await?;
        if value.is_empty() { self.press("BackSpace").await } else { self.type_text(value).await }
    }
}

//! Ticking check boxes, switches and rows.

use super::{SetValueOutcome, Shown, invalid};
use crate::base::failure::Result;
use crate::elements::act::{ELEMENT_LIMIT, Element, Press};
use crate::elements::model::{Kind, Role, Tick};

/// A check box with three states reaches any of them in two clicks. A third is for one that starts out mixed.
const MOST_CLICKS: usize = 3;

pub(super) fn parse(value: &str) -> Option<Tick> {
    match value.trim().to_lowercase().as_str() {
        "true" | "on" | "checked" | "yes" | "1" => Some(Tick::On),
        "false" | "off" | "unchecked" | "no" | "0" => Some(Tick::Off),
        "mixed" | "indeterminate" => Some(Tick::Mixed),
        _ => None,
    }
}

impl Element<'_> {
    pub(super) async fn set_checked(&mut self, value: &str) -> Result<SetValueOutcome> {
        self.tick(value, &Press::default()).await
    }

    pub(super) async fn tick(&mut self, value: &str, press: &Press) -> Result<SetValueOutcome> {
        let wanted =
            parse(value).ok_or_else(|| invalid("Give true or false, or mixed for a third state."))?;
        let (role, first) = (self.node()?.role, self.node()?.tick());
        if first != wanted && role == Role::RadioButton && wanted != Tick::On {
            return Err(invalid("Set another radio button of its group to true."));
        }
        if first != wanted && wanted == Tick::Mixed && role == Role::Switch {
            return Err(invalid("Give true or false."));
        }
        let (mut now, mut seen, mut via) = (first, Vec::new(), "none");
        // Stop at a state that was seen before, since more clicks would only go round again.
        while now != wanted && !seen.contains(&now) && seen.len() < MOST_CLICKS {
            if !seen.is_empty() {
                self.reread().await?;
            }
            seen.push(now);
            let windows = self.scene.toplevels().len();
            via = self.toggle(press).await?;
            let has_changed = |shown: &Shown| shown.node.tick() != now;
            now = match self.await_shown(ELEMENT_LIMIT.get(), &has_changed).await {
                Ok(shown) => shown.node.tick(),
                Err(_) if !self.is_there().await? => {
                    return Ok(SetValueOutcome::unread(via, Some("the control went away when it was set")));
                }
                Err(failure) => return Err(failure),
            };
            if self.has_more_windows_than(windows).await? {
                break;
            }
        }
        let readback =
            if now == Tick::Mixed { "mixed".into() } else { serde_json::Value::from(now == Tick::On) };
        Ok(SetValueOutcome::read(via, readback, now == wanted))
    }

    async fn toggle(&mut self, press: &Press) -> Result<&'static str> {
        let node = self.node()?;
        // A row's tick has no place of its own to click. A cell that holds nothing else is its own place.
        if node.kind() == Kind::Item && !node.name.is_empty() && press.action.is_none() {
            Box::pin(self.click(press)).await?;
            let before = self.node()?.tick();
            if self
                .await_shown(ELEMENT_LIMIT.get() / 6, &|shown| shown.node.tick() != before)
                .await?
                .node
                .tick()
                == before
            {
                self.press("space").await?;
            }
            return Ok("keys");
        }
        Box::pin(self.click(press)).await?;
        Ok("click")
    }
}

//! Sets a spreadsheet's cell by typing, because a cell takes its content in no other way.

use super::value::SetValueOutcome;
use super::{ELEMENT_LIMIT, Element};
use crate::base::failure::{Failure, Result};
use crate::elements::Poller;
use crate::elements::atspi::{describe, spreadsheet, text};
use crate::elements::model::Cell;

impl Element<'_> {
    pub(super) async fn set_cell(&mut self, cell: &Cell, value: &str) -> Result<SetValueOutcome> {
        if value.contains(['\t', '\n', '\r', '\x08']) {
            let hint = "Set one cell at a time, or use type_text, whose tabs and newlines move on.";
            return Err(Failure::invalid("a tab or newline would leave the cell", hint));
        }
        self.take_keyboard().await?;
        self.type_text(value).await?;
        // With an empty value, Delete clears the cell. After typed text, it removes the completion that the
        // app offered.
        self.press("Delete").await?;
        if !value.is_empty() {
            self.press("Return").await?;
        }
        let mut poller = Poller::new(ELEMENT_LIMIT.get());
        loop {
            let (shown, verified) = self.read_cell(cell, value).await?;
            if verified != Some(false) || !poller.pause(&self.scene).await? {
                return Ok(SetValueOutcome { via: "keys", readback: Some(shown.into()), verified });
            }
        }
    }

    /// Returns the text that the cell shows, and whether its text, number or formula equals `wanted`. The
    /// second part is None if the app tells too little to know.
    async fn read_cell(&self, cell: &Cell, wanted: &str) -> Result<(String, Option<bool>)> {
        let bus = &self.scene.bus;
        let object =
            spreadsheet::known_cell(bus, &cell.spreadsheet, cell.place).await?.ok_or_else(super::gone)?;
        let node = describe::node(bus, &object).await?.ok_or_else(super::gone)?;
        let shown = text::own(bus, &node).await?.unwrap_or_default();
        let is_wanted = match wanted.strip_prefix('=') {
            Some(formula) => match spreadsheet::has_formula(bus, &object, formula).await? {
                Some(has_it) => has_it,
                None => return Ok((shown, None)),
            },
            // Don't compare numbers when `wanted` is 0, because a cell that holds text also reports the value
            // 0.
            None => wanted
                .parse()
                .ok()
                .filter(|number| *number != 0.0)
                .is_some_and(|number| node.value == Some(number)),
        };
        let is_wanted = Some(is_wanted || shown == wanted);
        Ok((shown, is_wanted))
    }
}

//! An element's whole text, in reading order.

use std::time::Instant;

use agent_bridge_protocol::{Allowance, limits};
use futures_util::future::{BoxFuture, try_join_all};

use super::bus::Bus;
use super::collect::MOST_DEPTH;
use super::error::{AppResult, optional};
use super::{describe, long_list, spreadsheet};
use crate::elements::model::{EMBEDDED, Feature, MOST_CHILDREN, Node, Object, Role, parse_place};

/// How many children are read concurrently, before checking whether there is enough text.
const BATCH: usize = 32;
const TIME_LIMIT: Allowance = Allowance::from_secs(20);
pub const MOST_CELLS: i64 = 2_000;

/// Reads a node's own text, which has an `EMBEDDED` mark for each child. None for a password or a node
/// without text.
pub async fn own(bus: &Bus, node: &Node) -> AppResult<Option<String>> {
    describe::shown_text(bus, node, limits::TEXT_BYTES as i32).await
}

#[derive(Default)]
pub struct Text {
    pub text: String,
    /// Whether there is more text than was read.
    pub cut: bool,
}

/// Reads the text of an element and of everything inside it. It stops after `enough` bytes, or when time runs
/// out.
pub async fn whole(bus: &Bus, object: &Object, enough: usize) -> AppResult<Text> {
    Reader { bus, deadline: Instant::now() + TIME_LIMIT.get() }.read(object.clone(), Vec::new(), enough).await
}

struct Reader<'a> {
    bus: &'a Bus,
    deadline: Instant,
}

impl Reader<'_> {
    /// Reads the text of `object` and its children. `ancestors` holds the objects above it, so that a cycle
    /// is not followed.
    fn read(
        &self,
        object: Object,
        mut ancestors: Vec<Object>,
        enough: usize,
    ) -> BoxFuture<'_, AppResult<Text>> {
        Box::pin(async move {
            let node = optional(describe::sketch(self.bus, &object, None)).await?.flatten();
            let Some(node) = node.filter(|node| !node.role.is_password() && !ancestors.contains(&object))
            else {
                return Ok(Text::default());
            };
            let (text, count) =
                tokio::try_join!(own(self.bus, &node), optional(self.bus.child_count(&object)))?;
            let count = count.unwrap_or(0);
            if self.bus.is_hidden(&object) {
                return Ok(Text::default());
            }
            let text = text.filter(|text| !text.is_empty());
            if count == 0 || text.as_ref().is_some_and(|text| !text.contains(EMBEDDED)) {
                let name = if node.role.word() == "textbox" { "" } else { &node.name };
                return Ok(Text {
                    text: ended(&node, text.as_deref().unwrap_or(name).replace(EMBEDDED, "")),
                    cut: false,
                });
            }
            if ancestors.len() >= MOST_DEPTH || (count > MOST_CHILDREN && text.is_none()) {
                return Ok(Text { text: String::new(), cut: true });
            }
            ancestors.push(object);
            let read = match text {
                Some(text) => self.with_embedded(&node, &text, &ancestors, enough).await?,
                None => self.of_children(&node, count, &ancestors, enough).await?,
            };
            Ok(if read.cut { read } else { Text { text: ended(&node, read.text), cut: false } })
        })
    }

    fn has_enough(&self, text: &str, enough: usize) -> bool {
        text.len() >= enough || Instant::now() >= self.deadline
    }

    /// Replaces each `EMBEDDED` mark in `marked` with the text of the child that it stands for.
    async fn with_embedded(
        &self,
        node: &Node,
        marked: &str,
        ancestors: &[Object],
        enough: usize,
    ) -> AppResult<Text> {
        let mut runs = marked.split(EMBEDDED);
        let mut text = runs.next().unwrap_or_default().to_owned();
        for batch in runs.enumerate().collect::<Vec<_>>().chunks(BATCH) {
            if self.has_enough(&text, enough) {
                return Ok(Text { text, cut: true });
            }
            let left = enough - text.len();
            let embedded = |&(index, _): &(usize, &str)| async move {
                match optional(self.bus.embedded_child(&node.object, index)).await?.flatten() {
                    Some(child) => self.read(child, ancestors.to_vec(), left).await,
                    None => Ok(Text::default()),
                }
            };
            for (part, (_, run)) in try_join_all(batch.iter().map(embedded)).await?.into_iter().zip(batch) {
                text += &part.text;
                if part.cut {
                    return Ok(Text { text, cut: true });
                }
                text += run;
            }
        }
        Ok(Text { text, cut: false })
    }

    /// Joins the children's texts with newlines, or in a table row with tabs.
    async fn of_children(
        &self,
        node: &Node,
        count: usize,
        ancestors: &[Object],
        enough: usize,
    ) -> AppResult<Text> {
        let separator = if node.role.is(&[Role::TableRow]) { "\t" } else { "\n" };
        let mut text = String::new();
        for start in (0..count).step_by(BATCH) {
            if self.has_enough(&text, enough) {
                return Ok(Text { text, cut: true });
            }
            let left = enough - text.len();
            let batch = long_list::children(self.bus, &node.object, start..count.min(start + BATCH)).await?;
            for part in
                try_join_all(batch.into_iter().map(|(_, child)| self.read(child, ancestors.to_vec(), left)))
                    .await?
            {
                if !part.text.trim().is_empty() {
                    text += if text.is_empty() { "" } else { separator };
                    text += part.text.trim_end();
                }
                if part.cut {
                    return Ok(Text { text, cut: true });
                }
            }
        }
        Ok(Text { text, cut: false })
    }
}

/// Ends a block's text with a newline, and a cell's with a tab, because a page's text has neither.
fn ended(node: &Node, text: String) -> String {
    let is_block =
        node.role.is(&[Role::Paragraph, Role::Heading, Role::Section, Role::ListItem, Role::TableRow]);
    match () {
        _ if is_block && !text.is_empty() && !text.ends_with('\n') => text + "\n",
        _ if node.role.is(&[Role::TableCell, Role::ColumnHeader, Role::RowHeader]) => text + "\t",
        _ => text,
    }
}

/// A rectangle of cells. Rows and columns count from 0, and both ends are included.
#[derive(Debug, PartialEq)]
pub struct CellRange {
    first: (i32, i32),
    last: (i32, i32),
}

impl CellRange {
    /// Reads `A1:C20`, or `B2`.
    pub fn parse(text: &str) -> Option<Self> {
        let (from, to) = text.split_once(':').unwrap_or((text, text));
        let (from, to) = (parse_place(from)?, parse_place(to)?);
        let range =
            Self { first: (from.0.min(to.0), from.1.min(to.1)), last: (from.0.max(to.0), from.1.max(to.1)) };
        (i64::from(range.last.0 - range.first.0 + 1) * i64::from(range.last.1 - range.first.1 + 1)
            <= MOST_CELLS)
            .then_some(range)
    }

    /// Reads the cells as text, with a line for each row and tabs between the cells.
    pub async fn read(&self, bus: &Bus, table: &Object) -> AppResult<String> {
        let cell = |place| async move {
            let Some(cell) = spreadsheet::cell_at(bus, table, place).await? else {
                return AppResult::Ok(String::new());
            };
            // Read only a spreadsheet cell's own text. For an empty cell, `whole` would fall back to its
            // name, which is its address.
            match optional(describe::sketch(bus, &cell, None)).await?.flatten() {
                Some(node) if node.offers(Feature::Value) => Ok(own(bus, &node).await?.unwrap_or_default()),
                _ => Ok(whole(bus, &cell, usize::MAX).await?.text.trim().to_owned()),
            }
        };
        let row = |row| async move {
            AppResult::Ok(
                try_join_all((self.first.1..=self.last.1).map(|column| cell((row, column))))
                    .await?
                    .join("\t"),
            )
        };
        Ok(try_join_all((self.first.0..=self.last.0).map(row)).await?.join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_as_a_spreadsheet_writes_them() {
        assert_eq!(CellRange::parse("c20:A1"), Some(CellRange { first: (0, 0), last: (19, 2) }));
        assert_eq!(CellRange::parse("AA3"), Some(CellRange { first: (2, 26), last: (2, 26) }));
        for wrong in ["", "A", "1", "A0", "A1:", "é1", "A1:ZZ9999", "AAAAAAAAAA1"] {
            assert_eq!(CellRange::parse(wrong), None, "{wrong}");
        }
    }
}

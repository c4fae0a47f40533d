//! An element's whole text, in reading order.

use agent_bridge_protocol::limits;
use atspi::Role as Known;
use futures_util::future::{BoxFuture, try_join_all};

use super::bus::{Answer, Bus, Object, Silent};
use super::collect;
use super::node::{EMBEDDED, Node};

const MOST_DEPTH: usize = 100;
const MOST_CHILDREN: i32 = 20_000;
pub const MOST_CELLS: i64 = 2_000;

/// Its own text, with a mark for each embedded child. None for a password, or what has no text.
pub async fn own(bus: &Bus, node: &Node) -> Answer<String> {
    if node.role.is_password() || !node.implements("Text") {
        return Ok(None);
    }
    let length: i32 = bus.get(&node.object, "Text.CharacterCount").await?.unwrap_or(0);
    if length <= 0 {
        return Ok(Some(String::new()));
    }
    bus.call(&node.object, "Text.GetText", &(0, length.min(limits::TEXT_BYTES as i32))).await
}

/// With the text of everything inside it. `line` holds the objects above it, which keeps out cycles.
pub fn whole<'a>(
    bus: &'a Bus,
    object: Object,
    mut line: Vec<Object>,
) -> BoxFuture<'a, Result<String, Silent>> {
    Box::pin(async move {
        let Some(node) = collect::node(bus, &object).await?.filter(|node| !node.role.is_password()) else {
            return Ok(String::new());
        };
        let text = own(bus, &node).await?.filter(|text| !text.is_empty());
        let count: i32 = bus.get(&object, "Accessible.ChildCount").await?.unwrap_or(0);
        let is_leaf =
            !(1..=MOST_CHILDREN).contains(&count) || line.len() >= MOST_DEPTH || line.contains(&object);
        if is_leaf || text.as_ref().is_some_and(|text| !text.contains(EMBEDDED)) {
            let leaf = text.unwrap_or_else(|| {
                if node.role.word() == "textbox" { String::new() } else { node.name.clone() }
            });
            return Ok(ended(&node, leaf.replace(EMBEDDED, "")));
        }
        let children =
            if text.is_some() { embedded(bus, &object).await? } else { bus.children(&object).await? };
        line.push(object);
        let mut parts = try_join_all(children.into_iter().map(|child| whole(bus, child, line.clone())))
            .await?
            .into_iter();
        let joined = match text {
            Some(text) => text
                .split(EMBEDDED)
                .flat_map(|run| [run.to_owned(), parts.next().unwrap_or_default()])
                .collect(),
            None => parts
                .filter(|part| !part.trim().is_empty())
                .map(|part| part.trim_end().to_owned())
                .collect::<Vec<_>>()
                .join("\n"),
        };
        Ok(ended(&node, joined))
    })
}

/// The children that the marks in a text stand for.
async fn embedded(bus: &Bus, object: &Object) -> Result<Vec<Object>, Silent> {
    let count: i32 = bus.call(object, "Hypertext.GetNLinks", &()).await?.unwrap_or(0);
    let target = |index: i32| async move {
        let Some((link,)) = bus.call::<(Object,)>(object, "Hypertext.GetLink", &index).await? else {
            return Ok(None);
        };
        Ok(bus.call::<(Object,)>(&link, "Hyperlink.GetObject", &0_i32).await?.map(|(target,)| target))
    };
    Ok(try_join_all((0..count.min(MOST_CHILDREN)).map(target)).await?.into_iter().flatten().collect())
}

/// A page's blocks carry no line endings of their own.
fn ended(node: &Node, text: String) -> String {
    let is_block =
        node.role.is(&[Known::Paragraph, Known::Heading, Known::Section, Known::ListItem, Known::TableRow]);
    match () {
        _ if is_block && !text.is_empty() && !text.ends_with('\n') => text + "\n",
        _ if node.role.is(&[Known::TableCell, Known::ColumnHeader, Known::RowHeader]) => text + "\t",
        _ => text,
    }
}

/// Rows and columns from 0, both ends included.
#[derive(Debug, PartialEq)]
pub struct CellRange {
    first: (i32, i32),
    last: (i32, i32),
}

impl CellRange {
    /// Reads `A1:C20`, or `B2`.
    pub fn parse(text: &str) -> Option<Self> {
        let cell = |name: &str| {
            let name = name.trim().to_ascii_uppercase();
            let (letters, digits) =
                name.split_at(name.find(|character: char| !character.is_ascii_uppercase())?);
            let column = letters.bytes().try_fold(0_i32, |column, letter| {
                column.checked_mul(26)?.checked_add(i32::from(letter - b'A') + 1)
            })?;
            let row = digits.parse::<i32>().ok()?;
            (row > 0 && column > 0).then(|| (row - 1, column - 1))
        };
        let (from, to) = text.split_once(':').unwrap_or((text, text));
        let (from, to) = (cell(from)?, cell(to)?);
        let range =
            Self { first: (from.0.min(to.0), from.1.min(to.1)), last: (from.0.max(to.0), from.1.max(to.1)) };
        (i64::from(range.last.0 - range.first.0 + 1) * i64::from(range.last.1 - range.first.1 + 1)
            <= MOST_CELLS)
            .then_some(range)
    }

    /// A line a row, with tabs between the cells.
    pub async fn read(&self, bus: &Bus, table: &Object) -> Result<String, Silent> {
        let cell = |place| async move {
            let Some(cell) = collect::cell_at(bus, table, place).await? else { return Ok(String::new()) };
            // A sheet's empty cell would give its name, which is its address.
            match collect::node(bus, &cell).await? {
                Some(node) if node.implements("Value") => Ok(own(bus, &node).await?.unwrap_or_default()),
                _ => Ok(whole(bus, cell, Vec::new()).await?.trim().to_owned()),
            }
        };
        let row = |row| async move {
            Ok(try_join_all((self.first.1..=self.last.1).map(|column| cell((row, column)))).await?.join("\t"))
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

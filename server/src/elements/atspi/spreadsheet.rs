//! Reads a spreadsheet, which has billions of children and hangs if it is asked for them all. The app makes a
//! cell's accessible on demand, so a cell is identified by its row and column.

use futures_util::future::try_join_all;

use tokio::try_join;

use super::bus::Bus;
use super::describe;
use super::error::{AppResult, optional};
use super::quirks::libreoffice;
use crate::elements::model::{CellPosition, Feature, Node, Object, State};

const MOST_ROWS_IN_VIEW: i32 = 60;
const MOST_COLUMNS_IN_VIEW: i32 = 26;

/// Looks for a cell that may not exist. Some toolkits answer a place outside the table with an error.
pub async fn cell_at(bus: &Bus, table: &Object, place: CellPosition) -> AppResult<Option<Object>> {
    Ok(optional(bus.cell_at(table, place)).await?.flatten())
}

/// Finds a cell again that was seen before. None only if it has gone.
pub async fn known_cell(bus: &Bus, table: &Object, place: CellPosition) -> AppResult<Option<Object>> {
    Ok(describe::unless_gone(bus, table, bus.cell_at(table, place)).await?.flatten())
}

/// Whether the cell's formula is `wanted`, which has no leading `=`. None if the app tells too little to know.
pub async fn has_formula(bus: &Bus, cell: &Object, wanted: &str) -> AppResult<Option<bool>> {
    Ok(libreoffice::has_formula(&optional(bus.attributes(cell)).await?.unwrap_or_default(), wanted))
}

/// The cells in view that have content or the focus.
pub async fn cells_in_view(bus: &Bus, table: &Node) -> AppResult<Vec<(Object, CellPosition)>> {
    let Some(area) = table.extents.filter(|_| table.offers(Feature::Table)) else { return Ok(Vec::new()) };
    let place_at = |x: i32, y: i32| async move {
        match optional(bus.child_at_point(&table.object, x, y)).await?.flatten() {
            Some(cell) => optional(bus.place_of_cell(&cell)).await,
            None => Ok(None),
        }
    };
    let (first, last) =
        try_join!(place_at(area.x + 2, area.y + 2), place_at(area.right() - 3, area.bottom() - 3))?;
    let (top, left) = first.unwrap_or_default();
    let (bottom, right) = last.unwrap_or((i32::MAX, i32::MAX));
    let rows = top..=bottom.min(top.saturating_add(MOST_ROWS_IN_VIEW - 1));
    let columns = left..=right.min(left.saturating_add(MOST_COLUMNS_IN_VIEW - 1));
    let places = rows.flat_map(|row| columns.clone().map(move |column| (row, column)));
    let cell = |place| async move {
        let Some(cell) = cell_at(bus, &table.object, place).await? else { return AppResult::Ok(None) };
        let (length, states) = try_join!(optional(bus.character_count(&cell)), optional(bus.states(&cell)))?;
        Ok((length != Some(0) || states.is_some_and(|states| states.contains(State::Focused)))
            .then_some((cell, place)))
    };
    Ok(try_join_all(places.map(cell)).await?.into_iter().flatten().collect())
}

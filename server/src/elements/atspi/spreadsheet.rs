//! A spreadsheet, which has billions of children and hangs if asked for them. Its cells are made on
//! demand, so a cell is known by its place.

use futures_util::future::try_join_all;

use tokio::try_join;

use super::bus::{Answer, Bus, Silent};
use super::describe;
use super::describe::WINDOW_COORDINATES;
use crate::elements::model::{Feature, Node, Object, Place, State};

const MOST_ROWS_IN_VIEW: i32 = 60;
const MOST_COLUMNS_IN_VIEW: i32 = 26;

pub async fn cell_at(bus: &Bus, table: &Object, place: Place) -> Answer<Object> {
    bus.object(table, "Table.GetAccessibleAt", &place).await
}

pub async fn place_of(bus: &Bus, cell: &Object) -> Answer<Place> {
    bus.get(cell, "TableCell.Position").await
}

/// Of those, the ones that have content or the focus.
pub async fn cells_in_view(bus: &Bus, sheet: &Node) -> Result<Vec<(Object, Place)>, Silent> {
    let Some(area) = sheet.extents.filter(|_| sheet.offers(Feature::Table)) else { return Ok(Vec::new()) };
    let place_at = |x: i32, y: i32| async move {
        match bus.object(&sheet.object, "Component.GetAccessibleAtPoint", &(x, y, WINDOW_COORDINATES)).await?
        {
            Some(cell) => place_of(bus, &cell).await,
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
        let Some(cell) = cell_at(bus, &sheet.object, place).await? else { return Ok(None) };
        let (length, states) =
            try_join!(bus.get::<i32>(&cell, "Text.CharacterCount"), describe::states(bus, &cell))?;
        Ok((length != Some(0) || states.is_some_and(|states| states.contains(State::Focused)))
            .then_some((cell, place)))
    };
    Ok(try_join_all(places.map(cell)).await?.into_iter().flatten().collect())
}

//! Finds the rows that a list draws but leaves out of its children.
//!
//! GTK 4 omits a row that has no role, together with the controls in it. libadwaita's spin rows are such rows. A
//! hit test still finds them, so each gap between the listed rows is tested.

use agent_bridge_protocol::Rect;

use super::bus::Bus;
use super::collect::MOST_DEPTH;
use super::error::{AppResult, optional};
use crate::elements::model::{Node, Object, State};

/// A gap that is lower than this holds only a separator or a margin.
const LEAST_ROW_HEIGHT: i32 = 24;
const MOST_ROWS: usize = 50;

/// The rows in the gaps between the children of `list`.
pub async fn find(bus: &Bus, list: &Node) -> AppResult<Vec<Object>> {
    let Some(area) = list.extents else { return Ok(Vec::new()) };
    let drawn = list.children.iter().filter(|row| row.has(State::Showing));
    let mut rows = Vec::new();
    for (mut top, bottom) in gaps(area, drawn.filter_map(|row| row.extents).collect()) {
        while bottom - top >= LEAST_ROW_HEIGHT && rows.len() < MOST_ROWS {
            let point = (area.center().x as i32, top + LEAST_ROW_HEIGHT / 2);
            let Some((row, extents)) = row_at(bus, &list.object, area, point).await? else { break };
            top = extents.bottom();
            rows.push(row);
        }
    }
    Ok(rows)
}

/// The top and bottom of each stretch of `area` that is beside none of `rows`.
fn gaps(area: Rect, mut rows: Vec<Rect>) -> Vec<(i32, i32)> {
    rows.sort_by_key(|row| row.y);
    let (mut gaps, mut top) = (Vec::new(), area.y);
    for (start, end) in rows.iter().map(|row| (row.y, row.bottom())).chain([(area.bottom(), area.bottom())]) {
        gaps.extend((start > top).then_some((top, start.min(area.bottom()))));
        top = top.max(end);
    }
    gaps
}

/// GTK 4.18 takes the list's offset in its parent off the point twice, so that offset is added in a second try.
async fn row_at(
    bus: &Bus,
    list: &Object,
    area: Rect,
    (x, y): (i32, i32),
) -> AppResult<Option<(Object, Rect)>> {
    let try_at = async |point| {
        let Some(row) = child_at(bus, list, point).await? else { return Ok(None) };
        let extents = optional(bus.extents(&row)).await?.flatten();
        Ok(extents.filter(|it| (it.y..it.bottom()).contains(&y)).map(|extents| (row, extents)))
    };
    if let found @ (Ok(Some(_)) | Err(_)) = try_at((x, y)).await {
        return found;
    }
    let Some(parent) = optional(bus.parent(list)).await?.flatten() else { return Ok(None) };
    let around = optional(bus.extents(&parent)).await?.flatten().unwrap_or(area);
    let shifted = |at: i32, own: i32, outer: i32| at.saturating_add(own.saturating_sub(outer));
    try_at((shifted(x, area.x, around.x), shifted(y, area.y, around.y))).await
}

/// The child of `list` that holds what a hit test finds at the point.
async fn child_at(bus: &Bus, list: &Object, (x, y): (i32, i32)) -> AppResult<Option<Object>> {
    let mut inner = optional(bus.child_at_point(list, x, y)).await?.flatten();
    for _ in 0..MOST_DEPTH {
        let Some(object) = inner.filter(|object| object != list) else { break };
        inner = optional(bus.parent(&object)).await?.flatten();
        if inner.as_ref() == Some(list) {
            return Ok(Some(object));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_lie_before_between_and_after_the_rows() {
        let rows = |tops: &[i32]| tops.iter().map(|&top| Rect::new(0, top, 300, 50)).collect();
        let list = Rect::new(0, 100, 300, 250);
        assert_eq!(gaps(list, rows(&[250, 150])), [(100, 150), (200, 250), (300, 350)]);
        assert_eq!(gaps(list, rows(&[])), [(100, 350)]);
        assert_eq!(gaps(list, rows(&[80, 130, 180, 230, 280, 330])), []);
    }
}

//! The children of a long list, a few at a time. Chromium takes time in proportion to a list's length
//! for each child, so one call for all of 10,000 would freeze it for seconds.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::try_join_all;

use super::bus::Bus;
use super::error::{AppResult, optional};

use crate::elements::model::{Object, State};

pub const LONG: usize = 1_000;
const WIDEST_STRIDE: usize = 16;
const MOST_SAMPLES: usize = 10_000;

pub async fn children(
    bus: &Bus,
    list: &Object,
    indexes: impl Iterator<Item = usize>,
) -> AppResult<Vec<(usize, Object)>> {
    let child = |index| async move {
        AppResult::Ok(optional(bus.child_at(list, index)).await?.flatten().map(|child| (index, child)))
    };
    Ok(try_join_all(indexes.map(child)).await?.into_iter().flatten().collect())
}

/// Finds the children that are showing, without asking each one. Visible rows are adjacent, so this samples
/// the list ever more densely until it hits one, and then reads outward from each hit.
pub async fn showing_children(bus: &Bus, list: &Object, count: usize) -> AppResult<Vec<(usize, Object)>> {
    let (mut asked, mut showing) = (BTreeSet::new(), BTreeMap::new());
    let mut stride = WIDEST_STRIDE.max(count / (MOST_SAMPLES / 4));
    while asked.len() < MOST_SAMPLES {
        let around =
            |&index: &usize| index.saturating_sub(WIDEST_STRIDE)..count.min(index + WIDEST_STRIDE + 1);
        let mut next: BTreeSet<_> = showing.keys().flat_map(around).collect();
        if showing.is_empty() && stride > 0 {
            next.extend((0..count).step_by(stride).chain([count - 1]));
            stride /= 2;
        }
        next.retain(|index| asked.insert(*index));
        if next.is_empty() {
            break;
        }
        let if_showing = |(index, child): (usize, Object)| async move {
            let states = optional(bus.states(&child)).await?;
            AppResult::Ok(
                states.is_some_and(|states| states.contains(State::Showing)).then_some((index, child)),
            )
        };
        let found =
            try_join_all(children(bus, list, next.into_iter()).await?.into_iter().map(if_showing)).await?;
        showing.extend(found.into_iter().flatten());
    }
    Ok(showing.into_iter().collect())
}

//! Finds Qt's open context menus, which neither the app nor any window lists as a child.
//!
//! Qt numbers its accessibles as it makes them, and makes a menu's when that first opens. So the menu is among the
//! numbers that the window's tree does not use, and most often among the highest.

use std::collections::HashSet;

use futures_util::future::try_join_all;

use super::bus::Bus;
use super::error::{AppResult, optional};
use crate::elements::model::{Node, Object, Role, State};

const PATH_START: &str = "/org/a11y/atspi/accessible/";
const FIRST_NUMBER: u32 = 1 << 31;
/// How many numbers are tried at once. A batch in which none is in use is taken for the end. Qt logs each miss.
const BATCH: u32 = 16;
const MOST_TRIED: usize = 5_000;

/// The outermost open menu of the window's app, if it is not in the window's tree.
pub async fn find(bus: &Bus, window: &Node) -> AppResult<Option<Object>> {
    let number_of = |node: &Node| node.object.path.strip_prefix(PATH_START)?.parse::<u32>().ok();
    let known: HashSet<_> = window.walk().filter_map(number_of).collect();
    let Some(&highest) = known.iter().max() else { return Ok(None) };
    let above: Vec<_> = (highest.saturating_add(1)..u32::MAX).take(MOST_TRIED).collect();
    let below: Vec<_> =
        (FIRST_NUMBER..highest).rev().filter(|it| !known.contains(it)).take(MOST_TRIED).collect();
    for (numbers, ends_at_gap) in [(above, true), (below, false)] {
        for batch in numbers.chunks(BATCH as usize) {
            let with_role = |number| async move {
                let object = Object::new(&window.object.owner, &format!("{PATH_START}{number}"));
                AppResult::Ok(optional(bus.role(&object)).await?.map(|role| (object, role)))
            };
            let in_use: Vec<_> =
                try_join_all(batch.iter().map(with_role)).await?.into_iter().flatten().collect();
            if in_use.is_empty() && ends_at_gap {
                break;
            }
            for (menu, _) in in_use.into_iter().filter(|(_, role)| *role == Role::PopupMenu) {
                if is_open_and_outermost(bus, &menu).await? {
                    return Ok(Some(menu));
                }
            }
        }
    }
    Ok(None)
}

async fn is_open_and_outermost(bus: &Bus, menu: &Object) -> AppResult<bool> {
    let shows = async |object| {
        AppResult::Ok(
            optional(bus.states(object)).await?.is_some_and(|states| states.contains(State::Showing)),
        )
    };
    if !shows(menu).await? {
        return Ok(false);
    }
    let Some(parent) = optional(bus.parent(menu)).await?.flatten() else { return Ok(true) };
    Ok(optional(bus.role(&parent)).await? != Some(Role::MenuItem) || !shows(&parent).await?)
}

//! Asks an app whether a tree still has the same objects, for a fraction of the calls that reading it takes.

use futures_util::future::try_join_all;

use super::bus::Bus;
use super::error::{AppResult, optional};
use crate::elements::model::{Kind, Node, Role};

/// Listing more children than this could hold up the app.
const MOST_UNREAD: usize = 200;

/// Whether nothing has been added below `root`, removed or replaced. The text inside fields does not count.
pub async fn is_unchanged(bus: &Bus, root: &Node) -> AppResult<bool> {
    let holders = root.walk().filter(|node| {
        node.kind() != Kind::Field && node.role != Role::Static && !node.object.is_recognised()
    });
    let answers = try_join_all(holders.map(|holder| has_same_children(bus, holder))).await?;
    Ok(!answers.contains(&false))
}

async fn has_same_children(bus: &Bus, node: &Node) -> AppResult<bool> {
    if node.unread > MOST_UNREAD {
        return Ok(false);
    }
    let Some(now) = optional(bus.children(&node.object)).await? else { return Ok(false) };
    let is_there = |child: &Node| now.iter().any(|(_, object)| *object == child.object);
    Ok(now.len() == node.children.len() + node.unread && node.children.iter().all(is_there))
}

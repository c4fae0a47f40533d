//! The interfaces that answer for many accessibles at once. Each is safe only with some toolkits:
//! one `GetMatches` hangs LibreOffice, and a browser's `GetItems` sends every node of every tab.

use std::collections::HashMap;
use std::time::Duration;

use atspi::State;

use super::bus::{Answer, Bus, Object, Silent};
use super::describe::{Sketch, state_set};
use super::node::Node;
use super::role::Role;

const CACHE: &str = "/org/a11y/atspi/cache";
const MATCH_ALL: i32 = 1;
const READING_ORDER: u32 = 1;

/// Itself, its app and parent, its index and child count, interfaces, name, role, description, states.
type Item = (Object, Object, Object, i32, i32, Vec<String>, String, u32, String, Vec<u32>);

/// What the app has to hand; there may be more.
pub async fn sketches(bus: &Bus, app: &Object, limit: Duration) -> Result<HashMap<Object, Sketch>, Silent> {
    bus.introduce(app, limit).await?;
    let Some(cache) = Object::new(&app.owner, CACHE) else { return Ok(HashMap::new()) };
    let items: Vec<Item> = bus.call_within(&cache, "Cache.GetItems", &(), limit).await?.unwrap_or_default();
    let sketch = |(object, _, _, _, child_count, interfaces, name, role, _, states): Item| {
        let node = Node::new(object.clone(), Role(role), name, state_set(&states)?, &interfaces);
        Some((object, Sketch { node, child_count: child_count.try_into().ok() }))
    };
    Ok(items.into_iter().filter_map(sketch).collect())
}

pub async fn showing_children(bus: &Bus, parent: &Object) -> Answer<Vec<Object>> {
    let states = vec![State::Showing as i32, 0];
    let (attributes, roles, interfaces) = (HashMap::<&str, &str>::new(), vec![0_i32; 4], Vec::<&str>::new());
    let rule = (states, MATCH_ALL, attributes, MATCH_ALL, roles, MATCH_ALL, interfaces, MATCH_ALL, false);
    let (no_limit, descend) = (0_i32, false);
    bus.call(parent, "Collection.GetMatches", &(rule, READING_ORDER, no_limit, descend)).await
}

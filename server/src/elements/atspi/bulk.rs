//! The interfaces that answer for many accessibles at once. Each is safe only with some toolkits:
//! one `GetMatches` hangs LibreOffice, and a browser's `GetItems` sends every node of every tab.

use std::collections::HashMap;
use std::time::Duration;

use super::bus::{Bus, Silent};
use super::describe::Sketch;
use super::wire::{self, Reference};
use crate::elements::model::{Node, Object, State};

const CACHE: &str = "/org/a11y/atspi/cache";
const MATCH_ALL: i32 = 1;
const READING_ORDER: u32 = 1;

/// Itself, its app and parent, its index and child count, interfaces, name, role, description, states.
type Item = (Reference, Reference, Reference, i32, i32, Vec<String>, String, u32, String, Vec<u32>);

/// What the app has to hand; there may be more. An ATK app starts its cache on `Bus::introduce`.
pub async fn sketches(bus: &Bus, app: &Object, limit: Duration) -> Result<HashMap<Object, Sketch>, Silent> {
    let cache = Object::new(&app.owner, CACHE);
    let items: Vec<Item> = bus.call_within(&cache, "Cache.GetItems", &(), limit).await?.unwrap_or_default();
    let mut families = HashMap::<Object, Vec<(i32, Object)>>::new();
    for (object, _, parent, index, ..) in &items {
        if let Some((parent, object)) = wire::object(parent.clone()).zip(wire::object(object.clone())) {
            families.entry(parent).or_default().push((*index, object));
        }
    }
    let sketch = |(object, _, _, _, child_count, interfaces, name, role, _, states): Item| {
        let (object, states) = (wire::object(object)?, wire::states(&states)?);
        let node = Node::new(object.clone(), role.into(), name, states, wire::features(&interfaces));
        let children = families.remove(&object).and_then(|family| if_whole(family, child_count));
        Some((object, Sketch { node, child_count: child_count.try_into().ok(), children }))
    };
    Ok(items.into_iter().filter_map(sketch).collect())
}

/// The children in order, if one of them claims each index.
fn if_whole(mut family: Vec<(i32, Object)>, count: i32) -> Option<Vec<Object>> {
    family.sort_by_key(|(index, _)| *index);
    let is_whole = family.iter().map(|(index, _)| *index).eq(0..count);
    is_whole.then(|| family.into_iter().map(|(_, child)| child).collect())
}

pub async fn showing_children(bus: &Bus, parent: &Object) -> Result<Vec<Object>, Silent> {
    let states = vec![1 << State::Showing as i32, 0];
    let (attributes, roles, interfaces) = (HashMap::<&str, &str>::new(), vec![0_i32; 4], Vec::<&str>::new());
    let rule = (states, MATCH_ALL, attributes, MATCH_ALL, roles, MATCH_ALL, interfaces, MATCH_ALL, false);
    let (no_limit, descend) = (0_i32, false);
    let matches: Option<Vec<Reference>> =
        bus.call(parent, "Collection.GetMatches", &(rule, READING_ORDER, no_limit, descend)).await?;
    Ok(matches.into_iter().flatten().filter_map(wire::object).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_with_a_gap_a_twin_or_a_stray_is_not_trusted() {
        let child = |index: i32| Object::new(":1.1", &format!("/{}", index.abs()));
        let of = |indexes: &[i32]| if_whole(indexes.iter().map(|&index| (index, child(index))).collect(), 3);
        assert_eq!(of(&[2, 0, 1]), Some(vec![child(0), child(1), child(2)]));
        for indexes in [&[0, 1][..], &[0, 2, 3], &[0, 1, 1], &[-1, 0, 1, 2]] {
            assert_eq!(of(indexes), None, "{indexes:?}");
        }
    }
}

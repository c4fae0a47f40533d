//! Reads an app's whole cache of accessibles in one call. Each toolkit's quirks say when that is worth it.

use std::collections::HashMap;
use std::time::Duration;

use super::bus::Bus;
use super::describe::Sketch;
use super::error::{AppResult, optional};
use super::proxies::CacheItem;
use super::wire;
use crate::elements::model::{Node, Object};

/// Returns the nodes in the app's cache, which may not be all of its tree.
pub async fn sketches(bus: &Bus, app: &Object, limit: Duration) -> AppResult<HashMap<Object, Sketch>> {
    let items = optional(bus.cached_items(app, limit)).await?.unwrap_or_default();
    let mut families = HashMap::<Object, Vec<(i32, Object)>>::new();
    for (object, _, parent, index, ..) in &items {
        if let Some((parent, object)) = wire::object(parent.clone()).zip(wire::object(object.clone())) {
            families.entry(parent).or_default().push((*index, object));
        }
    }
    let sketch = |(object, _, _, _, child_count, interfaces, name, role, _, states): CacheItem| {
        let (object, states) = (wire::object(object)?, wire::states(&states)?);
        let node = Node::new(object.clone(), role.into(), name, states, wire::features(&interfaces));
        let children = families.remove(&object).and_then(|family| if_whole(family, child_count));
        Some((object, Sketch { node, child_count: child_count.try_into().ok(), children }))
    };
    Ok(items.into_iter().filter_map(sketch).collect())
}

/// Puts a node's children in order. Returns None unless exactly one child has each index below `count`.
fn if_whole(mut family: Vec<(i32, Object)>, count: i32) -> Option<Vec<Object>> {
    family.sort_by_key(|(index, _)| *index);
    let is_whole = family.iter().map(|(index, _)| *index).eq(0..count);
    is_whole.then(|| family.into_iter().map(|(_, child)| child).collect())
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

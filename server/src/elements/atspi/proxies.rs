//! Proxies for the methods whose replies the `atspi` crate cannot decode safely; `wire` says why.
//!
//! Every other call uses that crate's proxies.

use std::collections::HashMap;

use atspi::CoordType;
use zbus::{Result, proxy};

use super::wire::Reference;

/// An object, its app, its parent, its index, child count, interfaces, name, role, description and states.
pub type CacheItem = (Reference, Reference, Reference, i32, i32, Vec<String>, String, u32, String, Vec<u32>);

/// The states, attributes, roles and interfaces to match, each followed by how; then whether to invert the rule.
pub type MatchRule = (Vec<i32>, i32, HashMap<String, String>, i32, Vec<i32>, i32, Vec<String>, i32, bool);

#[proxy(interface = "org.a11y.atspi.Accessible", gen_blocking = false)]
pub trait RawAccessible {
    fn get_child_at_index(&self, index: i32) -> Result<Reference>;
    fn get_children(&self) -> Result<Vec<Reference>>;
    fn get_interfaces(&self) -> Result<Vec<String>>;
    fn get_relation_set(&self) -> Result<Vec<(u32, Vec<Reference>)>>;
    fn get_role(&self) -> Result<u32>;
    fn get_state(&self) -> Result<Vec<u32>>;
    #[zbus(property)]
    fn parent(&self) -> Result<Reference>;
}

#[proxy(interface = "org.a11y.atspi.Cache", gen_blocking = false)]
pub trait RawCache {
    fn get_items(&self) -> Result<Vec<CacheItem>>;
}

#[proxy(interface = "org.a11y.atspi.Collection", gen_blocking = false)]
pub trait RawCollection {
    fn get_matches(&self, rule: MatchRule, order: u32, most: i32, descend: bool) -> Result<Vec<Reference>>;
}

#[proxy(interface = "org.a11y.atspi.Component", gen_blocking = false)]
pub trait RawComponent {
    fn get_accessible_at_point(&self, x: i32, y: i32, space: CoordType) -> Result<Reference>;
}

#[proxy(interface = "org.a11y.atspi.Hyperlink", gen_blocking = false)]
pub trait RawHyperlink {
    fn get_object(&self, anchor: i32) -> Result<Reference>;
}

#[proxy(interface = "org.a11y.atspi.Hypertext", gen_blocking = false)]
pub trait RawHypertext {
    fn get_link(&self, index: i32) -> Result<Reference>;
}

#[proxy(interface = "org.a11y.atspi.Selection", gen_blocking = false)]
pub trait RawSelection {
    fn get_selected_child(&self, index: i32) -> Result<Reference>;
}

#[proxy(interface = "org.a11y.atspi.Table", gen_blocking = false)]
pub trait RawTable {
    fn get_accessible_at(&self, row: i32, column: i32) -> Result<Reference>;
}

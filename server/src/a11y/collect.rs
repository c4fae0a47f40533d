//! Fetches a tree with many calls in flight, within bounds on its size, depth and time.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use agent_bridge_protocol::Rect;
use atspi::{Role as Known, State, StateSet};
use futures_util::future::{BoxFuture, try_join_all};
use tokio::try_join;

use super::bus::{Answer, Bus, Object, Silent};
use super::node::Node;
use super::role::{Kind, Role};

const MOST_NODES: usize = 5_000;
const MOST_CHILDREN: usize = 20_000;
const MOST_DEPTH: usize = 100;
const TIME_LIMIT: Duration = Duration::from_secs(10);
const TEXT_CHARS: i32 = 2_000;
/// Of a sheet that makes its cells on demand.
const SHEET_ROWS: i32 = 60;
const SHEET_COLUMNS: i32 = 26;
const WINDOW_COORDINATES: u32 = 1;
const LABELLED_BY: u32 = 2;

pub async fn states(bus: &Bus, object: &Object) -> Answer<StateSet> {
    let words: Option<Vec<u32>> = bus.call(object, "Accessible.GetState", &()).await?;
    let bits =
        |words: Vec<u32>| words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
    // States newer than the atspi crate lie above its last.
    Ok(words.and_then(|words| StateSet::from_bits(bits(words) & (State::ReadOnly as u64 * 2 - 1)).ok()))
}

pub async fn extents(bus: &Bus, object: &Object) -> Answer<Rect> {
    let extents: Option<(Rect,)> = bus.call(object, "Component.GetExtents", &WINDOW_COORDINATES).await?;
    Ok(extents.map(|(rect,)| rect).filter(|rect| rect.width > 0 && rect.height > 0 && rect.x != i32::MIN))
}

/// One node, without its children. None if it has gone.
pub async fn node(bus: &Bus, object: &Object) -> Answer<Node> {
    match states(bus, object).await? {
        Some(states) => describe(bus, object, states).await,
        None => Ok(None),
    }
}

async fn describe(bus: &Bus, object: &Object, states: StateSet) -> Answer<Node> {
    let (role, name, interfaces) = try_join!(
        bus.call(object, "Accessible.GetRole", &()),
        bus.name(object),
        bus.call::<Vec<String>>(object, "Accessible.GetInterfaces", &()),
    )?;
    let Some(role) = role.map(Role).filter(|_| !states.contains(State::Defunct)) else { return Ok(None) };
    let interfaces = interfaces
        .iter()
        .flatten()
        .map(|name| name.trim_start_matches("org.a11y.atspi.").to_owned())
        .collect();
    let mut node = Node {
        object: object.clone(),
        index: 0,
        role,
        name,
        states,
        interfaces,
        actions: Vec::new(),
        text: None,
        value: None,
        extents: None,
        bounds: None,
        visible: None,
        children: Vec::new(),
        cut: false,
    };
    let (extents, text, value, actions, label) = try_join!(
        async { if node.implements("Component") { extents(bus, object).await } else { Ok(None) } },
        start_of_text(bus, &node),
        async {
            if node.implements("Value") { bus.get(object, "Value.CurrentValue").await } else { Ok(None) }
        },
        action_names(bus, &node),
        label_from_elsewhere(bus, &node),
    )?;
    (node.extents, node.text, node.value, node.actions) = (extents, text, value, actions);
    node.name = label.unwrap_or(node.name);
    Ok(Some(node))
}

async fn start_of_text(bus: &Bus, node: &Node) -> Answer<String> {
    if !node.implements("Text") || node.role.is_password() {
        return Ok(None);
    }
    let length: i32 = bus.get(&node.object, "Text.CharacterCount").await?.unwrap_or(0);
    if length <= 0 {
        return Ok(Some(String::new()));
    }
    bus.call(&node.object, "Text.GetText", &(0, length.min(TEXT_CHARS))).await
}

/// `GetActions` would be one call, but gives translated names.
async fn action_names(bus: &Bus, node: &Node) -> Result<Vec<String>, Silent> {
    if !node.implements("Action") || node.kind() == Kind::Other {
        return Ok(Vec::new());
    }
    let count: i32 = bus.get(&node.object, "Action.NActions").await?.unwrap_or(0);
    let name = |index: i32| async move {
        Ok(bus.call(&node.object, "Action.GetName", &index).await?.unwrap_or_default())
    };
    try_join_all((0..count.min(32)).map(name)).await
}

/// For a nameless control: the name of its label, or else its description.
async fn label_from_elsewhere(bus: &Bus, node: &Node) -> Answer<String> {
    if !node.name.is_empty() || !matches!(node.kind(), Kind::Control | Kind::Field) {
        return Ok(None);
    }
    let relations: Vec<(u32, Vec<Object>)> =
        bus.call(&node.object, "Accessible.GetRelationSet", &()).await?.unwrap_or_default();
    match relations.iter().find(|(kind, _)| *kind == LABELLED_BY).and_then(|(_, labels)| labels.first()) {
        Some(label) => bus.name(label).await.map(Some),
        None => bus.get(&node.object, "Accessible.Description").await,
    }
}

pub struct Collector<'a> {
    bus: &'a Bus,
    offscreen: bool,
    deadline: Instant,
    /// Also what keeps a cycle from being followed.
    seen: Mutex<HashSet<Object>>,
}

impl<'a> Collector<'a> {
    pub fn new(bus: &'a Bus, offscreen: bool) -> Self {
        Self { bus, offscreen, deadline: Instant::now() + TIME_LIMIT, seen: Mutex::default() }
    }

    /// The root is read whether it shows or not.
    pub async fn tree(&self, root: &Object) -> Answer<Node> {
        self.visit(root.clone(), 0, 0).await
    }

    fn has_room(&self) -> bool {
        Instant::now() < self.deadline && self.seen.lock().is_ok_and(|seen| seen.len() < MOST_NODES)
    }

    fn visit(&self, object: Object, index: usize, depth: usize) -> BoxFuture<'_, Answer<Node>> {
        Box::pin(async move {
            let Some(states) = states(self.bus, &object).await? else { return Ok(None) };
            let is_wanted = depth == 0 || self.offscreen || states.contains(State::Showing);
            if !is_wanted
                || !self.has_room()
                || !self.seen.lock().is_ok_and(|mut seen| seen.insert(object.clone()))
            {
                return Ok(None);
            }
            let Some(mut node) = describe(self.bus, &object, states).await? else { return Ok(None) };
            node.index = index;
            let count =
                self.bus.get::<i32>(&object, "Accessible.ChildCount").await?.unwrap_or(0).max(0) as usize;
            // What is inside a password field could give it away.
            if count == 0 || node.role.is_password() {
                return Ok(Some(node));
            }
            if node.role.is(&[Known::DocumentWeb, Known::Frame]) {
                // Chromium builds its tree only once something has asked this.
                self.bus
                    .call::<std::collections::HashMap<String, String>>(
                        &object,
                        "Accessible.GetAttributes",
                        &(),
                    )
                    .await?;
            }
            let children = match count {
                _ if depth >= MOST_DEPTH => Vec::new(),
                ..=MOST_CHILDREN => self.bus.children(&object).await?,
                _ => self.cells_in_view(&node).await?,
            };
            let visits = children.into_iter().enumerate().filter(|(_, child)| !child.is_null());
            let children =
                try_join_all(visits.map(|(index, child)| self.visit(child, index, depth + 1))).await?;
            node.children = children.into_iter().flatten().collect();
            node.cut = depth >= MOST_DEPTH || count > MOST_CHILDREN || !self.has_room();
            Ok(Some(node))
        })
    }

    /// A spreadsheet has billions of children, and hangs if asked for them.
    async fn cells_in_view(&self, sheet: &Node) -> Result<Vec<Object>, Silent> {
        let Some(area) = sheet.extents.filter(|_| sheet.implements("Table")) else { return Ok(Vec::new()) };
        let place_at = |x: i32, y: i32| async move {
            let cell: Option<(Object,)> = self
                .bus
                .call(&sheet.object, "Component.GetAccessibleAtPoint", &(x, y, WINDOW_COORDINATES))
                .await?;
            let Some((cell,)) = cell.filter(|(cell,)| !cell.is_null()) else { return Ok(None) };
            self.bus.get::<(i32, i32)>(&cell, "TableCell.Position").await
        };
        let (first, last) =
            try_join!(place_at(area.x + 2, area.y + 2), place_at(area.right() - 3, area.bottom() - 3))?;
        let (top, left) = first.unwrap_or_default();
        let (bottom, right) = last.unwrap_or((i32::MAX, i32::MAX));
        let (rows, columns) = (
            top..=bottom.min(top.saturating_add(SHEET_ROWS - 1)),
            left..=right.min(left.saturating_add(SHEET_COLUMNS - 1)),
        );
        let places = rows.flat_map(|row| columns.clone().map(move |column| (row, column)));
        Ok(try_join_all(places.map(|place| cell_at(self.bus, &sheet.object, place)))
            .await?
            .into_iter()
            .flatten()
            .collect())
    }
}

/// `place` is a row and a column, from 0.
pub async fn cell_at(bus: &Bus, table: &Object, place: (i32, i32)) -> Answer<Object> {
    let cell: Option<(Object,)> = bus.call(table, "Table.GetAccessibleAt", &place).await?;
    Ok(cell.map(|(cell,)| cell).filter(|cell| !cell.is_null()))
}

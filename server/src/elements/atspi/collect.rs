//! Fetches a tree with many calls in flight, within bounds on its size, depth and time.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::Instant;

use futures_util::future::{BoxFuture, try_join_all};

use agent_bridge_protocol::{Allowance, limits};

use super::bus::{Answer, Bus, Silent};
use super::describe::Sketch;
use super::{Toolkit, bulk, describe, long_list, spreadsheet};
use crate::elements::model::{Cell, MOST_CHILDREN, Node, Object, Reach, Role, State};

const MOST_NODES: usize = 5_000;
const MOST_TEXT_NODES: usize = 30_000;

pub const MOST_DEPTH: usize = 100;
const MOST_MATCHES: usize = 50;
/// With more children than this, a browser is asked which of them show.
const MANY_CHILDREN: usize = 200;
const TIME_LIMIT: Allowance = Allowance::from_secs(10);
/// The browser has just answered, so silence here is work on a large page.
const PAGE_SEARCH_LIMIT: Allowance = Allowance::from_secs(15);

pub struct Collector<'a> {
    bus: &'a Bus,
    toolkit: Toolkit,
    everything: bool,
    only_text: bool,
    /// The children to read whether they show or not, by their parent.
    sought: HashMap<Object, Vec<Object>>,
    sketches: HashMap<Object, Sketch>,
    deadline: Instant,
    /// Also what keeps a cycle from being followed.
    seen: Mutex<HashSet<Object>>,
}

#[derive(Default)]
struct Position {
    index: usize,
    depth: usize,
    cell: Option<Cell>,
    is_sought: bool,
}

impl<'a> Collector<'a> {
    pub async fn new(bus: &'a Bus, app: &Object, toolkit: Toolkit, reach: Reach<'_>) -> Result<Self, Silent> {
        let searches_page = toolkit.is_browser() && matches!(reach, Reach::Named(_));
        let limit = if searches_page { PAGE_SEARCH_LIMIT.get() } else { limits::APP_RESPONSE.get() };
        let has_cache = match searches_page || toolkit == Toolkit::Gtk3 {
            true => bus.introduce(app, limit).await?.is_some(),
            false => toolkit == Toolkit::Gtk4,
        };
        let sketches = match has_cache {
            true => bulk::sketches(bus, app, limit).await?,
            false => HashMap::new(),
        };
        let targets = match reach {
            Reach::Toward(object) => vec![object.clone()],
            Reach::Named(name) if searches_page && sketches.len() > MOST_NODES => best_named(&sketches, name),
            _ => Vec::new(),
        };
        Ok(Self {
            bus,
            toolkit,
            everything: targets.is_empty() && !matches!(reach, Reach::Visible),
            only_text: matches!(reach, Reach::Text),
            sought: lines_to(bus, targets).await?,
            sketches,
            deadline: Instant::now() + TIME_LIMIT.get(),
            seen: Mutex::default(),
        })
    }

    /// The root is read whether it shows or not.
    pub async fn tree(&self, root: &Object) -> Answer<Node> {
        self.visit(root.clone(), Position { is_sought: true, ..Position::default() }).await
    }

    fn has_room(&self) -> bool {
        let most = if self.only_text { MOST_TEXT_NODES } else { MOST_NODES };
        Instant::now() < self.deadline && self.seen.lock().is_ok_and(|seen| seen.len() < most)
    }

    /// None if it has gone, is not wanted, or has been read already.
    async fn admit(&self, object: &Object, is_sought: bool) -> Answer<Sketch> {
        let known = self.sketches.get(object);
        let states = match known {
            _ if !is_sought && !self.has_room() => None,
            Some(known) => Some(known.node.states),
            None => describe::states(self.bus, object).await?,
        };
        let is_wanted = states.is_some_and(|states| {
            is_sought || ((self.everything || states.contains(State::Showing)) && self.has_room())
        });
        if !is_wanted || !self.seen.lock().is_ok_and(|mut seen| seen.insert(object.clone())) {
            return Ok(None);
        }
        match known {
            Some(known) => Ok(Some(known.clone())),
            None => Ok(describe::sketch(self.bus, object, states).await?.map(|node| Sketch {
                node,
                child_count: None,
                children: None,
            })),
        }
    }

    fn visit(&self, object: Object, position: Position) -> BoxFuture<'_, Answer<Node>> {
        Box::pin(async move {
            let Some(sketch) = self.admit(&object, position.is_sought).await? else { return Ok(None) };
            let count = async {
                match sketch.child_count {
                    Some(count) => Ok(count),
                    None => self.bus.child_count(&object).await,
                }
            };
            // Most of a page is runs of text, which their names hold whole.
            let is_enough = self.only_text && sketch.node.role.is(&[Role::Static]);
            let node = async {
                if is_enough { Ok(sketch.node) } else { describe::complete(self.bus, sketch.node).await }
            };
            let (node, count) = tokio::try_join!(node, count)?;
            let mut node = Node { index: position.index, cell: position.cell, ..node };
            if self.toolkit == Toolkit::Chromium && node.role.is(&[Role::DocumentWeb, Role::Frame]) {
                // Chromium builds its tree only once something has asked this.
                self.bus.call::<HashMap<String, String>>(&object, "Accessible.GetAttributes", &()).await?;
            }
            // LibreOffice has a second menu bar, of no height, whose items lie over its toolbar.
            let is_phantom = node.role.is(&[Role::MenuBar]) && node.extents.is_none();
            // What is inside a password field could give it away.
            if count == 0 || is_phantom || node.is_password() {
                return Ok(Some(node));
            }
            if position.depth < MOST_DEPTH {
                let children = self.children(&node, count, sketch.children, position.depth + 1).await?;
                let visits = children.into_iter().map(|(child, position)| self.visit(child, position));
                node.children = try_join_all(visits).await?.into_iter().flatten().collect();
            }
            node.unread = count.saturating_sub(node.children.len());
            node.cut = node.unread > 0 && (position.depth >= MOST_DEPTH || !self.has_room());
            Ok(Some(node))
        })
    }

    async fn children(
        &self,
        node: &Node,
        count: usize,
        known: Option<Vec<Object>>,
        depth: usize,
    ) -> Result<Vec<(Object, Position)>, Silent> {
        let sought = self.sought.get(&node.object).map_or(&[][..], Vec::as_slice);
        let position =
            |child: &Object, index, cell| Position { index, depth, cell, is_sought: sought.contains(child) };
        if count > MOST_CHILDREN && !self.toolkit.is_browser() {
            let mut cells = spreadsheet::cells_in_view(self.bus, node).await?;
            for cell in sought {
                cells.extend(spreadsheet::place_of(self.bus, cell).await?.map(|place| (cell.clone(), place)));
            }
            let positioned = |(index, (child, place)): (usize, (Object, _))| {
                let position =
                    position(&child, index, Some(Cell { spreadsheet: node.object.clone(), place }));
                (child, position)
            };
            return Ok(cells.into_iter().enumerate().map(positioned).collect());
        }
        let (bus, list) = (self.bus, &node.object);
        // A browser's lists can be too long to visit.
        let mut children = match (known.filter(|_| !self.toolkit.is_browser()), count) {
            (Some(known), _) => known.into_iter().enumerate().collect(),
            (_, ..=MANY_CHILDREN) => bus.children(list).await?,
            _ if count <= long_list::LONG => match self.toolkit.is_browser() && !self.everything {
                true => indexed(bus, bulk::showing_children(bus, list).await?).await?,
                false => bus.children(list).await?,
            },
            _ => long_list::showing_children(bus, list, count).await?,
        };
        if self.everything && count > long_list::LONG {
            children.extend(long_list::children(bus, list, 0..count.min(MOST_NODES)).await?);
        }
        let missing = sought.iter().filter(|child| children.iter().all(|(_, known)| known != *child));
        children.extend(indexed(bus, missing.cloned().collect()).await?);

        children.sort_by_key(|(index, _)| *index);
        children.dedup();
        Ok(children
            .into_iter()
            .map(|(index, child)| (child.clone(), position(&child, index, None)))
            .collect())
    }
}

async fn indexed(bus: &Bus, children: Vec<Object>) -> Result<Vec<(usize, Object)>, Silent> {
    let with_index = |child: Object| async move {
        let index: Option<i32> = bus.call(&child, "Accessible.GetIndexInParent", &()).await?;
        Ok((index.unwrap_or(0).max(0) as usize, child))
    };
    try_join_all(children.into_iter().map(with_index)).await
}

/// The shortest names first, so that an exact one is among them.
fn best_named(sketches: &HashMap<Object, Sketch>, name: &str) -> Vec<Object> {
    let name = name.to_lowercase();
    let mut named: Vec<_> = sketches
        .values()
        .map(|sketch| &sketch.node)
        .filter(|node| node.name.to_lowercase().contains(&name))
        .collect();
    named.sort_by_key(|node| (node.name.len(), &node.name));
    named.into_iter().take(MOST_MATCHES).map(|node| node.object.clone()).collect()
}

async fn lines_to(bus: &Bus, targets: Vec<Object>) -> Result<HashMap<Object, Vec<Object>>, Silent> {
    let mut children_of = HashMap::<Object, Vec<Object>>::new();
    for mut child in targets {
        for _ in 0..MOST_DEPTH {
            let Some(parent) = bus.parent(&child).await? else { break };
            let siblings = children_of.entry(parent.clone()).or_default();
            if siblings.contains(&child) {
                break;
            }
            siblings.push(child);
            child = parent;
        }
    }
    Ok(children_of)
}

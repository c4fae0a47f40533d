//! Reading a window's controls.

use agent_bridge_protocol::{Access, Point, capability};
use atspi::State;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::element::{self, Scope};
use super::{Bridge, Call, Reply, Tool, naming, page};
use crate::a11y::node::Node;
use crate::a11y::outline::{self, Entry};
use crate::a11y::{Scene, Surface};
use crate::failure::{Failure, Result};

const DEFAULT_MAX_NODES: usize = 400;
/// With fewer lines than this, an app is probably drawing its own controls.
const POOR_TREE: usize = 2;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Outline,
    Json,
}

/// List a window's visible controls and text, one a line, each control with a ref such as e12. By default, the
/// focused window's.
#[derive(Deserialize, JsonSchema)]
pub struct UiTree {
    #[serde(flatten)]
    scope: Scope,
    /// Only what is inside this element.
    r#ref: Option<String>,
    /// Only lines with this text, and what they are in.
    find: Option<String>,
    /// With y: only the element at this stage point.
    x: Option<f64>,
    y: Option<f64>,
    /// Add each element's stage rectangle.
    bounds: Option<bool>,
    include_offscreen: Option<bool>,
    format: Option<Format>,
    /// For json; default true. False adds text.
    interactive_only: Option<bool>,
    /// Default 400.
    #[schemars(range(min = 1))]
    max_nodes: Option<usize>,
    /// Where to continue a cut list.
    offset: Option<usize>,
}

impl Tool for UiTree {
    const NAME: &str = "ui_tree";
    const ACCESS: Access = Access::Read;
    const CAPABILITY: &str = capability::WINDOWS;

    async fn run(self, _: &Call, bridge: &Bridge) -> Result<Reply> {
        let scene = Scene::open(bridge).await?;
        let point = self.point(&scene)?;
        let within = match &self.r#ref {
            Some(name) => Some(element::look_up(&scene, name).await?),
            None => None,
        };
        let window = match (&within, point) {
            (Some(referent), _) => referent.window,
            (_, Some(point)) if self.scope.is_empty() => window_at(&scene, point),
            _ => self.scope.window(&scene).await?,
        };
        let offscreen = self.include_offscreen == Some(true);
        let surface = scene.read(window, offscreen).await?;
        let mut entries = match within.zip(self.r#ref.as_deref()) {
            Some((referent, name)) => outline::entries(
                std::slice::from_ref(element::resolve(&surface, &referent, name)?.node),
                offscreen,
            ),
            None => outline::entries(&surface.roots, offscreen),
        };
        let mut notes = doubts(&surface, entries.len() < POOR_TREE && self.r#ref.is_none());
        self.narrow(&mut entries, point);
        let (total, offset) = (entries.len(), self.offset.unwrap_or(0).min(entries.len()));
        let entries =
            &entries[offset..total.min(offset.saturating_add(self.max_nodes.unwrap_or(DEFAULT_MAX_NODES)))];
        let refs = element::refs_for(&scene, window, entries).await?;
        let view = |(entry, name): (&Entry<'_>, &Option<String>)| match self.format {
            Some(Format::Json) => node_json(&surface, entry, name.as_deref()),
            _ => self.line(entry, name.as_deref()).into(),
        };
        let (shown, _) = page(entries.iter().zip(&refs).map(view), 0);
        let end = offset + shown.len();
        notes.extend(
            (end < total).then(|| format!("the list is cut; get the rest with offset: {end}, or use find")),
        );

        let title = surface.window.as_ref().map(|window| naming::shortened(&window.title));
        let reply = Reply::new(
            json!({ "window": window, "title": title, "node_count": shown.len(), "truncated": end < total }),
        );
        let reply = match self.format {
            Some(Format::Json) => reply.with("nodes", shown),
            _ => reply.with("outline", shown.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n")),
        };
        Ok(reply.notes(notes))
    }
}

impl UiTree {
    fn point(&self, scene: &Scene) -> Result<Option<Point>> {
        if self.x.is_some() != self.y.is_some() {
            return Err(Failure::invalid("only one of x and y was given", "Give both, or neither."));
        }
        let point = self.x.zip(self.y).map(|(x, y)| Point::new(x, y));
        point.map(|point| scene.layout.check_point(point)).transpose()?;
        Ok(point)
    }

    fn narrow(&self, entries: &mut Vec<Entry<'_>>, point: Option<Point>) {
        if self.format == Some(Format::Json) && self.interactive_only != Some(false) {
            entries.retain(|entry| !entry.is_text());
        }
        if let Some(point) = point {
            entries.retain(|entry| entry.node.visible.is_some_and(|area| area.contains(point)));
            let area = |entry: &Entry<'_>| {
                entry.node.visible.map(|area| i64::from(area.width) * i64::from(area.height))
            };
            // A menu or dialog comes first, and lies over the rest.
            let top = entries
                .iter()
                .skip(1)
                .position(|entry| entry.depth == 0)
                .map_or(entries.len(), |index| index + 1);
            *entries = Vec::from_iter(
                entries[..top]
                    .iter()
                    .min_by_key(|entry| area(entry))
                    .map(|entry| Entry { depth: 0, ..entry.clone() }),
            );
        }
        if let Some(wanted) = self.find.as_deref().filter(|wanted| !wanted.is_empty()) {
            // Backwards, so that a match can call for what encloses it.
            let mut encloses_match = 0;
            entries.reverse();
            entries.retain(|entry| {
                let is_kept = entry.depth < encloses_match || naming::contains(&entry.describe(), wanted);
                if is_kept {
                    encloses_match = entry.depth;
                }
                is_kept
            });
            entries.reverse();
        }
    }

    fn line(&self, entry: &Entry<'_>, name: Option<&str>) -> String {
        let place = entry.node.bounds.filter(|_| self.bounds == Some(true));
        let place = place.map(|rect| format!(" @{},{} {}x{}", rect.x, rect.y, rect.width, rect.height));
        format!(
            "{}{}{}{}",
            " ".repeat(entry.depth),
            name.map_or(String::new(), |name| format!("{name} ")),
            entry.describe(),
            place.unwrap_or_default()
        )
    }
}

/// The topmost window there, by the compositor's stacking; None for the shell.
fn window_at(scene: &Scene, point: Point) -> Option<u32> {
    let here = [-1, scene.layout.active_workspace as i32];
    let showing = scene.windows.iter().filter(|window| {
        !window.minimized && here.contains(&window.workspace) && window.frame.contains(point)
    });
    let top = showing.max_by_key(|window| window.stacking).filter(|_| !scene.layout.shell_in_front)?;
    let parent = |window: &&agent_bridge_protocol::Window| {
        scene.windows.iter().find(|other| window.popup && Some(other.id) == window.parent)
    };
    std::iter::successors(Some(top), parent).take(scene.windows.len()).last().map(|window| window.id)
}

fn doubts(surface: &Surface, is_poor: bool) -> Vec<String> {
    let doubts = [
        (
            !surface.certain,
            "another window looks the same, so this tree may be its; focus the window to be sure",
        ),
        (
            surface.roots.iter().any(|root| root.bounds.is_none()),
            "the app's size does not match its window's, so positions are unknown",
        ),
        (
            surface.roots.iter().flat_map(Node::walk).any(|node| node.cut),
            "the tree is too large or deep to read whole",
        ),
        (
            is_poor,
            "the app says little about itself, or is still loading; screenshots and coordinates still work",
        ),
    ];
    doubts.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect()
}

pub fn node_json(surface: &Surface, entry: &Entry<'_>, name: Option<&str>) -> Value {
    let node = entry.node;
    let line = surface.line_to(&node.object).unwrap_or_default();
    let path: Vec<_> = [surface.app_index]
        .into_iter()
        .chain(line.iter().map(|node| node.index))
        .map(|index| index.to_string())
        .collect();
    json!({
        "ref": name, "path": path.join("/"), "role": node.role.name(), "name": naming::shortened(&entry.name),
        "states": node.states.iter().map(|state| state.to_static_str()).collect::<Vec<_>>(),
        "bounds": node.bounds.or(node.extents), "bounds_space": if node.bounds.is_some() { "stage" } else { "window" },
        "actions": node.actions, "editable": node.has(State::Editable), "text": node.text.as_deref().map(naming::shortened),
    })
}

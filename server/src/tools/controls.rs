//! Working a window's controls.

use agent_bridge_protocol::{Access, capability, limits};
use atspi::State;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::pointer::Button;
use super::target::{self, Target};
use super::{Bridge, Call, Effect, Reply, Tool, element, fitting, naming, tree};
use crate::a11y::Scene;
use crate::a11y::node::Node;
use crate::a11y::outline::{self, Entry};
use crate::a11y::text::{self, CellRange};
use crate::actions::{Element, Press};
use crate::failure::{Category, Failure, Result};

const TEXT_BUDGET: usize = 18_000;

/// Click an element, named by ref or by name, once it is showing and enabled.
#[derive(Deserialize, JsonSchema)]
pub struct ClickElement {
    #[serde(flatten)]
    target: Target,
    /// Instead of an element, a path such as File > Save As.
    menu: Option<String>,
    #[serde(flatten)]
    button: Button,
    #[schemars(range(min = *limits::CLICK_COUNT.start(), max = *limits::CLICK_COUNT.end()))]
    count: Option<u32>,
    /// One that the element advertises, or focus.
    action: Option<String>,
}

impl Tool for ClickElement {
    const NAME: &str = "click_element";
    const ACCESS: Access = Access::Act;
    const CAPABILITY: &str = capability::POINTER;

    async fn run(self, call: &Call, bridge: &Bridge) -> Result<Reply> {
        let press =
            Press { button: self.button.number()?, count: self.count.unwrap_or(1), action: self.action };
        let mut element = match self.menu {
            Some(_) if !self.target.is_empty() => {
                return Err(Failure::invalid("menu does not go with an element", "Give one of them."));
            }
            Some(path) => open_menus(call, bridge, &self.target, &path).await?,
            None => self.target.find(call, bridge).await?,
        };
        let view = view(&element).await?;
        let via = element.click(&press).await?;
        Ok(Reply::new(json!({ "actions": view["actions"], "element": view, "clicked_via": via }))
            .effect(Effect::Sent))
    }
}

/// Clicks every step of the path but the last, which it returns.
async fn open_menus<'a>(
    call: &'a Call,
    bridge: &'a Bridge,
    target: &Target,
    path: &str,
) -> Result<Element<'a>> {
    let mut scene = Scene::open(bridge).await?;
    let window = target.scope.window(&scene).await?;
    let mut steps = path.split('>').map(str::trim).enumerate().peekable();
    while let Some((index, step)) = steps.next() {
        let is_step = |entry: &Entry<'_>| {
            let word = entry.node.role.word();
            entry.node.has(State::Showing)
                && (word.starts_with("menu") || (index == 0 && ["button", "toggle"].contains(&word)))
        };
        let found = target::by_name(&mut scene, window, Some(step), None, is_step).await;
        let (surface, object) = found.map_err(|failure| failure.with("input_sent", index > 0))?;
        let mut element = Element { call, bridge, scene, surface, object };
        if steps.peek().is_none() {
            return Ok(element);
        }
        element.open_menu().await?;
        scene = element.scene;
        scene.refresh().await?;
    }
    Err(Failure::invalid("menu is empty", "Give a path such as File > Save As."))
}

async fn view(element: &Element<'_>) -> Result<Value> {
    let node = element.node()?;
    let listed = outline::entries(&element.surface.roots, true)
        .into_iter()
        .find(|entry| entry.node.object == node.object);
    let entry = listed.unwrap_or(Entry { node, name: node.name.clone(), depth: 0 });
    let names = element::refs_for(&element.scene, element.window(), std::slice::from_ref(&entry)).await?;
    Ok(tree::node_json(&element.surface, &entry, names[0].as_deref()))
}

/// Set a text field, number, slider, check box or switch, and read it back.
#[derive(Deserialize, JsonSchema)]
pub struct SetValue {
    #[serde(flatten)]
    target: Target,
    /// The text, a number, or true or false.
    text: String,
}

impl Tool for SetValue {
    const NAME: &str = "set_value";
    const ACCESS: Access = Access::Act;
    const CAPABILITY: &str = capability::KEYBOARD;

    async fn run(self, call: &Call, bridge: &Bridge) -> Result<Reply> {
        limits::check_size("text", self.text.len(), limits::TEXT_BYTES, "bytes")?;
        let outcome = self.target.find(call, bridge).await?.set_value(&self.text).await?;
        let readback = outcome
            .readback
            .map(|value| value.as_str().map_or(value.clone(), |text| fitting(text, TEXT_BUDGET).into()));
        let effect = match (outcome.verified, outcome.via) {
            (Some(false), _) => {
                let failure = Failure::new(
                    Category::ExecutionFailure,
                    "value_mismatch",
                    "the element now holds another value",
                    "The app may limit or reformat it; see readback.",
                );
                return Err(failure
                    .with("input_sent", true)
                    .with("verified", false)
                    .with("readback", readback));
            }
            (_, "none") => Effect::NoChange,
            (Some(true), _) => Effect::Confirmed,
            (None, _) => Effect::Sent,
        };
        let reply = Reply::new(json!({ "verified": outcome.verified, "set_via": outcome.via }));
        Ok(readback
            .into_iter()
            .fold(reply, |reply, readback| reply.with("readback", readback))
            .effect(effect))
    }
}

/// Read an element's whole text, or a table's cells. With no element, the window's document, terminal or text area.
#[derive(Deserialize, JsonSchema)]
pub struct ReadText {
    #[serde(flatten)]
    target: Target,
    /// Cells of a table, such as A1:C20.
    range: Option<String>,
    /// The byte at which to continue cut text.
    offset: Option<usize>,
}

impl Tool for ReadText {
    const NAME: &str = "read_text";
    const ACCESS: Access = Access::Read;
    const CAPABILITY: &str = capability::WINDOWS;

    async fn run(self, call: &Call, bridge: &Bridge) -> Result<Reply> {
        let bad_range = || {
            Failure::invalid(
                "range is not valid",
                format!("Give one such as A1:C20, of at most {} cells.", text::MOST_CELLS),
            )
        };
        let range =
            self.range.as_deref().map(|range| CellRange::parse(range).ok_or_else(bad_range)).transpose()?;
        let element = if self.target.is_empty() {
            self.main_content(call, bridge).await?
        } else {
            self.target.find(call, bridge).await?
        };
        let (node, bus) = (element.node()?, &element.scene.bus);
        if node.role.is_password() {
            return Err(Failure::new(
                Category::MissingPermission,
                "password_field",
                "a password is never read",
                "There is no way to.",
            ));
        }
        let text = match range {
            Some(range) if node.implements("Table") => range.read(bus, &node.object).await?,
            Some(_) => return Err(Failure::invalid("range needs a table", "Name one, or leave range out.")),
            None => text::whole(bus, node.object.clone(), Vec::new()).await?,
        };
        let start = text.floor_char_boundary(self.offset.unwrap_or(0));
        let part = fitting(&text[start..], if call.server.one_shot { usize::MAX } else { TEXT_BUDGET });
        let end = start + part.len();
        let reply = Reply::new(
            json!({ "role": node.role.word(), "name": naming::shortened(&node.name), "text": part, "bytes": text.len() }),
        );
        Ok(reply
            .notes((end < text.len()).then(|| format!("the text is cut; get the rest with offset: {end}"))))
    }
}

impl ReadText {
    /// The largest thing that is made to hold text.
    async fn main_content<'a>(&self, call: &'a Call, bridge: &'a Bridge) -> Result<Element<'a>> {
        let scene = Scene::open(bridge).await?;
        let surface = scene.read(self.target.scope.window(&scene).await?, false).await?;
        let holds_text = |node: &&Node| match self.range {
            Some(_) => node.implements("Table"),
            None => ["document", "terminal", "textbox"].contains(&node.role.word()),
        };
        let area = |node: &&Node| node.visible.map(|area| i64::from(area.width) * i64::from(area.height));
        let largest = surface
            .roots
            .iter()
            .flat_map(Node::walk)
            .filter(holds_text)
            .min_by_key(|node| std::cmp::Reverse(area(node)));
        let missing = || {
            Failure::new(
                Category::TargetNotFound,
                "element_not_found",
                "the window has no document, text area or table",
                "ui_tree shows its text.",
            )
        };
        let object = largest.ok_or_else(missing)?.object.clone();
        Ok(Element { call, bridge, scene, surface, object })
    }
}

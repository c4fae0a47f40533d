//! The tools that act on a window's controls: `click_element` and `set_value`.

use agent_bridge_protocol::{Access, limits, tools};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::pointer::Button;
use super::{Behavior, Call, Tool, tree};
use crate::base::failure::{Category, Failure, Result};
use crate::base::fields::{Effect, Field, Keep};
use crate::base::paging::fitting;
use crate::base::reply::Reply;
use crate::base::secret::Secret;
use crate::elements::act::{Element, Press, SetValueOutcome};
use crate::elements::lookup;
use crate::elements::model::State;
use crate::elements::outline::OutlineEntry;
use crate::elements::target::{Query, Target};
use crate::link::BridgeProxy;

/// The most bytes of text to read back. This leaves room in the reply for what changed.
const TEXT_BUDGET: usize = 4_000;

/// Click an element, named by ref or by name, once it is showing and enabled.
#[derive(Deserialize, JsonSchema)]
pub struct ClickElement {
    #[serde(flatten)]
    target: Target,
    /// Instead of an element, a menu path such as File > Save As.
    menu: Option<String>,
    #[serde(flatten)]
    button: Button,
    /// 2 for a double click.
    #[schemars(range(min = *limits::CLICK_COUNT.start(), max = *limits::CLICK_COUNT.end()))]
    count: Option<u32>,
    /// Instead of a click: an accessible action that it has, or focus.
    action: Option<String>,
}

impl Tool for ClickElement {
    const NAME: &str = tools::CLICK_ELEMENT;
    const ACCESS: Access = Access::Act;

    fn check(&self) -> Result<()> {
        self.button.number()?;
        match &self.menu {
            Some(_) if !self.target.is_empty() => {
                Err(Failure::invalid("menu does not go with an element", "Give one of them."))
            }
            Some(_) => Ok(()),
            None => self.target.require(),
        }
    }

    async fn run(self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let press =
            Press { button: self.button.number()?, count: self.count.unwrap_or(1), action: self.action };
        let element = match self.menu {
            Some(path) => open_menus(call, bridge, &self.target, &path).await?,
            None => call.find(&self.target, bridge).await?,
        };
        click(element, &press).await
    }
}

pub async fn click(mut element: Element<'_>, press: &Press) -> Result<Reply> {
    let view = view(&element).await?;
    let via = element.click(press).await?;
    Ok(Reply::new(json!({ "actions": view["actions"], "element": view, "clicked_via": via }))
        .keep(Keep::InTrace, &["clicked_via"])
        .effect(Effect::Sent)
        .confirmed_by_change())
}

/// Opens each menu along `path`, and returns the last item without clicking it.
async fn open_menus<'a>(
    call: &'a Call,
    bridge: &BridgeProxy,
    target: &Target,
    path: &str,
) -> Result<Element<'a>> {
    let mut scene = call.scene(bridge).await?;
    let window = target.scope.window(&scene).await?;
    let mut steps = path.split('>').map(str::trim).enumerate().peekable();
    while let Some((index, step)) = steps.next() {
        let is_step = |entry: &OutlineEntry<'_>| {
            let word = entry.node.role.word();
            entry.node.has(State::Showing)
                && (word.starts_with("menu") || (index == 0 && ["button", "toggle"].contains(&word)))
        };
        let query = Query { name: Some(step), role: None, fits: &is_step };
        let (surface, object) = query.find(&mut scene, &[window]).await?;
        call.changes.watch_surface(&surface, &object);
        let mut element = Element { job: &call.job, scene, surface, object };
        call.remark_on_partial_match(&element, step);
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
    let entry = OutlineEntry::of(element.node()?, element.window());
    let names = lookup::refs_for(&element.scene, std::slice::from_ref(&entry)).await?;
    let mut view = tree::node_json(&element.surface, &entry, names[0].as_deref(), &element.actions().await?);
    if entry.node.may_hold_users_text {
        view["text"] = Value::Null;
    }
    Ok(view)
}

/// Set and commit text, a number, date, slider, check box, switch, select, list or cell (B2 in a sheet), and read it back.
#[derive(Deserialize, JsonSchema)]
pub struct SetValue {
    #[serde(flatten)]
    target: Target,
    /// Text, an option, a number as 2.5, an ISO date or time, true, false or mixed.
    text: Secret,
}

impl Tool for SetValue {
    const NAME: &str = tools::SET_VALUE;
    const ACCESS: Access = Access::Act;
    const BEHAVIOR: Behavior =
        Behavior { other_types: &[("text", &["number", "boolean"])], ..Behavior::DEFAULT };

    fn check(&self) -> Result<()> {
        limits::check_size("text", self.text.expose().len(), limits::TEXT_BYTES, "bytes")?;
        self.target.require()
    }

    async fn run(self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let outcome = self.find(call, bridge).await?.set_value(self.text()).await?;
        Self::reply(call, outcome)
    }
}

impl SetValue {
    pub fn text(&self) -> &str {
        self.text.expose()
    }

    pub async fn find<'a>(&self, call: &'a Call, bridge: &BridgeProxy) -> Result<Element<'a>> {
        call.job.note_length(self.text().chars().count());
        call.find(&self.target, bridge).await
    }

    pub fn reply(call: &Call, outcome: SetValueOutcome) -> Result<Reply> {
        let is_choice = call.findings().elements.first().is_some_and(|element| element.is_choice);
        call.findings().text_is_choice = is_choice;
        let readback = outcome
            .readback
            .map(|value| value.as_str().map_or(value.clone(), |text| fitting(text, TEXT_BUDGET).into()));
        let effect = match (outcome.verified, outcome.via) {
            (Some(false), _) => {
                let failure = Failure::new(
                    Category::ExecutionFailure,
                    "value_mismatch",
                    "the element now holds another value",
                    outcome.note.unwrap_or("The app may limit, reformat or refuse it; see readback."),
                );
                return Err(failure
                    .input_sent(true)
                    .field(Field::Verified(Some(false)))
                    .with("readback", readback));
            }
            (_, "none") => Effect::NoChange,
            (Some(true), _) => Effect::Confirmed,
            (None, _) => Effect::Sent,
        };
        let reply =
            Reply::default().field(Field::Verified(outcome.verified)).with("set_via", json!(outcome.via));
        Ok(readback
            .into_iter()
            .fold(reply, |reply, readback| reply.with("readback", readback))
            .notes(outcome.note.map(str::to_owned))
            .keep(Keep::InTrace, &["set_via"])
            .keep(Keep::InRunSummary, &["readback"])
            .effect(effect))
    }
}

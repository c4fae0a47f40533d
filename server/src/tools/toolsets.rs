//! Which tools an MCP client is offered.

use std::collections::HashSet;

use clap::ValueEnum;
use serde_json::json;

use super::computer::{self, Anthropic, OpenAi};
use super::schema::{self, Schema};
use super::{Arguments, Entry, REGISTRY};
use crate::failure::{Category, Failure, Result};

const COMPUTER: &str = "computer";
const LEAN: [&str; 12] = [
    "list_windows",
    "screenshot",
    "ui_tree",
    "read_text",
    "click_element",
    "set_value",
    "click",
    "press_key",
    "type_text",
    "focus_window",
    "launch_app",
    "run",
];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Toolset {
    Default,
    Lean,
    Anthropic,
    Openai,
    Operator,
    Media,
    Chatgpt,
}

pub struct Toolsets(pub Vec<Toolset>);

pub struct Listing {
    pub entry: &'static Entry,
    pub description: String,
    pub schema: Schema,
}

fn opt_in_of(tool: &str) -> Option<Toolset> {
    REGISTRY.iter().find(|entry| entry.name == tool)?.opt_in
}

impl Toolsets {
    fn offers(&self, tool: &str) -> bool {
        let opt_in = opt_in_of(tool);
        self.0.iter().any(|set| match set {
            Toolset::Default => tool != COMPUTER && opt_in.is_none(),
            Toolset::Lean => LEAN.contains(&tool),
            Toolset::Anthropic | Toolset::Openai => tool == COMPUTER,
            _ => opt_in == Some(*set),
        })
    }

    /// A tool of an opt-in toolset cannot be reached in any way without it, not even as a step.
    pub fn check_chosen(&self, tool: &str) -> Result<()> {
        let missing =
            opt_in_of(tool).filter(|set| !self.0.contains(set)).and_then(|set| set.to_possible_value());
        let Some(set) = missing else { return Ok(()) };
        let hint = format!("The user can start the server with --tools default,{}.", set.get_name());
        Err(Failure::new(
            Category::UnsupportedCapability,
            "toolset_off",
            format!("{tool} is in a toolset that is off"),
            hint,
        ))
    }

    fn entries(&self) -> impl Iterator<Item = &'static Entry> {
        REGISTRY.iter().filter(|entry| self.offers(entry.name))
    }

    pub fn has_elements(&self) -> bool {
        self.offers("ui_tree")
    }

    pub fn listings(&self) -> Vec<Listing> {
        let mut described = HashSet::new();
        let unlisted: Vec<_> = REGISTRY
            .iter()
            .filter(|entry| !entry.has_steps && entry.opt_in.is_none() && !self.offers(entry.name))
            .map(|entry| entry.name)
            .collect();
        let listing = |entry: &'static Entry| {
            let vendor = match [Toolset::Anthropic, Toolset::Openai]
                .map(|set| entry.name == COMPUTER && self.0.contains(&set))
            {
                [true, false] => Some((schema::of::<Anthropic>().1, "action")),
                [false, true] => Some((schema::of::<OpenAi>().1, "actions")),
                _ => None,
            };
            let schema = vendor.map_or(entry.schema.clone(), |(mut schema, required)| {
                schema.insert("required".into(), json!([required]));
                schema
            });
            let mut description = entry.description.clone();
            if entry.name == "run" && !unlisted.is_empty() {
                description += &format!(" Steps can also be {}.", unlisted.join(", "));
            }
            Listing { entry, description, schema: schema::without_repeats(&schema, &mut described) }
        };
        self.entries().map(listing).collect()
    }

    /// An Anthropic action can also be called as a tool of its own name.
    pub fn resolve(&self, name: &str, mut arguments: Arguments) -> Result<(&'static Entry, Arguments)> {
        if let Some(entry) = self.entries().find(|entry| entry.name == name) {
            return Ok((entry, arguments));
        }
        if self.0.contains(&Toolset::Anthropic)
            && computer::action_names().iter().any(|action| action == name)
        {
            arguments.insert("action".into(), name.into());
            return Ok((super::find(COMPUTER)?, arguments));
        }
        self.check_chosen(name)?;
        if self.offers("run") && super::find(name).is_ok_and(|entry| !entry.has_steps) {
            return Err(Failure::invalid(
                format!("{name} is not in this toolset"),
                "Give it to run, as a step.",
            ));
        }
        Err(super::unknown("tool", name, self.entries().map(|entry| entry.name)))
    }
}

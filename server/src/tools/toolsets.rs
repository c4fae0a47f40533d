//! Which tools an MCP client is offered.

use std::collections::HashSet;

use serde_json::json;

use super::computer::{self, Anthropic, OpenAi};
use super::schema::{self, Schema};
use super::{Arguments, Entry, REGISTRY};
use crate::failure::{Failure, Result};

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

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Toolset {
    Default,
    Lean,
    Anthropic,
    Openai,
}

pub struct Toolsets(pub Vec<Toolset>);

pub struct Listing {
    pub entry: &'static Entry,
    pub description: String,
    pub schema: Schema,
}

impl Toolsets {
    fn offers(&self, tool: &str) -> bool {
        self.0.iter().any(|set| match set {
            Toolset::Default => tool != COMPUTER,
            Toolset::Lean => LEAN.contains(&tool),
            Toolset::Anthropic | Toolset::Openai => tool == COMPUTER,
        })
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
            .filter(|entry| !entry.has_steps && !self.offers(entry.name))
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
        if self.offers("run") && super::find(name).is_ok_and(|entry| !entry.has_steps) {
            return Err(Failure::invalid(
                format!("{name} is not in this toolset"),
                "Give it to run, as a step.",
            ));
        }
        Err(super::unknown("tool", name, self.entries().map(|entry| entry.name)))
    }
}

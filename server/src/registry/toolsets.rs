//! Which tools an MCP client is offered.

use clap::ValueEnum;
use serde_json::json;

use crate::base::failure::{Category, Failure, Result};
use crate::base::{Arguments, naming};
use crate::opt_in::computer::{self, Anthropic, OpenAi};
use crate::registry::{self, REGISTRY, validating_clients};
use crate::tools::ToolSpec;
use crate::tools::schema::{self, Schema};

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
    pub entry: &'static ToolSpec,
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

    fn entries(&self) -> impl Iterator<Item = &'static ToolSpec> {
        REGISTRY.iter().filter(|entry| self.offers(entry.name))
    }

    pub fn has_elements(&self) -> bool {
        self.offers("ui_tree")
    }

    /// `client` is what the MCP client calls itself.
    pub fn listings(&self, client: Option<&str>) -> Vec<Listing> {
        let unlisted: Vec<_> = REGISTRY
            .iter()
            .filter(|entry| !entry.has_steps && entry.opt_in.is_none() && !self.offers(entry.name))
            .map(|entry| entry.name)
            .collect();
        let listing = |entry: &'static ToolSpec| {
            let vendor = match [Toolset::Anthropic, Toolset::Openai]
                .map(|set| entry.name == COMPUTER && self.0.contains(&set))
            {
                [true, false] => Some((schema::of::<Anthropic>().1, "action")),
                [false, true] => Some((schema::of::<OpenAi>().1, "actions")),
                _ => None,
            };
            let mut schema = vendor.map_or(entry.schema.clone(), |(mut schema, required)| {
                schema.insert("required".into(), json!([required]));
                schema
            });
            validating_clients::adapt(client, entry.name, &mut schema);
            let mut description = entry.description.clone();
            if entry.name == "run" && !unlisted.is_empty() {
                description += &format!(" Steps can also be {}.", unlisted.join(", "));
            }
            Listing { entry, description, schema }
        };
        self.entries().map(listing).collect()
    }

    /// An Anthropic action can also be called as a tool of its own name.
    pub fn resolve(&self, name: &str, mut arguments: Arguments) -> Result<(&'static ToolSpec, Arguments)> {
        if let Some(entry) = self.entries().find(|entry| entry.name == name) {
            return Ok((entry, arguments));
        }
        if self.0.contains(&Toolset::Anthropic)
            && computer::action_names().iter().any(|action| action == name)
        {
            arguments.insert("action".into(), name.into());
            return Ok((registry::find(COMPUTER)?, arguments));
        }
        self.check_chosen(name)?;
        if self.offers("run") && registry::find(name).is_ok_and(|entry| !entry.has_steps) {
            return Err(Failure::invalid(
                format!("{name} is not in this toolset"),
                "Give it to run, as a step.",
            ));
        }
        Err(naming::unknown("tool", name, self.entries().map(|entry| entry.name)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    /// Each toolset alone, since a vendor's tool has another schema then, and all of them together.
    fn every_listing() -> Vec<Listing> {
        let all = Toolset::value_variants();
        let choices = all.iter().map(|set| vec![*set]).chain([all.to_vec()]);
        choices.flat_map(|sets| Toolsets(sets).listings(None)).collect()
    }

    fn undescribed(place: &str, schema: &Schema) -> Vec<String> {
        let fields = schema.get("items").and_then(Value::as_object).unwrap_or(schema);
        let of_field = |(name, field): (&str, &Schema)| {
            let place = format!("{place}.{name}");
            let is_described = field.contains_key("type")
                && field.get("description").and_then(Value::as_str).is_some_and(|text| !text.is_empty());
            undescribed(&place, field).into_iter().chain((!is_described).then_some(place))
        };
        schema::properties(fields).flat_map(of_field).collect()
    }

    #[test]
    fn every_argument_is_described_on_its_own_tool() {
        for Listing { entry, schema, .. } in every_listing() {
            assert_eq!(undescribed(entry.name, &schema), [""; 0]);
        }
    }

    #[test]
    fn no_schema_or_description_is_longer_than_clients_take() {
        for Listing { entry, description, schema, .. } in every_listing() {
            assert!(json!(schema).to_string().len() < 4_000, "{}", entry.name);
            assert!((1..2_000).contains(&description.len()), "{}", entry.name);
        }
    }

    #[test]
    fn the_default_list_is_within_its_budget() {
        let as_sent = |listing: &Listing| {
            json!({
                "name": listing.entry.name, "description": listing.description, "inputSchema": listing.schema,
                "annotations": { "readOnlyHint": listing.entry.changes_nothing() },
            })
        };
        for client in [None, Some("gemini-cli-mcp-client")] {
            let tools: Vec<_> =
                Toolsets(vec![Toolset::Default]).listings(client).iter().map(as_sent).collect();
            let bytes = json!({ "tools": tools }).to_string().len();
            assert!(bytes < 30_000, "{bytes}");
        }
    }

    #[test]
    fn the_instructions_are_short_and_their_first_line_says_what_the_tools_do() {
        let instructions = include_str!("../frontends/instructions.txt");
        assert!(instructions.len() < 700, "{}", instructions.len());
        let first_line = instructions.lines().next().unwrap();
        assert!(
            ["GNOME", "apps", "click", "type", "screenshot"].iter().all(|word| first_line.contains(word))
        );
    }

    #[test]
    fn only_tools_that_can_change_nothing_are_marked_read_only() {
        let listings = Toolsets(Toolset::value_variants().to_vec()).listings(None);
        let marked = listings
            .iter()
            .filter(|listing| listing.entry.changes_nothing())
            .map(|listing| listing.entry.name);
        let expected = "bridge_status list_monitors list_windows screenshot ui_tree read_text list_apps \
                        record_status wait signal_status watch_dir chatgpt_health chatgpt_list_conversations";
        assert_eq!(Vec::from_iter(marked).join(" "), expected);
    }
}

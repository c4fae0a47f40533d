//! The registry. A tool is a struct of its arguments, whose doc comments are its description; MCP and
//! the command line are both made from that.

mod apps;
mod arguments;
mod call;
mod clipboard;
mod control;
mod controls;
mod element;
mod keyboard;
mod marks;
pub mod naming;
mod observation;
mod paths;
mod place;
mod pointer;
mod read_text;
mod recording;
mod reply;
pub mod schema;
mod screenshot;
mod subject;
mod target;
mod tree;
mod wait;
mod window_match;
mod windows;

use std::sync::LazyLock;

use agent_bridge_protocol::{Access, BridgeProxy, Intent, Point};
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use self::arguments::unknown;
pub use self::call::{Call, Server};
pub use self::reply::{Effect, Reply};
use self::schema::Schema;
pub use self::tree::TreeFormat;
use crate::failure::{Failure, Result};

pub type Arguments = Map<String, Value>;
type Bridge = BridgeProxy<'static>;

/// A tool that works on the desktop. It gets its link to the plugin only from the policy gate.
trait Tool: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const NAME: &str;
    const ACCESS: Access;
    /// What it needs of the plugin.
    const CAPABILITY: &str;

    /// The effect class of this very call.
    fn access(&self) -> Access {
        Self::ACCESS
    }

    fn run(self, call: &Call, bridge: &Bridge) -> impl Future<Output = Result<Reply>> + Send;
}

/// A tool that must work while the desktop is locked or stopped. To see the desktop, it has to pass the gate itself.
trait ControlTool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const READ_ONLY: bool;

    /// No limit refuses a stop.
    fn only_stops(&self) -> bool {
        false
    }

    fn run(self, call: &Call) -> impl Future<Output = Result<Reply>> + Send;
}

type Handler = for<'a> fn(Arguments, &'a Call) -> BoxFuture<'a, Result<Reply>>;

pub struct Entry {
    pub name: &'static str,
    pub description: String,
    pub schema: Schema,
    pub read_only: bool,
    handler: Handler,
}

impl Entry {
    fn new<T: JsonSchema>(name: &'static str, read_only: bool, handler: Handler) -> Self {
        let (description, schema) = schema::of::<T>();
        Self { name, description, schema, read_only, handler }
    }

    fn tool<T: Tool>() -> Self {
        Self::new::<T>(
            T::NAME,
            matches!(T::ACCESS, Access::Read | Access::SensitiveRead),
            |arguments, call| {
                Box::pin(call.bounded(async move {
                    let detail = Some(summary(&arguments));
                    let tool: T = parse(arguments)?;
                    let intent = Intent { detail, ..Intent::new(T::NAME, tool.access()) };
                    call.through_gate(
                        intent,
                        T::CAPABILITY,
                        |bridge| async move { tool.run(call, &bridge).await },
                    )
                    .await
                }))
            },
        )
    }

    fn control<T: ControlTool>() -> Self {
        Self::new::<T>(T::NAME, T::READ_ONLY, |arguments, call| {
            Box::pin(async move {
                let tool: T = parse(arguments)?;
                if !tool.only_stops() {
                    call.server.limits.check(T::NAME, !T::READ_ONLY)?;
                }
                tool.run(call).await
            })
        })
    }

    pub async fn call(&self, arguments: Arguments, call: &Call) -> Result<Reply> {
        (self.handler)(arguments::conform(&self.schema, arguments)?, call).await
    }
}

/// For the user who is asked to allow the call. A long value must not push the others out of sight.
fn summary(arguments: &Arguments) -> String {
    const SHOWN: usize = 120;
    let describe = |(name, value): (&String, &Value)| match value
        .as_str()
        .filter(|text| text.chars().nth(SHOWN).is_some())
    {
        Some(text) => format!(
            "{name} ({} characters): {:?}…",
            text.chars().count(),
            text.chars().take(SHOWN).collect::<String>()
        ),
        None => format!("{name}: {value}"),
    };
    let mut parts: Vec<_> = arguments.iter().map(describe).collect();
    parts.sort_by_key(String::len);
    parts.join(", ")
}

fn parse<T: DeserializeOwned>(arguments: Arguments) -> Result<T> {
    serde_json::from_value(arguments.into())
        .map_err(|error| Failure::invalid(error.to_string(), "Correct that argument."))
}

pub static REGISTRY: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        Entry::control::<control::BridgeStatus>(),
        Entry::tool::<screenshot::ListMonitors>(),
        Entry::tool::<windows::ListWindows>(),
        Entry::tool::<screenshot::Screenshot>(),
        Entry::tool::<tree::UiTree>(),
        Entry::tool::<read_text::ReadText>(),
        Entry::tool::<controls::ClickElement>(),
        Entry::tool::<controls::SetValue>(),
        Entry::tool::<pointer::PointerMove>(),
        Entry::tool::<pointer::Click>(),
        Entry::tool::<pointer::PointerButton>(),
        Entry::tool::<pointer::Drag>(),
        Entry::tool::<pointer::Scroll>(),
        Entry::tool::<keyboard::PressKey>(),
        Entry::tool::<keyboard::TypeText>(),
        Entry::tool::<windows::FocusWindow>(),
        Entry::tool::<windows::FocusApp>(),
        Entry::tool::<windows::MoveWindow>(),
        Entry::tool::<windows::WindowAction>(),
        Entry::tool::<apps::ListApps>(),
        Entry::tool::<apps::LaunchApp>(),
        Entry::tool::<clipboard::ClipboardGet>(),
        Entry::tool::<clipboard::ClipboardSet>(),
        Entry::tool::<recording::RecordStart>(),
        Entry::control::<recording::RecordStop>(),
        Entry::control::<recording::RecordStatus>(),
        Entry::control::<control::SetAutomation>(),
        Entry::control::<wait::Wait>(),
    ]
});

pub fn find(name: &str) -> Result<&'static Entry> {
    let found = REGISTRY.iter().find(|tool| tool.name == name);
    found.ok_or_else(|| arguments::unknown("tool", name, REGISTRY.iter().map(|tool| tool.name)))
}

/// Keeps work on files or pixels from holding up other calls.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| agent_bridge_protocol::Error::failed(error.to_string()))?
}

/// Clients cut a result at 20 KB of text.
const TEXT_BUDGET: usize = 19_000;

/// As many of `items`, from `offset` on, as fit one reply, and a note if some are left.
fn page(items: impl Iterator<Item = Value>, offset: usize) -> (Vec<Value>, Option<String>) {
    let (mut shown, mut bytes) = (Vec::new(), 0);
    for item in items.skip(offset) {
        bytes += item.to_string().len() + 1;
        if bytes > TEXT_BUDGET && !shown.is_empty() {
            let note = format!("the list is cut; get the rest with offset: {}", offset + shown.len());
            return (shown, Some(note));
        }
        shown.push(item);
    }
    (shown, None)
}

/// The start of `text` that takes at most `budget` bytes in JSON.
fn fitting(text: &str, budget: usize) -> &str {
    let mut size = 0;
    let is_over = |character: char| {
        size += match character {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            ..' ' => 6,
            _ => character.len_utf8(),
        };
        size > budget
    };
    &text[..text.find(is_over).unwrap_or(text.len())]
}

/// The part of `text` from the byte `offset` on that fits `budget`, and the byte after it.
fn text_page(text: &str, offset: usize, budget: usize) -> (&str, usize) {
    let start = text.floor_char_boundary(offset);
    let part = fitting(&text[start..], budget);
    (part, start + part.len())
}

/// Both coordinates, or neither.
fn point(x: Option<f64>, y: Option<f64>) -> Result<Option<Point>> {
    if x.is_some() != y.is_some() {
        return Err(Failure::invalid("only one of x and y was given", "Give both, or neither."));
    }
    Ok(x.zip(y).map(|(x, y)| Point::new(x, y)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn cut_text_fits_its_budget_once_escaped() {
        let text = "é\"\u{1}\n".repeat(50);
        assert!((95..=102).contains(&json!(fitting(&text, 100)).to_string().len()));
    }

    #[test]
    fn a_long_list_is_cut_within_the_budget_and_continues_where_it_stopped() {
        let items = || (0..100).map(|index| json!([index, "x".repeat(400)]));
        let (first, note) = page(items(), 0);
        assert!(json!(first).to_string().len() <= TEXT_BUDGET + 1);
        assert!(note.unwrap().ends_with(&format!("offset: {}", first.len())));
        assert_eq!(page(items(), first.len()).0[0][0], first.len());
        assert_eq!(page(items(), 99).1, None);
    }
}

//! The registry. A tool is a struct of its arguments, whose doc comments are its description; MCP and
//! the command line are both made from that.

mod apps;
mod arguments;
pub mod ax;
mod call;
mod chatgpt;
mod clipboard;
mod computer;
mod control;
mod controls;
mod element;
mod entry;
mod keyboard;
mod marks;
mod media;
pub mod naming;
mod observation;
mod observe;
mod operator;
mod paths;
mod place;
mod pointer;
mod read_text;
mod recording;
mod reply;
mod run;
pub mod schema;
mod screenshot;
mod server;
mod subject;
mod target;
mod toolsets;
mod tree;
mod validating_clients;
mod wait;
mod window_match;
mod windows;

use std::sync::LazyLock;

use agent_bridge_protocol::{BridgeProxy, Point, limits};
use serde_json::{Map, Value};

pub use self::arguments::unknown;
pub use self::call::Call;
use self::entry::{ControlTool, Tool};
pub use self::entry::{Entry, Step};
pub use self::observe::Observe;
pub use self::reply::{Effect, Reply};
#[cfg(any(test, feature = "fuzzing"))]
pub use self::run::script;
pub use self::run::{Origin, Plan, requests};
pub use self::server::Server;
pub use self::toolsets::{Toolset, Toolsets};
pub use self::tree::TreeFormat;
use crate::base::failure::{Failure, Result};

pub type Arguments = Map<String, Value>;
pub type Bridge = BridgeProxy<'static>;

pub static REGISTRY: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut tools = vec![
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
        Entry::control::<run::Run>(),
        Entry::control::<computer::Computer>(),
    ];
    let opt_ins = [
        (Toolset::Operator, operator::entries()),
        (Toolset::Media, media::entries()),
        (Toolset::Chatgpt, chatgpt::entries()),
    ];
    for (set, entries) in opt_ins {
        tools.extend(entries.into_iter().map(|entry| entry.only_in(set)));
    }
    tools
});

pub fn find(name: &str) -> Result<&'static Entry> {
    let found = REGISTRY.iter().find(|tool| tool.name == name);
    found.ok_or_else(|| arguments::unknown("tool", name, REGISTRY.iter().map(|tool| tool.name)))
}

/// `value` is a JSON object. Its nulls count as not given.
pub fn arguments(value: Value) -> Arguments {
    if let Value::Object(fields) = value { fields } else { Map::new() }
}

/// Keeps work on files or pixels from holding up other calls.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| agent_bridge_protocol::Error::failed(error.to_string()))?
}

/// Leaves room for late changes.
const TEXT_BUDGET: usize = limits::RESULT_BYTES - 2_500;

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
pub fn fitting(text: &str, budget: usize) -> &str {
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

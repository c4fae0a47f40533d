//! Widens schemas for the clients that refuse a call themselves unless it fits the schema.
//!
//! Replies give a window's id and a button as numbers, and a model passes those back to arguments that are
//! declared as strings. Other clients forward such a call, and some of them reject union types, so they get
//! one type for each field.

use serde_json::{Value, json};

use crate::tools::ToolSpec;
use crate::tools::schema::Schema;

/// What Gemini CLI calls itself.
const CLIENTS: [&str; 1] = ["gemini-cli-mcp-client"];

/// The string arguments that replies give as other types, on every tool that has them.
const OTHER_TYPES: [(&str, &[&str]); 2] = [("window", &["integer"]), ("button", &["integer"])];

pub fn adapt(client: Option<&str>, tool: &ToolSpec, schema: &mut Schema) {
    if !client.is_some_and(|name| CLIENTS.contains(&name)) {
        return;
    }
    for &(argument, others) in OTHER_TYPES.iter().chain(tool.behavior.other_types) {
        let property = schema["properties"].get_mut(argument).and_then(Value::as_object_mut);
        let Some(property) = property else { continue };
        let types = property.shift_remove("type").into_iter().chain(others.iter().map(|&kind| kind.into()));
        // Use `anyOf`, because Gemini CLI's validator prints a warning for a list in `type`.
        property.insert("anyOf".into(), types.map(|kind| json!({ "type": kind })).collect());
    }
}

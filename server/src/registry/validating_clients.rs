//! Schemas for the clients that refuse a call themselves unless it fits the schema.
//!
//! Replies give a window's id and a button as numbers, and a model hands those back to arguments that also take a
//! name. Other clients pass such a call on, and some of them reject a union, so they get one type a field.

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
        // For a list in `type`, Gemini CLI's validator prints a warning.
        property.insert("anyOf".into(), types.map(|kind| json!({ "type": kind })).collect());
    }
}

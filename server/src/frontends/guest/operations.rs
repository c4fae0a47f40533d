//! The guest protocol's operations, as calls of tools.

use agent_bridge_protocol::Access;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};

use super::request::Request;
use crate::base::failure::{Failure, Result};
use crate::base::reply::Reply;
use crate::base::{Arguments, json_object, naming};
use crate::pipeline;
use crate::registry::{self, REGISTRY};
use crate::tools::Call;

const PROTOCOL: u32 = 1;
const OWN: [&str; 6] = ["ping", "ax_dump", "ax_action", "ax_press", "ax_set_value", "ax_focus"];

pub async fn perform(Request { op, mut arguments }: Request, call: &Call) -> Result<Map<String, Value>> {
    let tool = match op.as_str() {
        "ping" => return Ok(ping(call).await),
        "ax_dump" => &*registry::GUEST_TREE,
        "ax_action" | "ax_press" => &*registry::GUEST_ACTION,
        "ax_focus" => {
            arguments.insert("action".into(), "focus".into());
            &*registry::GUEST_ACTION
        }
        "ax_set_value" => {
            let text = take_value(&mut arguments)?;
            arguments.insert("text".into(), text.into());
            &*registry::GUEST_SETTER
        }
        name => {
            let known = OWN.into_iter().chain(REGISTRY.iter().map(|tool| tool.name));
            let tool = registry::find(name).map_err(|_| naming::unknown("op", name, known))?;
            // Nest the reply under `data`, because some tools reply with an `id` that would clash with the
            // request's.
            return Ok(with_image(pipeline::call_tool(tool, arguments, call).await?, |data| {
                json_object(json!({ "data": data }))
            }));
        }
    };
    Ok(with_image(pipeline::call_tool(tool, arguments, call).await?, |data| data))
}

async fn ping(call: &Call) -> Map<String, Value> {
    let desktop =
        call.server.link.shell.reach(|bridge| async move { bridge.admit(Access::Read).await }).await;
    let obstacle = desktop.err().map(|failure| failure.code);
    json_object(json!({
        "protocol": PROTOCOL, "version": env!("CARGO_PKG_VERSION"), "ready": obstacle.is_none(), "reason": obstacle,
    }))
}

fn take_value(arguments: &mut Arguments) -> Result<String> {
    let text = match arguments.shift_remove("value").unwrap_or_default() {
        Value::String(text) => Some(text),
        Value::Bool(truth) => Some(truth.to_string()),
        value => crate::base::json::number_text(&value),
    };
    text.ok_or_else(|| {
        Failure::invalid(
            "value is missing, or of another kind",
            "Give value as text, a number, true or false.",
        )
    })
}

fn with_image(
    Reply { fields, image, .. }: Reply,
    shape: impl FnOnce(Arguments) -> Arguments,
) -> Map<String, Value> {
    let mut fields = shape(fields.to_json());
    fields.extend(image.map(|image| {
        (
            "image".to_owned(),
            json!({ "mime_type": image.format.mime_type(), "base64": BASE64_STANDARD.encode(image.bytes) }),
        )
    }));
    fields
}

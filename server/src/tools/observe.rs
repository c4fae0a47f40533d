//! What an action returns besides its own result.

use agent_bridge_protocol::Access;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Call;
use super::schema::{self, Schema};
use crate::base::failure::Result;
use crate::base::json_object;
use crate::base::reply::Reply;
use crate::link::BridgeProxy;
use crate::{changes, registry};

/// Leaves room in the reply for the action's own keys.
const TREE_LINES: usize = 200;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Observe {
    Changes,
    None,
    Tree,
    Screenshot,
}

#[derive(Deserialize, JsonSchema)]
pub struct Observing {
    /// What else to return; default changes on screen.
    pub observe: Option<Observe>,
}

pub fn add_argument(tool: &mut Schema) {
    tool["properties"]["observe"] = schema::of::<Observing>().1["properties"]["observe"].clone();
}

impl Observe {
    fn tool(self) -> Option<&'static str> {
        match self {
            Self::Tree => Some("ui_tree"),
            Self::Screenshot => Some("screenshot"),
            _ => None,
        }
    }
}

/// Runs a call that has passed the gate. Only the outermost of nested calls looks.
pub async fn around(
    work: impl Future<Output = Result<Reply>>,
    access: Access,
    observe: Option<Observe>,
    call: &Call,
    bridge: &BridgeProxy,
) -> Result<Reply> {
    let Some(_outermost) = call.enter_observing() else { return work.await };
    if access != Access::Act {
        let reply = work.await?;
        return Ok(reply.led_by(changes::LATE, changes::late(call, bridge).await));
    }
    let observe = observe.unwrap_or(call.server.observe);
    if observe == Observe::None {
        changes::forget(call).await;
        return work.await;
    }
    observe.tool().map(|tool| call.check_allowed(tool)).transpose()?;
    let late = changes::begin(call, bridge).await?;
    let reply = match work.await {
        Ok(reply) => reply,
        Err(failure) => return Err(changes::after_failure(call, bridge, failure, late).await),
    };
    let mut reply = changes::finish(call, bridge, reply).await.led_by(changes::LATE, late);
    let Some(tool) = observe.tool() else { return Ok(reply) };
    let options = if observe == Observe::Tree {
        json!({ "format": "outline", "max_nodes": TREE_LINES })
    } else {
        json!({})
    };
    // The action has happened, whatever keeps us from seeing its results.
    match registry::find(tool)?.prepare(json_object(options))?.run(call).await {
        Ok(look) => {
            let kept = ["outline", "observation", "region", "stage_per_image_px", "image"];
            let notes = look.note_texts();
            reply.data.extend(look.data.into_iter().filter(|(key, _)| kept.contains(&key.as_str())));
            Ok(Reply { image: look.image.or(reply.image), data: reply.data }.notes(notes))
        }
        Err(failure) => Ok(reply.notes([format!("{tool} failed afterwards: {}", failure.message)])),
    }
}

//! Tools about the bridge itself.

use agent_bridge_protocol::{API_VERSION, capability};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Call, ControlTool, Effect, Reply};
use crate::failure::Result;

/// Report whether the desktop can be driven: versions, capabilities, the stop switch and the lock.
#[derive(Deserialize, JsonSchema)]
pub struct BridgeStatus {}

impl ControlTool for BridgeStatus {
    const NAME: &str = "bridge_status";
    const READ_ONLY: bool = true;

    async fn run(self, call: &Call) -> Result<Reply> {
        let ask = |bridge: super::Bridge| async move {
            Ok((bridge.get_status().await?, bridge.get_layout().await))
        };
        let (_, (status, layout)) = call.server.shell.reach(ask).await?;
        let offers = |name: &str| status.capabilities.iter().any(|offered| offered == name);
        let reply = Reply::new(json!({
            "bridge": format!("agentbridge/{} shell-{} {}", status.api, status.shell_version, status.session_mode),
            "expected_api": format!("agentbridge/{API_VERSION}"),
            "api_current": status.api == API_VERSION,
            "ready": layout.is_ok() && status.enabled,
            "capabilities": {
                "screenshot_area": offers(capability::CAPTURE),
                "type_text_unicode": offers(capability::UNICODE_TEXT),
                "record_region": offers(capability::RECORDING) && status.can_record,
                "start_recording": offers(capability::RECORDING) && status.can_record,
            },
            "state": status.state_json(layout.as_ref().ok()),
            "server_version": env!("CARGO_PKG_VERSION"),
            "plugin": {
                "version": status.version, "mutter_api": status.mutter_api, "session_type": status.session_type,
                "capabilities": status.capabilities, "attached": status.attached, "locked": status.locked,
                "fault": status.fault, "jobs": status.jobs, "held": status.held,
            },
        }));
        Ok(reply.notes(layout.err().map(|refusal| format!("{refusal}. {}", refusal.details.hint))))
    }
}

/// Turn the stop switch. While automation is off, all actions are refused and nothing stays held; looking still works.
#[derive(Deserialize, JsonSchema)]
pub struct SetAutomation {
    /// Default true.
    enabled: Option<bool>,
}

impl ControlTool for SetAutomation {
    const NAME: &str = "set_automation";
    const READ_ONLY: bool = false;

    async fn run(self, call: &Call) -> Result<Reply> {
        let (bridge, before) = call.status().await?;
        call.bounded(async {
            let enabled = bridge.set_enabled(self.enabled.unwrap_or(true)).await?;
            let effect = if enabled == before.enabled { Effect::NoChange } else { Effect::Confirmed };
            Ok(Reply::new(json!({ "enabled": enabled })).effect(effect))
        })
        .await
    }
}

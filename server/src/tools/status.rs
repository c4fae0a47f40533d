//! Tools about the bridge itself.

use std::collections::BTreeSet;

use agent_bridge_protocol::{API_VERSION, capability};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Call, ControlTool};
use crate::base::failure::Result;
use crate::base::reply::{Effect, Reply};
use crate::registry;

/// Report whether the desktop can be driven: versions, capabilities, policy, stop switch and lock.
#[derive(Deserialize, JsonSchema)]
pub struct BridgeStatus {}

impl ControlTool for BridgeStatus {
    const NAME: &str = "bridge_status";
    const READ_ONLY: bool = true;

    async fn run(self, call: &Call) -> Result<Reply> {
        let ask = |bridge: crate::link::BridgeProxy| async move {
            Ok((bridge.get_status().await?, bridge.get_layout().await))
        };
        let (_, (status, layout)) = call.server.shell.reach(ask).await?;
        let offers = |name: &str| status.capabilities.iter().any(|offered| offered == name);
        let limits = &call.server.limits;
        let mode = status.mode.max(limits.mode);
        let denied: BTreeSet<_> =
            status.denied_tools.iter().map(String::as_str).chain(limits.denied.iter().copied()).collect();
        let misspelt = denied.iter().filter(|name| registry::find(name).is_err());
        let misspelt =
            misspelt.map(|name| format!("the denied-tools setting lists {name:?}, which is no tool"));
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
            "policy": {
                "mode": mode.name(), "denied_tools": denied, "require_observation": limits.require_observation,
            },
            "plugin": {
                "version": status.version, "mutter_api": status.mutter_api, "session_type": status.session_type,
                "capabilities": status.capabilities, "attached": status.attached, "locked": status.locked,
                "fault": status.fault, "jobs": status.jobs, "held": status.held,
            },
        }));
        Ok(reply
            .notes(misspelt)
            .notes(layout.err().map(|refusal| format!("{refusal}. {}", refusal.details.hint))))
    }
}

/// Turn or read the stop switch. While off, actions are refused and nothing stays held; looking works. Only
/// the user lifts their own stop.
#[derive(Deserialize, JsonSchema)]
pub struct SetAutomation {
    /// False stops and true resumes. Without it, nothing changes.
    enabled: Option<bool>,
}

impl ControlTool for SetAutomation {
    const NAME: &str = "set_automation";
    const READ_ONLY: bool = false;

    fn is_always_allowed(&self) -> bool {
        self.enabled != Some(true)
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let (bridge, before) = call.status().await?;
        let Some(wanted) = self.enabled else {
            let note = "nothing was changed; give enabled: false to stop, or true to resume".to_owned();
            return Ok(Reply::new(json!({ "enabled": before.enabled }))
                .effect(Effect::NoChange)
                .notes([note]));
        };
        call.bounded(async {
            let enabled = bridge.set_enabled(wanted).await?;
            let effect = if enabled == before.enabled { Effect::NoChange } else { Effect::Confirmed };
            Ok(Reply::new(json!({ "enabled": enabled })).effect(effect))
        })
        .await
    }
}

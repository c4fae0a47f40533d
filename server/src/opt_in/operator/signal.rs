//! The banner that tells the user who is at work.

use std::time::Duration;

use agent_bridge_protocol::{Access, Intent, Signal, limits, tools};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::base::failure::Result;
use crate::base::fields::Effect;
use crate::base::reply::Reply;
use crate::link::BridgeProxy;
use crate::tools::{Call, GateUse, SelfGatedTool, Tool};

const DEFAULT_SECONDS: u32 = 60;

#[derive(Deserialize, JsonSchema)]
struct Owner {
    /// Whose signal it is; by default, this client's name.
    owner: Option<String>,
}

impl Owner {
    fn name(self, call: &Call) -> String {
        self.owner
            .filter(|name| !name.is_empty())
            .or(call.job.client.clone())
            .unwrap_or("An agent".to_owned())
    }
}

fn described(signal: &Signal) -> Reply {
    let is_showing = signal.expires_ms > 0;
    Reply::new(if is_showing { signal.to_json() } else { json!({}) }).with("showing", is_showing)
}

/// Show the user a border and a banner that say you are in control. Call it again to renew or change it.
#[derive(Deserialize, JsonSchema)]
pub struct SignalShow {
    /// What you are doing.
    label: Option<String>,
    #[serde(flatten)]
    owner: Owner,
    /// Seconds of warning. The call returns when they are over.
    #[schemars(range(max = 30))]
    countdown: Option<u32>,
    /// It goes by itself after this many seconds; default 60.
    #[schemars(range(min = 1, max = *limits::SIGNAL_MS.end() / 1_000))]
    seconds: Option<u32>,
}

impl SelfGatedTool for SignalShow {
    const NAME: &str = tools::SIGNAL_SHOW;
    const READ_ONLY: bool = false;
    const GATE: GateUse = GateUse::ByItself;

    async fn run(self, call: &Call) -> Result<Reply> {
        let countdown_ms = self.countdown.unwrap_or(0) * 1_000;
        let expires_ms =
            (countdown_ms + self.seconds.unwrap_or(DEFAULT_SECONDS) * 1_000).min(*limits::SIGNAL_MS.end());
        let signal = Signal {
            label: self.label.unwrap_or_default(),
            owner: self.owner.name(call),
            countdown_ms,
            expires_ms,
        };
        signal.check()?;
        let show =
            async |bridge: BridgeProxy| Ok(described(&bridge.show_signal(call.job.options(), signal).await?));
        let mut reply =
            call.job.bounded(call.job.through_gate(Intent::new(Self::NAME, Access::Act), show)).await?;
        if countdown_ms > 0 {
            // Count down without the input lock, so that the user can finish what they are doing.
            tokio::time::sleep(Duration::from_millis(countdown_ms.into())).await;
            let look = |bridge: BridgeProxy| async move {
                bridge.admit(Access::Act).await.and(bridge.get_signal().await)
            };
            reply = described(&call.server.link.shell.reach(look).await?.1);
        }
        Ok(reply.effect(Effect::Confirmed))
    }
}

/// Take your signal down.
#[derive(Deserialize, JsonSchema)]
pub struct SignalHide {
    #[serde(flatten)]
    owner: Owner,
}

impl SelfGatedTool for SignalHide {
    const NAME: &str = tools::SIGNAL_HIDE;
    const READ_ONLY: bool = false;
    const GATE: GateUse = GateUse::ByItself;

    async fn run(self, call: &Call) -> Result<Reply> {
        let hide = async |bridge: BridgeProxy| {
            let was_showing = bridge.hide_signal(call.job.options(), &self.owner.name(call)).await?;
            Ok(described(&Signal::default()).effect(if was_showing {
                Effect::Confirmed
            } else {
                Effect::NoChange
            }))
        };
        call.job.bounded(call.job.through_gate(Intent::new(Self::NAME, Access::Act), hide)).await
    }
}

/// Tell whether a signal shows, whose it is, and for how much longer.
#[derive(Deserialize, JsonSchema)]
pub struct SignalStatus {}

impl Tool for SignalStatus {
    const NAME: &str = tools::SIGNAL_STATUS;
    const ACCESS: Access = Access::Read;

    async fn run(self, _: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        Ok(described(&bridge.get_signal().await?))
    }
}

//! What a repeat is told. It sends nothing, but passes the gate, so the policy and the audit log apply to it.

use agent_bridge_protocol::{Access, Intent, capability};
use serde_json::{Map, Value};

use super::Description;
use super::details::Answer;
use crate::base::failure::{Category, Failure, Result};
use crate::base::reply::Reply;
use crate::link::BridgeProxy;
use crate::tools::Call;

const ONLY_THE_OUTCOME: &str = "the details of the first call are gone, or the policy now withholds them";

/// How a request ended, as its lasting record has it.
pub struct Ending {
    pub failure: Option<(Category, String)>,
    pub summary: Map<String, Value>,
}

impl Ending {
    fn into_result(self) -> Result<Reply> {
        let Some((category, code)) = self.failure else {
            let reply = Reply::new(self.summary.into()).with("outcome_only", true);
            return Ok(reply.notes([ONLY_THE_OUTCOME.to_owned()]));
        };
        let message = format!("the first call with that request_id failed; {ONLY_THE_OUTCOME}");
        let hint = "Look at the screen, and send what is left under a new request_id.";
        let mut failure = Failure { code: code.into(), ..Failure::new(category, "", message, hint) };
        failure.details.extend(self.summary);
        Err(failure.with("outcome_only", true))
    }
}

pub async fn answer(
    request: &Description,
    ending: Ending,
    whole: Option<Answer>,
    call: &Call,
) -> Result<Reply> {
    let access = if request.is_sensitive && whole.is_some() { Access::SensitiveRead } else { Access::Read };
    let detail = format!("the stored result of {}", request.steps.join(", "));
    let tell = async |bridge: BridgeProxy| {
        request.steps.iter().try_for_each(|tool| call.check_allowed(tool))?;
        let outcome = match whole {
            Some(whole) if may_see(&whole, call, &bridge).await => whole.outcome.into_result(),
            _ => ending.into_result(),
        };
        outcome.map(|reply| reply.with("replayed", true)).map_err(|failure| failure.with("replayed", true))
    };
    let intent = Intent { detail: Some(detail), ..Intent::new(request.tool, access) };
    call.bounded(call.through_gate(intent, capability::WINDOWS, tell)).await
}

/// Nothing records which apps a reply quotes, so any app that has been denied since withholds it.
async fn may_see(answer: &Answer, call: &Call, bridge: &BridgeProxy) -> bool {
    if answer.quotes_controls && call.check_allowed("ui_tree").is_err() {
        return false;
    }
    bridge
        .get_status()
        .await
        .is_ok_and(|now| now.denied_apps.iter().all(|app| answer.denied_apps.contains(app)))
}

/// Gives a refusal of ours its line in the audit log.
pub async fn refuse(tool: &str, refusal: Failure, call: &Call) -> Result<Reply> {
    let intent = Intent::new(tool, Access::Read);
    call.bounded(call.through_gate(intent, capability::WINDOWS, async |_| Err(refusal))).await
}

//! Waiting for a time, or for something to happen.

mod condition;
mod prose;
mod settle;

use std::time::Duration;

use agent_bridge_protocol::{Access, Intent, tools};
use futures_util::FutureExt;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use super::schema::describe;
use super::{Behavior, Call, GateUse, SelfGatedTool};
use crate::base::failure::{Category, Failure, Result};
use crate::base::fields::Keep;
use crate::base::reply::Reply;
use crate::elements::target::Target;
use crate::link::BridgeProxy;

const DEFAULT_SLEEP_MS: u64 = 500;
const DEFAULT_LIMIT_MS: u64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Until {
    Appears,
    Gone,
    Enabled,
    Disabled,
    Checked,
    Unchecked,
    Focused,
    Selected,
    Expanded,
    Stable,
    Settled,
}

/// Wait for a time, or until an element, text or window appears, is gone or has a state.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = describe("window", "The window (id, app id, class or title) to wait for or look in."))]
#[schemars(transform = describe("app", "The app to wait for or look in, or shell."))]
pub struct Wait {
    /// The time, default 500; or with a condition its limit, default 10000.
    #[schemars(range(min = 1, max = 60_000))]
    ms: Option<u64>,
    /// Default appears. stable: its text stops changing. settled: its pixels, or the screen's, do.
    until: Option<Until>,
    #[serde(flatten)]
    target: Target,
    /// Text that the element, or else the window, must show.
    text: Option<String>,
    /// How long nothing may change; default 1000 for stable, 300 for settled.
    #[schemars(range(min = 1, max = 60_000))]
    stable_ms: Option<u64>,
}

/// How a wait for a condition ended.
struct WaitResult {
    is_met: bool,
    seen: String,
}

impl SelfGatedTool for Wait {
    const NAME: &str = tools::WAIT;
    const READ_ONLY: bool = true;
    const GATE: GateUse = GateUse::ByItselfToRead;
    const BEHAVIOR: Behavior = Behavior { is_traced_read: true, ..Behavior::DEFAULT };

    fn check(&self) -> Result<()> {
        self.until().map(|until| self.limit(until)).transpose().map(drop)
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let Some(until) = self.until() else {
            let ms = self.ms.unwrap_or(DEFAULT_SLEEP_MS);
            call.job.until_interrupted(tokio::time::sleep(Duration::from_millis(ms)).map(Ok)).await?;
            return Ok(Reply::new(json!({ "waited_ms": ms })).keep(Keep::InTrace, &["waited_ms"]));
        };
        let start = Instant::now();
        let limit = self.limit(until)?.min(call.job.deadline().saturating_duration_since(start));
        let wait = &self;
        let watch = |bridge| async move {
            let WaitResult { is_met, seen } = match until {
                Until::Settled => settle::wait_until_still(wait, call, &bridge, limit).await?,
                _ => condition::wait_until_met(wait, until, call.scene(&bridge).await?, limit).await?,
            };
            let waited_ms = start.elapsed().as_millis() as u64;
            if is_met {
                return Ok(Reply::new(json!({ "waited_ms": waited_ms, "seen": seen }))
                    .keep(Keep::InTrace, &["waited_ms"]));
            }
            let message = format!("that did not happen within {} ms; last seen: {seen}", limit.as_millis());
            let failure = Failure::new(
                Category::Timeout,
                "wait_timeout",
                message,
                "Look with ui_tree or screenshot, or wait again.",
            );
            Err(failure.with("waited_ms", waited_ms).with("seen", seen).keep(Keep::InTrace, &["waited_ms"]))
        };
        let observed = |bridge: BridgeProxy| async move {
            call.changes.around_read(&bridge, watch(bridge.clone())).await
        };
        call.job
            .until_interrupted(
                call.job.bounded(call.job.through_gate(Intent::new(Self::NAME, Access::Read), observed)),
            )
            .await
    }
}

impl Wait {
    fn until(&self) -> Option<Until> {
        let has_subject = !self.target.is_empty() || !self.target.scope.is_empty() || self.text.is_some();
        self.until.or(self.stable_ms.map(|_| Until::Stable)).or(has_subject.then_some(Until::Appears))
    }

    /// How long the subject must stay the same.
    fn stable_time(&self, until: Until) -> Duration {
        Duration::from_millis(match until {
            Until::Stable => self.stable_ms.unwrap_or(1_000),
            Until::Settled => self.stable_ms.unwrap_or(300),
            _ => 0,
        })
    }

    /// Returns the wait's time limit. Refuses a wait that could never succeed, or that would ignore an
    /// argument.
    fn limit(&self, until: Until) -> Result<Duration> {
        let limit = Duration::from_millis(self.ms.unwrap_or(DEFAULT_LIMIT_MS + self.stable_ms.unwrap_or(0)));
        let (no_element, no_window) = (self.target.is_empty(), self.target.scope.is_empty());
        let (message, hint) = match until {
            _ if self.text.as_deref() == Some("") => ("text is empty", "Leave it out."),
            Until::Settled if self.text.is_some() => ("settled does not go with text", "Use stable."),
            Until::Stable | Until::Settled if self.stable_time(until) >= limit => {
                ("ms is no longer than stable_ms", "Give a larger ms.")
            }
            Until::Stable | Until::Settled => return Ok(limit),
            _ if self.stable_ms.is_some() => ("stable_ms goes only with stable or settled", "Leave it out."),
            _ if !no_element => return Ok(limit),
            Until::Appears | Until::Gone | Until::Focused if !no_window => return Ok(limit),
            Until::Appears | Until::Gone if self.text.is_some() => return Ok(limit),
            Until::Appears | Until::Gone | Until::Focused => {
                ("there is nothing to wait for", "Name an element or window, or give text.")
            }
            _ => ("that state needs an element", "Give ref, or name and role."),
        };
        Err(Failure::invalid(message, hint))
    }
}

//! One call as the plugin knows it: its job id, its deadline, its place among the client's actions, and
//! whether it has sent input. `gate` has the methods that take it through the plugin's policy gate.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agent_bridge_protocol::{self as protocol, ErrorKind, JobOptions, Status, limits};
use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;

use super::gate::GateState;
use super::{BridgeProxy, Link};
use crate::base::failure::{Category, Failure, Result};
use crate::base::locked;

/// How long after the deadline we still wait for the plugin to say how far it got.
const GRACE: Duration = Duration::from_secs(6);

/// One tool call's dealings with the plugin. Every request of the call carries the same job id.
pub struct Job {
    pub link: Arc<Link>,
    /// What the client calls itself.
    pub client: Option<String>,
    id: u64,
    deadline: Mutex<Instant>,
    /// This call's hold on `Link::action_order`. While it is held, the client's later actions wait.
    order: Mutex<Option<OwnedMutexGuard<()>>>,
    inputs_sent: AtomicU32,
    pub(super) gate: Mutex<GateState>,
}

impl Job {
    pub fn new(link: Arc<Link>, client: Option<String>) -> Self {
        static NEXT_JOB_ID: AtomicU64 = AtomicU64::new(1);
        Self {
            deadline: Mutex::new(Instant::now() + link.deadline),
            id: NEXT_JOB_ID.fetch_add(1, Ordering::Relaxed),
            link,
            client,
            order: Mutex::default(),
            inputs_sent: AtomicU32::default(),
            gate: Mutex::default(),
        }
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    /// The options to send with each request to the plugin, so that the request counts as part of this call.
    pub fn options(&self) -> JobOptions {
        let left = self.deadline().saturating_duration_since(Instant::now()).as_millis();
        let gate = locked(&self.gate);
        JobOptions {
            id: Some(self.id),
            deadline_ms: Some(left.clamp(1, (*limits::DEADLINE_MS.end()).into()) as u32),
            detach_holds: Some(self.link.exits_after_call && !gate.releases_holds),
            step: Some(true),
            tool: gate.step_tool.clone(),
        }
    }

    /// Asks the plugin for its status, which it gives whatever the policy says.
    pub async fn status(&self) -> Result<(BridgeProxy, Status)> {
        self.link.shell.reach(|bridge| async move { bridge.get_status().await }).await
    }

    pub fn deadline(&self) -> Instant {
        *locked(&self.deadline)
    }

    /// Replaces the deadline, for a tool with a timeout of its own.
    pub fn allow(&self, time: Duration) {
        *locked(&self.deadline) = Instant::now() + time;
    }

    /// Runs `work`, but gives up shortly after the deadline, which happens only if the shell has frozen. If `work`
    /// fails after it has sent input, the failure says so.
    pub async fn bounded<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let inputs_before = self.inputs_sent();
        match tokio::time::timeout_at(self.deadline() + GRACE, work).await {
            Ok(Err(failure)) if self.inputs_sent() > inputs_before => Err(failure.input_sent(true)),
            Ok(outcome) => outcome,
            Err(_) => {
                self.cancel().await;
                let failure =
                    Failure::from(protocol::Error::lost("GNOME Shell did not answer by the call's deadline"));
                Err(Failure { category: Category::Timeout, code: "shell_not_responding".into(), ..failure })
            }
        }
    }

    /// Stops this call's input, and releases what this server holds down.
    pub async fn cancel(&self) {
        if let Some(bridge) = self.link.shell.existing_proxy().await {
            // Errors are ignored: a plugin that cannot be reached has no input left to stop.
            let _ = bridge.inner().call_noreply("Cancel", &self.id).await;
        }
    }

    /// Waits until this client's earlier actions have ended. An action must do this before it waits for anything
    /// else, or a later action could overtake it.
    pub async fn keep_order(&self) -> Result<()> {
        if locked(&self.order).is_none() {
            let place =
                tokio::time::timeout_at(self.deadline(), self.link.action_order.clone().lock_owned()).await;
            let (message, hint) = ("the deadline came while earlier actions ran", "Send it again.");
            let place =
                place.map_err(|_| protocol::Error::new(ErrorKind::DeadlineExceeded, message, hint))?;
            *locked(&self.order) = Some(place);
        }
        Ok(())
    }

    /// Lets this client's later actions go ahead, while this call only waits.
    pub fn leave_order(&self) {
        locked(&self.order).take();
    }

    pub fn inputs_sent(&self) -> u32 {
        self.inputs_sent.load(Ordering::Relaxed)
    }

    /// Records that input went out, so that a later failure does not claim that nothing was sent.
    pub fn mark_input_sent(&self) {
        self.inputs_sent.fetch_add(1, Ordering::Relaxed);
    }

    /// Passes on the plugin's answer to a request for input, and records the input if the request succeeded.
    pub fn sent<T>(&self, answer: protocol::Result<T>) -> Result<T> {
        Ok(answer.inspect(|_| self.mark_input_sent())?)
    }
}

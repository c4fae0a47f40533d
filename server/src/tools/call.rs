//! One call of a tool: its way through the policy gate, and its deadline.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use agent_bridge_protocol::{
    self as protocol, Access, BridgeProxy, Grant, Intent, JobOptions, Report, Status, limits,
};

use tokio::sync::{Mutex, MutexGuard};
use tokio::time::Instant;

use super::{Bridge, Reply};
use crate::a11y::{Scene, bus};
use crate::failure::{Category, Failure, Result};
use crate::imaging::{Budget, Size};
use crate::limits::Limits;
use crate::shell::Shell;

/// Beyond the deadline, for the plugin's own account of how far it got.
const GRACE: Duration = Duration::from_secs(6);

/// What all the calls of one process share.
pub struct Server {
    pub shell: Shell,
    pub limits: Limits,
    pub deadline: Duration,
    /// Replaces the default image budget with this long edge.
    pub image_edge: Option<u32>,
    /// The process ends with its one call, so what that call holds down must outlive it.
    pub one_shot: bool,
    /// Turn accessibility on before each look at a tree.
    pub enable_accessibility: bool,
    pub tree_format: super::TreeFormat,
    /// Keeps actions in the order in which the client sent them, even if it does not wait for replies.
    pub action_order: Mutex<()>,
}

impl Server {
    pub fn image_budget(&self) -> Budget {
        self.image_edge.map_or(Budget::Model, |edge| Budget::Within(Size::square(edge)))
    }
}

pub struct Call {
    pub server: Arc<Server>,
    pub deadline: Instant,
    /// What the MCP client calls itself.
    pub client: Option<String>,
    /// For the audit log.
    window: OnceLock<u32>,
    length: OnceLock<u32>,
    job_id: u64,
    input_sent: AtomicBool,
}

impl Call {
    pub fn new(server: Arc<Server>) -> Self {
        static NEXT_JOB_ID: AtomicU64 = AtomicU64::new(1);
        Self {
            deadline: Instant::now() + server.deadline,
            job_id: NEXT_JOB_ID.fetch_add(1, Ordering::Relaxed),
            input_sent: AtomicBool::new(false),
            client: None,
            window: OnceLock::new(),
            length: OnceLock::new(),
            server,
        }
    }

    pub fn by(self, client: Option<String>) -> Self {
        Self { client, ..self }
    }

    /// The policy gate: the only way to the desktop. An action has the input lock throughout `work`.
    pub async fn through_gate<F: Future<Output = Result<Reply>>>(
        &self,
        intent: Intent,
        capability: &str,
        work: impl FnOnce(Bridge) -> F,
    ) -> Result<Reply> {
        let (access, limits) = (intent.access, &self.server.limits);
        let label = |text: Option<&String>| text.map(|text| text.chars().take(limits::LABEL_CHARS).collect());
        let intent = Intent {
            client: label(self.client.as_ref()),
            detail: label(intent.detail.as_ref()),
            mode: Some(limits.mode),
            denied: Some(limits.denied.contains(&intent.tool.as_str())),
            ..intent
        };
        let _order = if access == Access::Act { Some(self.turn_to_act().await?) } else { None };
        let (bridge, status) = self.status().await?;
        let grant = bridge.begin(self.job(), intent).await?;
        let outcome = match status.capabilities.iter().any(|offered| offered == capability) {
            true => work(bridge.clone()).await,
            false => Err(unsupported(capability)),
        };
        let report = Report {
            outcome: outcome.as_ref().map_or_else(|failure| failure.code, |_| Report::OK).to_owned(),
            window: self.window.get().copied(),
            length: self.length.get().copied(),
        };
        match bridge.end(self.job_id, report).await {
            Err(refusal) if access != Access::Act => Err(refusal.into()),
            _ => with_place(outcome, grant),
        }
    }

    /// Call just before changing anything through AT-SPI: the policy may have changed while we waited.
    pub async fn confirm_turn(&self, bridge: &Bridge, window: Option<u32>) -> Result<()> {
        self.sent(bridge.confirm_turn(self.job_id, window.unwrap_or(0)).await)
    }

    pub fn note_window(&self, window: Option<u32>) {
        window.map(|id| self.window.set(id));
    }

    pub fn note_length(&self, length: usize) {
        let _ = self.length.set(length as u32);
    }

    pub async fn scene(&self, bridge: &BridgeProxy<'static>) -> Result<Scene> {
        if self.server.enable_accessibility {
            // If there is no accessibility bus, opening the scene says so.
            let _ = bus::turn_on(bridge.inner().connection()).await;
        }
        Scene::open(bridge).await
    }

    /// For a call of several steps, so that an error in a later one does not say that nothing was sent.
    pub fn mark_input_sent(&self) {
        self.input_sent.store(true, Ordering::Relaxed);
    }

    /// Passes on the outcome of one such step.
    pub fn sent<T>(&self, outcome: protocol::Result<T>) -> Result<T> {
        Ok(outcome.inspect(|_| self.mark_input_sent())?)
    }

    /// Waits until this client's earlier actions have ended.
    async fn turn_to_act(&self) -> Result<MutexGuard<'_, ()>> {
        tokio::time::timeout_at(self.deadline, self.server.action_order.lock()).await.map_err(|_| {
            let (message, hint) = ("the deadline came while earlier actions ran", "Send it again.");
            protocol::Error::new(protocol::ErrorKind::DeadlineExceeded, message, hint).into()
        })
    }

    /// For the tools that work whatever the policy says.
    pub async fn status(&self) -> Result<(BridgeProxy<'static>, Status)> {
        self.server.shell.reach(|bridge| async move { bridge.get_status().await }).await
    }

    pub fn job(&self) -> JobOptions {
        let left = self.deadline.saturating_duration_since(Instant::now()).as_millis();
        JobOptions {
            id: Some(self.job_id),
            deadline_ms: Some(left.clamp(1, (*limits::DEADLINE_MS.end()).into()) as u32),
            detach_holds: Some(self.server.one_shot),
            step: Some(true),
        }
    }

    /// Gives up on a shell that has frozen in mid-call.
    pub async fn bounded(&self, work: impl Future<Output = Result<Reply>>) -> Result<Reply> {
        match tokio::time::timeout_at(self.deadline + GRACE, work).await {
            Ok(Err(failure)) if self.input_sent.load(Ordering::Relaxed) => {
                Err(failure.with("input_sent", true))
            }
            Ok(outcome) => outcome,
            Err(_) => {
                self.cancel().await;
                let failure =
                    Failure::from(protocol::Error::lost("GNOME Shell did not answer by the call's deadline"));
                Err(Failure { category: Category::Timeout, code: "shell_not_responding", ..failure })
            }
        }
    }

    /// Stops this call's input, and releases what this server holds.
    pub async fn cancel(&self) {
        if let Some(bridge) = self.server.shell.existing_link().await {
            // If the plugin is gone, so is its input.
            let _ = bridge.inner().call_noreply("Cancel", &self.job_id).await;
        }
    }
}

fn unsupported(capability: &str) -> Failure {
    let hint = "bridge_status lists what it offers. After an upgrade, log out and in again.";
    let message = format!("the plugin in this shell does not offer {capability}");
    Failure::new(Category::UnsupportedCapability, "unsupported", message, hint)
}

fn with_place(outcome: Result<Reply>, grant: Grant) -> Result<Reply> {
    if grant.place == 0 {
        return outcome;
    }
    outcome
        .map(|reply| reply.with("queue", grant.to_json()))
        .map_err(|failure| failure.with("queue", grant.to_json()))
}

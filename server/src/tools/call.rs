//! One call of a tool: its way through the policy gate, its deadline, and its reply.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use agent_bridge_protocol::{self as protocol, Access, BridgeProxy, JobOptions, Status, limits};
use serde_json::{Map, Value};
use tokio::sync::{Mutex, MutexGuard};
use tokio::time::Instant;

use crate::a11y::{Scene, bus};
use crate::failure::{Category, Failure, Result};
use crate::imaging::{Budget, Encoded, Size};
use crate::shell::Shell;

/// Beyond the deadline, for the plugin's own account of how far it got.
const GRACE: Duration = Duration::from_secs(6);

/// What all the calls of one process share.
pub struct Server {
    pub shell: Shell,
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
            server,
        }
    }

    /// The policy gate: the only way to the desktop.
    pub async fn admit(&self, access: Access, capability: &str) -> Result<BridgeProxy<'static>> {
        let (bridge, capabilities) =
            self.server.shell.reach(|bridge| async move { bridge.admit(access).await }).await?;
        if capabilities.iter().any(|offered| offered == capability) {
            return Ok(bridge);
        }
        let hint = "bridge_status lists what it offers. After an upgrade, log out and in again.";
        let message = format!("the plugin in this shell does not offer {capability}");
        Err(Failure::new(Category::UnsupportedCapability, "unsupported", message, hint))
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
    pub async fn turn_to_act(&self) -> Result<MutexGuard<'_, ()>> {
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

/// What an action is known to have done.
#[derive(Clone, Copy)]
pub enum Effect {
    /// Read back.
    Confirmed,
    /// Delivered, with a result that we cannot know.
    Sent,
    NoChange,
}

pub struct Reply {
    pub data: Map<String, Value>,
    pub image: Option<Encoded>,
}

impl Reply {
    /// `data` is a JSON object.
    pub fn new(data: Value) -> Self {
        Self { data: if let Value::Object(data) = data { data } else { Map::new() }, image: None }
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.data.insert(key.to_owned(), value.into());
        self
    }

    pub fn effect(self, effect: Effect) -> Self {
        let word = match effect {
            Effect::Confirmed => "confirmed",
            Effect::Sent => "sent",
            Effect::NoChange => "no_change",
        };
        self.with("effect", word)
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        for note in notes {
            if let Value::Array(all) = self.data.entry("notes").or_insert(Value::Array(Vec::new())) {
                all.push(note.into());
            }
        }
        self
    }
}

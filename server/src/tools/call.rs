//! One call of a tool: its way through the policy gate, and its deadline.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use agent_bridge_protocol::{
    self as protocol, Access, Grant, Intent, JobOptions, Point, Report, Status, limits,
};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;

use super::Server;
use crate::base::failure::{Category, Failure, Result};
use crate::base::reply::Reply;
use crate::base::store::Store;
use crate::changes::Watch;
use crate::elements::Scene;
use crate::elements::atspi::bus;
use crate::link::{BridgeProxy, Shell, is_unreachable, requests};
use crate::trace::Found;

/// How often a pause within an action asks whether it may go on, which also keeps the input lock.
const HEARTBEAT: Duration = Duration::from_millis(100);
/// Beyond the deadline, for the plugin's own account of how far it got.
const GRACE: Duration = Duration::from_secs(6);

/// Steps done, of how many, and the name of the last.
pub type Progress = UnboundedSender<(usize, usize, &'static str)>;

/// What a tool has found out about its own subject, for the audit log and the trace.
#[derive(Clone, Default)]
pub struct Notes {
    pub window: Option<u32>,
    pub length: Option<u32>,
    pub elements: Vec<Found>,
    pub points: Vec<Point>,
}

#[derive(Clone)]
struct OpenGate {
    bridge: BridgeProxy,
    status: Status,
    access: Access,
}

pub struct Call {
    pub server: Arc<Server>,
    deadline: Mutex<Instant>,
    /// What the MCP client calls itself.
    pub client: Option<String>,
    pub progress: Option<Progress>,
    job_id: u64,
    order: Mutex<Option<tokio::sync::OwnedMutexGuard<()>>>,
    gate: Mutex<Option<OpenGate>>,
    /// The tool that is running as a step of this call.
    step_tool: Mutex<Option<String>>,
    notes: Mutex<Notes>,
    remarks: Mutex<Vec<String>>,
    watch: Mutex<Option<Watch>>,
    observing: tokio::sync::Mutex<()>,
    inputs_sent: AtomicU32,
    releases_holds: AtomicBool,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Call {
    pub fn new(server: Arc<Server>, client: Option<String>, progress: Option<Progress>) -> Self {
        static NEXT_JOB_ID: AtomicU64 = AtomicU64::new(1);
        Self {
            deadline: Mutex::new(Instant::now() + server.deadline),
            job_id: NEXT_JOB_ID.fetch_add(1, Ordering::Relaxed),
            client,
            progress,
            server,
            gate: Mutex::default(),
            order: Default::default(),
            step_tool: Mutex::default(),
            notes: Mutex::default(),
            remarks: Mutex::default(),
            watch: Mutex::default(),
            observing: Default::default(),
            inputs_sent: AtomicU32::default(),
            releases_holds: AtomicBool::default(),
        }
    }

    /// The policy gate: the only way to the desktop. An action has the input lock throughout `work`, and a
    /// step within it is judged by the plugin as it is sent.
    pub async fn through_gate<F: Future<Output = Result<Reply>>>(
        &self,
        intent: Intent,
        capability: &str,
        work: impl FnOnce(BridgeProxy) -> F,
    ) -> Result<Reply> {
        let enter =
            async |gate: OpenGate| match gate.status.capabilities.iter().any(|offered| offered == capability)
            {
                true => work(gate.bridge).await,
                false => Err(unsupported(capability)),
            };
        if let Some(gate) = self.open_gate() {
            self.check_allowed(&intent.tool)?;
            let outer = locked(&self.step_tool).replace(intent.tool);
            let outcome = enter(gate).await;
            *locked(&self.step_tool) = outer;
            return outcome;
        }
        let (access, limits) = (intent.access, &self.server.limits);
        let label = |text: Option<&String>| text.map(|text| text.chars().take(limits::LABEL_CHARS).collect());
        let intent = Intent {
            client: label(self.client.as_ref()),
            detail: label(intent.detail.as_ref()),
            mode: Some(limits.mode),
            denied: Some(limits.denied.contains(&intent.tool.as_str())),
            ..intent
        };
        if access == Access::Act {
            self.keep_order().await?;
        }
        let (bridge, status, grant) = self.begin(intent).await?;
        static OLD_FILES_SCRUBBED: tokio::sync::OnceCell<()> = tokio::sync::OnceCell::const_new();
        OLD_FILES_SCRUBBED.get_or_init(|| requests::scrub_old_files(&status)).await;
        let gate = OpenGate { bridge: bridge.clone(), status, access };
        *locked(&self.gate) = Some(gate.clone());
        let outcome = enter(gate).await;
        *locked(&self.gate) = None;
        let releases = self.releases_holds.load(Ordering::Relaxed);
        let report = Report { release: Some(releases), ..self.report(&outcome) };
        let ended = if access == Access::Act && outcome.is_ok() && !releases && !self.server.one_shot {
            // The answer could change nothing, and the bus has this before anything that our reply leads to.
            bridge.inner().call_noreply("End", &(self.job_id, report)).await.map_err(Into::into)
        } else {
            bridge.end(self.job_id, report).await
        };
        match ended {
            Err(refusal) if access != Access::Act => Err(refusal.into()),
            _ => with_place(outcome, grant),
        }
    }

    async fn begin(&self, intent: Intent) -> Result<(BridgeProxy, Status, Grant)> {
        if let Some(bridge) = self.server.shell.existing_link().await {
            // `Begin` may wait in the queue. A question that never waits tells that from a frozen shell.
            let frozen = async {
                tokio::time::sleep(HEARTBEAT).await;
                match Shell::within_answer_limit(bridge.get_status()).await {
                    Ok(_) => std::future::pending().await,
                    Err(failure) => failure,
                }
            };
            let answer = tokio::select! {
                answer = bridge.begin(self.job(), intent.clone()) => answer,
                failure = frozen => {
                    self.cancel().await;
                    return Err(failure);
                }
            };
            if !is_unreachable(&answer) {
                let (grant, status) = answer?;
                return Ok((bridge, status, grant));
            }
        }
        let (bridge, _) = self.status().await?;
        let (grant, status) = bridge.begin(self.job(), intent).await?;
        Ok((bridge, status, grant))
    }

    pub async fn store(&self) -> Result<Store> {
        match self.open_gate() {
            Some(gate) => Ok(Store::of(&gate.status)),
            None => Ok(Store::of(&self.status().await?.1)),
        }
    }

    fn open_gate(&self) -> Option<OpenGate> {
        locked(&self.gate).clone()
    }

    /// Within the gate. The shell may have an older plugin.
    pub fn plugin_offers(&self, capability: &str) -> bool {
        locked(&self.gate)
            .as_ref()
            .is_some_and(|gate| gate.status.capabilities.iter().any(|offered| offered == capability))
    }

    fn report(&self, outcome: &Result<Reply>) -> Report {
        let Notes { window, length, .. } = *self.notes();
        // The chat tools have codes in capitals, which the plugin would refuse.
        let outcome = outcome.as_ref().map_or_else(|failure| &*failure.code, |_| Report::OK).to_lowercase();
        Report { outcome, window, length, release: None }
    }

    /// Gives a run's step its own line in the audit log.
    pub async fn report_step(&self, tool: &str, outcome: &Result<Reply>) {
        if let Some(gate) = self.open_gate() {
            // If the call has been ended, its own line says why.
            let _ = gate.bridge.report_step(self.job_id, tool, self.report(outcome)).await;
        }
        *self.notes() = Notes::default();
    }

    /// For a tool that runs within another. The settings count once the gate is open.
    pub fn check_allowed(&self, tool: &str) -> Result<()> {
        if self.open_gate().is_some_and(|gate| gate.status.denied_tools.iter().any(|denied| denied == tool)) {
            return Err(protocol::Error::tool_denied(tool).into());
        }
        self.server.check_offered(tool)?;
        self.server.limits.check(tool, false)
    }

    /// Call just before changing anything through AT-SPI: the policy may have changed while we waited.
    pub async fn confirm_turn(&self, bridge: &BridgeProxy, window: Option<u32>) -> Result<()> {
        self.sent(bridge.confirm_turn(self.job_id, window.unwrap_or(0)).await)
    }

    /// As `check_allowed`, by the settings as they are now.
    pub async fn recheck_allowed(&self, tool: &str, bridge: &BridgeProxy) -> Result<()> {
        let status = bridge.get_status().await?;
        locked(&self.gate).iter_mut().for_each(|gate| gate.status = status.clone());
        self.check_allowed(tool)
    }

    /// Within a call that has passed the gate, fails once that has been stopped or interrupted.
    pub async fn check_turn(&self) -> Result<()> {
        let Some(gate) = self.open_gate() else { return Ok(()) };
        if gate.access != Access::Act {
            return Ok(gate.bridge.admit(gate.access).await.map(drop)?);
        }
        match gate.bridge.confirm_turn(self.job_id, 0).await {
            // Those stop input alone, and may be what a run waits out.
            Err(error)
                if matches!(error.kind, protocol::ErrorKind::PromptOpen | protocol::ErrorKind::UserOnly) =>
            {
                Ok(())
            }
            verdict => Ok(verdict?),
        }
    }

    /// Runs `work`, but within an action only for as long as that may go on.
    pub async fn while_in_turn<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        if self.open_gate().is_none() {
            return work.await;
        }
        let turn_lost = async {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                self.check_turn().await?;
            }
        };
        tokio::select! { outcome = work => outcome, lost = turn_lost => lost }
    }

    /// What it holds down is released at its end.
    pub fn release_holds_at_end(&self) {
        self.releases_holds.store(true, Ordering::Relaxed);
    }

    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        locked(&self.notes)
    }

    pub fn watch(&self) -> MutexGuard<'_, Option<Watch>> {
        locked(&self.watch)
    }

    /// None within a call that is already being observed.
    pub fn enter_observing(&self) -> Option<tokio::sync::MutexGuard<'_, ()>> {
        self.observing.try_lock().ok()
    }

    pub fn note_window(&self, window: Option<u32>) {
        let notes = &mut *self.notes();
        notes.window = notes.window.or(window);
    }

    pub fn note_length(&self, length: usize) {
        self.notes().length = Some(length as u32);
    }

    /// Something that the agent must hear, whether or not the tool then succeeds.
    pub fn remark(&self, remark: String) {
        locked(&self.remarks).push(remark);
    }

    pub fn with_remarks(&self, outcome: Result<Reply>) -> Result<Reply> {
        let remarks = std::mem::take(&mut *locked(&self.remarks));
        match outcome {
            Err(failure) if !remarks.is_empty() => Err(failure.with("notes", remarks)),
            outcome => outcome.map(|reply| reply.notes(remarks)),
        }
    }

    pub fn inputs_sent(&self) -> u32 {
        self.inputs_sent.load(Ordering::Relaxed)
    }

    pub async fn scene(&self, bridge: &BridgeProxy) -> Result<Scene> {
        if self.server.enable_accessibility {
            // If there is no accessibility bus, opening the scene says so.
            let _ = bus::turn_on(bridge.inner().connection()).await;
        }
        Scene::open(bridge).await
    }

    /// For a call of several steps, so that an error in a later one does not say that nothing was sent.
    pub fn mark_input_sent(&self) {
        self.inputs_sent.fetch_add(1, Ordering::Relaxed);
    }

    /// Passes on the outcome of one such step.
    pub fn sent<T>(&self, outcome: protocol::Result<T>) -> Result<T> {
        Ok(outcome.inspect(|_| self.mark_input_sent())?)
    }

    /// Waits until this client's earlier actions have ended. It must be an action's first wait, or a later one could overtake.
    pub async fn keep_order(&self) -> Result<()> {
        if locked(&self.order).is_none() {
            let turn =
                tokio::time::timeout_at(self.deadline(), self.server.action_order.clone().lock_owned()).await;
            let (message, hint) = ("the deadline came while earlier actions ran", "Send it again.");
            let turn =
                turn.map_err(|_| protocol::Error::new(protocol::ErrorKind::DeadlineExceeded, message, hint))?;
            *locked(&self.order) = Some(turn);
        }
        Ok(())
    }

    /// Lets this client's later actions go ahead, while this call only waits.
    pub fn leave_order(&self) {
        locked(&self.order).take();
    }

    pub fn deadline(&self) -> Instant {
        *locked(&self.deadline)
    }

    /// For a tool with a timeout of its own, which replaces the server's.
    pub fn allow(&self, time: Duration) {
        *locked(&self.deadline) = Instant::now() + time;
    }

    /// Reports each second of a long wait, which keeps some clients from giving up.
    pub async fn with_progress<T>(&self, doing: &'static str, work: impl Future<Output = T>) -> T {
        let total = self.deadline().saturating_duration_since(Instant::now()).as_secs() as usize + 1;
        let report = async {
            for second in 1..=total {
                tokio::time::sleep(Duration::from_secs(1)).await;
                if let Some(progress) = &self.progress {
                    let _ = progress.send((second, total, doing));
                }
            }
            std::future::pending().await
        };
        tokio::select! { biased; outcome = work => outcome, never = report => never }
    }

    pub fn job_id(&self) -> u64 {
        self.job_id
    }

    /// For the tools that work whatever the policy says.
    pub async fn status(&self) -> Result<(BridgeProxy, Status)> {
        self.server.shell.reach(|bridge| async move { bridge.get_status().await }).await
    }

    pub fn job(&self) -> JobOptions {
        let left = self.deadline().saturating_duration_since(Instant::now()).as_millis();
        JobOptions {
            id: Some(self.job_id),
            deadline_ms: Some(left.clamp(1, (*limits::DEADLINE_MS.end()).into()) as u32),
            detach_holds: Some(self.server.one_shot && !self.releases_holds.load(Ordering::Relaxed)),
            step: Some(true),
            tool: locked(&self.step_tool).clone(),
        }
    }

    /// Gives up on a shell that has frozen in mid-call.
    pub async fn bounded(&self, work: impl Future<Output = Result<Reply>>) -> Result<Reply> {
        let inputs_before = self.inputs_sent();
        match tokio::time::timeout_at(self.deadline() + GRACE, work).await {
            Ok(Err(failure)) if self.inputs_sent() > inputs_before => Err(failure.with("input_sent", true)),
            Ok(outcome) => outcome,
            Err(_) => {
                self.cancel().await;
                let failure =
                    Failure::from(protocol::Error::lost("GNOME Shell did not answer by the call's deadline"));
                Err(Failure { category: Category::Timeout, code: "shell_not_responding".into(), ..failure })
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

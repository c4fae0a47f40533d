//! What the user is shown of agents' doings. `extension-stub/ui` draws it.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use agent_bridge_protocol::{Device, Mode, Result, StoppedBy};
use serde::Serialize;
use serde_json::Value;

use crate::audit::AuditLine;
use crate::bridge::Bridge;
use crate::gate::Permit;
use crate::main_loop;
use crate::session::Session;

const RECENT_CALLS: usize = 8;
/// The border stays this long after an action, so that a run of them does not flicker.
const LINGER: Duration = Duration::from_millis(2_000);
/// After this long without an action, the next is a first one again.
const FRESH_START: Duration = Duration::from_secs(60);

#[derive(Clone, Serialize)]
struct PastCall {
    time: String,
    client: String,
    tool: String,
    outcome: String,
}

#[derive(Serialize)]
pub struct View {
    stopped_by: Option<StoppedBy>,
    recording: bool,
    mode: &'static str,
    devices: Vec<Device>,
    signal: Option<Value>,
    client: String,
    /// How long to show that client as acting, and the countdown, if no other view follows.
    active_ms: u64,
    countdown_ms: u64,
    recent: Vec<PastCall>,
}

#[derive(Default)]
pub struct Presence {
    client: RefCell<String>,
    active_until: Cell<Option<Instant>>,
    countdown_until: Cell<Option<Instant>>,
    announced_until: Cell<Option<Instant>>,
    recent: RefCell<VecDeque<PastCall>>,
}

/// Callers choose their names, which must not rearrange what the user reads.
pub fn one_line(text: &str) -> String {
    let is_steering =
        |it: char| it.is_control() || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(is_steering, " ")
}

fn time_to(end: &Cell<Option<Instant>>) -> Duration {
    end.get().map_or(Duration::ZERO, |end| end.saturating_duration_since(Instant::now()))
}

impl Presence {
    pub fn action_began(&self, permit: &Permit) {
        self.client.replace(one_line(permit.client_name()));
        self.active_until.set(Some(Instant::now() + permit.job.time_left()));
    }

    pub fn action_ended(&self) {
        self.active_until.set(Some(Instant::now() + LINGER));
        self.announced_until.set(self.announced_until.get().map(|_| Instant::now() + FRESH_START));
    }

    /// The next action is a first one.
    pub fn start_afresh(&self) {
        self.announced_until.take();
    }

    pub fn remember(&self, client: &str, line: &AuditLine) {
        let time = glib::DateTime::now_local().and_then(|now| now.format("%X")).unwrap_or_default().into();
        let (client, tool) = (one_line(client), line.tool.clone());
        let mut recent = self.recent.borrow_mut();
        recent.push_front(PastCall { time, client, tool, outcome: line.outcome.clone() });
        recent.truncate(RECENT_CALLS);
    }

    /// Returns whether there was a countdown.
    pub async fn count_down(&self, bridge: &Bridge, session: &Session, permit: &Permit) -> Result<bool> {
        let length = session.settings.countdown();
        if length.is_zero() {
            self.start_afresh();
        }
        if length.is_zero() || !time_to(&self.announced_until).is_zero() {
            return Ok(false);
        }
        self.client.replace(one_line(permit.client_name()));
        self.countdown_until.set(Some(Instant::now() + length));
        bridge.show();
        let counted = permit.job.wait(main_loop::elapsed(length)).await;
        self.countdown_until.take();
        counted?;
        self.announced_until.set(Some(Instant::now() + FRESH_START));
        Ok(true)
    }

    pub fn view(&self, bridge: &Bridge, mode: Mode) -> View {
        let permits = bridge.gate.permits();
        let talk = bridge.dialog.is_listening().then_some(Device::Microphone);
        View {
            stopped_by: bridge.stop(),
            recording: bridge.recorder.status().recording,
            devices: permits.iter().filter_map(|permit| permit.device()).chain(talk).collect(),
            signal: bridge.signpost.current().map(|signal| signal.to_json()),
            mode: mode.name(),
            client: self.client.borrow().clone(),
            active_ms: time_to(&self.active_until).as_millis() as u64,
            countdown_ms: time_to(&self.countdown_until).as_millis() as u64,
            recent: self.recent.borrow().iter().cloned().collect(),
        }
    }
}

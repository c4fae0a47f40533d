//! The person at the desktop, whose input comes before any agent's.

mod shortcut;
mod typed_in;

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use agent_bridge_protocol::{Access, Error, ErrorKind, Point, StoppedBy};

pub use self::typed_in::TypedIn;
use crate::bridge::Bridge;
use crate::input::SHORTCUT_MODIFIERS;
use crate::jobs::Job;
use crate::main_loop;
use crate::mutter::{self, Deed, EventWatch, InputEvent};
use crate::operator::dialog::Response;
use crate::policy::{self, consent::Answer};
use crate::session::Session;

/// How far, in stage units, a bumped desk or a resting hand moves the pointer.
const JITTER: f64 = 12.0;
/// A pause after which a person has finished, and the longest that we wait for one.
const QUIET: Duration = Duration::from_millis(400);
const QUIET_LIMIT: Duration = Duration::from_secs(2);
const QUIET_POLL: Duration = Duration::from_millis(20);

/// Looks at input only while an agent acts or holds something.
#[derive(Default)]
pub struct Lookout {
    watch: RefCell<Option<EventWatch>>,
    pointer: Cell<Point>,
    /// The sum of the motions that were not ours.
    drift: Cell<Point>,
    last_input: Cell<Option<Instant>>,
}

impl Lookout {
    /// Never from inside an event. On X11 the compositor does not see the input of apps.
    pub fn set_watching(&self, session: &Session, watching: bool) {
        self.pointer.set(session.mutter.pointer());
        self.drift.take();
        if !watching {
            self.watch.take();
        } else if mutter::is_wayland() {
            self.watch.borrow_mut().get_or_insert_with(|| EventWatch::new(&session.mutter, observe));
        }
    }

    pub fn has_just_seen_input(&self) -> bool {
        self.last_input.get().is_some_and(|last| last.elapsed() < QUIET)
    }

    fn is_beyond_jitter(&self, from: Point, to: Point) -> bool {
        let drift = self.drift.get();
        self.drift.set(Point::new(drift.x + to.x - from.x, drift.y + to.y - from.y));
        self.drift.get().distance_to(Point::default()) > JITTER
    }
}

pub fn observe(event: InputEvent) {
    let bridge = Bridge::get();
    let Some(session) = bridge.session() else { return };
    let lookout = &session.lookout;
    // Mutter stamps a warp of the pointer with no time.
    let is_theirs = event.time_us != 0 && !session.devices.has_sent(event);
    let interferes = match event.deed {
        Deed::Motion(to) => {
            let from = lookout.pointer.replace(to);
            is_theirs && lookout.is_beyond_jitter(from, to)
        }
        Deed::Press => is_theirs,
        Deed::Commit | Deed::Other => false,
    };
    if !interferes {
        return;
    }
    lookout.last_input.set(Some(Instant::now()));
    let is_shortcut = |keysym| {
        session
            .settings
            .stop_shortcuts()
            .iter()
            .any(|written| shortcut::matches(written, keysym, event.modifiers))
    };
    if event.pressed_keysym.is_some_and(is_shortcut) {
        return bridge.switch_by_user(false);
    }
    if let Some(permit) = bridge.gate.acting() {
        let hint = "The user is at work. Look at the screen before going on, and send only what is left.";
        let message = "the user's own input interrupted the action";
        permit.job.interrupt(Error::new(ErrorKind::UserInterference, message, hint));
    }
    bridge.release(|_| true);
    session.aids.resume();
}

/// Waits, within bounds, until the user has let go of the keyboard and pointer.
pub async fn hands_off(bridge: &Bridge) {
    let Ok(session) = bridge.admit(Access::Read) else { return };
    let start = Instant::now();
    session.lookout.set_watching(&session, true);
    let is_busy = || {
        let last_input = session.lookout.last_input.get().map_or(start, |last| last.max(start));
        last_input.elapsed() < QUIET || session.mutter.modifiers() & SHORTCUT_MODIFIERS != 0
    };
    while is_busy() && start.elapsed() < QUIET_LIMIT && bridge.stop() != Some(StoppedBy::User) {
        main_loop::elapsed(QUIET_POLL).await;
    }
    bridge.adjust_lookout();
}

/// The real reason for a job's failure. The stop shortcut begins as any other key does, so an
/// interrupted job keeps the lock until it is clear what the user meant.
pub async fn explain(bridge: &Bridge, job: &Job, error: Error) -> Error {
    let Some(interference) = job.check().err().filter(|reason| reason.kind == ErrorKind::UserInterference)
    else {
        return error;
    };
    if !job.has_given_way.replace(true) {
        hands_off(bridge).await;
    }
    if bridge.stop() == Some(StoppedBy::User) { policy::stopped(StoppedBy::User) } else { interference }
}

/// Handles what the user did in the extension's own controls. For `open-menu`, says whether it may open.
pub fn on_control(bridge: &Bridge, control: &str) -> bool {
    let Some(session) = bridge.session() else { return false };
    let is_agents = mutter::current_event().is_some_and(|event| session.devices.has_sent(event));
    match control {
        // An agent can reach the menu by hovering or by the keyboard; the user's input would have ended its job.
        "open-menu" => {
            let is_agent_at_work = bridge.gate.acting().is_some_and(|permit| permit.job.check().is_ok());
            if is_agents || (mutter::is_wayland() && is_agent_at_work) {
                return false;
            }
            bridge.release(|_| true);
        }
        "stop" if is_agents => bridge.stop_by_agent(),
        _ if is_agents => return false,
        "stop" => bridge.switch_by_user(false),
        "resume" => bridge.switch_by_user(true),
        "stop-recording" => {
            bridge.audit.record_user("stop_recording");
            let (message, hint) = ("the user stopped the recording", "Ask before recording again.");
            let reason = Error::new(ErrorKind::UserInterference, message, hint);
            for permit in bridge.gate.permits().iter().filter(|permit| permit.device().is_some()) {
                permit.job.interrupt(reason.clone());
            }
            bridge.recorder.end(Some(reason));
        }
        "allow-once" => bridge.consent.answer(Answer::Once),
        "allow-client" => bridge.consent.answer(Answer::ForClient),
        "refuse" => bridge.consent.answer(Answer::No),
        "send" => bridge.dialog.respond(Response::Sent),
        "dismiss" => bridge.dialog.respond(Response::Dismissed),
        "talk-key-down" => bridge.dialog.respond(Response::KeyDown),
        "talk-key-up" => bridge.dialog.respond(Response::KeyUp),
        _ => return false,
    }
    true
}

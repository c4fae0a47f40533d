//! Notices when the user types or moves the pointer while an agent acts or holds a key or button.

use std::cell::{Cell, RefCell};
use std::time::Instant;

use agent_bridge_protocol::Point;

use super::Session;
use crate::mutter::{self, EventKind, InputEvent, InputObserver};

/// How far, in stage units, a bumped desk or a resting hand moves the pointer.
const JITTER: f64 = 12.0;

#[derive(Default)]
pub struct InterferenceDetector {
    observer: RefCell<Option<InputObserver>>,
    pointer: Cell<Point>,
    /// The sum of the pointer motions that were not ours.
    drift: Cell<Point>,
    last_input: Cell<Option<Instant>>,
}

impl InterferenceDetector {
    /// Turns detection on or off. It stays off on X11, where the compositor does not see the input of apps.
    pub fn set_active(&self, session: &Session, is_active: bool) {
        self.pointer.set(session.mutter.pointer());
        self.drift.take();
        if !is_active {
            self.observer.take();
        } else if mutter::is_wayland() {
            let handle = session.handle();
            let observe = move |event| {
                handle.get().inspect(|session| session.interference.observe(session, event));
            };
            self.observer.borrow_mut().get_or_insert_with(|| InputObserver::new(&session.mutter, observe));
        }
    }

    /// When the user last interfered.
    pub fn last_input(&self) -> Option<Instant> {
        self.last_input.get()
    }

    /// Tells the session's listener if `event` is the user's own press, or more than a nudge of the pointer.
    pub fn observe(&self, session: &Session, event: InputEvent) {
        // An event with no time is mutter warping the pointer, not the user.
        let is_users = event.time_us != 0 && !session.devices.has_sent(event);
        let interferes = match event.kind {
            EventKind::Motion(to) => {
                let from = self.pointer.replace(to);
                is_users && self.is_beyond_jitter(from, to)
            }
            EventKind::Press => is_users,
            EventKind::Commit | EventKind::Other => false,
        };
        if interferes {
            self.last_input.set(Some(Instant::now()));
            session.listener.user_interfered(session, event);
        }
    }

    fn is_beyond_jitter(&self, from: Point, to: Point) -> bool {
        let drift = self.drift.get();
        self.drift.set(Point::new(drift.x + to.x - from.x, drift.y + to.y - from.y));
        self.drift.get().distance_to(Point::default()) > JITTER
    }
}

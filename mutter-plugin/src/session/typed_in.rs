//! Which apps the user has typed in, so that no reply volunteers what their fields hold. The keys are not kept.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use super::{Session, SessionHandle};
use crate::mutter::{self, EventKind, InputEvent, InputObserver, Mutter, Recipient, Window};

/// Beyond this many processes, every app counts as typed in.
const MOST_PROCESSES: usize = 4_096;

pub struct TypedIn {
    processes: Rc<RefCell<HashSet<u32>>>,
    _observer: Option<InputObserver>,
}

impl TypedIn {
    pub fn new(mutter: &Mutter, session: SessionHandle) -> Self {
        // The user may have typed in any app that was open before the session began.
        let processes =
            Rc::new(RefCell::new(mutter.managed_windows().iter().map(Window::pid).collect::<HashSet<_>>()));
        let noted = processes.clone();
        let note = move |event| {
            let pid = session.get().and_then(|session| process_typed_in(&session, event));
            if let Some(pid) = pid.filter(|_| noted.borrow().len() < MOST_PROCESSES) {
                noted.borrow_mut().insert(pid);
            }
        };
        Self { processes, _observer: mutter::is_wayland().then(|| InputObserver::new(mutter, note)) }
    }

    /// In an X11 session the compositor does not see apps' keys, so there any app may have been typed in.
    pub fn includes(&self, window: &Window) -> bool {
        let processes = self.processes.borrow();
        !mutter::is_wayland() || processes.len() >= MOST_PROCESSES || processes.contains(&window.pid())
    }
}

fn process_typed_in(session: &Session, event: InputEvent) -> Option<u32> {
    let is_users = match event.kind {
        // A commit has no timestamp by which we could know our own.
        EventKind::Commit => !session.listener.is_agent_acting(),
        _ => event.pressed_keysym.is_some() && !session.devices.has_sent(event),
    };
    match is_users.then(|| session.mutter.key_recipient())? {
        Recipient::Window(id) => Some(session.mutter.window(id)?.pid()),
        _ => None,
    }
}

//! Which apps the user has typed in, so that no reply volunteers what their fields hold. The keys are not kept.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use crate::bridge::Bridge;
use crate::mutter::{self, Deed, EventWatch, InputEvent, Mutter, Recipient, Window};

/// Beyond this many processes, every app counts as typed in.
const MOST_PROCESSES: usize = 4_096;

pub struct TypedIn {
    processes: Rc<RefCell<HashSet<u32>>>,
    _watch: Option<EventWatch>,
}

impl TypedIn {
    pub fn new(mutter: &Mutter) -> Self {
        // Nothing is known of the apps that were open before us.
        let processes =
            Rc::new(RefCell::new(mutter.managed_windows().iter().map(Window::pid).collect::<HashSet<_>>()));
        let noted = processes.clone();
        let note = move |event| {
            if let Some(pid) = process_typed_in(event).filter(|_| noted.borrow().len() < MOST_PROCESSES) {
                noted.borrow_mut().insert(pid);
            }
        };
        Self { processes, _watch: mutter::is_wayland().then(|| EventWatch::new(mutter, note)) }
    }

    /// In an X11 session the compositor does not see apps' keys, so there any app may have been typed in.
    pub fn includes(&self, window: &Window) -> bool {
        let processes = self.processes.borrow();
        !mutter::is_wayland() || processes.len() >= MOST_PROCESSES || processes.contains(&window.pid())
    }
}

fn process_typed_in(event: InputEvent) -> Option<u32> {
    let bridge = Bridge::get();
    let session = bridge.session()?;
    let is_users = match event.deed {
        // A commit has no timestamp by which we could know our own.
        Deed::Commit => bridge.gate.acting().is_none(),
        _ => event.pressed_keysym.is_some() && !session.devices.has_sent(event),
    };
    match is_users.then(|| session.mutter.key_recipient())? {
        Recipient::Window(id) => Some(session.mutter.window(id)?.pid()),
        _ => None,
    }
}

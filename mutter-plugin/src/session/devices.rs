//! Our keyboard and pointer, with a record of what is down on them.

use std::cell::{Cell, RefCell};

use agent_bridge_protocol::Point;

use super::held::{Held, Hold, Owner};
use crate::mutter::{self, Control, InputEvent, Mutter, VirtualInput};
use crate::runtime::job::Client;

/// The devices are kept for the whole session, because clients lose the first events of a device that is new to
/// them.
pub struct Devices {
    pub input: VirtualInput,
    held: RefCell<Held>,
    /// Where the running job's drag began.
    pub drag_origin: Cell<Option<Point>>,
}

impl Devices {
    pub fn new(mutter: &Mutter) -> Self {
        Self { input: VirtualInput::new(mutter), held: RefCell::default(), drag_origin: Cell::default() }
    }

    /// Presses a key or button and gives the event's timestamp. None if it was already down.
    pub fn press(&self, hold: Hold) -> Option<u64> {
        let control = hold.control;
        self.held.borrow_mut().add(hold).then(|| self.input.set(control, true))
    }

    pub fn release_holds(&self, which: impl Fn(&Hold) -> bool) -> Vec<u64> {
        let controls = self.held.borrow_mut().remove(which);
        controls.into_iter().map(|control| self.input.set(control, false)).collect()
    }

    pub fn release(&self, whose: impl Fn(&Owner) -> bool) {
        // Letting go halfway through a drag would drop the thing wherever that is.
        if whose(&Owner::Job)
            && let Some(origin) = self.drag_origin.take()
        {
            self.input.move_to(origin);
        }
        self.release_holds(|hold| whose(&hold.owner));
    }

    pub fn is_down(&self, control: Control) -> bool {
        self.held.borrow().contains(control)
    }

    pub fn scroll_nowhere(&self) {
        self.input.scroll(0.0, 0.0);
    }

    pub fn move_nowhere(&self) {
        self.input.move_in_place();
    }

    pub fn has_sent(&self, event: InputEvent) -> bool {
        self.input.has_stamped(event.time_us)
    }

    /// Whether the event that the shell is handling right now came from our devices.
    pub fn sent_current_event(&self) -> bool {
        mutter::current_event().is_some_and(|event| self.has_sent(event))
    }

    pub fn holding_client(&self) -> Option<Client> {
        self.held.borrow().client()
    }

    pub fn held_count(&self) -> usize {
        self.held.borrow().len()
    }
}

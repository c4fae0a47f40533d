//! Our virtual keyboard and pointer on the user's seat.

use std::cell::Cell;
use std::time::Duration;

use agent_bridge_protocol::Point;

use super::SessionHandle;
use super::seat::{Holds, Seat};
use crate::mutter::{self, Control, InputEvent, Mutter, Recipient, VirtualInput, Window};
use crate::runtime::main_loop;

/// Long enough for a hover to last until an agent's next call.
const POINTER_LINGER: Duration = Duration::from_secs(15);

/// The devices are kept for the whole session, because clients lose the first events of a device that is new to
/// them. The exception is the pointer on a machine with a touchscreen.
pub struct Devices {
    pub input: VirtualInput,
    mutter: Mutter,
    holds: Holds,
    /// How many times the pointer has been left idle or taken up again.
    changes_of_use: Cell<u64>,
}

impl Devices {
    pub fn new(mutter: &Mutter) -> Self {
        Self {
            input: VirtualInput::new(mutter),
            mutter: mutter.clone(),
            holds: Holds::default(),
            changes_of_use: Cell::default(),
        }
    }

    /// Any pointer ends a tablet's touch mode, and with it the on-screen keyboard and the screen's rotation. So with a
    /// touchscreen, ours is put away once it has been out of use for a while.
    pub fn set_in_use(&self, session: SessionHandle, is_in_use: bool) {
        let change = self.changes_of_use.get() + 1;
        self.changes_of_use.set(change);
        if !is_in_use && self.input.has_touchscreen() {
            main_loop::spawn(async move {
                main_loop::elapsed(POINTER_LINGER).await;
                let session = session.get().filter(|session| session.devices.changes_of_use.get() == change);
                session.inspect(|session| session.devices.input.put_pointer_away());
            });
        }
    }

    pub fn scroll_nowhere(&self) {
        self.input.scroll_in_place();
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
}

impl Seat for Devices {
    fn holds(&self) -> &Holds {
        &self.holds
    }

    fn set(&self, control: Control, pressed: bool) -> u64 {
        self.input.set(control, pressed)
    }

    fn move_to(&self, point: Point) -> u64 {
        self.input.move_to(point)
    }

    fn scroll(&self, dx: f64, dy: f64) -> u64 {
        self.input.scroll(dx, dy)
    }

    fn pointer(&self) -> Point {
        self.mutter.pointer()
    }

    fn modifiers(&self) -> u32 {
        self.mutter.modifiers()
    }

    fn focused_window(&self) -> Option<Window> {
        self.mutter.focused_window()
    }

    fn key_recipient(&self) -> Recipient {
        self.mutter.key_recipient()
    }

    fn pointer_recipient(&self, point: Point) -> Recipient {
        self.mutter.pointer_recipient(point)
    }

    fn menu_owner(&self) -> Option<u32> {
        self.mutter.menu_owner()
    }

    fn emerging_windows(&self) -> Vec<Window> {
        self.mutter.emerging_windows()
    }
}

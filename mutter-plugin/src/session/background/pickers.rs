//! Judges who has caused one of the shell's pickers for a colour or an area. A picker takes the user's keyboard and
//! pointer, shows little more than a cursor, and is out of reach from the background.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use xkbcommon::xkb::{self, keysyms};

use super::Agent;
use crate::mutter::InputEvent;

/// A picker that opens this soon after a command of the user's is theirs, whatever agents have done meanwhile.
const USERS_AFTERMATH: Duration = Duration::from_secs(5);
/// How long after an action a picker may still come of it. The portal may have to start first, on a busy machine.
const AGENTS_AFTERMATH: Duration = Duration::from_secs(25);

#[derive(Default)]
pub struct Pickers {
    /// When the real pointer last clicked, or the real keyboard pressed a key that types no character.
    last_command: Cell<Option<Instant>>,
}

impl Pickers {
    /// A scroll is no command. We send an empty one ourselves, to keep the screen awake under an agent.
    pub fn note_press(&self, event: InputEvent) {
        if event.is_click || event.pressed_keysym.is_some_and(|keysym| !is_typing(keysym)) {
            self.last_command.set(Some(Instant::now()));
        }
    }

    pub fn forget(&self) {
        self.last_command.take();
    }

    pub fn is_caused_by(&self, agents: &[Rc<Agent>]) -> bool {
        let since_command = self.last_command.get().map_or(Duration::MAX, |moment| moment.elapsed());
        since_command > USERS_AFTERMATH
            && agents.iter().any(|agent| agent.has_acted_within(since_command.min(AGENTS_AFTERMATH)))
    }
}

fn is_typing(keysym: u32) -> bool {
    matches!(keysym, keysyms::KEY_Shift_L | keysyms::KEY_Shift_R | keysyms::KEY_BackSpace)
        || char::from_u32(xkb::keysym_to_utf32(keysym.into())).is_some_and(|it| !it.is_control())
}

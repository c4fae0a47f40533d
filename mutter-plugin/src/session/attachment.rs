//! Holds the current session, and remembers what the status needs while there is none.

use std::cell::RefCell;
use std::rc::Rc;

use agent_bridge_protocol::{Error, ErrorKind, Result};

use super::Session;
use super::settings::Settings;
use super::stub::ShellState;

#[derive(Default)]
pub struct Attachment {
    session: RefCell<Option<Rc<Session>>>,
    /// The settings of the latest session, which still apply while the extension is disabled.
    settings: RefCell<Option<Settings>>,
    last_shell_state: RefCell<ShellState>,
}

impl Attachment {
    pub fn attach(&self, session: Rc<Session>) {
        self.settings.replace(Some(session.settings.clone()));
        self.session.replace(Some(session));
    }

    /// Ends the session and returns it. Jobs that are still running may keep it alive a little longer.
    pub fn detach(&self) -> Option<Rc<Session>> {
        self.session.take().inspect(|session| session.is_attached.set(false))
    }

    /// The current session, with no policy check. Work on a caller's behalf gets it from `Policy` instead.
    pub fn session(&self) -> Option<Rc<Session>> {
        self.session.borrow().clone()
    }

    pub fn require_session(&self) -> Result<Rc<Session>> {
        let hint = "Run `gnome-agent-bridge setup`.";
        self.session().ok_or_else(|| Error::new(ErrorKind::Detached, "the extension is disabled", hint))
    }

    pub fn setting<T: Default>(&self, read: impl FnOnce(&Settings) -> T) -> T {
        self.settings.borrow().as_ref().map(read).unwrap_or_default()
    }

    /// Asks the extension for the shell's state, and remembers the answer.
    pub fn read_shell_state(&self) -> Result<ShellState> {
        let state = self.require_session()?.stub.shell()?;
        self.last_shell_state.replace(state.clone());
        Ok(state)
    }

    /// What `read_shell_state` last returned. Every policy check calls that.
    pub fn last_shell_state(&self) -> ShellState {
        self.last_shell_state.borrow().clone()
    }
}

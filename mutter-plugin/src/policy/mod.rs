//! The one check that every read and every action passes.

mod callers;
pub mod consent;
pub mod guard;
mod unread;

use agent_bridge_protocol::{Access, Error, ErrorKind, Mode, Result, StoppedBy};

pub use self::callers::{Caller, Callers};

/// Everything that the policy goes by.
#[derive(Clone, Copy, Default)]
pub struct Conditions {
    pub faulted: bool,
    pub locked: bool,
    pub stop: Option<StoppedBy>,
    pub mode: Mode,
}

impl Conditions {
    pub fn check(self, access: Access) -> Result<()> {
        if self.faulted {
            return Err(faulted());
        }
        if self.locked {
            let hint = "Wait for the user to unlock it.";
            return Err(Error::new(ErrorKind::Locked, "the screen is locked", hint));
        }
        match (access, self.stop) {
            (Access::Read, _) => Ok(()),
            _ if self.mode == Mode::ReadOnly => Err(Error::read_only()),
            (Access::Act, Some(by)) | (_, Some(by @ StoppedBy::User)) => Err(stopped(by)),
            _ => Ok(()),
        }
    }
}

pub fn stopped(by: StoppedBy) -> Error {
    let (message, hint) = match by {
        StoppedBy::Agent => ("automation is disabled", "set_automation with enabled: true turns it back on."),
        StoppedBy::User => (
            "automation is disabled: the user stopped it",
            "Only the user can turn it back on, in the top bar's Agent Bridge menu. Ask them.",
        ),
    };
    let mut error = Error::new(ErrorKind::Stopped, message, hint);
    error.details.stopped_by = Some(by);
    error
}

pub fn faulted() -> Error {
    let place = crate::fault::current().unwrap_or("an unknown place");
    let message = format!("the plugin panicked at {place}, released all input, and refuses work");
    Error::new(ErrorKind::Faulted, message, "Log out and in again, and please report this as a bug.")
}

pub fn shutting_down() -> Error {
    Error::new(ErrorKind::Detached, "GNOME Shell is shutting down", "Wait for the next login.")
}

pub fn detached() -> Error {
    let hint = "Run `gnome-agent-bridge setup`.";
    Error::new(ErrorKind::Detached, "the extension is disabled", hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: [Access; 4] = [Access::Read, Access::SensitiveRead, Access::FileWrite, Access::Act];

    fn refusals(conditions: Conditions) -> [Option<ErrorKind>; 4] {
        ALL.map(|access| conditions.check(access).err().map(|error| error.kind))
    }

    #[test]
    fn each_condition_refuses_its_own_classes() {
        let open = Conditions::default();
        assert_eq!(refusals(open), [None; 4]);
        assert_eq!(
            refusals(Conditions { stop: Some(StoppedBy::Agent), ..open }),
            [None, None, None, Some(ErrorKind::Stopped)]
        );
        let all_but_reads = |kind| [None, Some(kind), Some(kind), Some(kind)];
        assert_eq!(
            refusals(Conditions { stop: Some(StoppedBy::User), ..open }),
            all_but_reads(ErrorKind::Stopped)
        );
        assert_eq!(refusals(Conditions { mode: Mode::ReadOnly, ..open }), all_but_reads(ErrorKind::ReadOnly));
        assert_eq!(refusals(Conditions { locked: true, ..open }), [Some(ErrorKind::Locked); 4]);
        assert_eq!(refusals(Conditions { faulted: true, ..open }), [Some(ErrorKind::Faulted); 4]);
    }
}

//! The one check that every read and every action passes.

use agent_bridge_protocol::{Access, Error, ErrorKind, Result};

/// Everything that the policy goes by.
#[derive(Clone, Copy, Default)]
pub struct Conditions {
    pub faulted: bool,
    pub locked: bool,
    pub stopped: bool,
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
        if self.stopped && access == Access::Act {
            let hint = "set_automation with enabled: true turns it back on.";
            return Err(Error::new(ErrorKind::Stopped, "automation is disabled", hint));
        }
        Ok(())
    }
}

pub fn faulted() -> Error {
    let place = crate::fault::current().unwrap_or("an unknown place");
    let message = format!("the plugin panicked at {place}, released all input, and refuses work");
    Error::new(ErrorKind::Faulted, message, "Log out and in again, and please report this as a bug.")
}

pub fn detached() -> Error {
    let hint = "Run `gnome-extensions enable agentbridge@local`.";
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
    fn a_stop_refuses_actions_and_a_lock_refuses_everything() {
        let open = Conditions::default();
        assert_eq!(refusals(open), [None; 4]);
        assert_eq!(
            refusals(Conditions { stopped: true, ..open }),
            [None, None, None, Some(ErrorKind::Stopped)]
        );
        assert_eq!(refusals(Conditions { locked: true, ..open }), [Some(ErrorKind::Locked); 4]);
        assert_eq!(refusals(Conditions { faulted: true, ..open }), [Some(ErrorKind::Faulted); 4]);
    }
}

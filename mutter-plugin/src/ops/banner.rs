//! The banner that an agent can put up with `signal_show`. There is only one. It stays after its caller has left,
//! until it expires.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use agent_bridge_protocol::{Error, ErrorKind, Result, Signal};

use crate::session::stub::one_line;

#[derive(Default)]
pub struct Banner(RefCell<Option<(Signal, Instant)>>);

impl Banner {
    /// The banner that is showing, with the time that is left of its countdown and until its expiry.
    pub fn current(&self) -> Option<Signal> {
        let (signal, since) = self.0.borrow().clone()?;
        let left =
            |ms: u32| Duration::from_millis(ms.into()).saturating_sub(since.elapsed()).as_millis() as u32;
        let signal =
            Signal { countdown_ms: left(signal.countdown_ms), expires_ms: left(signal.expires_ms), ..signal };
        (signal.expires_ms > 0).then_some(signal)
    }

    pub fn show(&self, signal: Signal) -> Result<Signal> {
        signal.check()?;
        self.hide(&signal.owner)?;
        let signal = Signal { label: one_line(&signal.label), owner: one_line(&signal.owner), ..signal };
        self.0.replace(Some((signal.clone(), Instant::now())));
        Ok(signal)
    }

    pub fn hide(&self, owner: &str) -> Result<bool> {
        let current = self.current();
        if let Some(other) = current.as_ref().filter(|signal| signal.owner != one_line(owner)) {
            let message = format!("the signal of {:?} shows for {} ms more", other.owner, other.expires_ms);
            return Err(Error::new(ErrorKind::Busy, message, "Wait for it to go, or give that owner."));
        }
        self.clear();
        Ok(current.is_some())
    }

    pub fn clear(&self) {
        self.0.take();
    }
}

//! Limits how many D-Bus methods are served at once.

use agent_bridge_protocol::{Error, ErrorKind, Result, limits};
use async_lock::{Semaphore, SemaphoreGuard};

pub static ORDINARY: Slots = Slots(Semaphore::new(limits::CALLS_IN_FLIGHT));
/// Stopping and cancelling have slots of their own, so that a flood of other methods cannot shut them out.
pub static URGENT: Slots = Slots(Semaphore::new(limits::CALLS_IN_FLIGHT));

pub struct Slots(Semaphore);

impl Slots {
    /// Takes a slot until the result is dropped.
    pub fn take(&self) -> Result<SemaphoreGuard<'_>> {
        let busy =
            || Error::new(ErrorKind::Busy, "too many calls are in flight", "Wait for earlier calls to end.");
        self.0.try_acquire().ok_or_else(busy)
    }
}

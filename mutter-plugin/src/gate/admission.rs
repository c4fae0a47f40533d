//! What stands between a call and the desktop, in order: the policy, the queue, consent, the countdown.

use std::rc::Rc;

use agent_bridge_protocol::{Access, Error, ErrorKind, Grant, Mode, Result};

use super::Permit;
use crate::bridge::Bridge;
use crate::policy::guard;
use crate::{human, main_loop};

pub async fn admit(bridge: &'static Bridge, permit: &Rc<Permit>) -> Result<()> {
    let (job, access) = (&permit.job, permit.intent.access);
    job.check()?;
    bridge.authorize(&permit.intent)?;
    // A question takes the lock too, so that no input of ours is on its way while the dialog is open.
    if access == Access::Act || must_ask(bridge, permit)? {
        await_turn(bridge, permit).await?;
        let session = bridge.authorize(&permit.intent)?;
        guard::check_shell(&session)?;
        let asks = must_ask(bridge, permit)?;
        if asks {
            bridge.release(|_| true);
            bridge.consent.obtain(&session, permit).await?;
        }
        let counted = access == Access::Act && bridge.presence.count_down(bridge, &session, permit).await?;
        if asks || counted || session.lookout.has_just_seen_input() {
            job.wait(human::hands_off(bridge)).await?;
        }
    }
    if access != Access::Act {
        permit.place.take();
    }
    job.check()?;
    permit.granted.set(true);
    Ok(())
}

fn must_ask(bridge: &Bridge, permit: &Permit) -> Result<bool> {
    let mode = bridge.admit(Access::Read)?.settings.mode().max(permit.intent.mode.unwrap_or_default());
    Ok(mode == Mode::Confirm && permit.intent.access != Access::Read && !permit.caller.trusted.get())
}

pub async fn await_turn(bridge: &'static Bridge, permit: &Permit) -> Result<()> {
    let place = bridge.gate.queue.join(&permit.job.client)?;
    let behind = place.behind;
    permit.place.replace(Some(place));
    let waited = permit.job.wait(turn(bridge, permit)).await;
    permit.grant.set(Grant { place: behind, waited_ms: permit.arrived.elapsed().as_millis() as u32 });
    waited.and_then(|()| permit.job.check()).map_err(|error| match error.kind {
        ErrorKind::DeadlineExceeded => {
            Error::new(error.kind, "the deadline came while others had the input lock", "Send it again.")
        }
        _ => error,
    })
}

async fn turn(bridge: &Bridge, permit: &Permit) {
    let queue = &bridge.gate.queue;
    while !permit.has_turn() {
        let moved = queue.moved.listen();
        // While a call has the lock, its own watchdog sees to silence.
        match queue.keeper().filter(|_| !queue.is_taken()).map(|keeper| bridge.silence_left(&keeper)) {
            Some(left) if left.is_zero() => bridge.release(|_| true),
            Some(left) => drop(main_loop::within(left, moved).await),
            None => moved.await,
        }
    }
}

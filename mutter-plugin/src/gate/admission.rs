//! What stands between a call and the desktop, in order: the policy, the queue, consent, the countdown.

use std::rc::Rc;

use agent_bridge_protocol::{Access, Error, ErrorKind, Grant, Intent, Mode, Result};

use super::Permit;
use crate::bridge::Bridge;
use crate::policy::{self, Caller, guard};
use crate::{activity, human, main_loop};

pub async fn admit(bridge: &'static Bridge, permit: &Rc<Permit>) -> Result<()> {
    let (job, access) = (&permit.job, permit.intent.access);
    job.check()?;
    let session = bridge.authorize(&permit.intent)?;
    // Waking takes input, which a stop or read-only mode forbids.
    if bridge.is_asleep()
        && bridge.authorize(&Intent { access: Access::Act, ..permit.intent.clone() }).is_ok()
    {
        let woken = activity::wake_screen(&session, job).await;
        bridge.adjust_lookout();
        woken?;
    }
    drop(session);
    // A question takes the lock too, so that no input of ours is on its way while the dialog is open.
    if access == Access::Act || lacks_consent(bridge, permit)? {
        await_turn(bridge, permit).await?;
        let session = bridge.authorize(&permit.intent)?;
        guard::check_shell(&session)?;
        let asks = lacks_consent(bridge, permit)?;
        if asks {
            bridge.release(|_| true);
            bridge.consent.obtain(&session, permit).await?;
            permit.has_consent.set(true);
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

pub fn must_ask(bridge: &Bridge, caller: &Caller, intent: &Intent) -> Result<bool> {
    if intent.access == Access::Read || caller.trusted.get() {
        return Ok(false);
    }
    let session = bridge.session().ok_or_else(policy::detached)?;
    Ok(session.settings.mode().max(intent.mode.unwrap_or_default()) == Mode::Confirm)
}

pub fn lacks_consent(bridge: &Bridge, permit: &Permit) -> Result<bool> {
    Ok(!permit.has_consent.get() && must_ask(bridge, &permit.caller, &permit.intent)?)
}

pub async fn await_turn(bridge: &'static Bridge, permit: &Permit) -> Result<()> {
    let place = bridge.gate.queue.join(&permit.job.client)?;
    let behind = place.behind;
    permit.place.replace(Some(place));
    let waited = permit.job.wait(turn(bridge, permit)).await;
    permit.grant.set(Grant { place: behind, waited_ms: permit.job.arrived.elapsed().as_millis() as u32 });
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

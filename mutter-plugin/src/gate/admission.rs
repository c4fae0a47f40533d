//! The stages that a call passes before its work begins, in order: the policy, waking the screen, the queue, the
//! user's consent, the countdown, and waiting for the user to let go of the keyboard.

use std::rc::Rc;

use agent_bridge_protocol::{Access, Error, ErrorKind, Grant, Result};

use super::{Call, Gate, user};
use crate::ops::activity;
use crate::policy::{Query, Verdict, off_limits};
use crate::runtime::main_loop;

pub async fn admit(gate: &'static Gate, call: &Rc<Call>) -> Result<()> {
    let (job, access) = (&call.job, call.intent.access);
    job.check()?;
    let session = gate.policy.authorize(&call.query())?;
    // Waking the screen sends input, so it is skipped after a stop and in read-only mode.
    if gate.attachment.last_shell_state().asleep
        && gate.policy.authorize(&Query { access: Access::Act, ..call.query() }).is_ok()
    {
        let woken = activity::wake_screen(&session, job).await;
        gate.update_interference_detection();
        woken?;
    }
    drop(session);
    // Asking the user needs the input lock too, so that no agent's input can reach the consent dialog.
    if access == Access::Act || gate.policy.must_ask(&call.query())? {
        await_turn(gate, call).await?;
        let (session, verdict) = gate.policy.judge(&call.query())?;
        off_limits::check_shell(&session)?;
        let asks = verdict == Verdict::AskUser;
        if asks {
            gate.release_all();
            gate.consent.obtain(&session, call).await?;
            call.has_consent.set(true);
        }
        let counted = access == Access::Act && gate.indicator.count_down(gate, &session, call).await?;
        if asks || counted || user::was_just_active(&session) {
            job.wait(user::await_hands_off(gate)).await?;
        }
    }
    if access != Access::Act {
        call.place.take();
    }
    job.check()?;
    call.granted.set(true);
    Ok(())
}

/// Joins the queue, and waits until the call has the input lock.
pub async fn await_turn(gate: &'static Gate, call: &Call) -> Result<()> {
    let place = gate.queue.join(&call.job.client)?;
    let behind = place.behind;
    call.place.replace(Some(place));
    let waited = call.job.wait(turn(gate, call)).await;
    call.grant.set(Grant { place: behind, waited_ms: call.job.arrived.elapsed().as_millis() as u32 });
    waited.and_then(|()| call.job.check()).map_err(|error| match error.kind {
        ErrorKind::DeadlineExceeded => {
            Error::new(error.kind, "the deadline came while others had the input lock", "Send it again.")
        }
        _ => error,
    })
}

async fn turn(gate: &Gate, call: &Call) {
    let queue = &gate.queue;
    while !call.has_turn() {
        let moved = queue.moved.listen();
        // A silent client loses its reservation. If a call has the lock, `close_if_abandoned` deals with silence.
        match queue.reserved_for().filter(|_| !queue.is_taken()).map(|client| gate.silence_left(&client)) {
            Some(left) if left.is_zero() => gate.release_all(),
            Some(left) => drop(main_loop::within(left, moved).await),
            None => moved.await,
        }
    }
}

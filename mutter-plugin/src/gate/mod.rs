//! The one way in for every call, on either interface: a method on its own, or a call of several steps
//! between `Begin` and `End`.

mod admission;
mod permit;
mod queue;
mod steps;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use agent_bridge_protocol::{Access, Error, ErrorKind, Grant, Intent, JobOptions, Report, Result, limits};

pub use self::admission::await_turn;
pub use self::permit::Permit;
use self::queue::Queue;
use crate::audit::AuditLine;
use crate::bridge::Bridge;
use crate::input::Owner;
use crate::jobs::{Cancellation, Client, Job};
use crate::policy::Caller;
use crate::{human, main_loop};

#[derive(Default)]
pub struct Gate {
    pub queue: Queue,
    /// Waiting or granted.
    open: RefCell<Vec<Rc<Permit>>>,
    /// Calls are served concurrently, so a cancellation can overtake its call.
    cancellations: RefCell<VecDeque<Cancellation>>,
    /// Why recent calls were ended from our side, for their late steps.
    revoked: RefCell<VecDeque<(Client, Option<u64>, Error)>>,
}

fn remember<T>(recent: &RefCell<VecDeque<T>>, item: T) {
    let mut recent = recent.borrow_mut();
    recent.truncate(limits::CALLS_IN_FLIGHT);
    recent.push_front(item);
}

impl Gate {
    pub fn permits(&self) -> Vec<Rc<Permit>> {
        self.open.borrow().clone()
    }

    pub fn acting(&self) -> Option<Rc<Permit>> {
        self.open.borrow().iter().find(|permit| permit.is_acting()).cloned()
    }

    pub fn cancel(&self, cancellation: Cancellation) {
        self.permits().iter().for_each(|permit| cancellation.apply(&permit.job));
        remember(&self.cancellations, cancellation);
    }

    pub fn begun(&self, client: &str, id: Option<u64>) -> Result<Rc<Permit>> {
        let is_it = |permit: &Rc<Permit>| {
            permit.has_steps
                && permit.granted.get()
                && permit.job.client == client
                && permit.job.options.id == id
        };
        self.permits().into_iter().find(is_it).ok_or_else(|| {
            let revoked = self.revoked.borrow();
            let reason = revoked.iter().find(|(owner, its_id, _)| owner == client && *its_id == id);
            let unknown =
                || Error::new(ErrorKind::TurnLost, "no call is open under that id", "Begin it again.");
            reason.map_or_else(unknown, |(.., reason)| reason.clone())
        })
    }

    /// The calls that a caller has begun, and that have passed the policy.
    fn begun_by(&self, caller: &Caller) -> Vec<Rc<Permit>> {
        let is_its = |permit: &Rc<Permit>| {
            permit.has_steps && permit.granted.get() && permit.job.client == caller.name
        };
        self.permits().into_iter().filter(is_its).collect()
    }
}

/// A caller at the gate.
#[derive(Clone)]
pub struct Visit {
    pub bridge: &'static Bridge,
    pub caller: Rc<Caller>,
}

impl Visit {
    /// Refuses other users and sandboxed apps.
    pub async fn of(bridge: &'static Bridge, sender: &str) -> Result<Self> {
        let caller = bridge.callers.identify(sender).await;
        if let Err(refusal) = caller.check(&bridge.allowed_callers()) {
            if !caller.was_refused.replace(true) {
                bridge.audit.record_control(&caller, "connect", refusal.kind.code());
            }
            return Err(refusal);
        }
        caller.mark_heard();
        Ok(Self { bridge, caller })
    }

    async fn open(&self, intent: Intent, job: Job, has_steps: bool) -> Result<Rc<Permit>> {
        let gate = &self.bridge.gate;
        if gate.open.borrow().len() >= limits::CALLS_IN_FLIGHT {
            return Err(Error::new(
                ErrorKind::Busy,
                "too many calls are open",
                "Wait for earlier calls to end.",
            ));
        }
        gate.cancellations.borrow().iter().for_each(|cancellation| cancellation.apply(&job));
        let permit = Rc::new(Permit::new(self.caller.clone(), intent, job, has_steps));
        gate.open.borrow_mut().push(permit.clone());
        if let Err(refusal) = admission::admit(self.bridge, &permit).await {
            self.close(&permit, refusal.kind.code());
            return Err(permit.with_place(refusal));
        }
        self.caller.mark_heard();
        if permit.is_acting() {
            self.bridge.action_began(&permit);
        } else if permit.device().is_some() {
            self.bridge.show();
        }
        Ok(permit)
    }

    fn close(&self, permit: &Rc<Permit>, outcome: &str) {
        if permit.is_closed.replace(true) {
            return;
        }
        let bridge = self.bridge;
        bridge.gate.open.borrow_mut().retain(|other| !Rc::ptr_eq(other, permit));
        self.log_unreported(permit);
        let line = AuditLine::of(&permit.intent, &permit.job, outcome);
        bridge.audit.record(&permit.caller, &line);
        if permit.intent.access != Access::Read {
            bridge.presence.remember(permit.client_name(), &line);
        }
        if permit.is_acting() {
            bridge.action_ended();
        }
        if permit.intent.access != Access::Read || permit.device().is_some() {
            bridge.show();
        }
        permit.place.take();
        permit.closed.notify(usize::MAX);
    }

    fn close_with<T>(&self, permit: &Rc<Permit>, outcome: Result<T>) -> Result<T> {
        self.close(permit, outcome.as_ref().map_or_else(|error| error.kind.code(), |_| Report::OK));
        outcome.map_err(|error| permit.with_place(error))
    }

    pub async fn begin(&self, options: JobOptions, intent: Intent) -> Result<Grant> {
        intent.check()?;
        let is_taken = |permit: &Rc<Permit>| {
            permit.job.client == self.caller.name && permit.job.options.id == options.id
        };
        if options.id.is_none() || self.bridge.gate.permits().iter().any(is_taken) {
            return Err(Error::invalid("the call has no id of its own", "Give an id that no open call has."));
        }
        let permit = self.open(intent, Job::new(self.caller.name.clone(), options)?, true).await?;
        main_loop::spawn(self.clone().watch_over(permit.clone()));
        Ok(permit.grant.get())
    }

    pub async fn end(&self, id: u64, report: Report) -> Result<()> {
        report.check()?;
        if report.release == Some(true) {
            self.bridge.release(|owner| *owner == Owner::Client(self.caller.name.clone()));
        }
        let permit = match self.bridge.gate.begun(&self.caller.name, Some(id)) {
            Err(reason) if reason.kind == ErrorKind::Locked => return Err(reason),
            Err(_) => return Ok(()),
            Ok(permit) => permit,
        };
        let job = &permit.job;
        let locked = job.check().err().filter(|reason| reason.kind == ErrorKind::Locked);
        job.interrupt(Error::new(ErrorKind::Cancelled, "the caller ended the call", "Nothing to do."));
        job.target.set(report.window.or(job.target.get()));
        job.length.set(report.length.or(job.length.get()));
        let _idle = permit.step.lock().await;
        self.close(&permit, &report.outcome);
        locked.map_or(Ok(()), Err)
    }

    /// Ends a call that its caller does not: on a cancel, a stop, the deadline or silence.
    async fn watch_over(self, permit: Rc<Permit>) {
        let (bridge, job) = (self.bridge, &permit.job);
        let reason = loop {
            if permit.is_closed.get() {
                return;
            }
            let idle = permit.step.lock().await;
            let left = if permit.is_acting() { bridge.silence_left(&job.client) } else { job.time_left() };
            if left.is_zero() && permit.is_acting() && job.check().is_ok() {
                job.interrupt(Error::new(
                    ErrorKind::TurnLost,
                    "the input lock was freed after a long silence",
                    "Look again, and send what is left.",
                ));
                bridge.release(|owner| *owner == Owner::Client(job.client.clone()));
            }
            drop(idle);
            if let Err(reason) = job.wait(main_loop::within(left, permit.closed.listen())).await {
                break reason;
            }
        };
        let _idle = permit.step.lock().await;
        if !permit.is_closed.get() {
            let reason = human::explain(bridge, job, reason).await;
            self.close(&permit, reason.kind.code());
            remember(&bridge.gate.revoked, (job.client.clone(), job.options.id, reason));
        }
    }
}

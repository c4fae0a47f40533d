//! Actions as cancellable jobs, and the queue that runs them one at a time in order of arrival.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant};

use agent_bridge_protocol::{Error, ErrorKind, JobOptions, Result, limits};
use event_listener::Event;
use futures_lite::future;

use crate::main_loop;

/// A caller's unique name on the bus.
pub type Client = String;

pub struct Job {
    pub client: Client,
    pub options: JobOptions,
    /// The window that its input is meant for.
    pub target: Cell<Option<u32>>,
    deadline: Instant,
    input_sent: Cell<bool>,
    progress: Cell<Option<(u32, u32)>>,
    interruption: RefCell<Option<Error>>,
    interrupted: Event,
}

impl Job {
    pub fn new(client: Client, options: JobOptions) -> Result<Self> {
        options.check()?;
        let limit = Duration::from_millis(options.deadline_ms.unwrap_or(limits::DEFAULT_DEADLINE_MS).into());
        Ok(Self {
            client,
            options,
            target: Cell::default(),
            deadline: Instant::now() + limit,
            input_sent: Cell::default(),
            progress: Cell::default(),
            interruption: RefCell::default(),
            interrupted: Event::new(),
        })
    }

    /// Asks the job to end at its next `check` or `wait`. The first reason stands.
    pub fn interrupt(&self, reason: Error) {
        self.interruption.borrow_mut().get_or_insert(reason);
        self.interrupted.notify(usize::MAX);
    }

    /// Whether the job may go on.
    pub fn check(&self) -> Result<()> {
        if let Some(reason) = &*self.interruption.borrow() {
            return Err(reason.clone());
        }
        if Instant::now() >= self.deadline {
            let hint = "Do what is left in another call.";
            return Err(Error::new(ErrorKind::DeadlineExceeded, "the call's deadline came first", hint));
        }
        Ok(())
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Waits for `work`, unless the job ends first.
    pub async fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let ended = async {
            loop {
                let interrupted = self.interrupted.listen();
                self.check()?;
                main_loop::within(self.time_left(), interrupted).await;
            }
        };
        future::or(ended, async { Ok(work.await) }).await
    }

    /// Call just before the desktop is first changed.
    pub fn mark_input_sent(&self) {
        self.input_sent.set(true);
    }

    pub fn set_progress(&self, done: u32, total: u32) {
        self.progress.set(Some((done, total)));
    }

    /// Adds how far the job got to the error that ended it.
    pub fn account_for(&self, mut error: Error) -> Error {
        error.details.input_sent = Some(self.input_sent.get());
        (error.details.done, error.details.total) = self.progress.get().unzip();
        error
    }
}

/// A cancellation, of one job or of all a client's jobs.
#[derive(Clone, PartialEq)]
pub struct Cancellation {
    pub client: Client,
    pub job_id: Option<u64>,
}

impl Cancellation {
    fn apply(&self, job: &Job) {
        if job.client == self.client && (self.job_id.is_none() || self.job_id == job.options.id) {
            job.interrupt(Error::new(
                ErrorKind::Cancelled,
                "the caller cancelled the action",
                "Nothing to do.",
            ));
        }
    }
}

#[derive(Default)]
pub struct Queue {
    /// The first is running.
    jobs: RefCell<VecDeque<Rc<Job>>>,
    /// Calls are served concurrently, so a cancellation can overtake its job.
    recent_cancellations: RefCell<VecDeque<Cancellation>>,
    moved: Event,
}

/// A job's place in the queue, which it leaves when this is dropped.
pub struct Place<'a> {
    queue: &'a Queue,
    pub job: Rc<Job>,
}

impl Queue {
    pub fn join(&self, job: Job) -> Result<Place<'_>> {
        if self.len() >= limits::QUEUED_JOBS {
            let message = format!("{} actions are already waiting", limits::QUEUED_JOBS);
            return Err(Error::new(ErrorKind::Busy, message, "Wait for earlier actions to end."));
        }
        self.recent_cancellations.borrow().iter().for_each(|cancellation| cancellation.apply(&job));
        let job = Rc::new(job);
        self.jobs.borrow_mut().push_back(job.clone());
        Ok(Place { queue: self, job })
    }

    pub fn len(&self) -> usize {
        self.jobs.borrow().len()
    }

    pub fn cancel(&self, cancellation: Cancellation) {
        self.jobs.borrow().iter().for_each(|job| cancellation.apply(job));
        let mut recent = self.recent_cancellations.borrow_mut();
        recent.truncate(limits::CALLS_IN_FLIGHT);
        recent.push_front(cancellation);
    }

    pub fn interrupt_all(&self, reason: &Error) {
        self.jobs.borrow().iter().for_each(|job| job.interrupt(reason.clone()));
    }
}

impl Place<'_> {
    fn is_first(&self) -> bool {
        self.queue.jobs.borrow().front().is_some_and(|first| Rc::ptr_eq(first, &self.job))
    }

    pub async fn turn(&self) -> Result<()> {
        while !self.is_first() {
            self.job.wait(self.queue.moved.listen()).await?;
        }
        self.job.check()
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.queue.jobs.borrow_mut().retain(|job| !Rc::ptr_eq(job, &self.job));
        self.queue.moved.notify(usize::MAX);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(client: &str, id: u64) -> Job {
        Job::new(client.into(), JobOptions { id: Some(id), ..Default::default() }).unwrap()
    }

    #[test]
    fn jobs_take_turns_in_order_of_arrival() {
        let queue = Queue::default();
        let [first, second, third] = [1, 2, 3].map(|id| queue.join(job(":1.1", id)).unwrap());
        drop(second);
        assert!(first.is_first() && !third.is_first());
        drop(first);
        assert!(third.is_first());
    }

    #[test]
    fn a_cancellation_reaches_only_its_own_job_even_if_it_comes_first() {
        let queue = Queue::default();
        queue.cancel(Cancellation { client: ":1.1".into(), job_id: Some(7) });
        let places =
            [(":1.1", 7), (":1.1", 8), (":1.2", 7)].map(|(client, id)| queue.join(job(client, id)).unwrap());
        assert_eq!(places.each_ref().map(|place| place.job.check().is_ok()), [false, true, true]);
    }

    #[test]
    fn a_full_queue_refuses() {
        let queue = Queue::default();
        let _places: Vec<_> = (0..limits::QUEUED_JOBS).map(|_| queue.join(job(":1.1", 0)).unwrap()).collect();
        assert_eq!(queue.join(job(":1.1", 0)).err().unwrap().kind, ErrorKind::Busy);
    }
}

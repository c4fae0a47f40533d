//! Calls as cancellable jobs with a deadline.

use std::cell::{Cell, RefCell};

use std::time::{Duration, Instant};

use agent_bridge_protocol::{Error, ErrorKind, JobOptions, Result, limits};
use event_listener::Event;
use futures_lite::future;

use super::main_loop;

/// A caller's unique name on the bus.
pub type Client = String;

pub struct Job {
    pub client: Client,
    pub options: JobOptions,
    /// The window that the job's input is meant for.
    pub target: Cell<Option<u32>>,
    /// The length of the text or data that the job carries, for the audit log.
    pub length: Cell<Option<u32>>,
    /// The user has interrupted the job, and we have already waited for them to let go of the keyboard.
    pub has_waited_for_user: Cell<bool>,
    pub arrived: Instant,
    deadline: Instant,
    input_sent: Cell<bool>,
    progress: Cell<Option<(u32, u32)>>,
    interruption: RefCell<Option<Error>>,
    interrupted: Event,
}

impl Job {
    pub fn new(client: Client, options: JobOptions) -> Result<Self> {
        options.check()?;
        let limit =
            options.deadline_ms.map_or(limits::DEFAULT_DEADLINE.get(), |ms| Duration::from_millis(ms.into()));
        Ok(Self {
            client,
            options,
            target: Cell::default(),
            length: Cell::default(),
            has_waited_for_user: Cell::default(),
            arrived: Instant::now(),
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

    pub fn begin_step(&self) {
        self.input_sent.take();
        self.progress.take();
    }

    /// Call just before the desktop is first changed.
    pub fn mark_input_sent(&self) {
        self.input_sent.set(true);
    }

    pub fn set_progress(&self, done: u32, total: u32) {
        self.progress.set(Some((done, total)));
    }

    /// Adds how far the step got to the error that ended it.
    pub fn add_progress_to(&self, mut error: Error) -> Error {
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
    pub fn apply(&self, job: &Job) {
        if job.client == self.client && (self.job_id.is_none() || self.job_id == job.options.id) {
            job.interrupt(Error::new(
                ErrorKind::Cancelled,
                "the caller cancelled the action",
                "Nothing to do.",
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cancellation_reaches_only_its_own_job() {
        let goes_on = |(client, id): (&str, u64)| {
            let job = Job::new(client.into(), JobOptions { id: Some(id), ..Default::default() }).unwrap();
            Cancellation { client: ":1.1".into(), job_id: Some(7) }.apply(&job);
            job.check().is_ok()
        };
        assert_eq!([(":1.1", 7), (":1.1", 8), (":1.2", 7)].map(goes_on), [false, true, true]);
    }
}

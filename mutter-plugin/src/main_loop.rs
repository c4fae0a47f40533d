//! The shell's main loop: the one way onto it from other threads, and how to wait on it.

use std::panic::AssertUnwindSafe;
use std::sync::OnceLock;
use std::time::Duration;

use agent_bridge_protocol::{Error, ErrorKind, Result, limits};
use async_channel::Sender;
use async_lock::{Semaphore, SemaphoreGuard};
use futures_lite::{FutureExt, future};

use crate::bridge::Bridge;
use crate::{fault, policy};

type Task = Box<dyn FnOnce(&'static Bridge) + Send>;

static TASKS: OnceLock<Sender<Task>> = OnceLock::new();

/// Starts taking tasks from other threads. Called once, on the main thread.
pub fn open(bridge: &'static Bridge) {
    // `admit_call` and `admit_urgent_call` bound what is in it.
    let (sender, tasks) = async_channel::unbounded::<Task>();
    TASKS.get_or_init(|| sender);
    spawn(async move {
        while let Ok(task) = tasks.recv().await {
            fault::contain((), || task(bridge));
            if !tasks.is_empty() {
                give_way(glib::Priority::DEFAULT).await;
            }
        }
    });
}

/// Runs `work` on the main thread, from any thread, without waiting for it.
pub fn post<F: Future<Output = ()> + 'static>(work: impl FnOnce(&'static Bridge) -> F + Send + 'static) {
    if let Some(tasks) = TASKS.get() {
        let _ = tasks.try_send(Box::new(|bridge| spawn(work(bridge))));
    }
}

/// Runs `work` on the main thread, from any thread. Only plain data can cross, either way.
pub async fn run<T: Send + 'static>(
    work: impl AsyncFnOnce(&'static Bridge) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (reply, answer) = async_channel::bounded(1);
    post(async move |bridge| drop(reply.try_send(work(bridge).await)));
    answer.recv().await.unwrap_or_else(|_| {
        let mut error = policy::faulted();
        error.details.input_sent = None;
        Err(error)
    })
}

/// A place among the calls being served, held until the guard is dropped.
pub fn admit_call() -> Result<SemaphoreGuard<'static>> {
    static PLACES: Semaphore = Semaphore::new(limits::CALLS_IN_FLIGHT);
    take_place(&PLACES)
}

/// Stopping and cancelling have places of their own, so that a flood of other calls cannot shut them out.
pub fn admit_urgent_call() -> Result<SemaphoreGuard<'static>> {
    static PLACES: Semaphore = Semaphore::new(limits::CALLS_IN_FLIGHT);
    take_place(&PLACES)
}

fn take_place(places: &Semaphore) -> Result<SemaphoreGuard<'_>> {
    let busy =
        || Error::new(ErrorKind::Busy, "too many calls are in flight", "Wait for earlier calls to end.");
    places.try_acquire().ok_or_else(busy)
}

/// Starts a task, from the main thread, behind the panic barrier.
pub fn spawn(task: impl Future<Output = ()> + 'static) {
    glib::MainContext::default().spawn_local(AssertUnwindSafe(task).catch_unwind());
}

pub async fn elapsed(duration: Duration) {
    // GLib truncates to milliseconds, and a deadline must not come early.
    glib::timeout_future(duration + Duration::from_micros(999)).await;
}

pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let expired = async {
        elapsed(limit).await;
        None
    };
    future::or(async { Some(work.await) }, expired).await
}

/// Lets everything more urgent than `priority` run first.
pub async fn give_way(priority: glib::Priority) {
    glib::timeout_future_with_priority(priority, Duration::ZERO).await;
}

/// Runs blocking work on a worker thread.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    gio::spawn_blocking(work).await.map_err(|_| policy::faulted())
}

//! The shell's main loop: the one way onto it from other threads, and how to wait on it.

use std::cell::Cell;
use std::panic::AssertUnwindSafe;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use agent_bridge_protocol::{Error, ErrorKind, Result, limits};
use async_channel::{Receiver, Sender};
use async_lock::{Semaphore, SemaphoreGuard};
use event_listener::Event;
use futures_lite::{FutureExt, future};

use crate::bridge::Bridge;
use crate::{fault, policy};

type Task = Box<dyn FnOnce(&'static Bridge) + Send>;

/// With a receiver that is never read. Without one, a task that came after `close` would be dropped on its
/// sender's thread, and it may hold things that belong to the main thread.
static TASKS: OnceLock<(Sender<Task>, Receiver<Task>)> = OnceLock::new();
static CLOSED: AtomicBool = AtomicBool::new(false);
static CLOSING: Event = Event::new();
thread_local!(static RUNNING: Cell<usize> = const { Cell::new(0) });

/// Starts taking tasks from other threads. Called once, on the main thread.
pub fn open(bridge: &'static Bridge) {
    // `admit_call` and `admit_urgent_call` bound what is in it.
    let (sender, tasks) = async_channel::unbounded::<Task>();
    TASKS.get_or_init(|| (sender, tasks.clone()));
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
    if let Some((tasks, _)) = TASKS.get() {
        let _ = tasks.try_send(Box::new(|bridge| spawn(work(bridge))));
    }
}

/// Runs `work` on the main thread, from any thread. Only plain data can cross, either way.
pub async fn run<T: Send + 'static>(
    work: impl AsyncFnOnce(&'static Bridge) -> Result<T> + Send + 'static,
) -> Result<T> {
    if CLOSED.load(Ordering::Relaxed) {
        return Err(policy::shutting_down());
    }
    let (reply, answer) = async_channel::bounded(1);
    post(async move |bridge| drop(reply.try_send(work(bridge).await)));
    answer.recv().await.unwrap_or_else(|_| {
        let mut error =
            if CLOSED.load(Ordering::Relaxed) { policy::shutting_down() } else { policy::faulted() };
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

/// Starts a task, from the main thread, behind the panic barrier. After `close`, it is dropped instead.
pub fn spawn(task: impl Future<Output = ()> + 'static) {
    if CLOSED.load(Ordering::Relaxed) {
        return;
    }
    let until_closed = future::or(CLOSING.listen(), task);
    RUNNING.set(RUNNING.get() + 1);
    glib::MainContext::default().spawn_local(async {
        let _ = AssertUnwindSafe(until_closed).catch_unwind().await;
        RUNNING.set(RUNNING.get() - 1);
    });
}

/// Drops every task with all that it holds, and takes no new ones. Not from within a task.
pub fn close() {
    CLOSED.store(true, Ordering::Relaxed);
    CLOSING.notify(usize::MAX);
    run_until(limits::APP_RESPONSE.get(), || RUNNING.get() == 0);
}

/// Runs the main loop from outside it, until `is_done` or the time is up.
pub fn run_until(limit: Duration, is_done: impl Fn() -> bool) {
    let context = glib::MainContext::default();
    let timer = glib::timeout_source_new(limit, None, glib::Priority::DEFAULT, || glib::ControlFlow::Break);
    timer.attach(Some(&context));
    while !is_done() && !timer.is_destroyed() {
        context.iteration(true);
    }
    timer.destroy();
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

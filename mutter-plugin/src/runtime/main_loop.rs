//! The shell's main loop: the one way onto it from other threads, and how to wait on it.

use std::cell::Cell;
use std::panic::AssertUnwindSafe;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use agent_bridge_protocol::{Error, ErrorKind, Result, limits};
use async_channel::{Receiver, Sender};
use event_listener::Event;
use futures_lite::{FutureExt, future};
use glib::thread_guard::ThreadGuard;

use super::fault;

type Task = Box<dyn FnOnce() + Send>;

/// The channel of tasks, with a spare receiver that is never read. Without it, a task that came after `close`
/// would be dropped on its sender's thread, although it may hold things that belong to the main thread.
static TASKS: OnceLock<(Sender<Task>, Receiver<Task>)> = OnceLock::new();
static CLOSED: AtomicBool = AtomicBool::new(false);
static CLOSING: Event = Event::new();
thread_local!(static RUNNING: Cell<usize> = const { Cell::new(0) });

/// Starts taking tasks from other threads. Called once, on the main thread.
pub fn open() {
    // The channel needs no bound, because the service limits how many calls are in flight.
    let (sender, tasks) = async_channel::unbounded::<Task>();
    TASKS.get_or_init(|| (sender, tasks.clone()));
    spawn(async move {
        while let Ok(task) = tasks.recv().await {
            fault::contain((), task);
            if !tasks.is_empty() {
                give_way(glib::Priority::DEFAULT).await;
            }
        }
    });
}

/// Runs `work` on the main thread, from any thread, without waiting for it.
pub fn post<F: Future<Output = ()> + 'static>(work: impl FnOnce() -> F + Send + 'static) {
    if let Some((tasks, _)) = TASKS.get() {
        let _ = tasks.try_send(Box::new(|| spawn(work())));
    }
}

/// A handle to a value that belongs to the main thread. Any thread may hold the handle and send work to the value.
pub struct OnMainThread<T: 'static>(&'static ThreadGuard<&'static T>);

impl<T> Clone for OnMainThread<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for OnMainThread<T> {}

impl<T> OnMainThread<T> {
    /// Must be called on the main thread. The handle is never freed.
    pub fn new(value: &'static T) -> Self {
        Self(Box::leak(Box::new(ThreadGuard::new(value))))
    }

    /// Panics on any thread but the main one.
    pub fn get(self) -> &'static T {
        self.0.get_ref()
    }

    /// Runs `work` on the main thread and waits for its result. Only plain data can cross, either way.
    pub async fn run<R: Send + 'static>(
        self,
        work: impl AsyncFnOnce(&'static T) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        if CLOSED.load(Ordering::Relaxed) {
            return Err(shutting_down());
        }
        let (reply, answer) = async_channel::bounded(1);
        post(async move || drop(reply.try_send(work(self.get()).await)));
        answer.recv().await.unwrap_or_else(|_| {
            let mut error = if CLOSED.load(Ordering::Relaxed) { shutting_down() } else { fault::error() };
            error.details.input_sent = None;
            Err(error)
        })
    }
}

pub fn shutting_down() -> Error {
    Error::new(ErrorKind::Detached, "GNOME Shell is shutting down", "Wait for the next login.")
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

/// Drops every task with all that it holds, and takes no new ones. Must not be called from within a task.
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
    gio::spawn_blocking(work).await.map_err(|_| fault::error())
}

//! The server's diagnostic log, on stderr. It is off unless `GNOME_AGENT_BRIDGE_LOG` is set.
//!
//! Users attach this log to bug reports, so it must never hold their text. Two things ensure that:
//! - These functions take only `&'static str`s, and of a failure they log only the code. A failure's message can
//!   quote an argument or the screen.
//! - Only events from this module are printed. Those of rmcp and zbus hold whole messages, and a `tracing` macro
//!   elsewhere in the server prints nothing.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use tracing::{Instrument, Level, Span};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::base::failure::{Code, Failure, Result};

pub const VARIABLE: &str = "GNOME_AGENT_BRIDGE_LOG";

/// Switches the log on if the environment asks for it.
pub fn start() {
    let value = std::env::var(VARIABLE).unwrap_or_default().trim().to_lowercase();
    if ["", "0", "false", "no", "off"].contains(&value.as_str()) {
        return;
    }
    // Reporting a failed write would write to stderr again, and panic if that has been closed.
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .log_internal_errors(false)
        .with_level(false)
        .with_target(false);
    let only_this_module = Targets::new().with_target(module_path!(), Level::INFO);
    let subscriber = tracing_subscriber::registry().with(only_this_module).with(lines);
    if tracing::subscriber::set_global_default(subscriber).is_ok() {
        tracing::info!(version = %env!("CARGO_PKG_VERSION"), pid = std::process::id(), "started");
    }
}

/// Logs one call of a tool. Calls run side by side, so each gets a number, which every line within it shows.
pub fn call<T>(tool: &'static str, work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
    static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);
    let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
    timed(tracing::info_span!("call", number, %tool), work)
}

/// Logs one part of a call: a stage that it passes through, or a tool that runs as one of its steps.
pub fn stage<T>(
    name: &'static str,
    work: impl Future<Output = Result<T>>,
) -> impl Future<Output = Result<T>> {
    timed(tracing::info_span!("stage", %name), work)
}

pub fn event(what: &'static str) {
    tracing::info!("{what}");
}

pub fn failure(what: &'static str, failure: &Failure) {
    tracing::info!(code = %failure.code, "{what}");
}

/// Logs the start of `work` too, so that the log of a call that hangs shows where.
fn timed<T>(span: Span, work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
    // An async block would hold an unboxed future twice, and stages nest.
    let work = Box::pin(work);
    let logged = async move {
        tracing::info!("began");
        let mut ending = Ending { start: Instant::now(), outcome: "cancelled".into() };
        let result = work.await;
        ending.outcome = result.as_ref().map_or_else(|failure| failure.code.clone(), |_| "ok".into());
        result
    };
    logged.instrument(span)
}

/// Logs when it is dropped, so that work which is cancelled at an `await` gets its last line too.
struct Ending {
    start: Instant,
    outcome: Code,
}

impl Drop for Ending {
    fn drop(&mut self) {
        tracing::info!(outcome = %self.outcome, ms = self.start.elapsed().as_millis(), "ended");
    }
}

//! The panic barrier. After any panic, on any thread, the plugin lets go of all input and refuses
//! work until the next login, since its state can no longer be trusted.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Once, OnceLock};

use agent_bridge_protocol::{Error, ErrorKind};
use event_listener::Event;

static FAULT: OnceLock<String> = OnceLock::new();
static FAULTED: Event = Event::new();

/// Where the first panic happened.
pub fn current() -> Option<&'static str> {
    FAULT.get().map(String::as_str)
}

/// Returns once a panic has happened.
pub async fn occurred() {
    let faulted = FAULTED.listen();
    if current().is_none() {
        faulted.await;
    }
}

/// The error that every call gets after a panic.
pub fn error() -> Error {
    let place = current().unwrap_or("an unknown place");
    let message = format!("the plugin panicked at {place}, released all input, and refuses work");
    Error::new(ErrorKind::Faulted, message, "Log out and in again, and please report this as a bug.")
}

/// Installs the panic hook that records a fault. The hook belongs to this library's own copy of std, so other
/// Rust code in the shell is not affected.
pub fn install_hook() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        panic::set_hook(Box::new(|info| {
            // A panic's message can quote the text being typed, so only its place is logged.
            let place = info.location().map_or_else(|| "an unknown place".to_owned(), ToString::to_string);
            glib::g_warning!("agent-bridge", "panic at {place}; refusing work until the next login");
            if FAULT.set(place).is_ok() {
                FAULTED.notify(usize::MAX);
            }
        }));
    });
}

/// Runs code that C has called, so that a panic cannot unwind into the shell.
pub fn contain<T>(fallback: T, body: impl FnOnce() -> T) -> T {
    panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or(fallback)
}

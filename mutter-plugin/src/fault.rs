//! The panic barrier. After any panic, on any thread, the plugin lets go of all input and refuses
//! work until the next login, since its state can no longer be trusted.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Once, OnceLock};

use crate::main_loop;

static FAULT: OnceLock<String> = OnceLock::new();

/// Where the first panic happened.
pub fn current() -> Option<&'static str> {
    FAULT.get().map(String::as_str)
}

/// The hook belongs to this library's own copy of std; other Rust code in the shell keeps its own.
pub fn install_hook() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        panic::set_hook(Box::new(|info| {
            // A panic's message can quote the text being typed, so only its place is logged.
            let place = info.location().map_or_else(|| "an unknown place".to_owned(), ToString::to_string);
            glib::g_warning!("agent-bridge", "panic at {place}; refusing work until the next login");
            if FAULT.set(place).is_ok() {
                main_loop::post(|bridge| async move { bridge.enforce_policy() });
            }
        }));
    });
}

/// Runs code that C has called, so that a panic cannot unwind into the shell.
pub fn contain<T>(fallback: T, body: impl FnOnce() -> T) -> T {
    panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or(fallback)
}

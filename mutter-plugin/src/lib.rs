//! The part of gnome-agent-bridge that runs inside GNOME Shell. `docs/architecture.md` has the rules
//! that keep it from harming the desktop.
//!
//! The modules are layers. Each imports only those that come after it in this list:
//!
//! 1. `entry`: the C functions that the extension calls.
//! 2. `service`: the two D-Bus interfaces.
//! 3. `dialog`: the questions that the opt-in `chat` and `talk` tools put to the user.
//! 4. `gate`: takes every call through the caller check, the policy, the queue, consent and the audit log.
//! 5. `ops`: the work itself, such as input, captures, windows and the clipboard.
//! 6. `policy`: decides what is allowed.
//! 7. `session`: the state that exists while the extension is enabled.
//! 8. `mutter`: safe wrappers around libmutter.
//! 9. `runtime`: the main loop, the panic barrier and cancellable jobs.

mod dialog;
#[allow(unsafe_code)]
mod entry;
mod gate;
#[allow(unsafe_code)]
mod mutter;
mod ops;
mod policy;
mod runtime;
mod service;
mod session;

//! Ends the plugin's work before the shell takes itself apart.
//!
//! The shell exits without disabling its extensions. Its own handlers of the `shutdown` signal destroy the UI and
//! then run the main loop again, where a task of ours would use what is gone. They were connected before any
//! extension's, so only an emission hook comes earlier.

use std::time::Duration;

use super::Plugin;
use crate::gate::Gate;
use crate::mutter::EmissionHook;
use crate::runtime::main_loop;

/// The time that calls get to answer their callers, and that a recording gets to finish its file.
const GRACE: Duration = Duration::from_secs(2);

/// Called once. The hook stays while the extension is disabled, since the D-Bus service does too.
pub fn prepare() {
    std::mem::forget(EmissionHook::new("ShellGlobal", "shutdown", |_| leave(Plugin::get().gate)));
}

fn leave(gate: &Gate) {
    gate.calls.all().iter().for_each(|call| call.job.interrupt(main_loop::shutting_down()));
    // The session is kept over this call, since it owns the JavaScript function that is running.
    if let Some(session) = gate.attachment.session() {
        session.stub.disable();
    }
    main_loop::run_until(GRACE, || gate.calls.all().is_empty() && !gate.recorder.status().recording);
    main_loop::close();
}

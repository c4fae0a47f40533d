//! The calls that both interfaces serve without a place in the queue.

use agent_bridge_protocol::{Access, ErrorKind, Recording, Report, Result};

use crate::gate::Visit;

fn audited<T>(visit: &Visit, tool: &str, outcome: Result<T>) -> Result<T> {
    let code = outcome.as_ref().map_or_else(|error| error.kind.code(), |_| Report::OK);
    visit.bridge.audit.record_control(&visit.caller, tool, code);
    outcome
}

/// Stopping is always allowed.
pub fn set_enabled(visit: &Visit, enabled: bool) -> Result<bool> {
    if enabled {
        return audited(visit, "set_automation_on", visit.bridge.resume_by_agent().map(|()| true));
    }
    visit.bridge.stop_by_agent();
    audited(visit, "set_automation_off", Ok(false))
}

pub async fn stop_recording(visit: &Visit) -> Result<Recording> {
    let stopped = async {
        visit.bridge.check_tool("record_stop")?;
        // After a lock or a disable it still tells how the recording ended.
        match visit.bridge.admit(Access::FileWrite) {
            Err(refusal) if matches!(refusal.kind, ErrorKind::Stopped | ErrorKind::ReadOnly) => {
                return Err(refusal);
            }
            _ => {}
        }
        visit.bridge.recorder.stop().await
    };
    audited(visit, "record_stop", stopped.await)
}

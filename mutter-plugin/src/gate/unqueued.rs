//! The methods that open no call and take no place in the queue, because they must work while others are acting.

use agent_bridge_protocol::{Recording, Result, tools};

use super::Request;
use super::audit::code_of;

impl Request {
    /// Stops or resumes automation. Stopping is always allowed.
    pub fn set_enabled(&self, enabled: bool) -> Result<bool> {
        if enabled {
            return self.audited("set_automation_on", self.gate.resume_by_agent().map(|()| true));
        }
        self.gate.stop_by_agent();
        self.audited("set_automation_off", Ok(false))
    }

    pub async fn stop_recording(&self) -> Result<Recording> {
        let stopped = async {
            self.gate.policy.check_stopping_recording()?;
            self.gate.recorder.stop().await
        };
        self.audited(tools::RECORD_STOP, stopped.await)
    }

    fn audited<T>(&self, name: &str, outcome: Result<T>) -> Result<T> {
        self.gate.audit.record_unqueued(&self.caller, name, code_of(&outcome));
        outcome
    }
}

//! `replay`, as a tool.

use std::time::Duration;

use agent_bridge_protocol::{limits, tools};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::failure::{Failure, Result};
use crate::base::reply::Reply;
use crate::base::{Arguments, paths};
use crate::pipeline::replay;
use crate::pipeline::run::AnyObject;
use crate::tools::{Call, GateUse, SelfGatedTool};
use crate::trace::LINES;

/// Run a trace or a macro again, finding each element by role and name. All is checked first.
#[derive(Deserialize, JsonSchema)]
pub struct RecReplay {
    /// A trace's folder, or a file of JSON Lines.
    path: String,
    /// The text for each ${NAME}.
    #[schemars(with = "Option<AnyObject>")]
    params: Option<Arguments>,
    /// How long it may take; by default, the call's deadline.
    #[schemars(range(min = 1, max = *limits::DEADLINE_MS.end()))]
    timeout_ms: Option<u32>,
}

impl SelfGatedTool for RecReplay {
    const NAME: &str = tools::REC_REPLAY;
    const READ_ONLY: bool = false;
    const GATE: GateUse = GateUse::ByItself;

    async fn run(self, call: &Call) -> Result<Reply> {
        self.timeout_ms.inspect(|ms| call.job.allow(Duration::from_millis((*ms).into())));
        let path = paths::absolute(&self.path)?;
        let path = if path.is_dir() { path.join(LINES) } else { path };
        // Accept only a regular file, because reading a pipe or a device could block the whole server.
        if !path.is_file() {
            return Err(Failure::invalid(
                format!("{path:?} is not a file"),
                "Give a trace's folder, or a macro.",
            ));
        }
        replay::replay(&path, self.params.unwrap_or_default(), Self::NAME, call).await
    }
}

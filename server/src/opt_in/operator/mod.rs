//! The `operator` toolset: for an agent that works beside a person.

mod ask;
mod replay;
mod signal;
mod watch;

use crate::tools::ToolSpec;

pub fn entries() -> Vec<ToolSpec> {
    vec![
        ToolSpec::control::<signal::SignalShow>(),
        ToolSpec::control::<signal::SignalHide>(),
        ToolSpec::tool::<signal::SignalStatus>(),
        ToolSpec::control::<ask::Chat>(),
        ToolSpec::control::<ask::Talk>(),
        ToolSpec::tool::<watch::WatchDir>(),
        ToolSpec::control::<replay::RecReplay>(),
    ]
}

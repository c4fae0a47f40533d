//! The `operator` toolset: for an agent that works beside a person.

mod ask;
mod replay;
mod signal;
mod watch;

use crate::tools::ToolSpec;

pub fn specs() -> Vec<ToolSpec> {
    vec![
        ToolSpec::self_gated::<signal::SignalShow>(),
        ToolSpec::self_gated::<signal::SignalHide>(),
        ToolSpec::of::<signal::SignalStatus>(),
        ToolSpec::self_gated::<ask::Chat>(),
        ToolSpec::self_gated::<ask::Talk>(),
        ToolSpec::of::<watch::WatchDir>(),
        ToolSpec::self_gated::<replay::RecReplay>(),
    ]
}

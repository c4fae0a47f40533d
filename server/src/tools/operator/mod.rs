//! The `operator` toolset: for an agent that works beside a person.

mod ask;
mod replay;
mod signal;
mod watch;

use super::Entry;

pub fn entries() -> Vec<Entry> {
    vec![
        Entry::control::<signal::SignalShow>(),
        Entry::control::<signal::SignalHide>(),
        Entry::tool::<signal::SignalStatus>(),
        Entry::control::<ask::Chat>(),
        Entry::control::<ask::Talk>(),
        Entry::tool::<watch::WatchDir>(),
        Entry::control::<replay::RecReplay>(),
    ]
}

//! What the last action's reply reported, so that the next reply can say what has come since.

use std::sync::Mutex;

use agent_bridge_protocol::Window;
use serde::{Deserialize, Serialize};

use super::Snapshot;
use crate::base::store::Stored;
use crate::base::{blocking, locked};
use crate::link::{BridgeProxy, Job};

/// The windows that were open after the last command-line call. Only their ids are kept, so that no screen
/// text is written to a file.
#[derive(Clone, Serialize, Deserialize)]
struct OpenWindows(Vec<u32>);

impl Stored for OpenWindows {
    const KIND: &str = "windows";
    const PREFIX: char = 'w';
    const MOST: usize = 1;
}

async fn exchange(job: &Job, next: Option<OpenWindows>) -> Option<OpenWindows> {
    let store = job.store().await.ok()?;
    let swap = move || {
        store.update(|contents| {
            std::mem::replace(&mut contents.entries, Vec::from_iter(next.map(|next| (0, next)))).pop()
        })
    };
    blocking(swap).await.ok()?.map(|(_, last)| last)
}

/// The desktop as the last action's reply left it.
pub enum ChangeMemory {
    InProcess(Mutex<Option<Snapshot>>),
    /// For the command line, where each call is a new process. Only the windows' ids are kept.
    InStore,
}

impl ChangeMemory {
    pub fn in_process() -> Self {
        Self::InProcess(Mutex::default())
    }

    pub(super) async fn keep(&self, job: &Job, reported: Snapshot) {
        match self {
            Self::InProcess(last) => *locked(last) = Some(reported),
            Self::InStore => {
                let ids = reported.windows.iter().filter(|window| !window.popup).map(|window| window.id);
                exchange(job, Some(OpenWindows(ids.collect()))).await;
            }
        }
    }

    /// Gives what was kept, and forgets it, so that no change is reported twice.
    pub(super) async fn take(&self, job: &Job, bridge: &BridgeProxy) -> Option<Snapshot> {
        if let Self::InProcess(last) = self {
            return locked(last).take();
        }
        let OpenWindows(ids) = exchange(job, None).await?;
        let now = Snapshot::of_windows(bridge).await.ok()?;
        let window = |&id: &u32| now.window(id).cloned().unwrap_or(Window { id, ..Window::default() });
        Some(Snapshot { windows: ids.iter().map(window).collect(), ..now })
    }

    pub(super) fn forget(&self) {
        if let Self::InProcess(last) = self {
            locked(last).take();
        }
    }
}

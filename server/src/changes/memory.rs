//! What the last action's reply told, so that the next reply can say what has come since.

use agent_bridge_protocol::Window;
use serde::{Deserialize, Serialize};

use super::Snapshot;
use crate::base::blocking;
use crate::base::store::Stored;
use crate::link::BridgeProxy;
use crate::tools::Call;

/// From one command-line call to the next. Ids alone, so that no screen text is written to a file.
#[derive(Clone, Serialize, Deserialize)]
struct OpenWindows(Vec<u32>);

impl Stored for OpenWindows {
    const KIND: &str = "windows";
    const PREFIX: char = 'w';
    const MOST: usize = 1;
}

async fn exchange(call: &Call, next: Option<OpenWindows>) -> Option<OpenWindows> {
    let store = call.store().await.ok()?;
    let swap = move || {
        store.update(|contents| {
            std::mem::replace(&mut contents.entries, Vec::from_iter(next.map(|next| (0, next)))).pop()
        })
    };
    blocking(swap).await.ok()?.map(|(_, last)| last)
}

pub async fn keep(call: &Call, told: Snapshot) {
    if call.server.one_shot {
        let ids = told.windows.iter().filter(|window| !window.popup).map(|window| window.id);
        exchange(call, Some(OpenWindows(ids.collect()))).await;
    } else {
        *call.server.last_told.lock().await = Some(told);
    }
}

/// Each is given once.
pub async fn take(call: &Call, bridge: &BridgeProxy) -> Option<Snapshot> {
    if !call.server.one_shot {
        return call.server.last_told.lock().await.take();
    }
    let OpenWindows(ids) = exchange(call, None).await?;
    let now = Snapshot::of_windows(bridge).await.ok()?;
    let window = |&id: &u32| now.window(id).cloned().unwrap_or(Window { id, ..Window::default() });
    Some(Snapshot { windows: ids.iter().map(window).collect(), ..now })
}

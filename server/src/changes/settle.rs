//! The short wait for an action's results to show.

use std::time::Duration;

use agent_bridge_protocol::limits;
use tokio::time::Instant;

use crate::base::failure::Result;
use crate::link::BridgeProxy;

/// A screen with no new frame for this long has finished reacting.
const QUIET: Duration = Duration::from_millis(80);

/// Waits until the screen is quiet, for at most `limit`; and longer for a window that is on its way,
/// unless it is among `stalled`.
pub async fn settle(bridge: &BridgeProxy, limit: Duration, stalled: &[u32]) -> Result<()> {
    let start = Instant::now();
    let mut layout = bridge.get_layout().await?;
    loop {
        let (frame, asked) = (layout.frame, Instant::now());
        layout = bridge.await_change(frame, QUIET.as_millis() as u32).await?;
        let is_quiet = layout.frame == frame && asked.elapsed() >= QUIET;
        // Behind the overview no window is drawn.
        let is_opening = !layout.shell_in_front && layout.opening.iter().any(|id| !stalled.contains(id));
        let is_due = layout.animating || is_opening;
        if (is_quiet && !is_due) || start.elapsed() >= if is_due { limits::APP_RESPONSE.get() } else { limit }
        {
            return Ok(());
        }
    }
}

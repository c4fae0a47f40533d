//! The short wait for an action's results to show.

use std::time::Duration;

use agent_bridge_protocol::limits;
use tokio::time::Instant;

use crate::base::failure::Result;
use crate::link::BridgeProxy;

/// A screen with no new frame for this long has finished reacting.
const QUIET: Duration = Duration::from_millis(80);

/// Waits until the screen is quiet, for at most `limit`. It waits longer during an animation or while a
/// window is opening, unless that window is in `stalled`, the ones that were opening before the action.
pub async fn settle(bridge: &BridgeProxy, limit: Duration, stalled: &[u32]) -> Result<()> {
    let start = Instant::now();
    let mut layout = bridge.get_layout().await?;
    loop {
        let (frame, asked) = (layout.frame, Instant::now());
        layout = bridge.await_change(frame, QUIET.as_millis() as u32).await?;
        let is_quiet = layout.frame == frame && asked.elapsed() >= QUIET;
        // Don't wait for an opening window while the shell is in front, because no window is drawn behind the
        // overview.
        let is_opening = !layout.shell_in_front && layout.opening.iter().any(|id| !stalled.contains(id));
        let is_due = layout.animating || is_opening;
        if (is_quiet && !is_due) || start.elapsed() >= if is_due { limits::APP_RESPONSE.get() } else { limit }
        {
            return Ok(());
        }
    }
}

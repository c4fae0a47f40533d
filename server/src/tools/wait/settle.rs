//! Waiting for pixels to stop changing.

use std::time::Duration;

use agent_bridge_imaging::{Motion, Picture};
use agent_bridge_protocol::{Error, Rect, tools};
use tokio::time::Instant;

use super::{Until, Wait, WaitResult};
use crate::base::blocking;
use crate::base::failure::Result;
use crate::link::BridgeProxy;
use crate::tools::Call;
use crate::tools::subject::Subject;

/// The shortest time between captures. Without it, a playing video would make the shell paint a capture for
/// each frame.
const LEAST_PAUSE: Duration = Duration::from_millis(50);

pub async fn wait_until_still(
    wait: &Wait,
    call: &Call,
    bridge: &BridgeProxy,
    limit: Duration,
) -> Result<WaitResult> {
    let (end, rest) = (Instant::now() + limit, wait.stable_time(Until::Settled));
    call.job.check_allowed(tools::SCREENSHOT)?;
    let subject = Subject::of(&wait.target, call, bridge).await?;
    let look = async || -> Result<(Picture, Rect)> {
        let capture = subject.capture(bridge, false).await?;
        let region = capture.region;
        blocking(move || {
            Ok((Picture::of_stage(capture).map_err(|error| Error::failed(error.to_string()))?, region))
        })
        .await
    };
    let mut frame = bridge.get_layout().await?.frame;
    let mut motion = Motion::new(look().await?.0);
    let (mut changed_at, mut seen) = (Instant::now(), "no change".to_owned());
    loop {
        let pause = (changed_at + rest).min(end).saturating_duration_since(Instant::now());
        // Changes in a covered window cause no new frames on the screen, so a window is polled more often.
        let pause = pause.min(if subject.window.is_some() { rest / 3 } else { Duration::from_secs(1) });
        let least = tokio::time::sleep(LEAST_PAUSE.min(pause));
        frame = tokio::join!(bridge.await_change(frame, pause.as_millis() as u32 + 1), least).0?.frame;
        let looked_at = Instant::now();
        let (picture, region) = look().await?;
        if let Some(area) = motion.observe(picture) {
            changed_at = Instant::now();
            seen = format!("a change of {}", Rect { x: region.x + area.x, y: region.y + area.y, ..area });
        }
        if looked_at >= changed_at + rest {
            return Ok(WaitResult { is_met: true, seen: format!("no change for {} ms", rest.as_millis()) });
        }
        if Instant::now() >= end {
            return Ok(WaitResult { is_met: false, seen });
        }
    }
}

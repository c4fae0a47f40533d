//! `agentbridge/2`'s screenshots and recordings, which go straight to files.

use std::path::Path;

use agent_bridge_protocol::{Access, Error, RecordingOptions, Rect, Result, encode_png, limits, output_file};
use async_lock::Semaphore;

use crate::bridge::Bridge;
use crate::main_loop::off_thread;
use crate::{capture, recording};

/// Writes a PNG in device pixels.
pub async fn screenshot(bridge: &Bridge, area: Rect, cursor: bool, mut path: String) -> Result<String> {
    // Each holds several copies of the screen in the shell's memory.
    static ENCODERS: Semaphore = Semaphore::new(2);
    bridge.admit(Access::FileWrite)?;
    if path.is_empty() {
        let name = format!("agent-bridge-{}.png", glib::real_time());
        path = glib::user_runtime_dir().join(name).to_string_lossy().into_owned();
    }
    limits::check_size("path", path.len(), limits::PATH_BYTES, "bytes")?;
    if !path.starts_with('/') {
        return Err(Error::invalid("the path is relative", "Give an absolute path."));
    }
    let _encoder = ENCODERS.acquire().await;
    let capture = capture::capture_area(bridge, area, cursor).await?;
    off_thread(move || {
        for layer in capture.layers {
            let (width, height) = (layer.width, layer.height);
            let png = layer.into_rgba().and_then(|rgba| encode_png(&rgba, width, height));
            output_file::save(Path::new(&path), &png.map_err(|error| Error::failed(error.to_string()))?)?;
        }
        Ok(path)
    })
    .await?
}

pub async fn record(
    bridge: &'static Bridge,
    region: Option<Rect>,
    template: &str,
    cursor: bool,
    fps: i32,
) -> Result<String> {
    let now = |format| glib::DateTime::now_local().and_then(|now| now.format(format)).unwrap_or_default();
    let expand = |part: &str| part.replace("%d", &now("%Y-%m-%d")).replace("%t", &now("%H-%M-%S"));
    let options = RecordingOptions {
        path: Some(template.split("%%").map(expand).collect::<Vec<_>>().join("%")),
        region,
        draw_cursor: Some(cursor),
        framerate: (fps > 0).then(|| super::actions::clamped(fps, &limits::FRAMERATE)),
    };
    Ok(recording::start(bridge, options).await?.path.unwrap_or_default())
}

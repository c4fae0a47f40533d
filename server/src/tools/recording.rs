//! Screen recording tools.

use agent_bridge_protocol::{Access, RecordingOptions, Rect, limits, number, tools};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::screenshot::Area;
use super::{Call, GateUse, SelfGatedTool, Tool};
use crate::base::failure::Result;
use crate::base::fields::Effect;
use crate::base::paths;
use crate::base::reply::Reply;
use crate::link::BridgeProxy;

/// Start recording the screen to a video. It runs until record_stop, even if this server exits.
#[derive(Deserialize, JsonSchema)]
pub struct RecordStart {
    /// The file; in the Videos folder unless it starts with /, ./ or ~/. The recorder picks the ending.
    path: Option<String>,
    /// In stage units; default the whole desktop.
    region: Option<Area>,
    /// Show the pointer; default true.
    draw_cursor: Option<bool>,
    /// Frames a second; default 30.
    #[schemars(range(min = *limits::FRAMERATE.start(), max = *limits::FRAMERATE.end()))]
    framerate: Option<u32>,
}

impl Tool for RecordStart {
    const NAME: &str = tools::RECORD_START;
    const ACCESS: Access = Access::FileWrite;

    async fn run(self, _: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let is_local = |path: &str| ["./", "../", "~/"].iter().any(|start| path.starts_with(start));
        let path = self
            .path
            .map(|path| if is_local(&path) { paths::absolute_text(&path) } else { Ok(path) })
            .transpose()?;
        let (region, draw_cursor) = (self.region.map(Rect::from), self.draw_cursor.unwrap_or(true));
        let framerate = self.framerate.unwrap_or(RecordingOptions::DEFAULT_FRAMERATE);
        let options =
            RecordingOptions { path, region, draw_cursor: Some(draw_cursor), framerate: Some(framerate) };
        let started = bridge.start_recording(options).await?;
        let mut reply = Reply::new(json!({
            "recording": started.recording, "path": started.path, "region": started.region,
            "draw_cursor": draw_cursor, "framerate": framerate,
        }));
        if let Some(asked) = region.filter(|asked| Some(*asked) != started.region) {
            reply = reply.with("clamped_from", asked.to_json());
        }
        Ok(reply.effect(Effect::Confirmed))
    }
}

/// Stop the recording, whoever started it, and return once its file is complete.
#[derive(Deserialize, JsonSchema)]
pub struct RecordStop {}

impl SelfGatedTool for RecordStop {
    const NAME: &str = tools::RECORD_STOP;
    const READ_ONLY: bool = false;
    const GATE: GateUse = GateUse::Never;

    async fn run(self, call: &Call) -> Result<Reply> {
        let (bridge, _) = call.job.status().await?;
        call.job.bounded(async {
            let ended = bridge.stop_recording().await?;
            let data = json!({ "recording": ended.recording, "path": ended.path, "bytes": ended.bytes, "seconds": number(ended.seconds) });
            Ok(Reply::new(data).effect(Effect::Confirmed))
        })
        .await
    }
}

/// Report on the current recording, or else on how the last one ended.
#[derive(Deserialize, JsonSchema)]
pub struct RecordStatus {}

impl SelfGatedTool for RecordStatus {
    const NAME: &str = tools::RECORD_STATUS;
    const READ_ONLY: bool = true;
    const GATE: GateUse = GateUse::Never;

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::new(call.job.status().await?.1.recording.to_json()))
    }
}

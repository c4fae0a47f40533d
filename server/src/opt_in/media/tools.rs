//! The `media` toolset: sound and camera.

use std::path::PathBuf;
use std::time::Duration;

use agent_bridge_imaging::Picture;
use agent_bridge_protocol::{Access, Device, Error, Intent, Status, number, output_file, tools};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::camera;
use super::sound::Sound;
use super::sources::{self, Source};
use crate::base::failure::Result;
use crate::base::fields::Field;
use crate::base::paging::page;
use crate::base::reply::Reply;
use crate::base::{blocking, folders, paths};
use crate::link::BridgeProxy;
use crate::tools::{Behavior, Call, GateUse, SelfGatedTool, ToolSpec};

const DEFAULT_SECONDS: f64 = 5.0;
pub const MOST_SECONDS: f64 = 300.0;

pub fn specs() -> Vec<ToolSpec> {
    vec![ToolSpec::self_gated::<Listen>(), ToolSpec::self_gated::<Camera>()]
}

/// Passes the gate as a call that uses `device`, so that the indicator shows the device to the user.
async fn through_gate_with_device<F: Future<Output = Result<Reply>>>(
    device: Device,
    tool: &str,
    call: &Call,
    work: impl FnOnce(BridgeProxy) -> F,
) -> Result<Reply> {
    let intent = Intent { device: Some(device), ..Intent::new(tool, Access::SensitiveRead) };
    call.job.bounded(call.job.through_gate(intent, work)).await
}

/// Ends when the user lets go of the talk key, and fails once the call may not go on.
pub async fn release(call: &Call, bridge: &BridgeProxy) -> Result<()> {
    Ok(bridge.await_release(call.job.id()).await?)
}

/// Checks that `path` can be written. Call this before recording, so that nothing is recorded in vain.
pub fn destination(path: Option<&str>, kind: &str) -> Result<Option<PathBuf>> {
    let path = path.filter(|path| !path.is_empty()).map(paths::absolute).transpose()?;
    if let Some(path) = &path {
        let folder = path.parent().unwrap_or(path);
        std::fs::read_dir(folder).map_err(|error| output_file::cannot_write(path, &error))?;
        output_file::check_may_replace(path, kind)?;
    }
    Ok(path)
}

pub async fn saved(sound: Sound, source: &Source, path: Option<PathBuf>, status: Status) -> Result<Reply> {
    let (seconds, peak) = (sound.seconds(), sound.peak());
    let save = move || match (sound.to_wav()?, path) {
        (file, Some(path)) => Ok(output_file::save(&path, &file).map(|()| path)?),
        (file, None) => folders::save_scratch(&status, ".wav", &file),
    };
    let path = blocking(save).await?;
    let rounded = |value: f64| number((value * 1e3).round() / 1e3);
    let reply = json!({ "path": path.to_string_lossy(), "seconds": rounded(seconds), "peak": rounded(peak), "source": source.to_json() });
    Ok(Reply::new(reply).notes((peak == 0.0).then(|| "it is all silence".to_owned())))
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Output,
    Microphone,
}

/// Record what the desktop plays, or a microphone, to a WAV file; or list the sources and cameras.
#[derive(Deserialize, JsonSchema)]
struct Listen {
    /// Default output, which is what the desktop plays.
    source: Option<Kind>,
    /// A source's name, which list gives; by default, the desktop's own choice.
    device: Option<String>,
    /// How long to record; default 5.
    #[schemars(range(min = 0.1, max = MOST_SECONDS))]
    seconds: Option<f64>,
    /// The WAV file to write; by default, one that lasts until logout.
    save_path: Option<String>,
    /// Record nothing, and list the sources and cameras.
    list: Option<bool>,
}

impl SelfGatedTool for Listen {
    const NAME: &str = tools::LISTEN;
    const READ_ONLY: bool = true;
    const GATE: GateUse = GateUse::ByItself;
    const BEHAVIOR: Behavior = Behavior { has_side_effects: true, ..Behavior::DEFAULT };

    async fn run(self, call: &Call) -> Result<Reply> {
        if self.list == Some(true) {
            let list = async |bridge: BridgeProxy| {
                let sources = sources::list(&bridge.get_status().await?).await?;
                Ok(Reply::new(json!({ "sources": page(sources.iter().map(Source::to_json), 0).0 })))
            };
            return call
                .job
                .bounded(call.job.through_gate(Intent::new(Self::NAME, Access::Read), list))
                .await;
        }
        let device =
            if matches!(self.source, Some(Kind::Microphone)) { Device::Microphone } else { Device::Output };
        let seconds = self.seconds.unwrap_or(DEFAULT_SECONDS);
        call.job.allow(call.server.link.deadline + Duration::from_secs_f64(seconds));
        let record = async |bridge: BridgeProxy| {
            let (path, status) =
                (destination(self.save_path.as_deref(), "audio/wav")?, bridge.get_status().await?);
            let source = sources::find(&status, device, self.device.as_deref()).await?;
            saved(Sound::record(&source, seconds, release(call, &bridge)).await?, &source, path, status).await
        };
        call.progress
            .each_second(
                call.job.deadline(),
                "recording",
                through_gate_with_device(device, Self::NAME, call, record),
            )
            .await
    }
}

/// Take one picture with a camera.
#[derive(Deserialize, JsonSchema)]
struct Camera {
    /// A camera's name, which listen with list gives; by default, the first.
    device: Option<String>,
    /// Also write it to this file, as a PNG of full size.
    save_path: Option<String>,
}

impl SelfGatedTool for Camera {
    const NAME: &str = tools::CAMERA;
    const READ_ONLY: bool = true;
    const GATE: GateUse = GateUse::ByItself;
    const BEHAVIOR: Behavior = Behavior { has_side_effects: true, ..Behavior::DEFAULT };

    async fn run(self, call: &Call) -> Result<Reply> {
        let take = async |bridge: BridgeProxy| {
            let path = destination(self.save_path.as_deref(), "image/png")?;
            let source =
                sources::find(&bridge.get_status().await?, Device::Camera, self.device.as_deref()).await?;
            let file = tokio::select! { Err(refusal) = release(call, &bridge) => Err(refusal), file = camera::frame(&source) => file }?;
            let (budget, saved_to) =
                (call.server.image_budget(), path.as_ref().map(|path| path.to_string_lossy().into_owned()));
            let encode = move || {
                path.map(|path| output_file::save(&path, &file)).transpose()?;
                Ok(Picture::preview(&file, budget)
                    .map_err(|error| Error::failed(format!("cannot read the frame: {error}")))?)
            };
            let reply = Reply::new(json!({ "source": source.to_json() })).field(Field::SavedTo(saved_to));
            Ok(Reply { image: Some(blocking(encode).await?), ..reply })
        };
        through_gate_with_device(Device::Camera, Self::NAME, call, take).await
    }
}

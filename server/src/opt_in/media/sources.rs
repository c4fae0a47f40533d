//! What PipeWire can record.

use std::path::PathBuf;
use std::time::Duration;

use agent_bridge_protocol::{Device, Status};
use serde_json::{Value, json};

use super::{capture, unavailable};
use crate::base::failure::Result;
use crate::base::folders;
use crate::base::naming::{self, Match};

const LIST_LIMIT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Source {
    pub device: Device,
    pub name: String,
    description: String,
    is_default: bool,
    /// PipeWire's serial number for the node. Unlike an id, it is never reused.
    pub(super) serial: u64,
    /// The folder that holds its PipeWire's socket.
    pub(super) folder: PathBuf,
}

impl Source {
    pub fn to_json(&self) -> Value {
        let (name, description) = (naming::shortened(&self.name), naming::shortened(&self.description));
        json!({ "kind": self.device, "name": name, "description": description, "default": self.is_default })
    }
}

/// Lists the microphones, outputs and cameras, with the default ones first.
pub async fn list(status: &Status) -> Result<Vec<Source>> {
    let folder = folders::runtime(status);
    let dump = tokio::time::timeout(LIST_LIMIT, capture::command("pw-dump", &folder).output()).await;
    let hint = "See that PipeWire runs in this session, and that pw-dump is installed.";
    let dump = dump.ok().and_then(|dump| dump.ok()).filter(|dump| dump.status.success());
    // Parse only the first JSON array. pw-dump appends more if something changes while it runs.
    let objects =
        dump.and_then(|dump| serde_json::Deserializer::from_slice(&dump.stdout).into_iter().next()?.ok());
    let objects: Vec<Value> = objects.ok_or_else(|| unavailable("PipeWire does not answer", hint))?;

    let settings = objects.iter().filter_map(|object| object["metadata"].as_array()).flatten();
    let is_default =
        |key: &str, name: &str| settings.clone().any(|it| it["key"] == key && it["value"]["name"] == name);
    let source = |object: &Value| {
        let properties = &object["info"]["props"];
        let (device, default) = match properties["media.class"].as_str()?.trim_end_matches("/Virtual") {
            "Audio/Source" => (Device::Microphone, "default.audio.source"),
            "Audio/Sink" => (Device::Output, "default.audio.sink"),
            // Accept only cameras. A screen cast can have this class too, and would show what our captures
            // leave out.
            "Video/Source" if properties["media.role"] == "Camera" => {
                (Device::Camera, "default.video.source")
            }
            _ => return None,
        };
        let name = properties["node.name"].as_str()?;
        Some(Source {
            device,
            name: name.to_owned(),
            description: properties["node.description"].as_str().unwrap_or_default().to_owned(),
            is_default: is_default(default, name),
            serial: properties["object.serial"].as_u64()?,
            folder: folder.clone(),
        })
    };
    let mut sources: Vec<_> = objects.iter().filter_map(source).collect();
    sources.sort_by_key(|source| !source.is_default);
    Ok(sources)
}

/// Finds a source by its name or description. If `wanted` is not given, returns the default one.
pub async fn find(status: &Status, device: Device, wanted: Option<&str>) -> Result<Source> {
    let mut sources = list(status).await?;
    sources.retain(|source| source.device == device);
    let found = match wanted.filter(|wanted| !wanted.is_empty()) {
        None => sources.first(),
        Some(wanted) => match naming::find(sources.iter(), wanted, false, |source| {
            vec![&source.name, &source.description]
        }) {
            Match::One(only) => Some(only),
            _ => None,
        },
    };
    found.cloned().ok_or_else(|| {
        let kind = json!(device).as_str().unwrap_or_default().to_owned();
        match sources.is_empty() {
            true => unavailable(format!("this desktop has no {kind}"), "Ask the user to connect one."),
            false => unavailable(format!("no single {kind} has that name"), "Give one candidate's name.")
                .with("candidates", naming::candidates(sources.iter(), Source::to_json)),
        }
    })
}

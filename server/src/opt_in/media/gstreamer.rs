//! Runs a GStreamer capture process. It writes to a pipe, so it cannot outlive this process.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use agent_bridge_protocol::Device;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStdout, Command};

use super::sources::Source;
use super::unavailable;
use crate::base::failure::Result;

/// How long to wait for data. It is long because GStreamer lists its plugins on its first start, and a camera
/// has to wake.
const DATA_LIMIT: Duration = Duration::from_secs(15);
const PACKAGES: &str = "It needs GStreamer's tools and its pipewire, base and good plugins.";

/// Builds a command that uses the desktop's PipeWire, whose socket is in `folder`, whatever our own
/// environment says.
pub fn command(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("PIPEWIRE_RUNTIME_DIR", folder).env_remove("PIPEWIRE_REMOTE");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    command
}

pub struct CaptureProcess {
    output: Option<ChildStdout>,
    _process: Child,
}

impl CaptureProcess {
    pub fn start(source: &Source, conversion: &str) -> Result<Self> {
        // Forbid a fallback, or PipeWire would carry on with another device if this one disappears.
        let properties = format!(
            "stream-properties=properties,node.dont-fallback=true,node.dont-reconnect=true,stream.capture.sink={}",
            source.device == Device::Output
        );
        let mut process = command("gst-launch-1.0", &source.folder)
            .args(["--quiet", "pipewiresrc", "client-name=gnome-agent-bridge", &properties])
            .arg(format!("target-object={}", source.serial))
            .args(format!("! {conversion} ! fdsink sync=false").split(' '))
            .spawn()
            .map_err(|error| unavailable(format!("cannot run gst-launch-1.0: {error}"), PACKAGES))?;
        Ok(Self { output: process.stdout.take(), _process: process })
    }

    /// Appends the next output to `data`. No data is lost if this future is dropped.
    pub async fn read_into(&mut self, data: &mut Vec<u8>) -> Result<()> {
        data.reserve(1 << 16);
        let read = async { self.output.as_mut()?.read_buf(data).await.ok().filter(|length| *length > 0) };
        let hint = format!("It may be unplugged, or in use by another app. {PACKAGES}");
        let read = tokio::time::timeout(DATA_LIMIT, read).await.ok().flatten();
        read.map(drop).ok_or_else(|| unavailable("the device gives no data", &hint))
    }
}

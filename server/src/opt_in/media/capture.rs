//! Runs a capture process. It writes to a pipe, so it cannot outlive this process.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStdout, Command};

use super::unavailable;
use crate::base::failure::Result;

/// How long to wait for data. It is long because GStreamer lists its plugins on its first start, and a camera
/// has to wake.
const DATA_LIMIT: Duration = Duration::from_secs(15);

/// Builds a command that uses the desktop's PipeWire, whose socket is in `folder`, whatever our own
/// environment says.
pub fn command(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("PIPEWIRE_RUNTIME_DIR", folder).env_remove("PIPEWIRE_REMOTE");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    command
}

/// The stream properties that keep a capture on its device. Without them, PipeWire would carry on with another
/// device if this one disappears.
pub const NO_FALLBACK: &str = "node.dont-fallback=true,node.dont-reconnect=true";
/// The name under which the desktop lists a capture.
pub const CLIENT_NAME: &str = "gnome-agent-bridge";

pub struct CaptureProcess {
    output: Option<ChildStdout>,
    /// A hint that names what must be installed.
    needs: &'static str,
    _process: Child,
}

impl CaptureProcess {
    pub fn start(command: &mut Command, needs: &'static str) -> Result<Self> {
        let mut process = command.spawn().map_err(|error| {
            unavailable(format!("cannot run {}: {error}", command.as_std().get_program().display()), needs)
        })?;
        Ok(Self { output: process.stdout.take(), needs, _process: process })
    }

    /// Appends the next output to `data`. No data is lost if this future is dropped.
    pub async fn read_into(&mut self, data: &mut Vec<u8>) -> Result<()> {
        data.reserve(1 << 16);
        let read = async { self.output.as_mut()?.read_buf(data).await.ok().filter(|length| *length > 0) };
        let hint = format!(
            "It may be unplugged or in use, or a frozen app may be holding up PipeWire. {}",
            self.needs
        );
        match tokio::time::timeout(DATA_LIMIT, read).await {
            Ok(Some(_)) => Ok(()),
            Ok(None) => Err(unavailable("the device's stream ended", &hint)),
            Err(_) => Err(unavailable("the device gives no data", &hint)),
        }
    }
}

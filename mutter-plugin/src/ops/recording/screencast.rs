//! One recording by the shell's Screencast service.

use std::collections::HashMap;

use agent_bridge_protocol::limits::LEAST_RECORDED_EDGE;
use agent_bridge_protocol::{Allowance, Error, ErrorKind, Rect, Result};
use futures_lite::{StreamExt, future};
use zbus::proxy::{Defaults, OwnerChangedStream};

use super::service::{ErrorStream, ServiceProxy};
use crate::runtime::main_loop;

/// Without an encoder the service exits as if all were well, and the bus goes on waiting for it. With one, its first
/// launch scans all of GStreamer's plugins.
const LAUNCH_LIMIT: Allowance = Allowance::from_secs(20);
/// Without WirePlumber, the service never answers a request to start.
const START_LIMIT: Allowance = Allowance::from_secs(8);
const STOP_LIMIT: Allowance = Allowance::from_secs(30);
const DOES_NOT_START: &str = "the shell's recorder does not start, so an encoder is missing";

/// A recording, with a bus connection of its own. The service ties a recording to its caller's connection, so
/// closing that is the only way to abandon a start that hangs.
pub struct Screencast {
    service: ServiceProxy<'static>,
    failures: ErrorStream,
    exits: OwnerChangedStream<'static>,
}

fn unavailable(why: &str) -> Error {
    let hint =
        "Recording needs PipeWire and WirePlumber running, and GStreamer's pipewire, base and good plugins.";
    Error::new(ErrorKind::RecorderUnavailable, format!("cannot record: {why}"), hint)
}

fn reported(name: &str, message: &str) -> Error {
    match name.rsplit('.').next() {
        Some("OutOfDiskSpace") => {
            Error::new(ErrorKind::DiskFull, "the disk is full", "Free some space, or record elsewhere.")
        }
        Some("SaveToDiskDisabled") => {
            Error::new(ErrorKind::CannotWrite, "saving to disk is locked down", "Ask the administrator.")
        }
        Some("AllPipelinesFailed") => unavailable("no encoder would start, or the file cannot be written"),
        _ if name.starts_with("org.freedesktop.DBus.") => unavailable(DOES_NOT_START),
        _ => failed(message),
    }
}

fn failed(message: &str) -> Error {
    Error::new(
        ErrorKind::RecordingFailed,
        format!("the recorder failed: {message}"),
        "See `journalctl --user -b`.",
    )
}

/// Has the bus launch the service, unless it is running.
async fn launch(connection: &zbus::Connection) -> Result<()> {
    let (name, path) = (ServiceProxy::DESTINATION.clone(), "/org/gnome/Shell/Screencast");
    let ping = connection.call_method(name, path, Some("org.freedesktop.DBus.Peer"), "Ping", &());
    // An error shows in the next call too.
    main_loop::within(LAUNCH_LIMIT.get(), ping).await.map(drop).ok_or_else(|| unavailable(DOES_NOT_START))
}

fn is_from_the_bus(error: &zbus::Error) -> bool {
    matches!(error, zbus::Error::MethodError(name, ..) if name.starts_with("org.freedesktop.DBus."))
}

impl Screencast {
    /// `stem` is a literal, absolute path. Gives the file's path, with its ending.
    pub async fn start(
        stem: &str,
        region: Rect,
        draw_cursor: bool,
        framerate: u32,
    ) -> Result<(Self, String)> {
        let connection = zbus::Connection::session().await.map_err(|error| failed(&error.to_string()))?;
        let start = async || {
            let service = ServiceProxy::new(&connection).await?;
            let failures = service.receive_failed().await?;
            let exits = service.inner().receive_owner_changed().await?;
            let options = HashMap::from([
                ("draw-cursor", draw_cursor.into()),
                ("framerate", (framerate as i32).into()),
            ]);
            let Rect { x, y, width, height } = region;
            let answer =
                service.screencast_area(x, y, width, height, &stem.replace('%', "%%"), options).await?;
            Ok((Self { service, failures, exits }, answer))
        };
        launch(&connection).await?;
        let mut outcome = main_loop::within(START_LIMIT.get(), start()).await;
        // The service exits once it has been idle for two seconds, and drops a request that comes just then.
        if outcome.as_ref().is_some_and(|outcome| outcome.as_ref().is_err_and(is_from_the_bus)) {
            launch(&connection).await?;
            outcome = main_loop::within(START_LIMIT.get(), start()).await;
        }
        match outcome {
            Some(Ok((screencast, (true, path)))) => Ok((screencast, path)),
            Some(Ok(_)) => Err(unavailable("the shell's recorder refused")),
            Some(Err(zbus::Error::MethodError(name, message, _))) => {
                Err(reported(&name, &message.unwrap_or_default()))
            }
            Some(Err(error)) => Err(failed(&error.to_string())),
            None => Err(unavailable("no frames came, as when WirePlumber is not running")),
        }
    }

    /// Waits until the recording breaks off by itself.
    pub async fn failure(&mut self) -> Error {
        let signalled = async {
            let signal = self.failures.next().await;
            let arguments = signal.as_ref().and_then(|signal| signal.args().ok());
            arguments.map_or_else(
                || failed("the bus has gone"),
                |arguments| reported(&arguments.name, &arguments.message),
            )
        };
        let exited = async {
            while let Some(Some(_)) = self.exits.next().await {}
            failed("its process exited")
        };
        future::or(signalled, exited).await
    }

    /// Finishes the file. We ask the service to stop even after its failure signal, since that does not say whose
    /// recording failed.
    pub async fn stop(mut self) -> Result<()> {
        let stopped = main_loop::within(STOP_LIMIT.get(), self.service.stop_screencast()).await;
        match (future::poll_once(self.failure()).await, stopped) {
            (Some(failure), _) => Err(failure),
            (None, Some(Ok(true))) => Ok(()),
            (None, Some(_)) => Err(failed("it had already ended")),
            (None, None) => Err(failed("it did not finish the file in time")),
        }
    }
}

/// Checks that the recorder can take `region`, which must already be clamped to the desktop.
pub fn check_size(region: Rect) -> Result<()> {
    let Rect { width, height, .. } = region;
    if width.min(height) >= LEAST_RECORDED_EDGE {
        return Ok(());
    }
    Err(Error::invalid(
        format!("the region covers {width}x{height} of the desktop, which is too small to record"),
        format!("Give a region that covers at least {LEAST_RECORDED_EDGE}x{LEAST_RECORDED_EDGE}."),
    ))
}

/// Checks that PipeWire accepts connections. This blocks, so it must run on a worker thread.
pub fn check_pipewire() -> Result<()> {
    let folder = std::env::var_os("PIPEWIRE_RUNTIME_DIR").map_or_else(glib::user_runtime_dir, Into::into);
    let socket = folder.join(std::env::var_os("PIPEWIRE_REMOTE").unwrap_or("pipewire-0".into()));
    std::os::unix::net::UnixStream::connect(socket)
        .map(drop)
        .map_err(|_| unavailable("PipeWire is not running"))
}

//! The guest agent: one JSON object a line, in and out. `docs/guest.md` has the protocol.

mod connection;
mod listener;
mod operations;
pub mod request;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;

use self::listener::Listener;
use super::options::{Options, Serves};
use crate::base::failure::{Category, Failure, Result};
use crate::link::policy::Limits;

const MOST_CONNECTIONS: usize = 32;
/// The pause after a failed accept, which usually means that no file descriptors are left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Guest {
    /// Listen on this Unix socket, for this user alone, instead of on vsock
    #[arg(long, value_name = "PATH", conflicts_with_all = ["port", "allow_cid"])]
    socket: Option<PathBuf>,
    /// The vsock port
    #[arg(long, default_value_t = 2036)]
    port: u32,
    /// The vsock peers to serve: 2 is the host, and 1 is every user and app of this machine
    #[arg(long, value_name = "CID,...", value_delimiter = ',', default_value = "2")]
    allow_cid: Vec<u32>,
}

impl Guest {
    pub async fn serve(self, options: &Options, limits: &Limits) -> Result<ExitCode> {
        // Build one server only to check the flags, so that a bad flag ends the service instead of failing
        // each connection.
        options.server(limits.clone(), Serves::Client)?;
        let ending = |kind| signal(kind).map_err(|error| cannot_listen(error.to_string(), "Try again."));
        let (mut terminated, mut interrupted) =
            (ending(SignalKind::terminate())?, ending(SignalKind::interrupt())?);
        let listener = match self.socket {
            Some(path) => Listener::unix(path)?,
            None => Listener::vsock(self.port, self.allow_cid)?,
        };
        eprintln!("listening on {listener}");

        let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                _ = terminated.recv() => return Ok(ExitCode::SUCCESS),
                _ = interrupted.recv() => return Ok(ExitCode::SUCCESS),
            };
            let Ok((stream, verdict)) = accepted else {
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            };
            // Each connection gets its own server, and so is a separate client of the plugin. Keys that it
            // holds down are released when it ends.
            let admitted = verdict.and_then(|()| {
                let place = places.clone().try_acquire_owned().map_err(|_| too_many())?;
                Ok((place, options.server(limits.clone(), Serves::Client)?))
            });
            match admitted {
                Ok((place, server)) => drop(tokio::spawn(async move {
                    connection::serve(stream, Arc::new(server)).await;
                    drop(place);
                })),
                Err(failure) => connection::turn_away(stream, failure).await,
            }
        }
    }
}

fn too_many() -> Failure {
    let message = format!("{MOST_CONNECTIONS} connections are open already");
    Failure::new(Category::ExecutionFailure, "busy", message, "Close one, and connect again.")
}

fn cannot_listen(message: String, hint: &str) -> Failure {
    Failure::new(Category::ConfigError, "cannot_listen", message, hint)
}

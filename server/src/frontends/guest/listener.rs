//! Where the guest agent listens, and whom it serves.

use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use agent_bridge_protocol::sandbox::{self, Credentials};
use agent_bridge_protocol::{Error, ErrorKind};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{UnixListener, UnixStream};
use tokio_vsock::{VMADDR_CID_ANY, VsockAddr, VsockListener};

use super::cannot_listen;
use crate::base::failure::Result;

pub trait Stream: AsyncRead + AsyncWrite + AsFd + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + AsFd + Send + Unpin> Stream for T {}

pub enum Listener {
    Unix(UnixListener, PathBuf),
    Vsock { listener: VsockListener, port: u32, peers: Vec<u32> },
}

impl Listener {
    pub fn unix(path: PathBuf) -> Result<Self> {
        let bind = || {
            if is_abandoned_socket(&path) {
                fs::remove_file(&path)?;
            }
            let listener = UnixListener::bind(&path)?;
            fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).map(|()| listener)
        };
        let listener = bind().map_err(|error| {
            let hint = "Give --socket a short path that is not in use, in a folder of yours.";
            cannot_listen(format!("cannot listen on {path:?}: {error}"), hint)
        })?;
        Ok(Self::Unix(listener, path))
    }

    pub fn vsock(port: u32, peers: Vec<u32>) -> Result<Self> {
        let listener = VsockListener::bind(VsockAddr::new(VMADDR_CID_ANY, port)).map_err(|error| {
            let hint = "Run one agent, in a virtual machine with a vsock device; or give --socket.";
            cannot_listen(format!("cannot listen on vsock port {port}: {error}"), hint)
        })?;
        Ok(Self::Vsock { listener, port, peers })
    }

    /// The next peer, and whether to serve it.
    pub async fn accept(&self) -> io::Result<(Box<dyn Stream>, Result<()>)> {
        match self {
            Self::Unix(listener, _) => {
                let (stream, _) = listener.accept().await?;
                let verdict = check_process(&stream);
                Ok((Box::new(stream), verdict))
            }
            Self::Vsock { listener, peers, .. } => {
                let (stream, address) = listener.accept().await?;
                Ok((Box::new(stream), check_cid(address.cid(), peers)))
            }
        }
    }
}

fn is_abandoned_socket(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| found.file_type().is_socket())
        && std::os::unix::net::UnixStream::connect(path)
            .is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
}

/// Refuses other users and sandboxed apps. The plugin cannot do it, because it sees only this server as the
/// caller.
fn check_process(stream: &UnixStream) -> Result<()> {
    let peer = stream.peer_cred().ok();
    let pid = peer.and_then(|peer| peer.pid()).map(i32::unsigned_abs);
    let label = pid.and_then(|pid| fs::read_to_string(format!("/proc/{pid}/attr/current")).ok());
    let credentials =
        Credentials { uid: peer.map(|peer| peer.uid()), pid, security_label: label.unwrap_or_default() };
    let Some(stranger) =
        sandbox::stranger(&credentials, rustix::process::getuid().as_raw(), Path::new("/proc"))
    else {
        return Ok(());
    };
    let message = format!("other users and sandboxed apps are not served, and this is {stranger:?}");
    Err(Error::new(ErrorKind::CallerDenied, message, "Connect as the desktop's user.").into())
}

fn check_cid(cid: u32, peers: &[u32]) -> Result<()> {
    if peers.contains(&cid) {
        return Ok(());
    }
    let hint = "Connect from the host, or start the agent with --allow-cid.";
    Err(Error::new(ErrorKind::CallerDenied, format!("vsock peer {cid} is not served"), hint).into())
}

impl fmt::Display for Listener {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unix(_, path) => write!(formatter, "{path:?}"),
            Self::Vsock { port, peers, .. } => write!(formatter, "vsock port {port}, for CIDs {peers:?}"),
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Self::Unix(_, path) = self {
            let _ = fs::remove_file(path);
        }
    }
}

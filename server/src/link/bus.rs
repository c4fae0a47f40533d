//! Finds the desktop's session bus, even for a client that passes on next to no environment.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::admin::desktop;
use crate::base::failure::Result;

pub enum Destination {
    Bus(String),
    /// From `desktop start`.
    Named(String),
    /// From `--headless`.
    Throwaway(Arc<desktop::Throwaway>),
    Ambient,
}

impl Destination {
    /// An address that is given or inherited is never passed over, so a server meant for one desktop
    /// cannot end up on another.
    pub fn address(&self) -> Result<String> {
        let inherited = || env::var("DBUS_SESSION_BUS_ADDRESS").ok().filter(|address| !address.is_empty());
        Ok(match self {
            Self::Bus(socket) if socket.starts_with('/') => address_of(Path::new(socket)),
            Self::Bus(address) => address.clone(),
            Self::Named(name) => address_of(&desktop::named::find(name)?.session_bus()),
            Self::Throwaway(desktop) => address_of(&desktop.folder()?.session_bus()),
            Self::Ambient => inherited().unwrap_or_else(|| address_of(&runtime_folder().join("bus"))),
        })
    }
}

pub fn runtime_folder() -> PathBuf {
    let inherited = env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
    inherited
        .filter(|folder| folder.join("bus").exists() || desktop::is_private_runtime_folder(folder))
        .or_else(desktop::enclosing_runtime_folder)
        .unwrap_or_else(|| format!("/run/user/{}", rustix::process::getuid().as_raw()).into())
}

pub fn address_of(socket: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        b'/' | b'.' | b'-' | b'_' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02x}"),
    };
    format!("unix:path={}", socket.as_os_str().as_encoded_bytes().iter().map(escape).collect::<String>())
}

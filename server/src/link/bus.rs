//! Finds the desktop's session bus, even if the MCP client started the server with almost no environment.

use std::env;
use std::path::{Path, PathBuf};

use crate::base::failure::Result;
use crate::base::runtime_folder::runtime_folder;

pub enum Destination {
    Bus(String),
    /// A private desktop. It may still be starting, or be started again, so its socket is looked up each time.
    Private(Box<dyn Fn() -> Result<PathBuf> + Send + Sync>),
    Ambient,
}

impl Destination {
    /// Returns the bus address. There is no fallback from a given or inherited address, so a server meant for
    /// one desktop cannot end up on another.
    pub fn address(&self) -> Result<String> {
        let inherited = || env::var("DBUS_SESSION_BUS_ADDRESS").ok().filter(|address| !address.is_empty());
        Ok(match self {
            Self::Bus(socket) if socket.starts_with('/') => address_of(Path::new(socket)),
            Self::Bus(address) => address.clone(),
            Self::Private(find_socket) => address_of(&find_socket()?),
            Self::Ambient => inherited().unwrap_or_else(|| address_of(&runtime_folder().join("bus"))),
        })
    }
}

pub fn address_of(socket: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        b'/' | b'.' | b'-' | b'_' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02x}"),
    };
    format!("unix:path={}", socket.as_os_str().as_encoded_bytes().iter().map(escape).collect::<String>())
}

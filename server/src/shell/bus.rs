//! Finds the desktop's session bus, even for a client that passes on next to no environment.

use std::env;
use std::path::{Path, PathBuf};

use crate::desktop;

/// The address to connect to. An address that is given or inherited is never passed over, so a
/// server meant for one desktop cannot end up on another.
pub fn address(explicit: Option<&str>) -> String {
    if let Some(address) = explicit {
        return if address.starts_with('/') { address_of(Path::new(address)) } else { address.to_owned() };
    }
    if let Some(address) = env::var("DBUS_SESSION_BUS_ADDRESS").ok().filter(|address| !address.is_empty()) {
        return address;
    }
    address_of(&runtime_folder().join("bus"))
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

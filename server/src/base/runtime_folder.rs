//! Finds the runtime folder of the desktop that this process runs on: the user's own, or a private one.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rustix::process::Pid;

/// The variable that names a private desktop's folder to every process on that desktop.
pub const VARIABLE: &str = "GNOME_AGENT_BRIDGE_DESKTOP";
/// How the name of a private desktop's folder starts.
pub const PREFIX: &str = "agent-bridge-desktop-";

pub fn runtime_folder() -> PathBuf {
    let inherited = env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
    inherited
        .filter(|folder| folder.join("bus").exists() || is_private_runtime_folder(folder))
        .or_else(enclosing_runtime_folder)
        .unwrap_or_else(|| format!("/run/user/{}", rustix::process::getuid().as_raw()).into())
}

pub fn is_desktop_folder(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_bytes().starts_with(PREFIX.as_bytes()))
}

fn is_private_runtime_folder(path: &Path) -> bool {
    path.parent().is_some_and(is_desktop_folder)
}

/// The runtime folder of the private desktop that this process descends from. Without this, a client
/// there that strips our environment would send us to the user's own desktop.
fn enclosing_runtime_folder() -> Option<PathBuf> {
    let assignment = format!("{VARIABLE}=");
    std::iter::successors(Some(rustix::process::getpid()), |&pid| parent_of(pid)).find_map(|pid| {
        let environment = fs::read(format!("/proc/{}/environ", pid.as_raw_pid())).ok()?;
        let folder = environment
            .split(|&byte| byte == 0)
            .find_map(|entry| entry.strip_prefix(assignment.as_bytes()))?;
        Some(Path::new(OsStr::from_bytes(folder)).join("run"))
    })
}

pub fn parent_of(pid: Pid) -> Option<Pid> {
    let stat = fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    Pid::from_raw(String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?)
}

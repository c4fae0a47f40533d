//! The caches that a server's first desktop fills as it starts, which the desktops after each reset start with.
//!
//! Compiling the shell's shaders takes much of a start. The caches are packed before any agent can use the first
//! desktop, into a file in memory that is then sealed. So no episode can pass anything on through them.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, fcntl_get_seals, memfd_create};

const FOLDERS: [&str; 4] =
    [".cache/mesa_shader_cache", ".cache/mesa_shader_cache_db", ".cache/gstreamer-1.0", ".cache/ibus"];
const UNCHANGEABLE: SealFlags = SealFlags::WRITE.union(SealFlags::GROW).union(SealFlags::SHRINK);

/// The server's hold on the archive.
pub struct WarmCaches {
    _archive: OwnedFd,
    path: PathBuf,
}

impl WarmCaches {
    pub fn new() -> io::Result<Self> {
        let archive = memfd_create("warm-caches", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        let path = fs::canonicalize("/proc/self/fd")?.join(archive.as_raw_fd().to_string());
        Ok(Self { _archive: archive, path })
    }

    /// The flag of `desktop run` that makes it use the archive.
    pub fn as_flag(&self) -> [OsString; 2] {
        ["--warm-caches".into(), self.path.clone().into()]
    }
}

/// Does nothing until the archive has been packed.
pub(super) fn unpack(archive: &Path, home: &Path) -> io::Result<()> {
    let archive = File::open(archive)?;
    if is_packed(&archive)? {
        tar_in(home).arg("--extract").stdin(archive).status()?;
    }
    Ok(())
}

pub(super) fn pack_once(archive: &Path, home: &Path) -> io::Result<()> {
    let archive = File::options().write(true).open(archive)?;
    if is_packed(&archive)? {
        return Ok(());
    }
    let filled = FOLDERS.into_iter().filter(|folder| home.join(folder).exists());
    let packed = tar_in(home).arg("--create").args(filled).stdout(archive.try_clone()?).status();
    fcntl_add_seals(&archive, UNCHANGEABLE)?;
    packed.map(drop)
}

fn is_packed(archive: &File) -> io::Result<bool> {
    Ok(fcntl_get_seals(archive)?.contains(UNCHANGEABLE))
}

fn tar_in(home: &Path) -> Command {
    let mut tar = Command::new("tar");
    tar.arg("--file=-").current_dir(home).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    tar
}

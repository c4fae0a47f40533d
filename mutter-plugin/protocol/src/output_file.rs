//! Saves data where a caller asked, without ever destroying a file of another kind.

use std::collections::BTreeSet;
use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, ErrorKind as IoKind};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rustix::fs::{FallocateFlags, OFlags};
use rustix::io::Errno;

use crate::{Error, ErrorKind, Result};

/// Each kind of file that we know, with an offset and the bytes that it has there.
const SIGNATURES: [(&str, usize, &[u8]); 7] = [
    ("image/png", 0, b"\x89PNG"),
    ("image/jpeg", 0, b"\xff\xd8\xff"),
    ("image/gif", 0, b"GIF8"),
    ("image/webp", 8, b"WEBP"),
    ("video/webm", 0, b"\x1a\x45\xdf\xa3"),
    ("video/mp4", 4, b"ftyp"),
    ("audio/wav", 8, b"WAVE"),
];
const HEAD_BYTES: usize = 12;

/// The MIME type of a picture, video or sound, from its first bytes.
pub fn kind_of(data: &[u8]) -> Option<&'static str> {
    let fits = |offset: usize, signature| data.get(offset..).is_some_and(|rest| rest.starts_with(signature));
    SIGNATURES.into_iter().find(|&(_, offset, signature)| fits(offset, signature)).map(|(kind, ..)| kind)
}

/// Writes `data` to a new private file, or over an empty file or a picture of the same kind.
pub fn save(path: &Path, data: &[u8]) -> Result<()> {
    write(path, data).map_err(|error| cannot_write(path, &error))
}

/// A file's device, inode, size and time of change. Together they identify one version of one file, whatever
/// links lead to it.
type Stamp = (u64, u64, u64, i64, i64);

fn stamp_of(file: &File) -> io::Result<Stamp> {
    let found = file.metadata()?;
    Ok((found.dev(), found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
}

/// Saves files for a caller that may replace only its own.
#[derive(Default)]
pub struct OwnFiles(Mutex<BTreeSet<Stamp>>);

impl OwnFiles {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeSet::new()))
    }

    /// Writes `data` to a new private file, or over one that was saved here and has not changed since.
    pub fn save(&self, path: &Path, data: &[u8]) -> Result<()> {
        let mut own = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let failed = |error| cannot_write(path, &error);
        let (file, written) = match create(path, data).map_err(failed)? {
            Some(file) => (file, Ok(())),
            None => {
                let is_own = |file: &File| stamp_of(file).is_ok_and(|stamp| own.remove(&stamp));
                let file = options().open(path).ok().into_iter().find(is_own).ok_or_else(|| {
                    let message =
                        format!("cannot write {path:?}: it exists, and is not as this server saved it");
                    Error::new(ErrorKind::CannotWrite, message, "Give the name of a new file.")
                })?;
                let written = fill(&file, data);
                (file, written)
            }
        };
        own.extend(stamp_of(&file));
        written.map_err(failed)
    }
}

/// Checks a path that another program will write. The file must be absent, empty, or of the MIME type `kind`.
pub fn check_may_replace(path: &Path, kind: &str) -> Result<()> {
    match options().open(path).and_then(|file| check_replaceable(&file, Some(kind))) {
        Err(error) if error.kind() != IoKind::NotFound => Err(cannot_write(path, &error)),
        _ => Ok(()),
    }
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Error {
    if matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) {
        return Error::new(
            ErrorKind::DiskFull,
            format!("cannot write {path:?}: {error}"),
            "Free some space there.",
        );
    }
    let hint = "Give a file in a folder that exists and is writable. \
                Only an empty file, or a picture, video or sound of the same format, is replaced.";
    Error::new(ErrorKind::CannotWrite, format!("cannot write {path:?}: {error}"), hint)
}

fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    // Without NONBLOCK, opening a device could hang.
    options.read(true).write(true).mode(0o600).custom_flags(OFlags::NONBLOCK.bits().cast_signed());
    options
}

/// Writes `data` to a new file. Returns None if the name is taken, even by a dangling link.
fn create(path: &Path, data: &[u8]) -> io::Result<Option<File>> {
    match options().create_new(true).open(path) {
        Ok(file) => fill(&file, data).inspect_err(|_| drop(std::fs::remove_file(path))).map(|()| Some(file)),
        Err(error) if error.kind() == IoKind::AlreadyExists => Ok(None),
        Err(error) => Err(error),
    }
}

fn write(path: &Path, data: &[u8]) -> io::Result<()> {
    if create(path, data)?.is_some() {
        return Ok(());
    }
    let file = options().open(path)?;
    check_replaceable(&file, kind_of(data))?;
    // Ignore an error, because some file systems have no permissions.
    let _ = file.set_permissions(Permissions::from_mode(0o600));
    fill(&file, data)
}

fn check_replaceable(file: &File, kind: Option<&str>) -> io::Result<()> {
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut head = [0; HEAD_BYTES];
    match file.read_at(&mut head, 0)? {
        0 => Ok(()),
        _ if kind.is_some() && kind_of(&head) == kind => Ok(()),
        _ => Err(io::Error::other("it exists and holds something else")),
    }
}

fn fill(file: &File, data: &[u8]) -> io::Result<()> {
    let length = data.len() as u64;
    // Reserving the space first lets a full disk fail while the old file is still whole.
    if let Err(error @ (Errno::NOSPC | Errno::DQUOT)) =
        rustix::fs::fallocate(file, FallocateFlags::KEEP_SIZE, 0, length)
    {
        return Err(error.into());
    }
    file.write_all_at(data, 0)?;
    file.set_len(length)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_picture_is_private_and_replaces_a_longer_one_of_its_kind() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.png");
        fs::write(&path, b"\x89PNG a long one").unwrap();
        save(&path, b"\x89PNG short").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"\x89PNG short");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    }

    #[test]
    fn other_files_are_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("thesis.png");
        fs::write(&path, "years of work").unwrap();
        for target in [&path, folder.path(), Path::new("/dev/null"), &folder.path().join("no/folder.png")] {
            assert_eq!(save(target, b"\x89PNG").unwrap_err().kind, ErrorKind::CannotWrite);
        }
        assert!(save(&path, b"years of clipboard").is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "years of work");
    }
}

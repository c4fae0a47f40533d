//! Saves a picture where a caller asked, without ever destroying a file of another kind.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind as IoKind};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use rustix::fs::{FallocateFlags, OFlags};
use rustix::io::Errno;

use crate::{Error, ErrorKind, Result};

/// PNG and JPEG differ within their first bytes, and pictures of one kind do not.
const SIGNATURE_BYTES: usize = 3;

/// Writes `picture` to a new private file, or over an empty file or a picture of the same kind.
pub fn save(path: &Path, picture: &[u8]) -> Result<()> {
    write(path, picture).map_err(|error| {
        Error::new(
            ErrorKind::CannotWrite,
            format!("cannot write {path:?}: {error}"),
            "Give a file in a folder that exists and is writable. \
             Only an empty file or a picture of the same format is replaced.",
        )
    })
}

fn write(path: &Path, picture: &[u8]) -> io::Result<()> {
    let mut options = OpenOptions::new();
    // Without NONBLOCK, opening a device could hang.
    options.read(true).write(true).mode(0o600).custom_flags(OFlags::NONBLOCK.bits().cast_signed());
    match options.clone().create_new(true).open(path) {
        Ok(file) => fill(&file, picture).inspect_err(|_| drop(std::fs::remove_file(path))),
        Err(error) if error.kind() == IoKind::AlreadyExists => {
            let file = options.open(path)?;
            check_replaceable(&file, picture)?;
            fill(&file, picture)
        }
        Err(error) => Err(error),
    }
}

fn check_replaceable(file: &File, picture: &[u8]) -> io::Result<()> {
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut signature = [0; SIGNATURE_BYTES];
    match file.read_at(&mut signature, 0)? {
        0 => Ok(()),
        SIGNATURE_BYTES if picture.starts_with(&signature) => Ok(()),
        _ => Err(io::Error::other("it exists and holds something else")),
    }
}

fn fill(file: &File, picture: &[u8]) -> io::Result<()> {
    let length = picture.len() as u64;
    // Reserving the space first lets a full disk fail while the old picture is still whole.
    if let Err(error @ (Errno::NOSPC | Errno::DQUOT)) =
        rustix::fs::fallocate(file, FallocateFlags::KEEP_SIZE, 0, length)
    {
        return Err(error.into());
    }
    file.write_all_at(picture, 0)?;
    file.set_len(length)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_picture_is_private_and_replaces_a_longer_one_of_its_kind() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.png");
        save(&path, b"\x89PNG a long one").unwrap();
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
        assert_eq!(fs::read_to_string(&path).unwrap(), "years of work");
    }
}

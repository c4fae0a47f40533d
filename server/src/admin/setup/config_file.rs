//! Reads and replaces a file that belongs to another program.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::failed;
use crate::base::failure::{Failure, Result};
use crate::base::folders;

pub fn untouched(path: &Path, why: impl std::fmt::Display) -> Failure {
    failed(
        format!("{path:?} was left as it is: {why}"),
        "Put that right, or add the entry that --print shows by hand.",
    )
}

/// Returns an empty text if there is no such file.
pub fn read(path: &Path) -> Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        read => read.map_err(|error| untouched(path, error)),
    }
}

/// Writes a backup under a name that is not yet taken. Only the user can read it, since such files hold tokens.
pub fn back_up(path: &Path, text: &str) -> Result<PathBuf> {
    for number in 1.. {
        let backup =
            path.with_added_extension(if number == 1 { "bak".to_owned() } else { format!("bak{number}") });
        let made = File::options().write(true).create_new(true).mode(0o600).open(&backup);
        match made.and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.sync_all())) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => {
                return made
                    .map(|()| backup)
                    .map_err(|error| untouched(path, format!("no backup could be made: {error}")));
            }
        }
    }
    Err(untouched(path, "it has too many backups"))
}

/// Replaces the file in one step. If the path is a link, its target is replaced. The file keeps its mode.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let replace = || {
        let target = if path.is_symlink() { fs::canonicalize(path)? } else { path.to_owned() };
        let folder = target.parent().unwrap_or(Path::new("."));
        folders::make_private(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        if let Ok(old) = fs::metadata(&target) {
            if old.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(target).map(drop).map_err(|error| error.error)
    };
    replace().map_err(|error| untouched(path, error))
}

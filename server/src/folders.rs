//! The desktop's private folders, and how we write in them. All of this blocks.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use agent_bridge_protocol::{Status, output_file};

use crate::failure::Result;

/// They lie in memory, so old ones go.
const MOST_SCRATCH_FILES: usize = 20;

/// Gone at logout. A server in a container may see the bus, but not the desktop's folders.
pub fn runtime(status: &Status) -> PathBuf {
    let folder = Some(PathBuf::from(&status.runtime_folder)).filter(|folder| folder.is_dir());
    folder.unwrap_or_else(crate::shell::bus::runtime_folder)
}

pub fn state(status: &Status) -> PathBuf {
    let folder = Some(PathBuf::from(&status.state_folder))
        .filter(|folder| folder.ancestors().nth(3).is_some_and(Path::is_dir));
    folder.unwrap_or_else(agent_bridge_protocol::state_folder)
}

pub fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Not yet locked.
pub fn lock_file(path: &Path) -> io::Result<File> {
    make_private(path.parent().unwrap_or(path))?;
    File::options().append(true).create(true).mode(0o600).open(path)
}

/// After a crash the file is whole, and either old or new.
pub fn replace_durably(path: &Path, data: &[u8]) -> io::Result<()> {
    let draft = path.with_extension("new");
    let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
    file.write_all(data)?;
    file.sync_all()?;
    fs::rename(draft, path)?;
    File::open(path.parent().unwrap_or(path))?.sync_all()
}

/// Keeps what is too large for a reply, and gives its path.
pub fn save_scratch(status: &Status, ending: &str, data: &[u8]) -> Result<PathBuf> {
    let folder = runtime(status).join("gnome-agent-bridge-files");
    let save = || {
        make_private(&folder)?;
        let mut older: Vec<_> = fs::read_dir(&folder)?.flatten().collect();
        older.sort_by_cached_key(|file| std::cmp::Reverse(file.metadata().and_then(|it| it.modified()).ok()));
        older.iter().skip(MOST_SCRATCH_FILES - 1).for_each(|file| drop(fs::remove_file(file.path())));
        let mut file = tempfile::Builder::new().prefix("").suffix(ending).tempfile_in(&folder)?;
        file.write_all(data)?;
        Ok(file.keep()?.1)
    };
    Ok(save().map_err(|error| output_file::cannot_write(&folder, &error))?)
}

//! The folders in which the server keeps files for a desktop. Every function here blocks.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use agent_bridge_protocol::{Status, output_file};

use crate::base::failure::Result;

/// Scratch files are in the runtime folder, which uses memory, so only the newest are kept.
const MOST_SCRATCH_FILES: usize = 20;

/// The desktop's runtime folder, which is emptied at logout. A server in a container may reach the bus but not
/// that folder, and then uses its own.
pub fn runtime(status: &Status) -> PathBuf {
    let folder = Some(PathBuf::from(&status.runtime_folder)).filter(|folder| folder.is_dir());
    folder.unwrap_or_else(super::runtime_folder::runtime_folder)
}

/// The desktop's state folder, or this process's own if the desktop's home folder cannot be seen from here.
fn state(status: &Status) -> PathBuf {
    let folder = Some(PathBuf::from(&status.state_folder))
        .filter(|folder| folder.ancestors().nth(3).is_some_and(Path::is_dir));
    folder.unwrap_or_else(agent_bridge_protocol::state_folder)
}

/// Where one desktop keeps its requests and chat ledgers.
pub struct Folders {
    /// This folder outlasts the login, so it must hold no text that was typed, copied or read, and no hash of any.
    pub state: PathBuf,
    pub runtime: PathBuf,
    /// Identifies the running shell, and so differs from one login to the next.
    pub instance: String,
}

impl Folders {
    pub fn of(status: &Status) -> Self {
        Self { state: state(status), runtime: runtime(status), instance: status.instance.clone() }
    }

    pub fn request_records(&self) -> PathBuf {
        self.state.join("requests")
    }

    pub fn request_details(&self) -> PathBuf {
        self.runtime.join("gnome-agent-bridge-requests")
    }

    pub fn chat_ledgers(&self) -> PathBuf {
        self.runtime.join("gnome-agent-bridge-chat")
    }
}

pub fn files_ending(folder: &Path, ending: &str) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    Ok(paths.filter(|path| path.extension().is_some_and(|its| its == ending)).collect())
}

/// Removes the oldest files, until those that are left are within both limits.
pub fn keep_newest(folder: &Path, most_files: usize, most_bytes: u64) -> io::Result<()> {
    let entries = fs::read_dir(folder)?.flatten();
    let mut files: Vec<_> = entries.filter_map(|file| Some((file.metadata().ok()?, file.path()))).collect();
    files.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
    let mut bytes = 0;
    for (index, (metadata, path)) in files.iter().enumerate() {
        bytes += metadata.len();
        if index >= most_files || bytes > most_bytes {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

pub fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Opens a file for appending. If it is missing, it is created so that only its owner can read it.
pub fn open_private(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).mode(0o600).open(path)
}

/// Saves data that is too large for a reply in the runtime folder, and returns the file's path.
pub fn save_scratch(status: &Status, ending: &str, data: &[u8]) -> Result<PathBuf> {
    let folder = runtime(status).join("gnome-agent-bridge-files");
    let save = || {
        make_private(&folder)?;
        keep_newest(&folder, MOST_SCRATCH_FILES - 1, u64::MAX)?;
        let mut file = tempfile::Builder::new().prefix("").suffix(ending).tempfile_in(&folder)?;
        file.write_all(data)?;
        Ok(file.keep()?.1)
    };
    Ok(save().map_err(|error| output_file::cannot_write(&folder, &error))?)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn the_oldest_files_go_until_both_limits_hold() {
        let folder = tempfile::tempdir().unwrap();
        let path = |age: u64| folder.path().join(age.to_string());
        for age in 1..=4 {
            fs::write(path(age), "ten bytes.").unwrap();
            File::open(path(age))
                .unwrap()
                .set_modified(SystemTime::now() - Duration::from_secs(age))
                .unwrap();
        }
        for (most_files, most_bytes, left) in [(3, 100, vec![1, 2, 3]), (3, 25, vec![1, 2])] {
            keep_newest(folder.path(), most_files, most_bytes).unwrap();
            assert_eq!(Vec::from_iter((1..=4).filter(|age| path(*age).exists())), left);
        }
    }
}

//! Short ids, and other things that hold from one process to the next.
//!
//! Each kind lives in one file in the desktop's runtime folder. Its counter only rises, so no id is
//! given twice in a login, even after the accessibility bus or the shell has restarted.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use agent_bridge_protocol::Status;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::failure::{Category, Failure, Result};

const VERSION: u32 = 1;

pub trait Stored: Serialize + DeserializeOwned {
    /// Names its file.
    const KIND: &str;
    const PREFIX: char;
    const MOST: usize;

    fn name(id: u64) -> String {
        format!("{}{id}", Self::PREFIX)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Contents<T> {
    version: u32,
    instance: String,
    pub last_id: u64,
    /// The first are the first to go.
    pub entries: Vec<(u64, T)>,
}

impl<T: Stored> Contents<T> {
    pub fn get(&mut self, name: &str) -> Option<&mut T> {
        let id: u64 = name.trim().strip_prefix(T::PREFIX)?.parse().ok()?;
        self.entries.iter_mut().find(|(known, _)| *known == id).map(|(_, entry)| entry)
    }
}

/// All of this blocks.
pub struct Store {
    pub folder: PathBuf,
    /// Entries of another instance are void.
    pub instance: String,
}

impl Store {
    /// For what lasts as long as the shell.
    pub fn of(status: &Status) -> Self {
        Self { folder: crate::base::folders::runtime(status), instance: status.instance.clone() }
    }

    fn path<T: Stored>(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("gnome-agent-bridge-{}.{ending}", T::KIND))
    }

    fn create<T: Stored>(&self, ending: &str) -> io::Result<File> {
        File::options().write(true).create(true).truncate(true).mode(0o600).open(self.path::<T>(ending))
    }

    fn failure<T: Stored>(&self, error: io::Error) -> Failure {
        let message = format!("cannot use {:?}: {error}", self.path::<T>("json"));
        Failure::new(
            Category::ConfigError,
            "store_failed",
            message,
            "Free some space there, or remove that file.",
        )
    }

    fn load<T: Stored>(&self) -> io::Result<Contents<T>> {
        let empty = |last_id| Contents {
            version: VERSION,
            instance: self.instance.clone(),
            last_id,
            entries: Vec::new(),
        };
        let contents: Contents<T> = match fs::read(self.path::<T>("json")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => empty(0),
            read => serde_json::from_slice(&read?)?,
        };
        if contents.version > VERSION {
            return Err(io::Error::other("a newer gnome-agent-bridge wrote it"));
        }
        Ok(if contents.instance == self.instance { contents } else { empty(contents.last_id) })
    }

    pub fn look_up<T: Stored + Clone>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.load::<T>().map_err(|error| self.failure::<T>(error))?.get(name).cloned())
    }

    pub fn update<T: Stored, R>(&self, change: impl FnOnce(&mut Contents<T>) -> R) -> Result<R> {
        let update = || {
            let lock = self.create::<T>("lock")?;
            lock.lock()?;
            let mut contents = self.load()?;
            let result = change(&mut contents);
            contents.entries.drain(..contents.entries.len().saturating_sub(T::MOST));
            self.create::<T>("new")?.write_all(&serde_json::to_vec(&contents)?)?;
            fs::rename(self.path::<T>("new"), self.path::<T>("json")).map(|()| result)
        };
        update().map_err(|error| self.failure::<T>(error))
    }
}

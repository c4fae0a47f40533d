//! What servers that share an app have to share: whose turn it is, when the last prompt went, and the handles.
//!
//! It lies in the runtime folder, because a short message can be guessed from its hash in a handle.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use agent_bridge_protocol::Status;
use serde::{Deserialize, Serialize};

use super::exchange::Fingerprint;
use super::page::Message;
use super::{Profile, Trouble};
use crate::base::failure::{Category, Failure, Result};
use crate::base::folders::{self, Folders};
use crate::link::requests::hash;

const VERSION: u32 = 1;
const MOST_HANDLES: usize = 1_000;

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    version: u32,
    last_sent: Option<SystemTime>,
    /// The oldest first.
    handles: Vec<(String, Fingerprint)>,
}

/// Whoever has it may work the app.
pub struct Ledger {
    path: PathBuf,
    contents: Contents,
    _lock: File,
}

fn path_for(status: &Status, profile: &Profile) -> PathBuf {
    let name = &hash(profile.window_class.to_lowercase().as_bytes())[..16];
    Folders::of(status).chat_ledgers().join(name).with_extension("json")
}

fn broken(path: &Path, error: impl std::fmt::Display) -> Failure {
    let hint = "Free some space there, or remove that file, which ends all handles.";
    Failure::new(Category::ConfigError, "store_failed", format!("cannot use {path:?}: {error}"), hint)
}

/// None if another has it.
fn try_lock(path: &Path) -> Result<Option<File>> {
    let lock = folders::lock_file(&path.with_extension("lock")).map_err(|error| broken(path, error))?;
    match lock.try_lock() {
        Ok(()) => Ok(Some(lock)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(broken(path, error)),
    }
}

/// Tells whoever has the ledger to give up. False if nobody has.
pub fn cancel_holder(status: &Status, profile: &Profile) -> Result<bool> {
    let path = path_for(status, profile);
    if try_lock(&path)?.is_some() {
        return Ok(false);
    }
    folders::lock_file(&path.with_extension("cancel")).map(|_| true).map_err(|error| broken(&path, error))
}

impl Ledger {
    pub fn take(status: &Status, profile: &Profile) -> Result<Self> {
        let path = path_for(status, profile);
        let _lock = try_lock(&path)?
            .ok_or_else(|| Trouble::OperationInProgress.because("another call is working the app"))?;
        let _ = fs::remove_file(path.with_extension("cancel"));
        let contents: Contents = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Contents::default(),
            read => serde_json::from_slice(&read.map_err(|error| broken(&path, error))?)
                .map_err(|error| broken(&path, error))?,
        };
        if contents.version > VERSION {
            return Err(broken(&path, "a newer gnome-agent-bridge wrote it"));
        }
        Ok(Self { path, contents: Contents { version: VERSION, ..contents }, _lock })
    }

    fn save(&self) -> Result<()> {
        let save = || folders::replace_durably(&self.path, &serde_json::to_vec(&self.contents)?);
        save().map_err(|error| broken(&self.path, error))
    }

    pub fn check_cancelled(&self) -> Result<()> {
        match self.path.with_extension("cancel").exists() {
            true => Err(Trouble::GenerationCancelled.because("chatgpt_cancel ended it")),
            false => Ok(()),
        }
    }

    /// Never more than `pace`, even if the clock has been set back.
    pub fn pause_left(&self, pace: Duration) -> Duration {
        self.contents
            .last_sent
            .map_or(Duration::ZERO, |sent| pace.saturating_sub(sent.elapsed().unwrap_or_default()))
    }

    pub fn mark_sent(&mut self) -> Result<()> {
        self.contents.last_sent = Some(SystemTime::now());
        self.save()
    }

    pub fn fingerprint(&self, handle: &str) -> Result<&Fingerprint> {
        let known = self.contents.handles.iter().find(|(known, _)| known == handle);
        known.map(|(_, fingerprint)| fingerprint).ok_or_else(|| {
            Trouble::ConversationNotFound.because("no conversation of this login has that handle")
        })
    }

    /// The one that this conversation already has, or a new one. Empty conversations are all different.
    pub fn handle_for(&self, messages: &[Message]) -> String {
        let known = self
            .contents
            .handles
            .iter()
            .rfind(|(_, fingerprint)| !messages.is_empty() && fingerprint.fits(messages));
        let fresh = || {
            format!(
                "cgpt_{}",
                &hash(format!("{:?} {}", SystemTime::now(), std::process::id()).as_bytes())[..16]
            )
        };
        known.map_or_else(fresh, |(handle, _)| handle.clone())
    }

    pub fn remember(&mut self, handle: &str, messages: &[Message]) -> Result<()> {
        let handles = &mut self.contents.handles;
        handles.retain(|(known, _)| known != handle);
        handles.push((handle.to_owned(), Fingerprint::of(messages)));
        handles.drain(..handles.len().saturating_sub(MOST_HANDLES));
        self.save()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens() {
        let text = r#"{"version":1,"last_sent":{"secs_since_epoch":5,"nanos_since_epoch":0},"handles":[["cgpt_0",["ab"]]]}"#;
        let contents: Contents = serde_json::from_str(text).unwrap();
        assert_eq!(serde_json::to_string(&contents).unwrap(), text);
    }
}

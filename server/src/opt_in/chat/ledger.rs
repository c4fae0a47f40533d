//! The state that all servers driving one chat app share: a lock, the time of the last prompt, and the
//! conversation handles.
//!
//! It is kept in the runtime folder, because it holds hashes of messages, from which a short message can be
//! guessed.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use agent_bridge_protocol::{Error, Status};
use serde::{Deserialize, Serialize};

use super::exchange::Fingerprint;
use super::page::Message;
use super::{ChatError, Profile};
use crate::base::failure::{Category, Failure, Result};
use crate::base::folders::{self, Folders};
use crate::base::store::{Lock, StoreFile, Versioned};
use crate::link::requests::hash;

const MOST_HANDLES: usize = 1_000;

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    last_sent: Option<SystemTime>,
    /// Each conversation's handle and fingerprint, oldest first.
    handles: Vec<(String, Fingerprint)>,
}

impl Versioned for Contents {
    const VERSION: u32 = 1;
}

/// The shared state, locked. Only the call that holds it may send prompts or open chats.
pub struct Ledger {
    file: StoreFile<Contents>,
    contents: Contents,
    _lock: Lock,
}

fn file_for(status: &Status, profile: &Profile) -> StoreFile<Contents> {
    let name = &hash(profile.window_class.to_lowercase().as_bytes())[..16];
    StoreFile::new(&Folders::of(status).chat_ledgers(), name)
}

/// This file exists once the holder of the ledger has been told to give up.
fn cancel_mark(file: &StoreFile<Contents>) -> PathBuf {
    file.path().with_extension("cancel")
}

fn broken(path: &Path, error: impl std::fmt::Display) -> Failure {
    let hint = "Free some space there, or remove that file, which ends all handles.";
    Failure::new(Category::ConfigError, "store_failed", format!("cannot use {path:?}: {error}"), hint)
}

/// Tells whoever has the ledger to give up. False if nobody has.
pub fn cancel_holder(status: &Status, profile: &Profile) -> Result<bool> {
    let file = file_for(status, profile);
    let cancel = || match file.try_lock()? {
        Some(_) => Ok(false),
        None => folders::open_private(&cancel_mark(&file)).map(|_| true),
    };
    cancel().map_err(|error| broken(file.path(), error))
}

impl Ledger {
    pub fn take(status: &Status, profile: &Profile) -> Result<Self> {
        let file = file_for(status, profile);
        let lock = file.try_lock().map_err(|error| broken(file.path(), error))?;
        let _lock =
            lock.ok_or_else(|| ChatError::OperationInProgress.because("another call is working the app"))?;
        let _ = fs::remove_file(cancel_mark(&file));
        let contents = file.read().map_err(|error| broken(file.path(), error))?.unwrap_or_default();
        Ok(Self { file, contents, _lock })
    }

    fn save(&self) -> Result<()> {
        self.file.write(&self.contents).map_err(|error| broken(self.file.path(), error))
    }

    pub fn check_cancelled(&self) -> Result<()> {
        match cancel_mark(&self.file).exists() {
            true => Err(ChatError::GenerationCancelled.because("chatgpt_cancel ended it")),
            false => Ok(()),
        }
    }

    /// Returns how long to wait before the next prompt. It is never more than `pace`, even if the clock has
    /// been set back.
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
            ChatError::ConversationNotFound.because("no conversation of this login has that handle")
        })
    }

    /// Returns this conversation's existing handle, or a new one. An empty conversation always gets a new
    /// one.
    pub fn handle_for(&self, messages: &[Message]) -> Result<String> {
        let known = self
            .contents
            .handles
            .iter()
            .rfind(|(_, fingerprint)| !messages.is_empty() && fingerprint.fits(messages));
        match known {
            Some((handle, _)) => Ok(handle.clone()),
            None => getrandom::u64()
                .map(|number| format!("cgpt_{number:016x}"))
                .map_err(|error| Error::failed(format!("cannot make a handle: {error}")).into()),
        }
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
        let folder = tempfile::tempdir().unwrap();
        let file = StoreFile::<Contents>::new(folder.path(), "app");
        fs::write(file.path(), text).unwrap();
        file.write(&file.read().unwrap().unwrap()).unwrap();
        assert_eq!(fs::read_to_string(file.path()).unwrap(), text);
    }
}

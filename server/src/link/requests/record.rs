//! The part of a request that survives logout: how it ended, but nothing that was typed, copied or read.
//!
//! A record says "begun" on disk before any input is sent, and is then replaced by the outcome. The server
//! holds a lock file meanwhile, so "begun" without that lock means that the server died. Every function here
//! does blocking I/O.

use std::fs;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::MOST_REQUESTS;
use crate::base::failure::{Category, Code, Failure, Result};
use crate::base::fields::{Fields, Keep};
use crate::base::folders;
use crate::base::reply::Reply;
use crate::base::store::{LOCK_ENDING, StoreFile, Versioned};

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// A hash of the names of the tools and of their arguments. Values are left out, because a hash of a
    /// short secret can be guessed. Upgraded records have none.
    pub shape: Option<String>,
    #[serde(flatten)]
    pub state: State,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum State {
    Begun,
    Succeeded { summary: Map<String, Value> },
    Failed { category: Category, code: Code, summary: Map<String, Value> },
}

impl State {
    pub fn of(outcome: &Result<Reply>) -> Self {
        let summary = |fields: &Fields| fields.kept(Keep::InRecord).to_json();
        match outcome {
            Ok(reply) => Self::Succeeded { summary: summary(&reply.fields) },
            Err(Failure { category, code, details, .. }) => {
                Self::Failed { category: *category, code: code.clone(), summary: summary(details) }
            }
        }
    }
}

impl Versioned for Record {
    const VERSION: u32 = 2;
    const SURVIVES_POWER_LOSS: bool = true;
}

/// Makes room for a new record.
pub fn prune(folder: &Path) -> io::Result<()> {
    prune_to(folder, MOST_REQUESTS)
}

/// Removes the oldest requests beyond `most`, starting with those that never began. Requests are counted and
/// dated by their lock files, which every request has from its first claim.
fn prune_to(folder: &Path, most: usize) -> io::Result<()> {
    let mut locks = folders::files_ending(folder, LOCK_ENDING)?;
    let excess = locks.len().saturating_sub(most);
    if excess > 0 {
        locks.sort_by_cached_key(|lock| {
            (lock.with_extension("json").exists(), fs::metadata(lock).and_then(|it| it.modified()).ok())
        });
    }
    for lock in &locks[..excess] {
        let record = StoreFile::<Record>::owning(lock);
        if let Ok(Some(_lock)) = record.try_lock() {
            let _ = record.remove();
            let _ = fs::remove_file(lock);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn the_oldest_requests_go_unless_they_are_running() {
        let folder = tempfile::tempdir().unwrap();
        let make = |age: u64| {
            fs::write(folder.path().join(format!("{age}.json")), "").unwrap();
            let lock = File::create(folder.path().join(format!("{age}.lock"))).unwrap();
            lock.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
            lock
        };
        let locks = [1, 2, 3, 4].map(make);
        locks[3].lock().unwrap();
        prune_to(folder.path(), 2).unwrap();
        assert_eq!(
            [1, 2, 3, 4].map(|age| folder.path().join(format!("{age}.json")).exists()),
            [true, true, false, true]
        );
    }
}

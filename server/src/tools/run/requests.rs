//! Runs by their `request_id`, so that a repeat never sends input again.
//!
//! Each has a file, which says "begun" on disk before any input and is replaced whole by the result. A
//! lock beside it is held meanwhile, so "begun" without that lock means that the server died.

use std::fs::{self, File, TryLockError};
use std::io;

use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_bridge_protocol::{Access, limits};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use crate::failure::{Category, Failure, Result};
use crate::folders;
use crate::tools::{Call, Reply, blocking};

const VERSION: u32 = 1;
const MOST_REQUESTS: usize = 1_000;
const ID_BYTES: usize = 1_024;
const LOCK_POLL: Duration = Duration::from_millis(50);

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    /// A hash, since steps hold typed text.
    steps: String,
    #[serde(flatten)]
    state: State,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
enum State {
    Begun {
        /// What a repeat needs in order to see how far it got.
        #[serde(default, skip_serializing_if = "Value::is_null")]
        clue: Value,
    },
    Succeeded {
        reply: Map<String, Value>,
    },
    Failed {
        category: Category,
        code: String,
        message: String,
        details: Map<String, Value>,
    },
}

/// A request that has not been run before.
pub struct Request {
    path: PathBuf,
    steps: String,
    _lock: File,
}

pub enum Claim {
    New(Request),
    /// It began but has no result, and left this clue.
    CutOff(Request, Value),
    Answered(Result<Reply>),
}

pub fn hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn broken(path: &Path, error: io::Error) -> Failure {
    let message = format!("cannot use the request store at {path:?}: {error}");
    Failure::new(
        Category::ConfigError,
        "store_failed",
        message,
        "Free some space there, or leave out request_id.",
    )
}

fn unknown(why: &str) -> Failure {
    let hint = "Look at the screen, and send what is left under a new request_id.";
    Failure::new(Category::ExecutionFailure, "unknown_commit_state", why, hint)
        .with("input_sent", Value::Null)
}

pub fn cut_off() -> Failure {
    unknown("a run with that request_id was cut off, and may have sent any part of its input")
}

/// Waits for another call with that id to end.
pub async fn claim(id: &str, mut steps: Value, call: &Call) -> Result<Claim> {
    limits::check_size("request_id", id.len(), ID_BYTES, "bytes")?;
    let (bridge, status) = call.status().await?;
    // A stored result has screen text in it.
    bridge.admit(Access::Read).await?;
    let folder = folders::state(&status).join("requests");
    steps.sort_all_objects();
    let (path, steps) =
        (folder.join(hash(id.as_bytes())).with_extension("json"), hash(steps.to_string().as_bytes()));

    let lock = folders::lock_file(&path.with_extension("lock")).map_err(|error| broken(&path, error))?;
    while let Err(refusal) = lock.try_lock() {
        match refusal {
            TryLockError::Error(error) => return Err(broken(&path, error)),
            _ if Instant::now() >= call.deadline() => {
                let (message, hint) =
                    ("a call with that request_id is still running", "Send it again later.");
                return Err(Failure::new(Category::Timeout, "request_in_progress", message, hint)
                    .with("input_sent", Value::Null));
            }
            _ => tokio::time::sleep(LOCK_POLL).await,
        }
    }
    let record: Record = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Ok(Claim::New(Request { path, steps, _lock: lock }));
        }
        Err(error) => return Err(broken(&path, error)),
        Ok(bytes) => serde_json::from_slice(&bytes)
            .ok()
            .filter(|record: &Record| record.version <= VERSION)
            .ok_or_else(|| unknown("the record of that request_id is damaged, or from a newer release"))?,
    };
    if record.steps != steps {
        let (message, hint) =
            ("that request_id was used for other steps", "Give each request an id of its own.");
        return Err(Failure::new(Category::Validation, "request_id_reused", message, hint));
    }
    Ok(Claim::Answered(match record.state {
        State::Begun { clue } => return Ok(Claim::CutOff(Request { path, steps, _lock: lock }, clue)),
        State::Succeeded { reply } => Ok(Reply::new(reply.into()).with("replayed", true)),
        State::Failed { category, code, message, details } => {
            Err(Failure { category, code: code.into(), message, details: Box::new(details) }
                .with("replayed", true))
        }
    }))
}

impl Request {
    pub async fn record(&self, work: impl Future<Output = Result<Reply>>) -> Result<Reply> {
        self.begin(Value::Null).await?;
        self.finish(work.await).await
    }

    /// Before any input.
    pub async fn begin(&self, clue: Value) -> Result<()> {
        self.write(State::Begun { clue }).await
    }

    pub async fn finish(&self, outcome: Result<Reply>) -> Result<Reply> {
        let did_nothing = |failure: &Failure| {
            failure.details["input_sent"] == false
                && failure.details.get("steps_done").is_none_or(|done| *done == 0)
        };
        if outcome.as_ref().is_err_and(did_nothing) && fs::remove_file(&self.path).is_ok() {
            return outcome;
        }
        let state = match &outcome {
            Ok(reply) => State::Succeeded { reply: reply.data.clone() },
            Err(Failure { category, code, message, details }) => State::Failed {
                category: *category,
                code: code.to_string(),
                message: message.clone(),
                details: *details.clone(),
            },
        };
        let unsaved = self
            .write(state)
            .await
            .err()
            .map(|failure| format!("a repeat cannot replay this: {}", failure.message));
        outcome.map(|reply| reply.notes(unsaved))
    }

    async fn write(&self, state: State) -> Result<()> {
        let (path, record) =
            (self.path.clone(), Record { version: VERSION, steps: self.steps.clone(), state });
        blocking(move || replace(&path, &record).map_err(|error| broken(&path, error))).await
    }
}

fn replace(path: &Path, record: &Record) -> io::Result<()> {
    folders::replace_durably(path, &serde_json::to_vec(record)?)?;
    let folder = path.parent().unwrap_or(path);
    if matches!(record.state, State::Begun { .. }) { prune(folder, MOST_REQUESTS) } else { Ok(()) }
}

/// Every request has a lock file, as old as its first claim. Those that never began go first.
fn prune(folder: &Path, most: usize) -> io::Result<()> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut locks: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|ending| ending == "lock")).collect();
    let excess = locks.len().saturating_sub(most);
    if excess > 0 {
        locks.sort_by_cached_key(|lock| {
            (lock.with_extension("json").exists(), fs::metadata(lock).and_then(|it| it.modified()).ok())
        });
    }
    for lock in &locks[..excess] {
        if let Some(_unused) = File::open(lock).ok().filter(|file| file.try_lock().is_ok()) {
            ["json", "new", "lock"]
                .iter()
                .for_each(|ending| drop(fs::remove_file(lock.with_extension(ending))));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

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
        prune(folder.path(), 2).unwrap();
        assert_eq!(
            [1, 2, 3, 4].map(|age| folder.path().join(format!("{age}.json")).exists()),
            [true, true, false, true]
        );
    }

    #[test]
    fn version_1_records_open() {
        let record: Record = serde_json::from_str(
            r#"{"version":1,"steps":"ab","state":"succeeded","reply":{"effect":"sent"}}"#,
        )
        .unwrap();
        assert!(matches!(record.state, State::Succeeded { reply } if reply["effect"] == "sent"));
        let record: Record = serde_json::from_str(r#"{"version":1,"steps":"ab","state":"begun"}"#).unwrap();
        assert!(matches!(record.state, State::Begun { clue: Value::Null }));
    }
}

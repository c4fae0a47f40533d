//! The `watch_dir` tool. It finds changes by comparing two listings of a folder, and uses file events only to
//! know when to list again.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use agent_bridge_protocol::{Access, Error, limits, tools};
use notify::{RecursiveMode, Watcher};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::base::failure::{Failure, Result};
use crate::base::paging::page;
use crate::base::reply::Reply;
use crate::base::store::{Contents, Store, Stored};
use crate::base::{blocking, paths};
use crate::link::BridgeProxy;
use crate::tools::{Call, Tool};

const MOST_FILES: usize = 10_000;
/// The pause after an event before listing again, because saving one file causes several events.
const BURST: Duration = Duration::from_millis(100);

/// A file's inode, size, and time of change in seconds and nanoseconds.
type Stamp = (u64, u64, i64, i64);
/// Each file's stamp, by its path within the watched folder. A subfolder's path ends in a slash.
type Listing = BTreeMap<String, Stamp>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Key {
    client: String,
    folder: String,
    recursive: bool,
}

#[derive(Serialize, Deserialize)]
struct WatchedFolder {
    key: Key,
    told: Listing,
}

impl Stored for WatchedFolder {
    const KIND: &str = "watches";
    const PREFIX: char = 'w';
    const MOST: usize = 32;
}

/// List the files that were created, modified or deleted in a folder since your last call for it. The first call
/// only starts watching.
#[derive(Deserialize, JsonSchema)]
pub struct WatchDir {
    /// The folder to watch.
    path: String,
    /// Also the folders inside it.
    recursive: Option<bool>,
    /// If nothing has changed, wait this long for a change.
    #[schemars(range(max = *limits::DEADLINE_MS.end()))]
    wait_ms: Option<u32>,
}

impl Tool for WatchDir {
    const NAME: &str = tools::WATCH_DIR;
    const ACCESS: Access = Access::SensitiveRead;

    async fn run(self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let given = paths::absolute(&self.path)?;
        let (folder, recursive) =
            (given.canonicalize().map_err(|error| unreadable(&given, &error))?, self.recursive == Some(true));
        let wait = Duration::from_millis(self.wait_ms.unwrap_or(0).into());
        let (end, status) =
            ((Instant::now() + wait).min(call.job.deadline() - BURST * 5), bridge.get_status().await?);
        let key = Key {
            client: call.server.identity.clone(),
            folder: folder.to_string_lossy().into_owned(),
            recursive,
        };
        let look = || {
            let (folder, key, store) = (folder.clone(), key.clone(), Store::of(&status));
            blocking(move || {
                let now = list(&folder, recursive)?;
                store.update(|watches| take_changes(watches, key, now))
            })
        };

        // List the folder before setting up a watcher, which also checks that it is small enough to watch.
        let first = look().await?;
        if !first.changes.is_empty() || wait.is_zero() {
            return Ok(first.into_reply());
        }
        let (_watcher, stirred) = watcher(&folder, recursive)?;
        loop {
            let news = look().await?;
            if !news.changes.is_empty() || Instant::now() >= end {
                return Ok(FolderChanges { is_first_call: first.is_first_call, ..news }.into_reply());
            }
            if call
                .job
                .until_interrupted(async {
                    Ok(tokio::time::timeout_at(end, stirred.notified()).await.is_ok())
                })
                .await?
            {
                tokio::time::sleep(BURST).await;
            }
        }
    }
}

struct FolderChanges {
    changes: Vec<Value>,
    /// How many further changes did not fit the reply.
    more: usize,
    is_first_call: bool,
}

impl FolderChanges {
    fn into_reply(self) -> Reply {
        Reply::new(json!({ "more": self.more, "changes": self.changes, "first_call": self.is_first_call }))
    }
}

fn unreadable(folder: &Path, error: &io::Error) -> Failure {
    Failure::invalid(format!("cannot read {folder:?}: {error}"), "Give a folder that exists.")
}

fn watcher(folder: &Path, recursive: bool) -> Result<(impl Watcher + use<>, Arc<Notify>)> {
    let stirred = Arc::new(Notify::new());
    let wake = stirred.clone();
    // Ignore access events, because our own listing causes them.
    let on_event = move |event: notify::Result<notify::Event>| {
        if !event.is_ok_and(|event| event.kind.is_access()) {
            wake.notify_one();
        }
    };
    let mode = if recursive { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
    let watcher =
        notify::RecommendedWatcher::new(on_event, notify::Config::default().with_follow_symlinks(false));
    let watcher = watcher.and_then(|mut watcher| watcher.watch(folder, mode).map(|()| watcher));
    Ok((watcher.map_err(|error| Error::failed(format!("cannot watch {folder:?}: {error}")))?, stirred))
}

/// Lists a folder, without following symbolic links.
fn list(top: &Path, recursive: bool) -> Result<Listing> {
    let (mut listing, mut unread) = (Listing::new(), vec![PathBuf::new()]);
    while let Some(inner) = unread.pop() {
        let files = match fs::read_dir(top.join(&inner)) {
            Err(error) if inner.as_os_str().is_empty() => return Err(unreadable(top, &error)),
            files => files.into_iter().flatten().flatten(),
        };
        for (path, found) in
            files.filter_map(|file| Some((inner.join(file.file_name()), file.metadata().ok()?)))
        {
            let name = path.to_string_lossy().into_owned();
            match found.is_dir() {
                true => listing.insert(name + "/", (found.ino(), 0, 0, 0)),
                false => listing.insert(name, (found.ino(), found.len(), found.ctime(), found.ctime_nsec())),
            };
            unread.extend((recursive && found.is_dir()).then_some(path));
            if listing.len() > MOST_FILES {
                return Err(Failure::invalid(
                    format!("{top:?} has over {MOST_FILES} files"),
                    "Watch a smaller folder.",
                ));
            }
        }
    }
    Ok(listing)
}

/// Compares `now` with the listing that the client last heard of. Changes that do not fit the reply are left for
/// the next call.
fn take_changes(watches: &mut Contents<WatchedFolder>, key: Key, now: Listing) -> FolderChanges {
    let known = watches.entries.iter().position(|(_, watch)| watch.key == key);
    let mut told = known.map_or_else(|| now.clone(), |index| watches.entries.remove(index).1.told);
    let gone = told.keys().filter(|name| !now.contains_key(*name));
    let changed: Vec<_> =
        now.keys().filter(|name| told.get(*name) != now.get(*name)).chain(gone).cloned().collect();
    let describe = |name: &String| match (told.contains_key(name), now.get(name)) {
        (_, None) => json!({ "path": name, "change": "deleted" }),
        (was_there, Some((_, bytes, ..))) => {
            json!({ "path": name, "change": if was_there { "modified" } else { "created" }, "bytes": bytes })
        }
    };
    let (changes, _) = page(changed.iter().map(describe), 0);
    for name in &changed[..changes.len()] {
        match now.get(name) {
            Some(stamp) => told.insert(name.clone(), *stamp),
            None => told.remove(name),
        };
    }
    watches.entries.push((0, WatchedFolder { key, told }));
    FolderChanges { more: changed.len() - changes.len(), changes, is_first_call: known.is_none() }
}

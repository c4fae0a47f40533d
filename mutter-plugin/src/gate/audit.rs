//! The audit log: who called what, on which window, and how it ended. It records the length of a text, never the
//! text.

use std::cell::OnceCell;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

use agent_bridge_protocol::{Access, Intent, Report, Result, state_folder};
use rustix::fs::OFlags;
use serde_json::{Value, json};

use super::callers::Caller;
use crate::runtime::job::Job;

const VERSION: u32 = 1;
const FILE: &str = "audit.jsonl";
const OLDER_FILE: &str = "audit.1.jsonl";
const FILE_BYTES: u64 = 4 << 20;
/// How many lines may wait for a slow disk. Further lines are dropped and counted, since the shell must not wait.
const BACKLOG: usize = 4_096;

/// A line, and how many were dropped just before it.
type QueuedLine = (Value, u64);

/// What the log says of one call, or of one part of it.
pub struct AuditLine {
    pub client: Option<String>,
    pub tool: String,
    pub access: Access,
    pub window: Option<u32>,
    pub length: Option<u32>,
    pub outcome: String,
    pub time: Duration,
    /// How many identical methods in a row this line stands for.
    pub count: u32,
}

/// The word by which the log gives an outcome.
pub fn code_of<T>(outcome: &Result<T>) -> &'static str {
    outcome.as_ref().map_or_else(|error| error.kind.code(), |_| Report::OK)
}

impl AuditLine {
    pub fn of(intent: &Intent, job: &Job, outcome: &str) -> Self {
        Self {
            client: intent.client.clone(),
            tool: intent.tool.clone(),
            access: intent.access,
            window: job.target.get(),
            length: job.length.get(),
            outcome: outcome.to_owned(),
            time: job.arrived.elapsed(),
            count: 1,
        }
    }

    pub fn is_repeated_by(&self, next: &Self) -> bool {
        (&self.tool, self.window, self.length, &self.outcome)
            == (&next.tool, next.window, next.length, &next.outcome)
    }
}

#[derive(Default)]
pub struct Audit {
    writer: OnceCell<SyncSender<QueuedLine>>,
    dropped: std::cell::Cell<u64>,
}

impl Audit {
    pub fn record(&self, caller: &Caller, line: &AuditLine) {
        let call = json!({
            "client": line.client, "tool": line.tool, "access": line.access, "window": line.window,
            "length": line.length, "outcome": line.outcome, "ms": line.time.as_millis() as u64,
            "count": (line.count > 1).then_some(line.count),
        });
        self.write([who(caller), call]);
    }

    /// Logs a method that opens no call, such as stopping automation.
    pub fn record_unqueued(&self, caller: &Caller, tool: &str, outcome: &str) {
        self.write([who(caller), json!({ "tool": tool, "outcome": outcome })]);
    }

    pub fn record_user(&self, action: &str) {
        self.write([json!({ "user": action })]);
    }

    fn write(&self, parts: impl IntoIterator<Item = Value>) {
        let time = glib::DateTime::now_utc()
            .and_then(|now| now.format("%Y-%m-%dT%H:%M:%S.%fZ"))
            .map(String::from)
            .ok();
        let mut line = json!({ "v": VERSION, "time": time });
        for part in parts {
            for (key, value) in part.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
                line[key] = value.clone();
            }
        }
        let is_taken = self.writer.get_or_init(start_writer).try_send((line, self.dropped.get())).is_ok();
        self.dropped.set(if is_taken { 0 } else { self.dropped.get() + 1 });
    }
}

fn who(caller: &Caller) -> Value {
    json!({ "bus_name": caller.name, "pid": caller.pid, "program": caller.program, "stranger": caller.stranger })
}

fn start_writer() -> SyncSender<QueuedLine> {
    let (sender, entries) = mpsc::sync_channel::<QueuedLine>(BACKLOG);
    let folder = state_folder();
    let write = move || {
        let mut unwritten = 0;
        for (mut line, dropped) in entries {
            let lost = unwritten + dropped;
            if lost > 0 {
                line["lines_lost"] = lost.into();
            }
            let failure = append(&folder, &format!("{line}\n"), FILE_BYTES).err();
            if let Some(error) = failure.as_ref().filter(|_| unwritten == 0) {
                glib::g_warning!("agent-bridge", "cannot write the audit log in {folder:?}: {error}");
            }
            unwritten = if failure.is_some() { lost + 1 } else { 0 };
        }
    };
    if let Err(error) = std::thread::Builder::new().name("agent-audit".into()).spawn(write) {
        glib::g_warning!("agent-bridge", "cannot start the audit log: {error}");
    }
    sender
}

/// Opens the file each time, so that the user may move or delete it.
fn append(folder: &Path, line: &str, most_bytes: u64) -> io::Result<()> {
    let path = folder.join(FILE);
    match fs::symlink_metadata(&path) {
        Ok(found) if found.len() + line.len() as u64 > most_bytes => {
            fs::rename(&path, folder.join(OLDER_FILE))?
        }
        Ok(_) => {}
        Err(_) => DirBuilder::new().recursive(true).mode(0o700).create(folder)?,
    }
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
    let mut file = File::options().append(true).create(true).mode(0o600).custom_flags(flags).open(path)?;
    let before = file.metadata()?;
    if before.permissions().mode() & 0o077 != 0 {
        file.set_permissions(Permissions::from_mode(0o600))?;
    }
    // A full disk can take half a line, which would spoil the next one too.
    file.write_all(line.as_bytes()).or_else(|error| file.set_len(before.len()).and(Err(error)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_keeps_its_newest_lines_within_two_private_files() {
        let state = tempfile::tempdir().unwrap();
        let folder = state.path().join("new");
        (10..35).for_each(|number| append(&folder, &format!("{number}\n"), 9).unwrap());
        let read = |name| fs::read_to_string(folder.join(name)).unwrap();
        assert_eq!([read(OLDER_FILE), read(FILE)], ["31\n32\n33\n", "34\n"]);
        let mode = |name| fs::metadata(folder.join(name)).unwrap().permissions().mode() & 0o777;
        assert_eq!([".", FILE, OLDER_FILE].map(mode), [0o700, 0o600, 0o600]);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}

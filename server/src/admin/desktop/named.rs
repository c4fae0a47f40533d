//! Desktops that stay until they are stopped.
//!
//! Each is a `desktop run` of a command that waits for ever, and has a record file. The desktop's processes inherit
//! a lock on that file, so an unlocked record means that the desktop has ended, even if it crashed. That lock
//! belongs to the open file, which is why the record is appended to in place and is not a `StoreFile`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::folder::{Folder, VARIABLE};
use super::services::Displays;
use super::{DesktopOptions, OrCannot, cannot_start};
use crate::base::failure::{Category, Failure, Result};
use crate::base::folders;
use crate::base::reply::Reply;
use crate::link::Shell;
use crate::link::bus::{self, Destination};

const VERSION: u32 = 1;
const NAME_BYTES: usize = 64;
const STOP_LIMIT: Duration = Duration::from_secs(20);
const STOP_POLL: Duration = Duration::from_millis(20);

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    pid: i32,
    /// None while the desktop is starting.
    folder: Option<PathBuf>,
}

/// The folder of records. It ignores `XDG_STATE_HOME`, because some clients do not pass that on, and a private
/// desktop sets its own.
fn records_folder() -> PathBuf {
    std::env::home_dir().unwrap_or_default().join(".local/state/gnome-agent-bridge/desktops")
}

fn record_path(name: &str) -> Result<PathBuf> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if !is_plain || !(1..=NAME_BYTES).contains(&name.len()) {
        return Err(Failure::invalid(
            "that is not a desktop's name",
            format!("Give up to {NAME_BYTES} letters, digits, dots, - and _."),
        ));
    }
    Ok(records_folder().join(format!("{name}.json")))
}

/// The session bus of the desktop that has this name.
pub fn destination(name: String) -> Destination {
    Destination::Private(Box::new(move || Ok(find(&name)?.session_bus())))
}

fn is_running(record: &File) -> bool {
    record.try_lock_shared().and_then(|()| record.unlock().map_err(fs::TryLockError::Error)).is_err()
}

/// Reads a running desktop's record. Only the last line counts: a second one is added once the desktop is up.
fn read(name: &str) -> Result<(File, Record)> {
    let missing = || {
        let message = format!("no desktop named {name} is running");
        Failure::new(
            Category::TargetNotFound,
            "desktop_not_found",
            message,
            format!("Run `gnome-agent-bridge desktop start {name}`."),
        )
    };
    let file = File::open(record_path(name)?).ok().filter(is_running).ok_or_else(missing)?;
    let record =
        BufReader::new(&file).lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()).last();
    record.map(|record| (file, record)).ok_or_else(missing)
}

pub fn find(name: &str) -> Result<Folder> {
    let starting = || cannot_start(format!("the desktop {name} is still starting"), "Try again in a moment.");
    read(name)?.1.folder.map(Folder).ok_or_else(starting)
}

fn view(name: &str, folder: &Folder, pid: i32) -> Value {
    json!({ "name": name, "pid": pid, "home": folder.home(), "bus": bus::address_of(&folder.session_bus()) })
}

pub fn start(name: &str, options: &DesktopOptions) -> Result<Reply> {
    let path = record_path(name)?;
    folders::make_private(&records_folder()).or_cannot("keep a list of desktops")?;
    let mut file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .mode(0o600)
        .open(&path)
        .or_cannot(&format!("open {path:?}"))?;
    // Try a few times, because `is_running` in another process holds the lock for a moment.
    if !(0..5).any(|_| file.try_lock().inspect_err(|_| std::thread::sleep(STOP_POLL)).is_ok()) {
        return Err(Failure::new(
            Category::Validation,
            "desktop_exists",
            format!("a desktop named {name} is running"),
            "Use it with --desktop, or stop it first.",
        ));
    }
    file.set_len(0).or_cannot("keep a list of desktops")?;

    let mut errors = tempfile::tempfile().or_cannot("keep the desktop's errors")?;
    let mut command = Command::new("setsid");
    command
        .arg(std::env::current_exe().or_cannot("find this program")?)
        .args(["desktop", "run"])
        .args(options.as_flags());
    command.args(["--", "sh", "-c", &format!("echo \"${VARIABLE}\"; exec sleep infinity")]);
    command.stdin(file.try_clone().or_cannot("share the lock")?).stdout(Stdio::piped());
    let mut child = command
        .stderr(errors.try_clone().or_cannot("keep the desktop's errors")?)
        .spawn()
        .or_cannot("start the desktop")?;
    let pid = child.id().cast_signed();
    let mut note = |folder| {
        file.write_all(format!("{}\n", json!(Record { version: VERSION, pid, folder })).as_bytes())
            .or_cannot("keep a list of desktops")
    };
    note(None)?;

    let announced = child.stdout.take().and_then(|output| BufReader::new(output).lines().next()?.ok());
    let Some(folder) = announced.map(PathBuf::from) else {
        let mut why = String::new();
        let _ = child.wait().and_then(|_| errors.rewind()).and_then(|()| errors.read_to_string(&mut why));
        let failure = cannot_start(format!("the desktop {name} did not start"), "The notes say why.");
        return Err(failure.with("notes", why.lines().collect::<Vec<_>>()));
    };
    note(Some(folder.clone()))?;
    Ok(Reply::new(view(name, &Folder(folder), pid)))
}

pub async fn list() -> Result<Reply> {
    let files = fs::read_dir(records_folder()).into_iter().flatten().flatten();
    let mut names: Vec<_> =
        files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".json")?.to_owned())).collect();
    names.sort();
    let mut desktops = Vec::new();
    for name in names {
        let Ok((_, Record { pid, folder, .. })) = read(&name) else { continue };
        let Some(folder) = folder else {
            desktops.push(json!({ "name": name, "pid": pid, "state": "starting" }));
            continue;
        };
        let mut desktop = view(&name, &Folder(folder), pid);
        let answer =
            Shell::new(destination(name)).reach(|bridge| async move { bridge.get_status().await }).await;
        desktop["state"] =
            answer.map_or_else(|failure| failure.code.to_string(), |_| "running".into()).into();
        desktops.push(desktop);
    }
    Ok(Reply::new(json!({ "count": desktops.len(), "desktops": desktops })))
}

/// Returns once all of the desktop's processes and files have gone.
pub async fn stop(name: &str) -> Result<Reply> {
    let (file, record) = read(name)?;
    // If the supervisor has already died, the runner is ending the other processes.
    let _ = Pid::from_raw(record.pid).map(|pid| kill_process(pid, Signal::TERM));
    let gone = async {
        while is_running(&file) {
            tokio::time::sleep(STOP_POLL).await;
        }
    };
    tokio::time::timeout(STOP_LIMIT, gone).await.map_err(|_| {
        cannot_start(format!("the desktop {name} has not ended"), format!("Kill process {}.", record.pid))
    })?;
    Ok(Reply::new(json!({ "stopped": name })))
}

/// A command that has that desktop's buses, displays and settings.
pub fn command_on(name: &str, program: impl AsRef<std::ffi::OsStr>) -> Result<Command> {
    let (folder, mut command) = (find(name)?, Command::new(program));
    folder.set_environment(&mut command);
    let displays =
        fs::read(folder.runtime().join("displays.json")).or_cannot("find the desktop's displays")?;
    command.envs(serde_json::from_slice::<Displays>(&displays).or_cannot("find the desktop's displays")?);
    Ok(command)
}

/// Replaces this process with a command on that desktop, and so returns only on failure.
pub fn exec_on(name: &str, words: &[OsString]) -> Failure {
    match command_on(name, &words[0]) {
        Ok(mut command) => Failure::invalid(
            format!("cannot run {:?}: {}", words[0], command.args(&words[1..]).exec()),
            "Give a program that is installed.",
        ),
        Err(failure) => failure,
    }
}

//! Hands this whole command line to a copy of the program on another desktop or machine.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use crate::failure::{Category, Failure, Result};
use crate::limits::Limits;

/// A command run by sshd gets no login shell's PATH.
const REMOTE_PROGRAM: &str = r#"PATH=$PATH:$HOME/.local/bin:$HOME/.cargo/bin exec gnome-agent-bridge "$@""#;
const SSH_FAILED: i32 = 255;
const NOT_FOUND: i32 = 127;

/// Without the first use of a flag, which stands before any command and so cannot be a value.
fn arguments_without(flag: &str, has_value: bool) -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().skip(1).collect();
    let is_joined = |word: &OsString| word.as_bytes().starts_with(format!("{flag}=").as_bytes());
    if let Some(index) = words.iter().position(|word| word == flag || is_joined(word)) {
        let length = if has_value && words[index] == flag { 2 } else { 1 };
        words.drain(index..index + length);
    }
    words
}

/// Returns only if it fails.
pub fn on_throwaway_desktop(json: bool) -> Failure {
    let error = std::env::current_exe().map(|program| {
        let mut command = Command::new(&program);
        command.args(json.then_some("--json")).args(["desktop", "run", "--"]).arg(program);
        command.args(arguments_without("--headless", false)).exec()
    });
    let message = format!("cannot start this program again: {}", error.unwrap_or_else(|error| error));
    Failure::new(Category::ConfigError, "desktop_failed", message, "Install it anew.")
}

pub async fn over_ssh(host: &str, limits: &Limits, serves_mcp: bool) -> Result<ExitCode> {
    let failed = |message: String, hint: &str| {
        Failure::new(Category::PlatformAdapterFailure, "remote_failed", message, hint)
    };
    // ssh passes on no environment, so the limits from ours go as flags.
    let start = ["sh", "-c", REMOTE_PROGRAM, "sh"].map(str::to_owned).into_iter().chain(limits.as_flags());
    let words: Vec<_> = start.map(OsString::from).chain(arguments_without("--remote", true)).collect();
    let line = shlex::bytes::try_join(words.iter().map(|word| word.as_bytes()));
    let line = line.map_err(|error| Failure::invalid(error.to_string(), "Leave that out."))?;

    let mut ssh = tokio::process::Command::new("ssh");
    ssh.args(["-T", "-o", "ServerAliveInterval=15", "-o", "ConnectTimeout=20"]);
    // An MCP client has no terminal to answer a prompt in.
    ssh.args(serves_mcp.then_some("-oBatchMode=yes")).args(["--", host]).arg(OsString::from_vec(line));
    let status = ssh
        .status()
        .await
        .map_err(|error| failed(format!("cannot run ssh: {error}"), "Install openssh-client."))?;
    match status.code() {
        Some(0) => Ok(ExitCode::SUCCESS),
        Some(NOT_FOUND) => {
            Err(failed(format!("gnome-agent-bridge is not installed on {host:?}"), "Install it there."))
        }
        Some(SSH_FAILED) | None => {
            let hint = "See that ssh reaches it with no prompt. If the link broke in mid-call, look before repeating an action.";
            Err(failed(format!("the ssh connection to {host:?} failed"), hint)
                .with("input_sent", serde_json::Value::Null))
        }
        Some(_) => Ok(ExitCode::FAILURE),
    }
}

//! Hands this whole command line to a copy of the program on another desktop or machine.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use clap::error::ErrorKind;

use super::cli;
use crate::base::failure::{Category, Failure, Result};
use crate::link::policy::Limits;

/// The remote command. It extends PATH, because a command run by sshd does not get a login shell's.
const REMOTE_PROGRAM: &str = r#"PATH=$PATH:$HOME/.local/bin:$HOME/.cargo/bin exec gnome-agent-bridge "$@""#;
const SSH_FAILED: i32 = 255;
const NOT_FOUND: i32 = 127;

/// Returns the valid command line `words` without the program's name and without each use of `flag`.
fn without(flag: &str, has_value: bool, words: &[OsString]) -> Vec<OsString> {
    // A word that looks like the flag may be another flag's value, or follow `--`. To find out, swap in an
    // unknown flag: clap rejects that only where it expects a flag.
    let is_a_flag = |index: usize| {
        let mut changed = words.to_vec();
        changed[index] = "--no-such-flag".into();
        cli::command()
            .try_get_matches_from(changed)
            .is_err_and(|error| error.kind() == ErrorKind::UnknownArgument)
    };
    let (mut kept, mut rest) = (Vec::new(), words.iter().enumerate().skip(1));
    while let Some((index, word)) = rest.next() {
        let is_joined = word.as_bytes().starts_with(format!("{flag}=").as_bytes());
        if !((word == flag || is_joined) && is_a_flag(index)) {
            kept.push(word.clone());
        } else if has_value && !is_joined {
            rest.next();
        }
    }
    kept
}

fn arguments_without(flag: &str, has_value: bool) -> Vec<OsString> {
    without(flag, has_value, &std::env::args_os().collect::<Vec<_>>())
}

/// Replaces this process with one that runs the same command on a throwaway desktop. Returns only if that
/// fails.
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
            Err(failed(format!("the ssh connection to {host:?} failed"), hint).input_sent(None))
        }
        Some(_) => Ok(ExitCode::FAILURE),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_is_taken_from_either_side_but_text_that_looks_like_it_stays() {
        for (flag, line, rest) in [
            ("--headless", "--headless wait --headless", "wait"),
            ("--headless", "type_text --text --headless --headless", "type_text --text --headless"),
            ("--headless", "type_text --headless -- --headless", "type_text -- --headless"),
            ("--headless", "screenshot --marks --headless", "screenshot --marks"),
            ("--remote", "type_text --text --remote --remote box", "type_text --text --remote"),
            ("--remote", "--remote=box type_text --text --remote=box", "type_text --text --remote=box"),
            ("--remote", "desktop --remote box run -- ls --remote x", "desktop run -- ls --remote x"),
        ] {
            let words: Vec<_> = format!("bridge {line}").split(' ').map(OsString::from).collect();
            assert_eq!(without(flag, flag == "--remote", &words), rest.split(' ').collect::<Vec<_>>());
        }
    }
}

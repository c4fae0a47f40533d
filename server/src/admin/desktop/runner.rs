//! The runner: the child of `desktop run` that starts the desktop, runs the user's command on it and ends both.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use agent_bridge_protocol::Allowance;
use rustix::process::{self, Pid, WaitStatus};

use super::folder::{Folder, OwnFolder};
use super::processes::{self, DISCARD, Descendants, Event, SUPERVISOR_DIED};
use super::{OrCannot, RunOptions, cannot_start, services};
use crate::base::failure::Result;

const SHUTDOWN_LIMIT: Allowance = Allowance::from_secs(10);

pub async fn run(supervisor: i32, options: &RunOptions) -> Result<ExitCode> {
    let mut descendants = Descendants::adopt()?;
    process::set_parent_process_death_signal(Some(SUPERVISOR_DIED)).or_cannot("watch our parent")?;
    let folder = OwnFolder::inherited()
        .ok_or_else(|| cannot_start("--supervisor-pid is internal", "Leave it out."))?;
    if process::getppid() != Pid::from_raw(supervisor) {
        return Ok(ExitCode::FAILURE);
    }
    let outcome = run_command(&mut descendants, &folder, options).await;
    descendants.end_all().await;
    outcome
}

async fn run_command(
    descendants: &mut Descendants,
    folder: &Folder,
    options: &RunOptions,
) -> Result<ExitCode> {
    let services::Running { displays, shell, mut log } = tokio::select! {
        started = services::start(folder, &options.desktop, options.warm_caches.as_deref()) => started?,
        signal = descendants.next_signal() => return Ok(ExitCode::from(128 + signal.as_raw() as u8)),
    };
    descendants.watch(shell);
    let mut command = processes::killed_with_us(&options.command[0]);
    folder.set_environment(&mut command);
    let command = processes::spawn(command.args(&options.command[1..]).envs(displays))?;
    // The command stays in the terminal's process group. The runner leaves that group, so that it can
    // still clean up when the whole group is killed.
    process::setpgid(None, None).or_cannot("leave the process group")?;
    let exit_code = loop {
        match descendants.next_event(command).await {
            Event::Exited(exit_code) => break exit_code,
            Event::Signal(SUPERVISOR_DIED) => break ExitCode::FAILURE,
            Event::Signal(DISCARD) => {
                descendants.end_all_within(Duration::ZERO).await;
                return Ok(ExitCode::SUCCESS);
            }
            Event::Signal(signal) => drop(process::kill_process(command, signal)),
        }
    };
    let had_exited = descendants.watched_status().is_some();
    // End the shell first: it shuts down cleanly only while its buses are still running.
    descendants.end_watched(SHUTDOWN_LIMIT.get()).await;
    let status = descendants.watched_status();
    let when = if had_exited { "while the command was running" } else { "at shutdown" };
    let report = format!("gnome-agent-bridge: GNOME Shell {} {when}", ending(status));
    // Write errors are ignored, because the exit code must be the command's own.
    let _ = writeln!(log, "{report}");
    if had_exited || status.and_then(WaitStatus::exit_status) != Some(0) {
        let _ = writeln!(std::io::stderr(), "{report}");
    }
    Ok(exit_code)
}

fn ending(status: Option<WaitStatus>) -> String {
    match status.map(|status| (status.exit_status(), status.terminating_signal())) {
        Some((Some(code), _)) => format!("exited with status {code}"),
        Some((_, signal)) => format!("was killed by signal {}", signal.unwrap_or_default()),
        None => "hung, and was killed".to_owned(),
    }
}

//! The process that owns a desktop and the command on it.

use std::io::Write;
use std::process::ExitCode;

use agent_bridge_protocol::Allowance;
use rustix::process::{self, Pid, WaitStatus};

use super::folder::{Folder, OwnFolder};
use super::processes::{self, Family, Interruption, ORPHANED};
use super::{RunOptions, Step, cannot_start, services};
use crate::base::failure::Result;

const SHUTDOWN_LIMIT: Allowance = Allowance::from_secs(10);

pub async fn keep(parent: i32, options: &RunOptions) -> Result<ExitCode> {
    let mut family = Family::found()?;
    process::set_parent_process_death_signal(Some(ORPHANED)).step("watch our parent")?;
    let folder =
        OwnFolder::inherited().ok_or_else(|| cannot_start("--keeper-for is internal", "Leave it out."))?;
    if process::getppid() != Pid::from_raw(parent) {
        return Ok(ExitCode::FAILURE);
    }
    let outcome = run_command(&mut family, &folder, options).await;
    family.end_all().await;
    outcome
}

async fn run_command(family: &mut Family, folder: &Folder, options: &RunOptions) -> Result<ExitCode> {
    let services::Running { displays, shell, mut log } = tokio::select! {
        started = services::start(folder, &options.layout) => started?,
        signal = family.next_signal() => return Ok(ExitCode::from(128 + signal.as_raw() as u8)),
    };
    family.watch(shell);
    let mut command = processes::tied(&options.command[0]);
    folder.enclose(&mut command);
    let command = processes::spawn(command.args(&options.command[1..]).envs(displays))?;
    // The command stays in the terminal's process group. We leave it, to outlive a kill of the group.
    process::setpgid(None, None).step("leave the process group")?;
    let exit_code = loop {
        match family.next_event(command).await {
            Interruption::Exited(exit_code) => break exit_code,
            Interruption::Signal(ORPHANED) => break ExitCode::FAILURE,
            Interruption::Signal(signal) => drop(process::kill_process(command, signal)),
        }
    };
    let had_exited = family.watched_status().is_some();
    // While its buses are still there, so that it shuts down cleanly.
    family.end_watched(SHUTDOWN_LIMIT.get()).await;
    let status = family.watched_status();
    let when = if had_exited { "while the command was running" } else { "at shutdown" };
    let report = format!("gnome-agent-bridge: GNOME Shell {} {when}", ending(status));
    // Neither a full disk nor a closed pipe changes how the command ended.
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

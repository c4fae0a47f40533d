//! The process that owns a desktop and the command on it.

use std::process::ExitCode;

use rustix::process::{self, Pid};

use super::folder::{Folder, OwnFolder};
use super::processes::{self, Family, Interruption, ORPHANED};
use super::{RunOptions, Step, cannot_start, services};
use crate::failure::Result;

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
    let services::Running { displays, shell } = tokio::select! {
        started = services::start(folder, &options.layout) => started?,
        signal = family.next_signal() => return Ok(ExitCode::from(128 + signal.as_raw() as u8)),
    };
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
    // While its buses are still there, so that it shuts down cleanly.
    family.end(shell).await;
    Ok(exit_code)
}

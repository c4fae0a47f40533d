//! Private headless desktops.
//!
//! `desktop run` is two processes. The one that the user starts is the supervisor. It starts a copy of itself, the
//! runner, which starts the desktop's services and the user's command. Both adopt orphaned processes, so if
//! either is killed, the other can still end every process and remove the desktop's folder.

pub mod extensions;
mod folder;
mod home;
mod monitors;
pub mod named;
mod processes;
mod runner;
mod services;
mod throwaway;
mod warm_caches;
mod x11;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::{Args, Parser, Subcommand};

use self::folder::OwnFolder;
pub use self::folder::remove_whole;
use self::monitors::{LayoutMode, MonitorSpec};
use self::processes::{Descendants, Event};
pub use self::throwaway::Throwaway;
pub use self::warm_caches::WarmCaches;
use super::Ending;
use crate::base::failure::{Category, Failure, Result};

#[derive(Subcommand)]
pub enum DesktopCommand {
    /// Run a command on a private headless GNOME desktop, which ends with it; or with --desktop, on that one
    Run(RunOptions),
    /// Start a headless desktop that stays, for --desktop NAME
    Start {
        /// What to call it
        name: String,
        #[command(flatten)]
        options: DesktopOptions,
    },
    /// List the desktops that were started
    List,
    /// End a desktop and everything on it
    Stop {
        /// The name that it was started with
        name: String,
    },
}

#[derive(Args)]
pub struct RunOptions {
    #[command(flatten)]
    desktop: DesktopOptions,
    /// Makes this process the runner for the supervisor with this process id.
    #[arg(long, hide = true, env = SUPERVISOR_PID)]
    supervisor_pid: Option<i32>,
    /// The archive of `WarmCaches`.
    #[arg(long, hide = true)]
    warm_caches: Option<PathBuf>,
    /// The command, after --
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

#[derive(Parser)]
pub struct DesktopOptions {
    /// Add a monitor, to the right of the last
    #[arg(long = "monitor", value_name = "WxH[@SCALE]", default_value = "1920x1080")]
    monitors: Vec<MonitorSpec>,
    /// What the stage is measured in
    #[arg(long, value_name = "MODE", default_value = "logical", env = "GNOME_AGENT_BRIDGE_LAYOUT")]
    layout: LayoutMode,
    /// Also load the GNOME Shell extension in DIR; one with our uuid replaces ours
    #[arg(long = "extension", value_name = "DIR")]
    extensions: Vec<PathBuf>,
    /// Start with a copy of DIR as the home folder
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// Keep the output of the shell and its services in FILE
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Animate as a desktop with a GPU does
    #[arg(long)]
    animations: bool,
    /// Run an X11 session under Xvfb, with one monitor at scale 1 (up to GNOME 48)
    #[arg(long)]
    x11: bool,
}

const SUPERVISOR_PID: &str = "GNOME_AGENT_BRIDGE_SUPERVISOR_PID";

impl DesktopCommand {
    /// `on` is the desktop that --desktop names, if it was given.
    pub async fn run(self, on: Option<&str>) -> Result<Ending> {
        match (self, on) {
            (Self::Run(options), Some(name)) => Err(named::exec_on(name, &options.command)),
            (Self::Run(options), None) => match options.supervisor_pid {
                Some(parent) => runner::run(parent, &options).await.map(Ending::Exit),
                None => supervise_runner().await.map(Ending::Exit),
            },
            (Self::Start { name, options }, _) => named::start(&name, &options).map(Ending::Reply),
            (Self::List, _) => named::list().await.map(Ending::Reply),
            (Self::Stop { name }, _) => named::stop(&name).await.map(Ending::Reply),
        }
    }
}

impl DesktopOptions {
    pub fn are_defaults(&self) -> bool {
        self.as_flags() == Self::parse_from([""]).as_flags()
    }

    pub fn as_flags(&self) -> Vec<OsString> {
        let monitors = self
            .monitors
            .iter()
            .map(|it| ["--monitor".into(), format!("{}x{}@{}", it.width, it.height, it.scale).into()]);
        let extensions = self.extensions.iter().map(|path| ["--extension".into(), path.into()]);
        let log = self.log.iter().map(|path| ["--log".into(), path.into()]);
        let home = self.home.iter().map(|path| ["--home".into(), path.into()]);
        let switches = [self.animations.then_some("--animations"), self.x11.then_some("--x11")];
        monitors
            .chain(extensions)
            .chain(log)
            .chain(home)
            .chain([["--layout".into(), self.layout.name().into()]])
            .flatten()
            .chain(switches.into_iter().flatten().map(OsString::from))
            .collect()
    }
}

async fn supervise_runner() -> Result<ExitCode> {
    let mut descendants = Descendants::adopt()?;
    let folder = OwnFolder::create()?;
    let mut runner = Command::new("/proc/self/exe");
    std::os::unix::process::CommandExt::arg0(&mut runner, "gnome-agent-bridge");
    runner.args(std::env::args_os().skip(1)).env(SUPERVISOR_PID, std::process::id().to_string());
    let runner = processes::spawn(runner.env(folder::VARIABLE, folder.path()))?;
    let exit_code = loop {
        match descendants.next_event(runner).await {
            Event::Exited(exit_code) => break exit_code,
            Event::Signal(signal) => processes::pass_on(signal, runner),
        }
    };
    descendants.end_all().await;
    Ok(exit_code)
}

fn cannot_start(message: impl Into<String>, hint: impl Into<String>) -> Failure {
    Failure::new(Category::ConfigError, "desktop_failed", message, hint)
}

/// Turns an I/O or D-Bus error into the failure "cannot WHAT: ERROR".
trait OrCannot<T> {
    fn or_cannot(self, what: &str) -> Result<T>;
}

impl<T, E: std::fmt::Display> OrCannot<T> for std::result::Result<T, E> {
    fn or_cannot(self, what: &str) -> Result<T> {
        self.map_err(|error| {
            cannot_start(
                format!("cannot {what}: {error}"),
                "With --log FILE, the desktop's own output is kept.",
            )
        })
    }
}

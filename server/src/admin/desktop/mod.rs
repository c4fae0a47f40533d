//! Private headless desktops.
//!
//! Two processes look after one: the command that the user started, and a keeper below it that owns
//! everything else. Each adopts orphans and cleans up if the other is killed.

pub mod extensions;
mod folder;
mod keeper;
mod monitors;
pub mod named;
mod processes;
mod services;
mod throwaway;
mod x11;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::{Args, Subcommand};

use self::folder::OwnFolder;
use self::monitors::MonitorSpec;
use self::processes::{Family, Interruption};
pub use self::throwaway::Throwaway;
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
    layout: DesktopOptions,
    /// Makes this process the keeper, for the process with this id.
    #[arg(long, hide = true, env = KEEPER_FOR)]
    keeper_for: Option<i32>,
    /// The command, after --
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

#[derive(Args)]
pub struct DesktopOptions {
    /// Add a monitor, to the right of the last
    #[arg(long = "monitor", value_name = "WxH[@SCALE]", default_value = "1920x1080")]
    monitors: Vec<MonitorSpec>,
    /// Also load the GNOME Shell extension in DIR; one with our uuid replaces ours
    #[arg(long = "extension", value_name = "DIR")]
    extensions: Vec<PathBuf>,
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

const KEEPER_FOR: &str = "GNOME_AGENT_BRIDGE_KEEPER_FOR";

impl DesktopCommand {
    /// `on` is the name that --desktop gave.
    pub async fn run(self, on: Option<&str>) -> Result<Ending> {
        match (self, on) {
            (Self::Run(options), Some(name)) => Err(named::exec_on(name, &options.command)),
            (Self::Run(options), None) => match options.keeper_for {
                Some(parent) => keeper::keep(parent, &options).await.map(Ending::Exit),
                None => supervise_keeper().await.map(Ending::Exit),
            },
            (Self::Start { name, options }, _) => named::start(&name, &options).map(Ending::Reply),
            (Self::List, _) => named::list().await.map(Ending::Reply),
            (Self::Stop { name }, _) => named::stop(&name).await.map(Ending::Reply),
        }
    }
}

impl DesktopOptions {
    fn as_flags(&self) -> Vec<OsString> {
        let monitors = self
            .monitors
            .iter()
            .map(|it| ["--monitor".into(), format!("{}x{}@{}", it.width, it.height, it.scale).into()]);
        let extensions = self.extensions.iter().map(|path| ["--extension".into(), path.into()]);
        let log = self.log.iter().map(|path| ["--log".into(), path.into()]);
        let switches = [self.animations.then_some("--animations"), self.x11.then_some("--x11")];
        monitors
            .chain(extensions)
            .chain(log)
            .flatten()
            .chain(switches.into_iter().flatten().map(OsString::from))
            .collect()
    }
}

async fn supervise_keeper() -> Result<ExitCode> {
    let mut family = Family::found()?;
    let folder = OwnFolder::create()?;
    let mut keeper = Command::new("/proc/self/exe");
    std::os::unix::process::CommandExt::arg0(&mut keeper, "gnome-agent-bridge");
    keeper.args(std::env::args_os().skip(1)).env(KEEPER_FOR, std::process::id().to_string());
    let keeper = processes::spawn(keeper.env(folder::VARIABLE, folder.path()))?;
    let exit_code = loop {
        match family.next_event(keeper).await {
            Interruption::Exited(exit_code) => break exit_code,
            Interruption::Signal(signal) => processes::pass_on(signal, keeper),
        }
    };
    family.end_all().await;
    Ok(exit_code)
}

fn cannot_start(message: impl Into<String>, hint: impl Into<String>) -> Failure {
    Failure::new(Category::ConfigError, "desktop_failed", message, hint)
}

/// Names the step that an I/O or D-Bus error belongs to.
trait Step<T> {
    fn step(self, what: &str) -> Result<T>;
}

impl<T, E: std::fmt::Display> Step<T> for std::result::Result<T, E> {
    fn step(self, what: &str) -> Result<T> {
        self.map_err(|error| {
            cannot_start(
                format!("cannot {what}: {error}"),
                "With --log FILE, the desktop's own output is kept.",
            )
        })
    }
}

//! The command line.

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use agent_bridge_protocol::limits;
use base64::prelude::{BASE64_STANDARD, Engine};
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand, value_parser};

use super::{mcp, readable, tool_flags};
use crate::desktop::DesktopCommand;
use crate::failure::{Failure, Result, success_envelope};
use crate::limits::{LimitFlags, Limits};
use crate::probe::Probe;
use crate::shell::Shell;
use crate::tools::{self, Call, Entry, Reply, Server, TreeFormat};

/// Lets AI agents see and operate GNOME. With no command, serves MCP on stdio.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// Print the result as a JSON envelope
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Use this session bus (a D-Bus address or a socket's path), and never another
    #[arg(long, global = true, help_heading = "Global options", value_name = "ADDRESS")]
    bus: Option<String>,
    /// End each call by this deadline
    #[arg(long, global = true, help_heading = "Global options", value_name = "MS")]
    #[arg(default_value_t = limits::DEFAULT_DEADLINE_MS, value_parser = value_parser!(u32).range(1..=i64::from(*limits::DEADLINE_MS.end())))]
    deadline_ms: u32,
    /// Fit screenshots to this long edge, instead of to what Claude models take
    #[arg(long, global = true, help_heading = "Global options", value_name = "PIXELS")]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(limits::CAPTURE_EDGE)))]
    image_edge: Option<u32>,
    /// Turn on the desktop's accessibility setting, which Qt apps and browsers wait for
    #[arg(long, global = true, help_heading = "Global options")]
    enable_accessibility: bool,
    /// ui_tree's default format
    #[arg(
        long,
        global = true,
        help_heading = "Global options",
        value_name = "FORMAT",
        default_value = "outline"
    )]
    tree_format: TreeFormat,
}

impl Options {
    fn server(&self, limits: Limits, one_shot: bool) -> Server {
        Server {
            limits,
            shell: Shell::new(self.bus.clone()),
            deadline: Duration::from_millis(self.deadline_ms.into()),
            image_edge: self.image_edge,
            enable_accessibility: self.enable_accessibility,
            tree_format: self.tree_format,
            one_shot,
            action_order: Default::default(),
        }
    }
}

#[derive(Subcommand)]
enum Utility {
    /// Run private headless desktops
    #[command(subcommand)]
    Desktop(DesktopCommand),
    /// Measure each running app's accessibility tree: the check to run before a GNOME upgrade
    Probe(Probe),
}

fn command() -> clap::Command {
    let about = Options::command().get_about().cloned().unwrap_or_default();
    let tools = tools::REGISTRY.iter().map(|tool| LimitFlags::augment_args(tool_flags::subcommand(tool)));
    Utility::augment_subcommands(LimitFlags::augment_args(Options::command()).subcommands(tools)).about(about)
}

pub async fn run() -> ExitCode {
    match parse_and_run().await {
        Ok(exit_code) => exit_code,
        Err(error) if !error.use_stderr() => error.exit(),
        Err(error) => {
            let words: Vec<_> =
                std::env::args_os().map(|word| word.to_string_lossy().replace('-', "_")).collect();
            if !words.iter().any(|word| word == "__json") {
                let _ = error.print();
                return ExitCode::FAILURE;
            }
            let tool = words.iter().find_map(|word| tools::find(word).ok()).map_or("", |tool| tool.name);
            let rendered = error.render().to_string();
            let (message, advice) = rendered.split_once('\n').unwrap_or((&rendered, ""));
            let hint = advice.split_whitespace().collect::<Vec<_>>().join(" ");
            report(tool, Err(Failure::invalid(message.trim_start_matches("error: "), hint)), true)
        }
    }
}

async fn parse_and_run() -> std::result::Result<ExitCode, clap::Error> {
    let matches = command().try_get_matches()?;
    let options = Options::from_arg_matches(&matches)?;
    let (name, flags) = matches.subcommand().unwrap_or(("", &matches));
    let tool = tools::find(name).ok();
    let leading = LimitFlags::from_arg_matches(&matches)?;
    let has_limits = !leading.is_empty();
    let trailing = tool.map(|_| LimitFlags::from_arg_matches(flags)).transpose()?;
    let limits = match Limits::strictest([LimitFlags::of_environment(), leading].into_iter().chain(trailing))
    {
        Ok(limits) => limits,
        Err(failure) => return Ok(report(name, Err(failure), options.json)),
    };
    if name.is_empty() {
        mcp::serve(options.server(limits, false)).await;
        return Ok(ExitCode::SUCCESS);
    }
    let call = Call::new(Arc::new(options.server(limits, true))).by(Some("command line".to_owned()));
    if let Some(tool) = tool {
        return Ok(report(name, call_tool(tool, flags, &call, options.json).await, options.json));
    }
    let outcome = match Utility::from_arg_matches(&matches)? {
        Utility::Desktop(_) if has_limits => Err(Failure::invalid(
            "a desktop takes no limits",
            "Give them to the server that runs on it, or as environment variables.",
        )),
        Utility::Desktop(command) => command.run().await,
        Utility::Probe(probe) => Ok(report(name, probe.run(&call).await, options.json)),
    };
    Ok(outcome.unwrap_or_else(|failure| report(name, Err(failure), options.json)))
}

async fn call_tool(tool: &Entry, flags: &ArgMatches, call: &Call, json: bool) -> Result<Reply> {
    let mut reply = tool.call(tool_flags::arguments(tool, flags)?, call).await?;
    let is_saved = reply.data.get("saved_to").is_some_and(|path| !path.is_null());
    Ok(match reply.image.take().filter(|_| !is_saved) {
        Some(image) if json => reply.with("image_base64", BASE64_STANDARD.encode(image.bytes)),
        Some(_) => reply
            .notes(["the image was not kept; give --save-path, or --json to get it as base64".to_owned()]),
        None => reply,
    })
}

fn report(command: &str, outcome: Result<Reply>, json: bool) -> ExitCode {
    let exit_code = if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    // A reader that has gone, as `head` does, changes nothing about what happened.
    let _ = match outcome {
        Ok(reply) if json => writeln!(std::io::stdout(), "{}", success_envelope(command, reply.data.into())),
        Ok(reply) => write!(std::io::stdout(), "{}", readable::render(&reply.data)),
        Err(failure) if json => writeln!(std::io::stdout(), "{}", failure.envelope(command)),
        Err(Failure { code, message, details, .. }) => {
            write!(
                std::io::stderr(),
                "error ({code}): {}\n{}",
                readable::printable(&message),
                readable::render(&details)
            )
        }
    };
    exit_code
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_flag_of_a_tool_clashes_with_another() {
        super::command().debug_assert();
    }
}

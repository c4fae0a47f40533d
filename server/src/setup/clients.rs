//! The MCP clients that the server can be registered with. `docs/setup.md` has the source of each fact.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::json;

use super::config_text::{Format, Launch, SERVER};
use super::{config_file, failed};
use crate::failure::{Failure, Result};
use crate::frontends::cli;
use crate::tools::Reply;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Client {
    #[value(alias = "claude")]
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    #[value(alias = "vs-code", alias = "code")]
    Vscode,
    #[value(alias = "gemini-cli")]
    Gemini,
    Pi,
}

impl Client {
    fn file(self) -> PathBuf {
        let home = env::home_dir().unwrap_or_default();
        let folder = |variable, default: &str| {
            env::var_os(variable).filter(|path| !path.is_empty()).map_or(home.join(default), PathBuf::from)
        };
        match self {
            Self::ClaudeCode => folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
            Self::ClaudeDesktop => {
                folder("XDG_CONFIG_HOME", ".config").join("Claude/claude_desktop_config.json")
            }
            Self::Codex => folder("CODEX_HOME", ".codex").join("config.toml"),
            Self::Cursor => home.join(".cursor/mcp.json"),
            Self::Vscode => folder("XDG_CONFIG_HOME", ".config").join("Code/User/mcp.json"),
            Self::Gemini => folder("GEMINI_CLI_HOME", "").join(".gemini/settings.json"),
            Self::Pi => folder("PI_CODING_AGENT_DIR", ".pi/agent").join("mcp.json"),
        }
    }

    fn format(self) -> Format {
        match self {
            Self::Codex => Format::Toml,
            Self::Vscode => Format::Json { servers: "servers", says_type: true },
            _ => Format::Json {
                servers: "mcpServers",
                says_type: matches!(self, Self::ClaudeCode | Self::Cursor),
            },
        }
    }

    /// The client's own command to add the server, or with no launch to remove it.
    fn command(self, launch: Option<&Launch<'_>>) -> Option<Vec<String>> {
        let words = |line: &str| line.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let Some(Launch { program, flags }) = launch else {
            let start = match self {
                Self::ClaudeCode => "claude mcp remove --scope user",
                Self::Codex => "codex mcp remove",
                Self::Gemini => "gemini mcp remove --scope user",
                Self::Pi => "pi mcp remove",
                _ => return None,
            };
            return Some([words(start), words(SERVER)].concat());
        };
        let (start, middle) = match self {
            Self::ClaudeCode => ("claude mcp add --transport stdio --scope user", ["--", program]),
            Self::Codex => ("codex mcp add", ["--", program]),
            Self::Pi => ("pi mcp add", ["--", program]),
            Self::Gemini => ("gemini mcp add --scope user", [program, "--"]),
            Self::Vscode => {
                let server = json!({ "name": SERVER, "command": program, "args": flags });
                return Some([words("code --add-mcp"), vec![server.to_string()]].concat());
            }
            _ => return None,
        };
        Some([words(start), words(SERVER), middle.map(str::to_owned).into(), flags.to_vec()].concat())
    }

    pub fn register(self, flags: &[String], undo: bool, only_prints: bool) -> Result<Reply> {
        check_flags(flags)?;
        let program = env::current_exe().ok().and_then(|path| path.into_os_string().into_string().ok());
        let program =
            program.ok_or_else(|| failed("this program's path is not UTF-8", "Install it elsewhere."))?;
        let launch = (!undo).then_some(Launch { program: &program, flags });
        let (path, format, command) = (self.file(), self.format(), self.command(launch.as_ref()));
        let reply = Reply::new(json!({ "file": path.to_string_lossy() }));
        let line = command.as_ref().and_then(|words| shlex::try_join(words.iter().map(String::as_str)).ok());
        if only_prints {
            let entry = format.edited("", launch.as_ref()).ok().filter(|text| !text.is_empty());
            return Ok(reply.with("command", line).with("config", entry));
        }

        let old = config_file::read(&path)?;
        let edit = |launch| format.edited(&old, launch).map_err(|why| config_file::untouched(&path, why));
        let new = edit(launch.as_ref())?;
        if new == old {
            return Ok(reply.with("changed", false));
        }
        let backup = (!old.is_empty()).then(|| config_file::back_up(&path, &old)).transpose()?;
        // These commands refuse or replace an entry, with all that the user has added to it; and VS Code's drops comments.
        let would_lose = (!undo && edit(None)? != old)
            || (self == Self::Vscode
                && serde_json::from_str::<serde_json::Value>(&old).is_err()
                && !old.is_empty());
        let ran = match command.filter(|_| !would_lose) {
            Some(words) => run(&words)?,
            None => false,
        };
        if !ran {
            config_file::write(&path, &new)?;
        }
        let reply = reply.with("changed", true).with("command", line.filter(|_| ran));
        Ok(reply
            .with("backup", backup.map(|path| path.to_string_lossy().into_owned()))
            .with("next", vec!["Restart the client."]))
    }
}

/// A client would hide the error of a server that cannot start.
fn check_flags(flags: &[String]) -> Result<()> {
    let parsed =
        cli::command().try_get_matches_from(std::iter::once(SERVER).chain(flags.iter().map(String::as_str)));
    let refusal = |why: &str| {
        Failure::invalid(
            format!("the server would not take those flags: {why}"),
            "See `gnome-agent-bridge --help`.",
        )
    };
    match parsed {
        Ok(matches) if matches.subcommand().is_none() => cli::check_limits(&matches),
        Ok(_) => Err(refusal("they name a command")),
        Err(error) => Err(refusal(
            error.render().to_string().lines().next().unwrap_or_default().trim_start_matches("error: "),
        )),
    }
}

/// False if the program is not installed.
fn run(words: &[String]) -> Result<bool> {
    let hint = "Update the client, or add the entry that --print shows by hand.";
    match Command::new(&words[0]).args(&words[1..]).stdin(Stdio::null()).output() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(failed(format!("cannot run {}: {error}", words[0]), hint)),
        Ok(output) if output.status.success() => Ok(true),
        Ok(output) => Err(failed(
            format!(
                "{} refused: {}",
                words[0],
                String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).trim()
            ),
            hint,
        )),
    }
}

//! Enables the extension and accessibility for this user.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use agent_bridge_protocol::{Access, EXTENSION_UUID, ErrorKind, state_folder};
use atspi::proxy::bus::StatusProxy;
use serde_json::json;
use tokio::time::Instant;

use super::{config_file, failed};
use crate::admin::desktop::{extensions, named};
use crate::base::failure::{Code, Failure, Result};
use crate::base::reply::Reply;
use crate::link::Shell;
use crate::link::bus::Destination;

type Key = [&'static str; 2];

const ENABLED: Key = ["org.gnome.shell", "enabled-extensions"];
const DISABLED: Key = ["org.gnome.shell", "disabled-extensions"];
const ALL_DISABLED: Key = ["org.gnome.shell", "disable-user-extensions"];
const ACCESSIBILITY: Key = ["org.gnome.desktop.interface", "toolkit-accessibility"];
const SCREEN_READER: Key = ["org.gnome.desktop.a11y.applications", "screen-reader-enabled"];
/// This file records that setup turned accessibility on, so that --undo knows to turn it off.
const MARKER: &str = "setup.json";
const LOAD_LIMIT: Duration = Duration::from_secs(5);
const LOAD_POLL: Duration = Duration::from_millis(50);

struct Settings<'a> {
    desktop: Option<&'a str>,
    only_prints: bool,
    changes: Vec<String>,
}

impl Settings<'_> {
    fn gsettings(&self, words: &[&str]) -> Result<String> {
        let mut command = self
            .desktop
            .map_or_else(|| Ok(Command::new("gsettings")), |name| named::command_on(name, "gsettings"))?;
        // Over ssh, or from a client, there may be no bus in the environment.
        if self.desktop.is_none() {
            command.env("DBUS_SESSION_BUS_ADDRESS", Destination::Ambient.address()?);
        }
        let output = command.args(words).output().map_err(|error| {
            failed(
                format!("cannot run gsettings: {error}"),
                "Install libglib2.0-bin, or your system's glib2.",
            )
        })?;
        if !output.status.success() {
            let why = String::from_utf8_lossy(&output.stderr);
            return Err(failed(
                format!("gsettings {}: {}", words[..3].join(" "), why.trim()),
                "Run this where GNOME Shell is installed. If the key is locked, ask an administrator.",
            ));
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn get(&self, [schema, key]: Key) -> Result<String> {
        self.gsettings(&["get", schema, key])
    }

    /// Returns whether the key had another value before.
    fn set(&mut self, [schema, key]: Key, value: &str) -> Result<bool> {
        if self.get([schema, key])? == value {
            return Ok(false);
        }
        // gsettings succeeds even when dconf cannot be reached.
        if !self.only_prints
            && self.gsettings(&["set", schema, key, value]).and_then(|_| self.get([schema, key]))? != value
        {
            return Err(failed(
                format!("{schema} {key} did not keep its new value"),
                "Run this in your GNOME session.",
            ));
        }
        self.changes.push(format!("{schema} {key} {value}"));
        Ok(true)
    }

    fn set_listed(&mut self, key: Key, is_listed: bool) -> Result<bool> {
        let list = self.get(key)?;
        self.set(key, &with_our_entry(&list, is_listed))
    }
}

/// Edits a list as gsettings prints it, leaving the other entries as they are written.
fn with_our_entry(list: &str, is_listed: bool) -> String {
    let ours = format!("'{EXTENSION_UUID}'");
    let inside = list
        .trim_start_matches("@as ")
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
        .unwrap_or_default();
    let mut entries: Vec<_> =
        inside.split(", ").filter(|entry| !entry.is_empty() && (is_listed || *entry != ours)).collect();
    if is_listed && !entries.contains(&ours.as_str()) {
        entries.push(&ours);
    }
    if entries.is_empty() { "@as []".to_owned() } else { format!("[{}]", entries.join(", ")) }
}

/// The installed copies of our extension, in the order in which the shell looks for them.
fn installed_copies() -> Vec<PathBuf> {
    extensions::search_path().into_iter().filter(|copy| copy.join("metadata.json").exists()).collect()
}

/// The failure to report if the shell would load a copy of the old GJS extension instead of ours.
pub fn shadowing_copy() -> Option<Failure> {
    let old = installed_copies().into_iter().next().filter(|first| !extensions::has_library(first))?;
    let message = format!("the old GJS extension in {old:?} would load instead of this one");
    Some(failed(message, "Move that folder away, run `gnome-agent-bridge setup`, and log out and in again."))
}

pub async fn set_up(desktop: Option<&str>, undo: bool, only_prints: bool) -> Result<Reply> {
    let mut settings = Settings { desktop, only_prints, changes: Vec::new() };
    let shell = Shell::new(desktop.map_or(Destination::Ambient, |name| named::destination(name.to_owned())));
    let marker = match desktop {
        Some(name) => named::find(name)?.home().join(MARKER),
        None => state_folder().join(MARKER),
    };
    let reply = if undo {
        reverse(&mut settings, &shell, &marker).await?
    } else {
        apply(&mut settings, &shell, &marker).await?
    };
    Ok(reply.with(if only_prints { "would_change" } else { "changes" }, settings.changes))
}

/// Switches accessibility in the running session. From at-spi2-core 2.61 the GSettings key alone does not.
async fn tell_session(shell: &Shell, is_on: bool) {
    if let Ok(bridge) = shell.proxy().await
        && let Ok(status) = StatusProxy::new(bridge.inner().connection()).await
    {
        let _ = status.set_is_enabled(is_on).await;
    }
}

async fn apply(settings: &mut Settings<'_>, shell: &Shell, marker: &Path) -> Result<Reply> {
    let mut next = Vec::new();
    if settings.desktop.is_none() {
        shadowing_copy().map_or(Ok(()), Err)?;
        if installed_copies().is_empty() {
            return Err(failed(
                "the extension is not installed",
                "Install the gnome-agent-bridge package, which has it.",
            ));
        }
    }
    settings.set_listed(ENABLED, true)?;
    settings.set_listed(DISABLED, false)?;
    if settings.get(ACCESSIBILITY)? != "true" && !settings.only_prints {
        config_file::write(marker, "{\"version\":1,\"turned_accessibility_on\":true}\n")?;
    }
    if settings.set(ACCESSIBILITY, "true")? {
        next.push("Restart browsers and Qt apps, so that they offer their controls.".to_owned());
    }
    if settings.only_prints {
        return Ok(Reply::new(json!({})));
    }
    tell_session(shell, true).await;

    let end = Instant::now() + LOAD_LIMIT;
    let absence = loop {
        match shell.reach(|bridge| async move { bridge.admit(Access::Read).await }).await {
            Err(failure)
                if [Code::EXTENSION_DISABLED, Code::SHELL_UNREACHABLE].contains(&failure.code)
                    && Instant::now() < end =>
            {
                tokio::time::sleep(LOAD_POLL).await;
            }
            outcome => break outcome.err().filter(|failure| !failure.is(ErrorKind::Locked)),
        }
    };
    let are_all_off = absence.is_some() && settings.get(ALL_DISABLED)? == "true";
    let needs_login = absence.is_some() && !are_all_off;
    match &absence {
        // Setup does not switch extensions back on, because that would start the user's other extensions too.
        Some(_) if are_all_off => next.push(format!(
            "All extensions are switched off. Run: gsettings set {} false",
            ALL_DISABLED.join(" ")
        )),
        Some(failure) if failure.code == Code::EXTENSION_FAILED => return Err(failure.clone()),
        Some(_) => {
            next.push("Log out and in again: the shell loads a new extension only at login.".to_owned())
        }
        None => {}
    }
    next.push("Register the server with `gnome-agent-bridge setup --client NAME`.".to_owned());
    Ok(Reply::new(json!({ "ready": absence.is_none(), "new_login_needed": needs_login, "next": next })))
}

async fn reverse(settings: &mut Settings<'_>, shell: &Shell, marker: &Path) -> Result<Reply> {
    settings.set_listed(ENABLED, false)?;
    let is_ours = marker.exists();
    let is_needed = settings.get(SCREEN_READER).is_ok_and(|value| value == "true");
    if is_ours && !is_needed && settings.set(ACCESSIBILITY, "false")? && !settings.only_prints {
        tell_session(shell, false).await;
    }
    if is_ours && !settings.only_prints {
        fs::remove_file(marker)
            .map_err(|error| failed(format!("cannot remove {marker:?}: {error}"), "Remove it yourself."))?;
    }
    let kept = (!is_ours || is_needed).then(|| {
        "accessibility is left as it is: setup did not turn it on, or the screen reader needs it".to_owned()
    });
    Ok(Reply::new(json!({})).notes(kept))
}

#[cfg(test)]
mod tests {
    use super::with_our_entry;

    #[test]
    fn other_entries_stay_as_they_are() {
        let others = r#"['a@b', "it's, odd", 'old-agentbridge@local']"#;
        let added = with_our_entry(others, true);
        assert_eq!(added, others.replace(']', ", 'agentbridge@local']"));
        assert_eq!([with_our_entry(&added, true), with_our_entry(&added, false)], [added.as_str(), others]);
        assert_eq!(with_our_entry(&with_our_entry("@as []", true), false), "@as []");
    }
}

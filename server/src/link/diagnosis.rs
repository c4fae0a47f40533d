//! Says why a bus cannot be reached, or why no usable plugin answers on it.

use std::collections::HashMap;

use agent_bridge_protocol::{self as protocol, EXTENSION_UUID, OBJECT_PATH};
use rustix::io::Errno;
use zbus::Connection;
use zbus::zvariant::OwnedValue;

use super::BridgeProxy;
use crate::base::failure::{Category, Code, Failure};

const SHELL: &str = "org.gnome.Shell";

/// The shell's `ExtensionState`s.
pub mod state {
    pub const ACTIVE: f64 = 1.0;
    pub const ERROR: f64 = 3.0;
    pub const OUT_OF_DATE: f64 = 4.0;
    pub const ACTIVATING: f64 = 8.0;
}

pub struct ExtensionInfo {
    /// None if the shell has not seen the extension.
    pub state: Option<f64>,
    pub error: String,
}

impl ExtensionInfo {
    fn of(info: &HashMap<String, OwnedValue>) -> Self {
        let error: String = info.get("error").and_then(|error| error.downcast_ref().ok()).unwrap_or_default();
        let state = info.get("state").and_then(|state| state.downcast_ref().ok());
        // While the shell imports an extension's code, it gives the state of an error, with no message.
        let is_loading = state == Some(state::ERROR) && error.is_empty();
        Self { state: if is_loading { Some(state::ACTIVATING) } else { state }, error }
    }
}

pub async fn extension_info(connection: &Connection, uuid: &str) -> zbus::Result<ExtensionInfo> {
    let interface = Some("org.gnome.Shell.Extensions");
    let reply =
        connection.call_method(Some(SHELL), "/org/gnome/Shell", interface, "GetExtensionInfo", &uuid).await?;
    Ok(ExtensionInfo::of(&reply.body().deserialize()?))
}

pub fn explain_no_bus(address: &str, error: &zbus::Error) -> Failure {
    let cause = match error {
        zbus::Error::InputOutput(cause) | zbus::Error::Connection(cause, _) => Errno::from_io_error(cause),
        _ => None,
    };
    let (why, hint) = match cause {
        Some(Errno::PERM) => (
            "a sandbox forbids this process to connect (EPERM)".to_owned(),
            "Run this command outside the sandbox, or use the MCP server, which Codex starts outside it.",
        ),
        Some(Errno::ACCESS) => (
            "this process may not open it (EACCES)".to_owned(),
            "Run this as the user who is logged in to GNOME, and outside any sandbox.",
        ),
        _ => (error.to_string(), "Log in to GNOME as this user, or give --bus, --desktop or --headless."),
    };
    let message = format!("cannot reach a session bus at {address}: {why}");
    Failure::new(Category::PlatformAdapterFailure, "no_session_bus", message, hint)
}

/// Whether the plugin was built from the same contract as this server. The status is read as a plain dictionary,
/// since another build's may lack keys that ours needs.
pub async fn is_same_build(bridge: &BridgeProxy) -> protocol::Result<bool> {
    let status: HashMap<String, OwnedValue> = bridge.inner().call("GetStatus", &()).await?;
    Ok(status.get("build").and_then(|build| build.downcast_ref::<&str>().ok()) == Some(protocol::BUILD))
}

pub fn other_build() -> Failure {
    Failure::new(
        Category::PlatformAdapterFailure,
        Code::OTHER_BUILD,
        "GNOME Shell has loaded the plugin of another build of gnome-agent-bridge than this server's",
        "Log out and in again. For a private desktop, stop it and start it again.",
    )
}

pub async fn explain_absence(connection: &Connection) -> Failure {
    let failure =
        |code, message: &str, hint: &str| Failure::new(Category::PlatformAdapterFailure, code, message, hint);
    let old_ping =
        connection.call_method(Some(SHELL), OBJECT_PATH, Some("org.gnome.AgentBridge"), "Ping", &());
    if old_ping.await.is_ok() {
        return failure(
            Code::new("old_extension"),
            "the old GJS extension (agentbridge/2) is still loaded, and a new login is needed to load this one",
            "Log out and in again. If that does not help, first remove the old copy from \
             ~/.local/share/gnome-shell/extensions/agentbridge@local.",
        );
    }
    let Ok(info) = extension_info(connection, EXTENSION_UUID).await else {
        let hint = "Log in to GNOME, or give --headless for a private desktop.";
        return failure(Code::SHELL_UNREACHABLE, "GNOME Shell is not running on the session bus", hint);
    };
    match info.state {
        None => failure(
            Code::new("extension_missing"),
            "GNOME Shell has not found the extension agentbridge@local",
            "Install it, run `gnome-agent-bridge setup`, and log out and in again.",
        ),
        Some(state::ERROR) => failure(
            Code::EXTENSION_FAILED,
            &format!("the extension failed to load: {}", info.error),
            "Put that right, then log out and in again.",
        ),
        Some(state::OUT_OF_DATE) => failure(
            Code::EXTENSION_FAILED,
            "the extension does not support this version of GNOME",
            "Install a newer gnome-agent-bridge, then log out and in again.",
        ),
        Some(state::ACTIVE | state::ACTIVATING) => failure(
            Code::SHELL_UNREACHABLE,
            "the extension is enabled, but its plugin is not on the bus yet",
            "Try again in a moment. If it persists, see `journalctl --user -b`.",
        ),
        Some(_) => {
            failure(Code::EXTENSION_DISABLED, "the extension is disabled", "Run `gnome-agent-bridge setup`.")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state_with(error: &str) -> Option<f64> {
        let error = OwnedValue::from(zbus::zvariant::Str::from(error));
        let info = [("state".to_owned(), OwnedValue::from(state::ERROR)), ("error".to_owned(), error)];
        ExtensionInfo::of(&HashMap::from(info)).state
    }

    #[test]
    fn an_error_without_a_message_is_an_extension_that_is_still_loading() {
        assert_eq!(state_with(""), Some(state::ACTIVATING));
        assert_eq!(state_with("SyntaxError"), Some(state::ERROR));
    }
}

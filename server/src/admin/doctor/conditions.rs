//! What is special about this machine, or about how the server was started. None of it is a fault by itself.

use std::process::Command;
use std::{env, fs};

use serde::Serialize;

use crate::admin::packaged_clients::{self, LEFT_SNAP};
use crate::admin::setup::Client;

/// The kernel settings that keep a program from making a user namespace: each with the value that bars it, and one
/// that allows it.
const NAMESPACE_SETTINGS: [[&str; 3]; 3] = [
    ["kernel.apparmor_restrict_unprivileged_userns", "1", "0"],
    ["kernel.unprivileged_userns_clone", "0", "1"],
    ["user.max_user_namespaces", "0", "15000"],
];
/// The bit of an input device's properties that says that it lies on a screen.
const DIRECT_INPUT: u32 = 2;

#[derive(Serialize)]
pub(super) struct Condition {
    pub condition: &'static str,
    pub detail: &'static str,
    /// None where the product copes by itself.
    pub fix: Option<String>,
}

pub(super) fn present() -> Vec<Condition> {
    let handled =
        |condition, holds: bool, detail| holds.then_some(Condition { condition, detail, fix: None });
    let to_fix = |condition, fix: Option<String>, detail| {
        fix.is_some().then_some(Condition { condition, detail, fix })
    };
    let register = || "Register it with `setup --client vscode-flatpak`, which starts it outside.".to_owned();
    let conditions = [
        handled(
            "gpu",
            has_gpu(),
            "while an agent acts, fullscreen windows are composited so that the border shows",
        ),
        handled(
            "touchscreen",
            has_touchscreen(),
            "our pointer is removed after use, so that touch mode returns",
        ),
        handled(
            "apparmor",
            has_apparmor_label(),
            "this server has a label that snaps refuse, so it asks them through the shell",
        ),
        handled(
            "snap",
            env::var_os(LEFT_SNAP).is_some(),
            "a snap started this server, and its folders are ignored",
        ),
        handled(
            "wireplumber",
            has_old_wireplumber(),
            "it is 0.4, so private desktops turn hardware off with a Lua file",
        ),
        to_fix(
            "flatpak",
            packaged_clients::is_in_flatpak().then(|| "Start it with `flatpak-spawn --host`.".to_owned()),
            "this server is in a Flatpak sandbox, where it sees neither the desktop nor its settings",
        ),
        to_fix(
            "vscode",
            Client::VscodeFlatpak.has_settings().then(register),
            "VS Code is a Flatpak here, and cannot run this server in its sandbox",
        ),
        to_fix(
            "namespaces",
            namespace_remedy(),
            "user namespaces are restricted, which stops scripts/demo and scripts/test but not this server",
        ),
    ];
    conditions.into_iter().flatten().collect()
}

fn text_of(path: &str) -> String {
    fs::read_to_string(path).unwrap_or_default().trim().to_owned()
}

pub fn has_gpu() -> bool {
    let mut devices = fs::read_dir("/dev/dri").into_iter().flatten().flatten();
    devices.any(|device| device.file_name().to_string_lossy().starts_with("renderD"))
}

fn has_touchscreen() -> bool {
    let devices = text_of("/proc/bus/input/devices");
    let mut properties =
        devices.lines().filter_map(|line| u32::from_str_radix(line.strip_prefix("B: PROP=")?, 16).ok());
    properties.any(|bits| bits & DIRECT_INPUT != 0)
}

fn has_apparmor_label() -> bool {
    !["", "unconfined"].contains(&text_of("/proc/self/attr/apparmor/current").as_str())
}

fn has_old_wireplumber() -> bool {
    let version = Command::new("wireplumber").arg("--version").output();
    version.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains(" 0.4."))
}

fn namespace_remedy() -> Option<String> {
    let bars = |[name, barring, _]: &[&str; 3]| {
        text_of(&format!("/proc/sys/{}", name.replace('.', "/"))) == *barring
    };
    let [name, _, allowing] = NAMESPACE_SETTINGS.into_iter().find(bars)?;
    Some(format!("`sudo sysctl {name}={allowing}` allows them until the next boot."))
}

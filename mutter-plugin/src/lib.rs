//! The part of gnome-agent-bridge that runs inside GNOME Shell. `docs/architecture.md` has the rules
//! that keep it from harming the desktop.

mod apps;
mod bridge;
mod capture;
mod clipboard;
#[allow(unsafe_code)]
mod entry;
mod fault;
mod input;
mod jobs;
mod main_loop;
#[allow(unsafe_code)]
mod mutter;
mod policy;
mod recording;
mod service;
mod session;
mod stub;
mod windows;

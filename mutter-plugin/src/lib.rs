//! The part of gnome-agent-bridge that runs inside GNOME Shell. `docs/architecture.md` has the rules
//! that keep it from harming the desktop.

mod bridge;
mod capture;
#[allow(unsafe_code)]
mod entry;
mod fault;
mod input;
mod jobs;
mod main_loop;
#[allow(unsafe_code)]
mod mutter;
mod policy;
mod service;
mod session;
mod stub;
mod windows;

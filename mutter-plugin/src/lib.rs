//! The part of gnome-agent-bridge that runs inside GNOME Shell. `docs/architecture.md` has the rules
//! that keep it from harming the desktop.

mod accessibility;
mod activity;
mod apps;
mod audit;
mod bridge;
mod capture;
mod clipboard;
#[allow(unsafe_code)]
mod entry;
mod fault;
mod gate;
mod human;
mod input;
mod jobs;
mod kept_connections;
mod main_loop;
#[allow(unsafe_code)]
mod mutter;
mod operator;
mod policy;
mod presence;
mod recording;
mod service;
mod session;
mod settings;
mod shutdown;
mod stub;
mod windows;

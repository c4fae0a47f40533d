//! The `gnome-agent-bridge` command: an MCP server, the same tools as subcommands, and headless desktops.

#![forbid(unsafe_code)]

mod a11y;
mod actions;
mod changes;
mod chat;
mod desktop;
mod doctor;
mod failure;
mod folders;
mod frontends;
mod imaging;
mod json;
mod json_file;
mod limits;
mod media;
#[cfg(any(test, feature = "fuzzing"))]
pub mod parsers;
mod probe;
mod setup;
mod shell;
mod store;
mod tools;
mod trace;
mod view;

use std::process::ExitCode;

pub fn run() -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.expect("a single-threaded runtime needs only a few descriptors");
    let exit_code = runtime.block_on(frontends::cli::run());
    // A read of stdin may never return.
    runtime.shutdown_background();
    exit_code
}

//! The `gnome-agent-bridge` command: an MCP server, the same tools as subcommands, and headless desktops.
//!
//! The modules are layers. From the bottom up, each imports only those before it: `base`, `link`, `elements`,
//! `changes`, `trace`, `tools`, `pipeline`, `opt_in`, `registry`, `admin`, `frontends`, `parsers`. Only `registry`
//! imports `opt_in`.

#![forbid(unsafe_code)]

mod admin;
mod base;
mod changes;
mod elements;
mod frontends;
mod link;
mod opt_in;
#[cfg(any(test, feature = "fuzzing"))]
pub mod parsers;
mod pipeline;
mod registry;
mod tools;
mod trace;

use std::process::ExitCode;

pub fn run() -> ExitCode {
    base::log::start();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.expect("a single-threaded runtime needs only a few descriptors");
    let exit_code = runtime.block_on(frontends::cli::run());
    // A read of stdin may never return.
    runtime.shutdown_background();
    exit_code
}

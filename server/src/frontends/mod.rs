//! The interfaces through which tools are called: MCP, the command line and the guest protocol.

pub mod cli;
pub mod guest;
mod help;
pub mod lines;
mod manuals;
pub mod mcp;
mod options;
mod positionals;
mod relaunch;
mod tool_flags;

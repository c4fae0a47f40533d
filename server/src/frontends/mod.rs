//! The ways in to the tools.

pub mod cli;
mod elsewhere;
mod guest;
mod manuals;
mod mcp;
mod mcp_input;
mod options;
pub mod readable;
mod tool_flags;

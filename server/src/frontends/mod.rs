//! The ways in to the tools.

pub mod cli;
mod elsewhere;
pub mod guest;
mod manuals;
mod mcp;
pub mod mcp_input;
mod options;
pub mod readable;
mod tool_flags;

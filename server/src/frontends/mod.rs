//! The ways in to the tools.

pub mod cli;
mod elsewhere;
pub mod guest;
pub mod lines;
mod manuals;
pub mod mcp;
mod options;
pub mod readable;
mod tool_flags;

//! The ways in to the tools.

pub mod cli;
mod elsewhere;
pub mod guest;
mod help;
pub mod lines;
mod manuals;
pub mod mcp;
mod options;
mod positionals;
mod tool_flags;

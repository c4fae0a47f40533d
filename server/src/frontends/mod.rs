//! The ways in to the tools.

pub mod cli;
mod mcp;
mod readable;
mod tool_flags;

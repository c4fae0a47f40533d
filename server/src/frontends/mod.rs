//! The ways in to the tools.

pub mod cli;
mod mcp;
mod mcp_input;
mod readable;
mod tool_flags;

//! Commands that get a desktop ready or check it. They are not tools, and MCP does not offer them.

pub mod desktop;
pub mod doctor;
pub mod probe;
pub mod setup;

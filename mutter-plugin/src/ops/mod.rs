//! The work that calls ask for. The gate has admitted a call before any of this runs. An operation that waits
//! asks the policy again afterwards, since the screen may have been locked meanwhile.

pub mod accessibility;
pub mod activity;
pub mod apps;
pub mod banner;
pub mod capture;
pub mod clipboard;
pub mod input;
pub mod kept_connections;
pub mod recording;
pub mod windows;

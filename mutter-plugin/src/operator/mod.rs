//! What agents say to the person at the desktop, and hear from them.

pub mod dialog;
pub mod signal;

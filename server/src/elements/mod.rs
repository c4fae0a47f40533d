//! The controls in apps' windows: reading them, and working them.

pub mod a11y;
pub mod actions;

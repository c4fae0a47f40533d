//! The controls in apps' windows: reading them, and working them.

pub mod a11y;
pub mod actions;
pub mod lookup;
pub mod target;
pub mod window_match;

//! Qt.
//!
//! Selecting an option of a closed select only highlights it, so `selects_when_closed` stays off. Qt also leaves its
//! decorations out of a window's size, which `geometry` detects from that size.

use std::time::Duration;

use super::Quirks;
use crate::elements::model::Toolkit;

pub const QUIRKS: Quirks = Quirks {
    toolkit: Toolkit { name: "Qt", action_delay: Duration::from_millis(100), ..Toolkit::PLAIN },
    ..Quirks::NONE
};

/// Whether a toolkit of this version is Qt 5, the only one with that number. Its window coordinates are garbled
/// for a window that is away from the screen's corner, but its screen coordinates are right.
pub fn needs_screen_coordinates(version: &str) -> bool {
    version.starts_with("5.")
}

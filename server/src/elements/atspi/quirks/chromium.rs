//! The quirks of Chromium and Electron apps.

use super::{Cache, Quirks};
use crate::elements::model::{Role, Toolkit};

pub const QUIRKS: Quirks = Quirks {
    toolkit: Toolkit {
        name: "Chromium",
        is_browser: true,
        missing_page_advice: Some(
            "the page is missing; if it has loaded, start the app with --force-renderer-accessibility",
        ),
        selects_when_closed: true,
        ..Toolkit::PLAIN
    },
    cache: Cache::OnlyForSearches,
    page_is_in_device_pixels: true,
    builds_children_on_request: |node| node.role.is(&[Role::DocumentWeb, Role::Frame]),
    ..Quirks::NONE
};

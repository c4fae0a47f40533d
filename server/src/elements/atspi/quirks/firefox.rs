//! Firefox.
//!
//! Firefox also claims to have set a field's text when it has not. That needs no flag here, because `set_value`
//! reads the text back in every toolkit, and types it if nothing has changed.

use super::{Cache, Quirks};
use crate::elements::model::Toolkit;

pub const QUIRKS: Quirks = Quirks {
    toolkit: Toolkit { name: "Gecko", is_browser: true, selects_when_closed: true, ..Toolkit::PLAIN },
    cache: Cache::OnlyForSearches,
    ..Quirks::NONE
};

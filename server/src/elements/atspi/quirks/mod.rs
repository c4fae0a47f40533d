//! How each toolkit departs from what AT-SPI specifies, with one file for each toolkit.
//!
//! To handle a new quirk, change that toolkit's file: set a field of its `QUIRKS`, or mend the nodes that it
//! reports in its `correct_tree` or `correct_positions`. For a new toolkit, add a file, and list it in `ALL`.

mod chromium;
pub mod file_dialogs;
mod firefox;
pub mod gtk3;
mod gtk4;
mod gtk4_alerts;
mod gtk4_padding;
pub mod libreoffice;
pub mod qt;
pub mod shell;
pub mod swing;
pub mod webkit;

use agent_bridge_protocol::Rect;

use crate::elements::model::{Node, Toolkit};

const ALL: [&Quirks; 6] =
    [&chromium::QUIRKS, &firefox::QUIRKS, &gtk3::QUIRKS, &gtk4::QUIRKS, &qt::QUIRKS, &swing::QUIRKS];

pub struct Quirks {
    /// The quirks that matter to code outside this source, such as how to click.
    pub toolkit: Toolkit,
    /// The names, besides `toolkit.name`, of toolkits that have the same quirks.
    pub other_names: &'static [&'static str],
    pub cache: Cache,
    /// Each request that changes something must have a connection to itself.
    pub needs_direct_requests: bool,
    /// It draws each popover on a Wayland surface of its own inside the window, and counts positions from that.
    pub has_popover_surfaces: bool,
    /// Positions in a popup count from the window, as all others do.
    pub popups_share_coordinates: bool,
    /// Positions in a web page are in device pixels, unlike those of the window around it.
    pub page_is_in_device_pixels: bool,
    /// Whether the app builds what is below this node only once it has been asked for the node's attributes.
    pub builds_children_on_request: fn(&Node) -> bool,
    /// Whether to read this node's children one at a time, from the last. An object that is listed twice goes to
    /// the parent that is read first.
    pub reads_children_backwards: fn(&Node) -> bool,
    /// Whether a child of this node may show although its states deny it.
    pub has_children_that_deny_showing: fn(&Node) -> bool,
    /// Whether this node may draw rows that are not among its children.
    pub may_omit_rows: fn(&Node) -> bool,
    /// It draws some menus, such as a select's, on a Wayland surface inside the window instead of in a popup.
    pub has_menu_surfaces: bool,
    /// It draws bubbles, such as a field's suggestions, on such surfaces, and lists them as further toplevels.
    pub has_bubble_surfaces: bool,
    /// Its context menus are nobody's children, and have to be searched for.
    pub hides_context_menus: bool,
    /// Mends each tree after it is read, before its nodes get stage positions and are outlined.
    pub correct_tree: fn(&mut Node),
    /// Sets each node's `correction`. It is given the window's popups, in the toolkit's coordinates.
    pub correct_positions: fn(&mut Node, &[Rect]),
}

/// When to fetch an app's cache of accessibles, which saves several calls for each node.
#[derive(Clone, Copy)]
pub enum Cache {
    Unused,
    /// Fetch it for every read.
    Ready,
    /// Fetch it to read what does not show too, after `Bus::register_with` has made the app fill it. It has all of
    /// the app's widgets, of which there may be thousands.
    AfterRegistering,
    /// Only to search a page by name, because a browser's cache has every node of every tab.
    OnlyForSearches,
}

impl Quirks {
    pub const NONE: Self = Self {
        toolkit: Toolkit::PLAIN,
        other_names: &[],
        cache: Cache::Unused,
        needs_direct_requests: false,
        has_popover_surfaces: false,
        popups_share_coordinates: false,
        page_is_in_device_pixels: false,
        builds_children_on_request: |_| false,
        reads_children_backwards: |_| false,
        has_children_that_deny_showing: |_| false,
        may_omit_rows: |_| false,
        has_menu_surfaces: false,
        has_bubble_surfaces: false,
        hides_context_menus: false,
        correct_tree: |_| {},
        correct_positions: |_, _| {},
    };

    /// `name` is the toolkit's name as an app gives it. The `probe` command shows that.
    pub fn named(name: &str) -> &'static Self {
        let has_name = |quirks: &&Self| quirks.toolkit.name == name || quirks.other_names.contains(&name);
        ALL.into_iter().find(has_name).unwrap_or(&Self::NONE)
    }
}

/// The correction that puts the middle of `rect` on that of `target`.
fn centring(rect: Rect, target: Rect) -> (i32, i32) {
    let (from, to) = (rect.center(), target.center());
    ((to.x - from.x) as i32, (to.y - from.y) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_gtks_differ_only_in_the_case_of_their_names() {
        let needs_direct = |name| Quirks::named(name).needs_direct_requests;
        assert_eq!(["gtk", "GAIL", "GTK", "", "other"].map(needs_direct), [true, true, false, false, false]);
    }
}

//! Works out the CSS padding and border of a GTK 4 widget, which nothing in AT-SPI gives.
//!
//! A widget's size includes its padding, but its children are reported as if there were none. The padding of both
//! sides thus shows as spare room after the children. Where the children do not fill the widget, that room says
//! nothing, and the other axis or the habits of GTK's and libadwaita's own widgets decide.

use agent_bridge_protocol::Rect;

use crate::elements::model::{Node, Role};

/// Spare room up to this, for both sides together, is padding if the other axis has some too.
const USUAL_SPARE: i64 = 28;
/// More spare room than this always comes from the layout.
const MOST_SPARE: i64 = 96;
/// A row of libadwaita ends in an icon and a gap of this width, and the icon is not in the tree.
const UNLISTED_ICON: i64 = 22;
/// The step in which GNOME's styles choose paddings and gaps.
const STYLE_STEP: i64 = 6;
/// The largest padding above a list's first row in GNOME's apps, which is that of Files.
const MOST_ABOVE_ROWS: i64 = 16;
/// The heights of libadwaita's header bar and tab bar, when they are stacked.
const BAR_HEIGHTS: std::ops::RangeInclusive<i32> = 34..=47;

/// The room before and after a widget's children, along one axis.
#[derive(Clone, Copy)]
pub struct Room {
    before: i64,
    after: i64,
}

impl Room {
    pub fn around(content: Rect, own: Rect) -> (Self, Self) {
        let gap = |from: i32, to: i32| i64::from(to) - i64::from(from);
        (
            Self { before: gap(own.x, content.x), after: gap(content.right(), own.right()) },
            Self { before: gap(own.y, content.y), after: gap(content.bottom(), own.bottom()) },
        )
    }

    /// How much more room there is after the children than before them.
    pub fn surplus(self) -> i64 {
        self.after - self.before
    }

    /// The padding of both sides together, if the children are centred or fill the widget.
    fn spare(self) -> i64 {
        match self.surplus() {
            // Centring rounds, and a line may be drawn on one side only.
            -1..=1 => 0,
            spare => spare,
        }
    }

    /// The padding of one side, given that the other axis has `other` on each side.
    fn padding_beside(self, other: i64) -> i64 {
        match self.spare() {
            spare @ 0..=USUAL_SPARE => spare / 2,
            ..0 if (0..=USUAL_SPARE).contains(&self.after) => self.after / 2,
            _ => other,
        }
    }
}

/// Returns the padding at the left and the top of `node`. `children` are those that take up room in it.
pub fn estimate(node: &Node, parent: Role, children: &[&Node]) -> Option<(i32, i32)> {
    let (own, places) = (node.extents?, Vec::from_iter(children.iter().filter_map(|child| child.extents)));
    let (across, down) = Room::around(places.iter().copied().reduce(Rect::union)?, own);
    let roles: Vec<_> = children.iter().map(|child| child.role).collect();
    let (left, top) = match node.role {
        // A flow box has this role too, but is never a scroller's own child.
        Role::Table if parent == Role::ScrollPane => of_grid(own, &places),
        Role::List | Role::ListBox if places.iter().all(|row| row.x == places[0].x) => of_list(across, down),
        // A notebook's tabs have as much padding before them as margin.
        Role::PageTabList if across.spare() > USUAL_SPARE => (across.before.clamp(0, STYLE_STEP), 0),
        Role::PageTabList if down.spare() > USUAL_SPARE => (0, down.before.clamp(0, STYLE_STEP)),
        // The part of libadwaita's entry row that holds its two titles and its text.
        Role::Panel
            if matches!(roles[..], [Role::Label, Role::Label, Role::Text | Role::PasswordText, ..])
                && places.iter().all(|place| place.x == own.x)
                && down.spare() == 0
                && down.before == 0
                && places.last().is_some_and(|text| text.height == own.height) =>
        {
            (STYLE_STEP, 0)
        }
        // A row with one short label, as in a sidebar, has about as much room before that as above it.
        Role::ListItem if across.before == 0 && across.spare() > USUAL_SPARE && down.spare() == 0 => {
            (down.before.clamp(0, 2 * STYLE_STEP), 0)
        }
        // A button or tab centres what it shows.
        Role::Button | Role::ToggleButton | Role::PageTab
            if across.spare() <= MOST_SPARE && down.spare() > 0 =>
        {
            (across.spare().max(0) / 2, down.padding_beside(0))
        }
        Role::Panel | Role::Grouping => of_box(across, down, &places, &roles),
        _ => of_widget(across, down, &places),
    };
    Some((left.try_into().ok()?, top.try_into().ok()?))
}

/// A grid view divides its width into equal columns, whether or not it has items for them all. What is left
/// over is its padding, and less than a pixel for each column.
fn of_grid(own: Rect, cells: &[Rect]) -> (i64, i64) {
    let mut lefts: Vec<_> = cells.iter().map(|cell| i64::from(cell.x) - i64::from(own.x)).collect();
    lefts.sort_unstable();
    lefts.dedup();
    let (width, column) = (i64::from(own.width), i64::from(cells[0].width) + 2 * lefts[0]);
    let pitch = match lefts[..] {
        [first, second, ..] => second - first,
        _ if column > 0 && width % column < width / column => column,
        _ => column + STYLE_STEP,
    };
    if !(1..=width).contains(&column) || pitch < column - 1 {
        return (0, 0);
    }
    let (columns, spare) = ((width - column) / pitch + 1, (width - column) % pitch);
    // Centring a cell in its column can round its margins down by one.
    let in_steps = (spare + 1) / (2 * STYLE_STEP) * STYLE_STEP;
    let padding = if spare - 2 * in_steps <= columns { in_steps } else { (spare - columns / 2) / 2 };
    if spare <= MOST_SPARE { (padding, padding) } else { (0, 0) }
}

/// A list's rows say nothing about its height. They are as far from its top as from its sides.
fn of_list(across: Room, down: Room) -> (i64, i64) {
    let left = if (0..=MOST_SPARE).contains(&across.spare()) { across.spare() / 2 } else { 0 };
    let margin = if down.before >= across.before { 0 } else { across.before.clamp(0, MOST_ABOVE_ROWS) };
    match down.spare() {
        spare @ 0..=USUAL_SPARE if left > 0 && down.before >= 0 => (left, spare / 2),
        _ => (left, left + margin),
    }
}

/// Plain boxes seldom have padding. Spare room on one axis alone is mostly a child's margin.
fn of_box(across: Room, down: Room, places: &[Rect], roles: &[Role]) -> (i64, i64) {
    let holds_bars =
        roles[0] != Role::Label && places.iter().all(|place| BAR_HEIGHTS.contains(&place.height));
    match (across.spare(), down.spare()) {
        // Half is never far off, whichever side the room belongs to.
        (spare @ 8..=16, 0) => (spare / 2, 0),
        (spare @ 17..=USUAL_SPARE, 0) if spare % 2 == 0 && spare != UNLISTED_ICON => (spare / 2, 0),
        // The box around libadwaita's header bar and tab bar.
        (0, STYLE_STEP) if holds_bars => (0, STYLE_STEP / 2),
        (0, _) | (_, 0) => (0, 0),
        _ => on_both_axes(across, down, places),
    }
}

fn of_widget(across: Room, down: Room, places: &[Rect]) -> (i64, i64) {
    match (across.spare(), down.spare()) {
        // A column view's rows reach into its padding, with a negative margin.
        (spare, 0) if across.before == -across.after => (spare.max(0) / 2, 0),
        (spare @ 0..=USUAL_SPARE, 0) => (spare / 2, 0),
        (0, _) | (_, 0) => (0, 0),
        _ => on_both_axes(across, down, places),
    }
}

fn on_both_axes(across: Room, down: Room, places: &[Rect]) -> (i64, i64) {
    let is_usual = |room: Room| (1..=USUAL_SPARE).contains(&room.spare());
    let may_be_padding = |room: Room| (1..=MOST_SPARE).contains(&room.spare()) && room.spare() % 2 == 0;
    // Children that were stretched to the same length fill that axis. Left to themselves, their lengths differ.
    let are_stretched = |room: Room, length: fn(&Rect) -> i32| {
        may_be_padding(room) && places.len() > 1 && places.iter().all(|it| length(it) == length(&places[0]))
    };
    let (left, top) = (across.spare() / 2, down.spare() / 2);
    let starts_at_corner = across.before == 0 && down.before == 0;
    if may_be_padding(across)
        && may_be_padding(down)
        && starts_at_corner
        && (left == top || left > top && left <= 4 * top)
    {
        (left, top)
    } else if is_usual(down) {
        (across.padding_beside(top), top)
    } else if is_usual(across) || (starts_at_corner && are_stretched(across, |place| place.width)) {
        (left, down.padding_beside(left))
    } else {
        (0, 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::elements::model::{Object, StateSet};

    fn padding(role: Role, (width, height): (i32, i32), children: &[[i32; 4]]) -> (i32, i32) {
        let node = |role, &[x, y, width, height]: &[i32; 4]| Node {
            extents: Some(Rect::new(x, y, width, height)),
            ..Node::new(Object::new("", ""), role, String::new(), StateSet::default(), Vec::new())
        };
        let children: Vec<_> = children.iter().map(|place| node(Role::Panel, place)).collect();
        estimate(&node(role, &[0, 0, width, height]), Role::ScrollPane, &Vec::from_iter(&children)).unwrap()
    }

    #[test]
    fn a_grid_s_padding_is_found_however_few_its_items() {
        assert_eq!(padding(Role::Table, (710, 504), &[[10, 0, 144, 132]]), (18, 18));
        assert_eq!(padding(Role::Table, (700, 494), &[[8, 0, 144, 130], [175, 0, 144, 130]]), (18, 18));
        assert_eq!(padding(Role::Table, (603, 400), &[[0, 0, 100, 80], [100, 0, 100, 80]]), (0, 0));
    }

    #[test]
    fn an_axis_that_is_not_filled_follows_the_other() {
        assert_eq!(padding(Role::Panel, (900, 42), &[[0, 0, 34, 34], [34, 0, 60, 34]]), (4, 4));
        assert_eq!(padding(Role::Panel, (300, 500), &[[0, 0, 240, 34], [0, 34, 240, 34]]), (30, 30));
        assert_eq!(padding(Role::List, (180, 504), &[[6, 0, 168, 36], [6, 38, 168, 36]]), (0, 6));
    }

    #[test]
    fn room_that_comes_from_the_layout_is_not_padding() {
        assert_eq!(padding(Role::Panel, (576, 262), &[[0, 0, 576, 226]]), (0, 0));
        assert_eq!(padding(Role::Panel, (71, 50), &[[0, 16, 49, 18]]), (0, 0));
        assert_eq!(padding(Role::Panel, (600, 400), &[[0, 0, 80, 34]]), (0, 0));
    }
}

//! Converts a toolkit's window coordinates to stage coordinates.
//!
//! A toolkit's origin is the window's frame, its buffer with the shadows, or the inside of its decorations.
//! The size that the toolkit reports for the window itself shows which.

use agent_bridge_protocol::{Point, Rect, Window};

use super::quirks::{Quirks, gtk3};
use crate::elements::model::{Node, Role, State};

/// The largest border and title bar that are inferred. Qt leaves both out of a window's size.
const MOST_BORDER: f64 = 12.0;
const MOST_TITLE_BAR: f64 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mapping {
    origin: Point,
    scale: f64,
    /// It is that of a web page with units of its own, which also hold for the frames in that page.
    is_of_page: bool,
}

impl Mapping {
    pub const STAGE: Self = Self { origin: Point { x: 0.0, y: 0.0 }, scale: 1.0, is_of_page: false };

    fn anchored(extents: Rect, at: Point, scale: f64) -> Self {
        Self {
            origin: Point::new(at.x - f64::from(extents.x) * scale, at.y - f64::from(extents.y) * scale),
            scale,
            is_of_page: false,
        }
    }

    /// The size of one of the toolkit's units on the stage.
    pub fn scale(self) -> f64 {
        self.scale
    }

    /// Returns the mapping if `extents` has the size of the window's frame or buffer, at one of the scales.
    fn of_same_size(window: &Window, extents: Rect, scales: &[f64]) -> Option<Self> {
        scales.iter().find_map(|&scale| {
            let is_same = |ours: i32, theirs: i32| {
                (f64::from(ours) - f64::from(theirs) * scale).abs() <= scale.max(1.0)
            };
            let rect = [window.frame, window.buffer]
                .into_iter()
                .find(|rect| is_same(rect.width, extents.width) && is_same(rect.height, extents.height))?;
            Some(Self::anchored(extents, Point::new(rect.x, rect.y), scale))
        })
    }

    /// Returns the mapping for a popup. It allows for the gap above a drop-down list, which GTK 4 leaves out
    /// of the list's height.
    fn of_popup(popup: &Window, extents: Rect, scales: &[f64]) -> Option<Self> {
        let buffer = popup.buffer;
        let below_a_gap = |&scale: &f64| {
            let gap = f64::from(buffer.height) - f64::from(extents.height) * scale;
            let fits = (f64::from(buffer.width) - f64::from(extents.width) * scale).abs() < 1.0
                && (0.0..=MOST_BORDER * scale).contains(&gap);
            fits.then(|| Self::anchored(extents, Point::new(buffer.x, f64::from(buffer.y) + gap), scale))
        };
        Self::of_same_size(popup, extents, scales).or_else(|| scales.iter().find_map(below_a_gap))
    }

    pub fn of_toplevel(window: &Window, extents: Rect, scales: &[f64]) -> Option<Self> {
        let frame = window.frame;
        let inside_decorations = |&scale: &f64| {
            let border = (f64::from(frame.width) - f64::from(extents.width) * scale) / 2.0;
            let title_bar = f64::from(frame.height) - f64::from(extents.height) * scale - border;
            let fits = (0.0..=MOST_BORDER * scale).contains(&border)
                && (0.0..=MOST_TITLE_BAR * scale).contains(&title_bar);
            fits.then(|| {
                Self::anchored(
                    extents,
                    Point::new(f64::from(frame.x) + border, f64::from(frame.y) + title_bar),
                    scale,
                )
            })
        };
        Self::of_same_size(window, extents, scales).or_else(|| scales.iter().find_map(inside_decorations))
    }

    /// Returns the mapping for a page that counts in device pixels, in a window that has this mapping. A page fills
    /// the view that holds it, so their sizes give its scale. Without such a view, `pixels_per_unit` does.
    fn of_page(self, page: Rect, view: Option<Rect>, pixels_per_unit: Option<f64>) -> Option<Self> {
        let measured = view.and_then(|view| {
            let scale = f64::from(view.width) / f64::from(page.width);
            let fills = (f64::from(page.height) * scale - f64::from(view.height)).abs()
                <= 2.0 * self.scale * (1.0 + f64::from(view.height) / f64::from(view.width));
            fills.then(|| Self::anchored(page, Point::new(view.x, view.y), scale))
        });
        let assumed = pixels_per_unit.map(|pixels| Self { scale: self.scale / pixels, ..self });
        measured.or(assumed).map(|mapping| Self { is_of_page: true, ..mapping })
    }

    /// Converts a rectangle of the stage to the toolkit's coordinates.
    pub fn reverse(self, bounds: Rect) -> Rect {
        let origin = Point::new(-self.origin.x / self.scale, -self.origin.y / self.scale);
        Self { origin, scale: 1.0 / self.scale, ..self }.apply(bounds)
    }

    fn apply(self, extents: Rect) -> Rect {
        let scaled = |start: f64, units: i32| (start + f64::from(units) * self.scale).round() as i32;
        let (x, y) = (scaled(self.origin.x, extents.x), scaled(self.origin.y, extents.y));
        Rect::new(
            x,
            y,
            scaled(self.origin.x, extents.right()).saturating_sub(x),
            scaled(self.origin.y, extents.bottom()).saturating_sub(y),
        )
    }
}

/// Gives the nodes of one window, and of its popups, their stage positions.
pub struct StageMapper<'a> {
    pub quirks: &'a Quirks,
    /// The popups that have not been matched with a node yet, oldest first.
    pub popups: Vec<&'a Window>,
    /// The window's scale, or while that is unknown, each one that it may have.
    pub scales: Vec<f64>,
    /// How many device pixels the app is expected to draw for each of its units.
    pub pixels_per_unit: Option<f64>,
    /// The window's popover surfaces. GTK 3 draws each popover on its own surface, and gives positions
    /// relative to that.
    pub popovers: &'a [Rect],
}

impl StageMapper<'_> {
    /// Sets the stage positions of `root`, which is the window itself, and of all the nodes below it.
    pub fn place(&mut self, root: &mut Node, mapping: Mapping, clip: Rect) {
        root.bounds = root.extents.map(|extents| mapping.apply(extents));
        root.visible = Some(clip);
        for child in &mut root.children {
            let popover = self.popover_of(child);
            child.popup = popover.map(|(_, area)| area);
            let (mapping, clip) = popover.unwrap_or((mapping, clip));
            self.place_below(child, root.bounds, mapping, Some(clip));
        }
    }

    fn popover_of(&self, node: &Node) -> Option<(Mapping, Rect)> {
        self.popovers.iter().find_map(|&rect| {
            let surface = Window { frame: rect, buffer: rect, ..Window::default() };
            Some((Mapping::of_same_size(&surface, node.extents?, &self.scales)?, rect))
        })
    }

    /// Positions a toplevel accessible that may be one of the popups. Returns false if it matches none of
    /// them.
    pub fn place_popup(&mut self, root: &mut Node) -> bool {
        let Some((mapping, clip)) = self.claim_popup(root, None) else { return false };
        root.popup = Some(clip);
        self.place(root, mapping, clip);
        true
    }

    pub fn fits_a_popup(&self, node: &Node) -> bool {
        let fits = |extents| {
            self.popups.iter().any(|popup| Mapping::of_popup(popup, extents, &self.scales).is_some())
        };
        may_be_popup(node) && node.extents.is_some_and(fits)
    }

    /// `around` is the mapping of the node's parent. A page's popups may count in the page's units.
    fn claim_popup(&mut self, node: &Node, around: Option<Mapping>) -> Option<(Mapping, Rect)> {
        let extents = node.corrected_extents().filter(|_| !self.popups.is_empty() && may_be_popup(node))?;
        let scales: Vec<_> = around.map(Mapping::scale).into_iter().chain(self.scales.clone()).collect();
        let fitting =
            |(index, popup): (usize, &&Window)| Some((index, Mapping::of_popup(popup, extents, &scales)?));
        let (index, mapping) = self.popups.iter().enumerate().find_map(fitting)?;
        Some((mapping, self.popups.remove(index).frame))
    }

    fn place_below(
        &mut self,
        node: &mut Node,
        parent: Option<Rect>,
        mut mapping: Mapping,
        mut clip: Option<Rect>,
    ) {
        let shares_coordinates = self.quirks.popups_share_coordinates;
        let popup = if shares_coordinates { None } else { self.claim_popup(node, Some(mapping)) };
        if let Some((own, frame)) = popup {
            (mapping, clip, node.popup) = (own, Some(frame), Some(frame));
        }
        let starts_a_page =
            node.role == Role::DocumentWeb && self.quirks.page_is_in_device_pixels && !mapping.is_of_page;
        if let Some(page) = node.extents.filter(|_| starts_a_page) {
            let Some(own) = mapping.of_page(page, parent, self.pixels_per_unit) else {
                return node.mark_misplaced();
            };
            mapping = own;
        }
        node.bounds = node.corrected_extents().map(|extents| mapping.apply(extents));
        if shares_coordinates && matches!(node.role.word(), "menu" | "menuitem") {
            node.popup = self.popup_around(node);
            clip = node.popup.or(clip);
        }
        node.visible = node
            .bounds
            .zip(clip)
            .and_then(|(bounds, clip)| bounds.intersection(clip))
            .filter(|_| node.has(State::Showing));

        if node.role.is(&[Role::ScrollPane, Role::Viewport, Role::DocumentWeb]) && node.bounds.is_some() {
            clip = node.visible;
        }
        let is_open_title = !shares_coordinates && gtk3::is_title_of_open_menu(node);
        let holds_its_popup = node.children.iter().any(|child| self.fits_a_popup(child));
        if popup.is_none() && is_open_title && !self.popups.is_empty() && !holds_its_popup {
            let popup = self.popups.remove(0);
            (mapping.origin, clip) = (Point::new(popup.buffer.x, popup.buffer.y), Some(popup.frame));
            node.children.iter_mut().for_each(|item| item.popup = clip);
        } else if popup.is_none() && is_open_title && self.popups.is_empty() && node.has(State::Selected) {
            // The menu's items claim to be showing before their popup has been drawn. Until it is, they have
            // no position, so treat them as not visible.
            clip = None;
        }
        node.children.iter_mut().for_each(|child| self.place_below(child, node.bounds, mapping, clip));
    }

    /// Returns the frame of the newest popup that has the middle of `node` in it.
    fn popup_around(&self, node: &Node) -> Option<Rect> {
        let middle = node.bounds?.center();
        self.popups.iter().rev().map(|popup| popup.frame).find(|frame| frame.contains(middle))
    }
}

/// The only item of a menu can have the size of that menu, or of its submenu, and yet is neither.
fn may_be_popup(node: &Node) -> bool {
    node.role.word() != "menuitem"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stage_place(toplevel: Rect, scales: &[f64]) -> Option<Rect> {
        let window = Window {
            frame: Rect::new(100, 200, 600, 400),
            buffer: Rect::new(74, 177, 652, 452),
            ..Window::default()
        };
        Mapping::of_toplevel(&window, toplevel, scales)
            .map(|mapping| mapping.apply(Rect::new(30, 40, 10, 10)))
    }

    #[test]
    fn a_page_in_device_pixels_is_measured_against_its_view() {
        let (page, button) = (Rect::new(24, 194, 1000, 500), Rect::new(924, 594, 100, 50));
        let place = |view, pixels| Mapping::STAGE.of_page(page, view, pixels).map(|page| page.apply(button));
        assert_eq!(place(Some(Rect::new(10, 90, 800, 400)), None), Some(Rect::new(730, 410, 80, 40)));
        assert_eq!(place(None, Some(2.0)), Some(Rect::new(462, 297, 50, 25)));
        assert_eq!(place(Some(Rect::new(10, 90, 800, 700)), None), None);
    }

    #[test]
    fn each_toolkit_s_origin_is_found_from_its_size() {
        let cases = [
            ("GTK 4: the frame", Rect::new(0, 0, 600, 400), (130, 240)),
            ("GTK 3: the buffer", Rect::new(0, 0, 652, 452), (104, 217)),
            ("Firefox: the frame, within the buffer", Rect::new(26, 23, 600, 400), (104, 217)),
            ("Qt: inside its decorations", Rect::new(0, 0, 598, 360), (131, 279)),
        ];
        for (toolkit, toplevel, (x, y)) in cases {
            assert_eq!(stage_place(toplevel, &[1.0]), Some(Rect::new(x, y, 10, 10)), "{toolkit}");
        }
        assert_eq!(stage_place(Rect::new(0, 0, 300, 200), &[1.0, 2.0]), Some(Rect::new(160, 280, 20, 20)));
        assert_eq!(stage_place(Rect::new(0, 0, 300, 200), &[1.0]), None);
    }
}

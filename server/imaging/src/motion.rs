//! Tells a screen that is changing from one where only a caret blinks.

use agent_bridge_protocol::Rect;

use super::Picture;

/// The largest sizes of a text caret, in stage units.
const BAR_CARET_WIDTH: i32 = 4;
const BLOCK_CARET_WIDTH: i32 = 24;
const CARET_HEIGHT: i32 = 64;

pub struct Motion {
    /// The picture that new ones are compared with.
    resting: Picture,
    /// The picture after a change the size of a block caret. If it comes again, the change was a blink.
    blinked: Option<Picture>,
}

impl Motion {
    pub fn new(first: Picture) -> Self {
        Self { resting: first, blinked: None }
    }

    /// Returns the area in which `next` has changed, or None if the only change is a blinking caret.
    pub fn observe(&mut self, next: Picture) -> Option<Rect> {
        let area = self.resting.difference(&next)?;
        let is_within = |width| area.width <= width && area.height <= CARET_HEIGHT;
        // A bar caret may fade through many shades, so any change that narrow is ignored.
        if is_within(BAR_CARET_WIDTH)
            || self.blinked.as_ref().is_some_and(|blinked| *blinked.rgba == *next.rgba)
        {
            return None;
        }
        match self.blinked {
            None if is_within(BLOCK_CARET_WIDTH) => self.blinked = Some(next),
            _ => *self = Self::new(next),
        }
        Some(area)
    }
}

impl Picture {
    /// Whether any pixel in `area` differs, however little.
    pub fn differs_in(&self, other: &Self, area: Rect) -> bool {
        let whole = Rect::new(0, 0, self.size.width as i32, self.size.height as i32);
        let Some(area) = area.intersection(whole) else { return false };
        let byte = |x: i32, y: i32| (y * whole.width + x) as usize * 4;
        let mut rows = (area.y..area.bottom()).map(|y| byte(area.x, y)..byte(area.right(), y));
        self.size != other.size || rows.any(|row| self.rgba[row.clone()] != other.rgba[row])
    }

    /// The box around the pixels that differ.
    fn difference(&self, other: &Self) -> Option<Rect> {
        if self.size != other.size {
            return Some(Rect::new(0, 0, other.size.width as i32, other.size.height as i32));
        }
        let (width, ours, theirs) =
            (self.size.width as usize, self.rgba.as_chunks::<4>().0, other.rgba.as_chunks::<4>().0);
        let rows = ours
            .chunks(width)
            .zip(theirs.chunks(width))
            .enumerate()
            .filter(|(_, (ours, theirs))| ours != theirs);
        rows.filter_map(|(y, (ours, theirs))| {
            let differs = |x: &usize| ours[*x] != theirs[*x];
            let (left, right) = ((0..width).find(differs)?, (0..width).rfind(differs)?);
            Some(Rect::new(left as i32, y as i32, (right - left + 1) as i32, 1))
        })
        .reduce(Rect::union)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(width: i32, shades: &[u8]) -> Vec<bool> {
        let look = |shade| Picture::with_box(Rect::new(10, 10, width, 18), shade);
        let mut motion = Motion::new(look(0));
        shades.iter().map(|&shade| motion.observe(look(shade)).is_some()).collect()
    }

    #[test]
    fn only_the_area_is_compared() {
        let [dark, lighter] = [10, 11].map(|shade| Picture::with_box(Rect::new(10, 10, 5, 5), shade));
        let areas = [Rect::new(14, 14, 200, 200), Rect::new(15, 0, 50, 50), Rect::new(-9, -9, 5, 5)];
        assert_eq!(areas.map(|area| dark.differs_in(&lighter, area)), [true, false, false]);
    }

    #[test]
    fn carets_come_to_rest_and_spinners_do_not() {
        assert_eq!(changes(2, &[80, 160, 255, 0]), [false; 4]);
        assert_eq!(changes(9, &[255, 0, 255, 0]), [true, false, false, false]);
        assert_eq!(changes(16, &[80, 160, 255, 0]), [true; 4]);
        assert_eq!(changes(60, &[255, 0, 255, 255]), [true, true, true, false]);
    }
}

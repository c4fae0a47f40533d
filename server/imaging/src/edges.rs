//! Measures how far a control's drawn box is from the bounds that its app reports.

use agent_bridge_protocol::Rect;

use super::Picture;

/// How far from the reported bounds to search, in pixels.
const MOST_SHIFT: i32 = 14;
/// A theme may draw a control up to this many pixels inside its bounds.
const MOST_MARGIN: i32 = 3;
/// The difference between two pixels, summed over red, green and blue, that counts as an edge.
const LEAST_CONTRAST: u32 = 12;

impl Picture {
    /// The larger of the horizontal and vertical distances from `reported` to the drawn box. Returns None if no box
    /// is found, as for a flat control.
    pub fn misplacement(&self, reported: Rect) -> Option<i32> {
        let spans = |length: i32, start: i32, shift: i32, margin: i32| {
            (start + shift + margin, start + length + shift - margin)
        };
        let is_drawn_at = |dx: i32, dy: i32| {
            let margins =
                || (0..=MOST_MARGIN).flat_map(|across| (0..=MOST_MARGIN).map(move |down| (across, down)));
            margins().any(|(across, down)| {
                let ((left, right), (top, bottom)) = (
                    spans(reported.width, reported.x, dx, across),
                    spans(reported.height, reported.y, dy, down),
                );
                // Only the middle third of each side is tested, because the corners may be round.
                let middle = |start: i32, end: i32| start + (end - start) / 3..end - (end - start) / 3;
                [left, right].iter().all(|&x| middle(top, bottom).all(|y| self.differ((x - 1, y), (x, y))))
                    && [top, bottom]
                        .iter()
                        .all(|&y| middle(left, right).all(|x| self.differ((x, y - 1), (x, y))))
            })
        };
        let ring = |reach: i32| {
            (-reach..=reach)
                .flat_map(move |along| [(along, -reach), (along, reach), (-reach, along), (reach, along)])
        };
        let is_large_enough = reported.width.min(reported.height) > 4 * MOST_MARGIN;
        (0..=MOST_SHIFT)
            .filter(|_| is_large_enough)
            .find(|&reach| ring(reach).any(|(dx, dy)| is_drawn_at(dx, dy)))
    }

    fn differ(&self, one: (i32, i32), other: (i32, i32)) -> bool {
        let pixel = |(x, y): (i32, i32)| {
            let (x, y) = (u32::try_from(x).ok().filter(|x| *x < self.size.width)?, usize::try_from(y).ok()?);
            self.rgba.as_chunks::<4>().0.get(y * self.size.width as usize + x as usize)
        };
        pixel(one).zip(pixel(other)).is_some_and(|(one, other)| {
            (0..3).map(|channel| u32::from(one[channel].abs_diff(other[channel]))).sum::<u32>()
                >= LEAST_CONTRAST
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_is_found_where_it_is_drawn() {
        let picture = Picture::with_box(Rect::new(30, 30, 40, 24), 40);
        let off_by = |dx, dy| picture.misplacement(Rect::new(30 + dx, 30 + dy, 40, 24));
        assert_eq!(
            [off_by(0, 0), off_by(7, -6), off_by(-12, 12), off_by(20, 0)],
            [Some(0), Some(7), Some(12), None]
        );
        assert_eq!(picture.misplacement(Rect::new(28, 28, 44, 28)), Some(0));
    }
}

//! Chooses the size of a screenshot.

/// Claude models silently shrink an image with a longer edge, or more tiles, than this. The coordinates that they
/// then give no longer match the image.
const MODEL_EDGE: u32 = 1_568;
const MODEL_TILES: u32 = 1_568;
const TILE_EDGE: u32 = 28;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Copy)]
pub enum Budget {
    /// The largest image that vision models take without shrinking it.
    Model,
    Within(Size),
}

impl Size {
    pub const fn square(edge: u32) -> Self {
        Self { width: edge, height: edge }
    }

    pub fn scaled(self, factor: f64) -> Self {
        let scale = |edge: u32| (f64::from(edge) * factor).round().max(1.0) as u32;
        Self { width: scale(self.width), height: scale(self.height) }
    }

    fn long_edge(self) -> u32 {
        self.width.max(self.height)
    }

    fn tiles(self) -> u32 {
        self.width.div_ceil(TILE_EDGE) * self.height.div_ceil(TILE_EDGE)
    }

    /// The largest size of this shape, and no larger than this, that the budget allows.
    pub fn fitted(self, budget: Budget) -> Self {
        match budget {
            Budget::Within(most) => {
                let room = |most: u32, edge: u32| f64::from(most) / f64::from(edge);
                self.scaled(room(most.width, self.width).min(room(most.height, self.height)).min(1.0))
            }
            Budget::Model => (1..=self.long_edge().min(MODEL_EDGE))
                .rev()
                .map(|edge| self.fitted(Budget::Within(Self::square(edge))))
                .find(|size| size.tiles() <= MODEL_TILES)
                .unwrap_or(Self::square(1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn full_hd_fits_the_model_budget_as_documented() {
        assert_eq!(
            Size { width: 1920, height: 1080 }.fitted(Budget::Model),
            Size { width: 1456, height: 819 }
        );
        assert_eq!(Size { width: 800, height: 600 }.fitted(Budget::Model), Size { width: 800, height: 600 });
    }

    proptest! {
        #[test]
        fn no_size_passes_its_budget(width in 1..20_000_u32, height in 1..20_000_u32, edge in 1..3_000_u32) {
            let size = Size { width, height };
            let for_model = size.fitted(Budget::Model);
            prop_assert!(for_model.long_edge() <= MODEL_EDGE && for_model.tiles() <= MODEL_TILES);
            prop_assert_eq!(size.fitted(Budget::Within(Size::square(edge))).long_edge(), edge.min(size.long_edge()));
        }
    }
}

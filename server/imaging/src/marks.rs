//! Draws labels on a picture.

use std::convert::Infallible;

use agent_bridge_protocol::Rect;
use embedded_graphics::mono_font::MonoTextStyleBuilder;
use embedded_graphics::mono_font::ascii::FONT_7X13_BOLD;
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{PrimitiveStyle, Rectangle};
use embedded_graphics::text::{Baseline, Text};

use super::{Picture, place_in};

/// The labels are yellow, because few themes use that colour and black text reads well on it.
const INK: Rgb888 = Rgb888::new(255, 214, 0);

impl Picture {
    /// Outlines and labels each rectangle. The picture shows `region`; it and the rectangles are in stage units.
    pub fn marked(mut self, region: Rect, labels: &[(String, Rect)]) -> Self {
        let size = self.size;
        let frame = |rect: Rect| {
            let place = place_in(region, size, rect);
            Rectangle::new(
                Point::new(place.x, place.y),
                Size::new(place.width.unsigned_abs(), place.height.unsigned_abs()),
            )
        };
        for (_, rect) in labels {
            let Ok(()) = frame(*rect).into_styled(PrimitiveStyle::with_stroke(INK, 1)).draw(&mut self);
        }
        let style = MonoTextStyleBuilder::new()
            .font(&FONT_7X13_BOLD)
            .text_color(Rgb888::BLACK)
            .background_color(INK)
            .build();
        for (label, rect) in labels {
            let corner = frame(*rect).top_left.component_max(Point::zero());
            let Ok(_) = Text::with_baseline(label, corner, style, Baseline::Top).draw(&mut self);
        }
        self
    }
}

impl OriginDimensions for Picture {
    fn size(&self) -> Size {
        Size::new(self.size.width, self.size.height)
    }
}

impl DrawTarget for Picture {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        let whole = self.bounding_box();
        for Pixel(at, colour) in pixels.into_iter().filter(|pixel| whole.contains(pixel.0)) {
            let index = at.y as usize * self.size.width as usize + at.x as usize;
            self.rgba.as_chunks_mut::<4>().0[index] = [colour.r(), colour.g(), colour.b(), u8::MAX];
        }
        Ok(())
    }
}

//! Turns the plugin's raw layers into one picture of the wanted size.

mod encode;
mod size;

use std::io;

use agent_bridge_protocol::{Capture, Rect, limits};
use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};

pub use self::encode::{DEFAULT_QUALITY, Encoded, Format, REPLY_BYTES};
pub use self::size::{Budget, Size};

/// Rows of premultiplied RGBA.
pub struct Picture {
    size: Size,
    rgba: Vec<u8>,
}

impl Picture {
    pub fn of_capture(Capture { region, layers, .. }: Capture, size: Size) -> io::Result<Self> {
        let mut canvas: Option<Self> = None;
        for layer in layers {
            let place = place_in(region, size, layer.rect);
            let layer_size = Size { width: place.width.unsigned_abs(), height: place.height.unsigned_abs() };
            let painted = Size { width: layer.width, height: layer.height };
            let picture = Self { size: painted, rgba: layer.into_rgba()? }.resized(layer_size)?;
            if canvas.is_none() && layer_size == size {
                canvas = Some(picture);
            } else {
                canvas.get_or_insert_with(|| Self::blank(size)).draw(&picture, place);
            }
        }
        canvas.ok_or_else(|| io::Error::other("the capture has no layers"))
    }

    fn blank(size: Size) -> Self {
        Self { size, rgba: vec![0; size.width as usize * size.height as usize * 4] }
    }

    /// A PNG or JPEG file, fitted to a budget.
    pub fn preview(file: &[u8], budget: Budget) -> io::Result<Encoded> {
        let mut reader = image::ImageReader::new(io::Cursor::new(file)).with_guessed_format()?;
        let mut bounds = image::Limits::default();
        bounds.max_alloc = Some(limits::CAPTURE_PIXELS * 4);
        reader.limits(bounds);
        let decoded = reader.decode().map_err(io::Error::other)?.into_rgba8();
        let size = Size { width: decoded.width(), height: decoded.height() };
        let mut picture = Self { size, rgba: decoded.into_raw() };
        // On white, where dark marks on a clear background can be seen.
        for pixel in picture.rgba.as_chunks_mut::<4>().0 {
            let alpha = u16::from(pixel[3]);
            *pixel = pixel.map(|channel| (u16::from(channel) * alpha / 255 + 255 - alpha) as u8);
        }
        picture.resized(size.fitted(budget))?.encode(None, DEFAULT_QUALITY)
    }

    fn resized(self, size: Size) -> io::Result<Self> {
        if size == self.size {
            return Ok(self);
        }
        let source = ImageRef::new(self.size.width, self.size.height, &self.rgba, PixelType::U8x4)
            .map_err(io::Error::other)?;
        let mut resized = Image::new(size.width, size.height, PixelType::U8x4);
        let options =
            ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom)).use_alpha(false);
        Resizer::new().resize(&source, &mut resized, &options).map_err(io::Error::other)?;
        Ok(Self { size, rgba: resized.into_vec() })
    }

    /// Lays `top`, which has the size of `place`, over this picture.
    fn draw(&mut self, top: &Self, place: Rect) {
        let whole = Rect::new(0, 0, self.size.width as i32, self.size.height as i32);
        let Some(shared) = place.intersection(whole) else { return };
        let row = |rect: Rect, y: i32| {
            let start = (y - rect.y) as usize * rect.width as usize + (shared.x - rect.x) as usize;
            start..start + shared.width as usize
        };
        for y in shared.y..shared.bottom() {
            let below = &mut self.rgba.as_chunks_mut::<4>().0[row(whole, y)];
            for (below, above) in below.iter_mut().zip(&top.rgba.as_chunks::<4>().0[row(place, y)]) {
                let shows_through = 255 - u16::from(above[3]);
                for (below, above) in below.iter_mut().zip(above) {
                    *below = above.saturating_add((u16::from(*below) * shows_through / 255) as u8);
                }
            }
        }
    }
}

/// The pixels that `rect` takes up in a picture of `region`.
fn place_in(region: Rect, size: Size, rect: Rect) -> Rect {
    let column =
        |x: i32| (f64::from(x - region.x) * f64::from(size.width) / f64::from(region.width)).round() as i32;
    let row =
        |y: i32| (f64::from(y - region.y) * f64::from(size.height) / f64::from(region.height)).round() as i32;
    let (x, y) = (column(rect.x), row(rect.y));
    Rect::new(x, y, (column(rect.right()) - x).max(1), (row(rect.bottom()) - y).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layer_is_blended_and_clipped_at_the_edge() {
        let mut canvas =
            Picture { size: Size { width: 2, height: 1 }, rgba: vec![200, 0, 0, 255, 200, 0, 0, 255] };
        let half_blue = Picture { size: Size::square(2), rgba: [0, 0, 128, 128].repeat(4) };
        canvas.draw(&half_blue, Rect::new(1, -1, 2, 2));
        assert_eq!(canvas.rgba, [200, 0, 0, 255, 99, 0, 128, 255]);
    }

    #[test]
    fn noise_comes_as_a_jpeg_that_fits_a_reply_unless_png_is_asked_for() {
        let mut noise = Picture::blank(Size { width: 1456, height: 819 });
        let mut seed = 1_u32;
        noise.rgba.fill_with(|| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (seed >> 24) as u8
        });
        let automatic = noise.encode(None, 80).unwrap();
        assert!(automatic.format == Format::Jpeg && automatic.bytes.len() <= REPLY_BYTES);
        assert!(noise.encode(Some(Format::Png), 80).unwrap().bytes.starts_with(b"\x89PNG"));
    }
}

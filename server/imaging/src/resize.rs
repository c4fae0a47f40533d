//! Scales a picture in bands of rows. A band fits the processor's cache, several threads can each take one, and
//! the whole source never has to be copied into memory.

use std::io;
use std::num::NonZero;
use std::sync::{Mutex, PoisonError};

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};

use super::{Picture, Size};

const BAND_ROWS: usize = 48;
/// How far Catmull-Rom looks to either side, in the coarser picture's pixels.
const FILTER_REACH: f64 = 2.0;
const MOST_THREADS: usize = 4;

/// `read(buffer, offset)` fills the buffer with the source's RGBA bytes, starting at that byte offset.
pub fn resized(
    from: Size,
    to: Size,
    read: impl Fn(&mut [u8], usize) -> io::Result<()> + Sync,
) -> io::Result<Picture> {
    let mut picture = Picture::blank(to)?;
    if from == to {
        return read(&mut picture.rgba, 0).map(|()| picture);
    }
    let (from_stride, to_stride) = (from.width as usize * 4, to.width as usize * 4);
    let step = f64::from(from.height) / f64::from(to.height);
    let margin = FILTER_REACH * step.max(1.0) + 1.0;
    let bands = Mutex::new(picture.rgba.chunks_mut(BAND_ROWS * to_stride).enumerate());
    let next_band = || bands.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || -> io::Result<()> {
        let (mut resizer, mut rows) = (Resizer::new(), Vec::new());
        while let Some((index, band)) = next_band() {
            let band_rows = band.len() / to_stride;
            let (top, height) = ((index * BAND_ROWS) as f64 * step, band_rows as f64 * step);
            let (first, end) =
                ((top - margin) as u32, from.height.min((top + height + margin).ceil() as u32));
            rows.resize((end - first) as usize * from_stride, 0);
            read(&mut rows, first as usize * from_stride)?;

            let source =
                ImageRef::new(from.width, end - first, &rows, PixelType::U8x4).map_err(io::Error::other)?;
            let mut target = Image::from_slice_u8(to.width, band_rows as u32, band, PixelType::U8x4)
                .map_err(io::Error::other)?;
            let top = top - f64::from(first);
            // Rounding must not take the last band past the end.
            let height = height.min((f64::from(end - first) - top) * (1.0 - 1e-12));
            let options = ResizeOptions::new()
                .resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom))
                .use_alpha(false)
                .crop(0.0, top, from.width.into(), height);
            resizer.resize(&source, &mut target, &options).map_err(io::Error::other)?;
        }
        Ok(())
    };
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
    std::thread::scope(|scope| {
        let helpers: Vec<_> =
            (1..threads).flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, work)).collect();
        work()?;
        helpers
            .into_iter()
            .try_for_each(|helper| helper.join().map_err(|_| io::Error::other("scaling failed"))?)
    })?;
    Ok(picture)
}

pub fn resized_from(rgba: &[u8], from: Size, to: Size) -> io::Result<Picture> {
    resized(from, to, |rows, offset| {
        rows.copy_from_slice(&rgba[offset..offset + rows.len()]);
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn bands_leave_no_seam(from in 1..600_u32, to in 1..600_u32) {
            let [from, to] = [(7, from), (5, to)].map(|(width, height)| Size { width, height });
            let noise = Picture::noise(from);
            let mut whole = Image::new(to.width, to.height, PixelType::U8x4);
            let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom)).use_alpha(false);
            let source = ImageRef::new(from.width, from.height, &noise.rgba, PixelType::U8x4).unwrap();
            Resizer::new().resize(&source, &mut whole, &options).unwrap();
            let banded = resized_from(&noise.rgba, from, to).unwrap().rgba;
            prop_assert!(banded.iter().zip(whole.buffer()).all(|(one, other)| one.abs_diff(*other) <= 2));
        }
    }
}

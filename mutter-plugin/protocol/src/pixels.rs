//! Reads and blends captured layers, and writes PNG. This is slow, so it must never run on the shell's main
//! thread.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;

use crate::{Layer, Rect, limits};

const PNG_CHUNK_BYTES: usize = 64 << 10;

impl Layer {
    pub fn into_file(self) -> io::Result<File> {
        if u64::from(self.width) * u64::from(self.height) > limits::CAPTURE_PIXELS {
            return Err(io::Error::other("the capture is larger than any that the plugin makes"));
        }
        Ok(File::from(OwnedFd::from(self.pixels)))
    }

    pub fn into_rgba(self) -> io::Result<Vec<u8>> {
        let length = self.width as usize * self.height as usize * 4;
        let file = self.into_file()?;
        let mut rgba = vec![0; length];
        file.read_exact_at(&mut rgba, 0).map(|()| rgba)
    }
}

/// Lays `top`, whose pixels fill `place`, over `canvas`, whose pixels fill `whole`.
pub fn blend(canvas: &mut [u8], whole: Rect, top: &[u8], place: Rect) {
    let Some(shared) = place.intersection(whole) else { return };
    let row = |rect: Rect, y: i32| {
        let start = (y - rect.y) as usize * rect.width as usize + (shared.x - rect.x) as usize;
        start..start + shared.width as usize
    };
    for y in shared.y..shared.bottom() {
        let below = &mut canvas.as_chunks_mut::<4>().0[row(whole, y)];
        for (below, above) in below.iter_mut().zip(&top.as_chunks::<4>().0[row(place, y)]) {
            let shows_through = 255 - u16::from(above[3]);
            for (below, above) in below.iter_mut().zip(above) {
                *below = above.saturating_add((u16::from(*below) * shows_through / 255) as u8);
            }
        }
    }
}

/// Encodes the pixels as an RGB PNG. Their alpha is premultiplied, so dropping it puts the picture on black.
pub fn encode_png(rgba: &[u8], width: u32, height: u32) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    // Use one fixed filter, because trying every filter on every row gains little on a desktop's picture.
    encoder.set_filter(png::Filter::Paeth);
    let mut writer = encoder.write_header()?;
    let (mut rows, mut rgb) = (writer.stream_writer_with_size(PNG_CHUNK_BYTES)?, vec![0; width as usize * 3]);
    for row in rgba.chunks(width as usize * 4) {
        for (to, from) in rgb.as_chunks_mut::<3>().0.iter_mut().zip(row.as_chunks::<4>().0) {
            *to = [from[0], from[1], from[2]];
        }
        rows.write_all(&rgb)?;
    }
    rows.finish()?;
    writer.finish()?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layer_is_blended_and_clipped_at_the_edge() {
        let (mut canvas, half_blue) = ([200, 0, 0, 255].repeat(2), [0, 0, 128, 128].repeat(4));
        blend(&mut canvas, Rect::new(0, 0, 2, 1), &half_blue, Rect::new(1, -1, 2, 2));
        assert_eq!(canvas, [200, 0, 0, 255, 99, 0, 128, 255]);
    }
}

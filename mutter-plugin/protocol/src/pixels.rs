//! Reading a captured layer, and writing pixels as PNG. Never on the shell's main thread.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;

use crate::{Layer, limits};

impl Layer {
    pub fn into_rgba(self) -> io::Result<Vec<u8>> {
        let area = u64::from(self.width) * u64::from(self.height);
        if area > limits::CAPTURE_PIXELS {
            return Err(io::Error::other("the capture is larger than any that the plugin makes"));
        }
        let mut rgba = vec![0; area as usize * 4];
        File::from(OwnedFd::from(self.pixels)).read_exact_at(&mut rgba, 0)?;
        Ok(rgba)
    }
}

/// Dropping the premultiplied alpha lays the picture on black.
pub fn encode_png(rgba: &[u8], width: u32, height: u32) -> io::Result<Vec<u8>> {
    let mut rgb = vec![0; rgba.len() / 4 * 3];
    for (to, from) in rgb.as_chunks_mut::<3>().0.iter_mut().zip(rgba.as_chunks::<4>().0) {
        *to = [from[0], from[1], from[2]];
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&rgb)?;
    writer.finish()?;
    Ok(bytes)
}

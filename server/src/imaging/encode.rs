//! PNG and JPEG.

use super::Picture;

/// In base64 this is just under the 1 MB that Claude Desktop takes in one result.
pub const REPLY_BYTES: usize = 700_000;
const QUALITY_STEP: u8 = 15;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Png,
    Jpeg,
}

pub struct Encoded {
    pub format: Format,
    pub bytes: Vec<u8>,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpeg",
        }
    }

    pub fn mime_type(self) -> String {
        format!("image/{}", self.name())
    }
}

impl Picture {
    /// With no format, PNG; or, if that would be too large for a reply, a JPEG that is not.
    pub fn encode(&self, format: Option<Format>, mut quality: u8) -> std::io::Result<Encoded> {
        if format != Some(Format::Jpeg) {
            let bytes = self.png()?;
            if format.is_some() || bytes.len() <= REPLY_BYTES {
                return Ok(Encoded { format: Format::Png, bytes });
            }
        }
        loop {
            let bytes = self.jpeg(quality)?;
            if format.is_some() || bytes.len() <= REPLY_BYTES || quality <= QUALITY_STEP {
                return Ok(Encoded { format: Format::Jpeg, bytes });
            }
            quality -= QUALITY_STEP;
        }
    }

    fn png(&self) -> std::io::Result<Vec<u8>> {
        // Dropping premultiplied alpha lays the picture on black.
        let mut rgb = vec![0; self.rgba.len() / 4 * 3];
        for (to, from) in rgb.as_chunks_mut::<3>().0.iter_mut().zip(self.rgba.as_chunks::<4>().0) {
            *to = [from[0], from[1], from[2]];
        }
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size.width, self.size.height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&rgb)?;
        writer.finish()?;
        Ok(bytes)
    }

    fn jpeg(&self, quality: u8) -> std::io::Result<Vec<u8>> {
        let edge = |pixels: u32| u16::try_from(pixels).map_err(std::io::Error::other);
        let mut bytes = Vec::new();
        jpeg_encoder::Encoder::new(&mut bytes, quality)
            .encode(
                &self.rgba,
                edge(self.size.width)?,
                edge(self.size.height)?,
                jpeg_encoder::ColorType::Rgba,
            )
            .map_err(std::io::Error::other)?;
        Ok(bytes)
    }
}

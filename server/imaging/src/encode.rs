//! Encodes a picture as PNG or JPEG.

use super::Picture;

/// The largest image for a reply. In base64 it is just under the 1 MB that Claude Desktop takes in one result.
pub const REPLY_BYTES: usize = 700_000;
pub const DEFAULT_QUALITY: u8 = 80;
const QUALITY_STEP: u8 = 15;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Png,
    Jpeg,
}

#[derive(Clone)]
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
    /// With no `format` this gives a PNG, unless that is too large for a reply. It then gives a JPEG, and lowers
    /// the quality until that fits.
    pub fn encode(&self, format: Option<Format>, mut quality: u8) -> std::io::Result<Encoded> {
        if format == Some(Format::Png) || (format.is_none() && self.may_fit_as_png()?) {
            let bytes = agent_bridge_protocol::encode_png(&self.rgba, self.size.width, self.size.height)?;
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

    /// Estimates the PNG's size from a sample of rows, so that no time is spent encoding a photograph that cannot fit.
    fn may_fit_as_png(&self) -> std::io::Result<bool> {
        const RUN_ROWS: usize = 6;
        const ONE_RUN_IN: usize = 20;
        if self.rgba.len() <= REPLY_BYTES {
            return Ok(true);
        }
        let stride = self.size.width as usize * 4;
        let sample = self.rgba.chunks(stride * RUN_ROWS).step_by(ONE_RUN_IN).collect::<Vec<_>>().concat();
        let bytes =
            agent_bridge_protocol::encode_png(&sample, self.size.width, (sample.len() / stride) as u32)?;
        Ok(bytes.len() * (self.rgba.len() / sample.len()) <= 2 * REPLY_BYTES)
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

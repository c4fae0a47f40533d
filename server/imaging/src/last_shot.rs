//! A cache of the last screenshot. The plugin gives each capture a stamp, and later says whether the screen has
//! changed since that stamp. While it has not, the encoded image is used again.

use agent_bridge_protocol::Rect;

use super::{Encoded, Format, REPLY_BYTES, Size};

/// The options that an image was made with. A cached image serves only a request with the same options.
#[derive(Clone, Copy, PartialEq)]
pub struct Recipe {
    pub area: Rect,
    pub size: Size,
    pub format: Option<Format>,
    pub quality: u8,
}

#[derive(Clone)]
pub struct LastShot {
    pub recipe: Recipe,
    pub stamp: u64,
    pub image: Encoded,
}

impl LastShot {
    /// Returns None if the image is too large to keep in memory while the server is idle.
    pub fn of(recipe: Recipe, stamp: u64, image: &Encoded) -> Option<Self> {
        (image.bytes.len() <= 4 * REPLY_BYTES).then(|| Self { recipe, stamp, image: image.clone() })
    }
}

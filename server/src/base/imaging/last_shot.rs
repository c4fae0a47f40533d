//! The last screenshot, which serves again for as long as the plugin vouches for its stamp.

use agent_bridge_protocol::Rect;

use super::{Encoded, Format, REPLY_BYTES, Size};

/// All that makes an image out of the screen.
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
    /// None for one that is too large to keep while idle.
    pub fn of(recipe: Recipe, stamp: u64, image: &Encoded) -> Option<Self> {
        (image.bytes.len() <= 4 * REPLY_BYTES).then(|| Self { recipe, stamp, image: image.clone() })
    }
}

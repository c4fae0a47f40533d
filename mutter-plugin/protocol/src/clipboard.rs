//! What is on a clipboard.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use zbus::zvariant::Type;

use crate::{Error, Result, limits, words};

/// The types that plain text is offered in, best first.
pub const TEXT_TYPES: [&str; 3] = ["text/plain;charset=utf-8", "UTF8_STRING", "text/plain"];

words! {
    pub enum Selection {
        Clipboard,
        /// The selected text, which a middle click pastes.
        Primary,
    }
}

/// One piece of content, and the MIME types that it is offered as.
#[derive(Clone, Serialize, Deserialize, Type)]
pub struct Offer {
    pub mime_types: Vec<String>,
    pub data: ByteBuf,
}

impl Offer {
    pub fn new(mime_types: &[&str], data: impl Into<Vec<u8>>) -> Self {
        Self { mime_types: mime_types.iter().map(ToString::to_string).collect(), data: ByteBuf::from(data) }
    }

    pub fn check_all(offers: &[Self]) -> Result<()> {
        let mime_types = || offers.iter().flat_map(|offer| &offer.mime_types);
        limits::check_size(
            "the clipboard",
            mime_types().count().max(offers.len()),
            limits::CLIPBOARD_TYPES,
            "types",
        )?;
        let bytes = offers.iter().map(|offer| offer.data.len()).sum();
        limits::check_size("the clipboard", bytes, limits::CLIPBOARD_BYTES, "bytes")?;
        mime_types().try_for_each(|mime_type| check_mime_type(mime_type))
    }
}

pub fn check_mime_type(mime_type: &str) -> Result<()> {
    limits::check_size("mime_type", mime_type.len(), limits::MIME_TYPE_BYTES, "bytes")?;
    if mime_type.is_empty() || mime_type.contains(char::is_control) {
        return Err(Error::invalid("mime_type is not valid", "Give one such as text/html or image/png."));
    }
    Ok(())
}

/// The best of the offered types to read plain text from.
pub fn text_type_among(offered: &[impl AsRef<str>]) -> Option<&str> {
    let find =
        |wanted: &str| offered.iter().map(AsRef::as_ref).find(|offered| offered.eq_ignore_ascii_case(wanted));
    TEXT_TYPES.into_iter().find_map(find)
}

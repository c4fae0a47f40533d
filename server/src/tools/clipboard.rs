//! The tools that read and set the clipboard.

use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;

use agent_bridge_imaging::Picture;
use agent_bridge_protocol::clipboard::{Offer, Selection, TEXT_TYPES, text_type_among};
use agent_bridge_protocol::{Access, ErrorKind, limits, output_file, tools};
use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Behavior, Call, Tool};
use crate::base::failure::{Failure, Result};
use crate::base::fields::{Effect, Field};
use crate::base::paging::text_page;
use crate::base::reply::Reply;
use crate::base::secret::Secret;
use crate::base::{blocking, naming, paths};
use crate::link::BridgeProxy;

/// The most bytes of content in a reply. This leaves room for the list of types.
const CONTENT_BUDGET: usize = limits::RESULT_BYTES - 4_000;
const TYPES_SHOWN: usize = 32;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Which {
    Clipboard,
    Primary,
}

fn selection(which: Option<Which>) -> Selection {
    if let Some(Which::Primary) = which { Selection::Primary } else { Selection::Clipboard }
}

/// Read the clipboard: its text, or else its image, or the type asked for.
#[derive(Deserialize, JsonSchema)]
pub struct ClipboardGet {
    /// Default clipboard; primary is the selected text.
    selection: Option<Which>,
    /// The type to read, such as text/html.
    mime_type: Option<String>,
    /// Return the exact bytes, as base64.
    base64: Option<bool>,
    /// Write the exact bytes to this file instead.
    save_path: Option<String>,
    /// The byte at which to continue cut content.
    offset: Option<usize>,
}

impl Tool for ClipboardGet {
    const NAME: &str = tools::CLIPBOARD_GET;
    const ACCESS: Access = Access::SensitiveRead;
    const BEHAVIOR: Behavior = Behavior { has_side_effects: true, ..Behavior::DEFAULT };

    fn access(&self) -> Access {
        if self.save_path.is_some() { Access::FileWrite } else { Self::ACCESS }
    }

    async fn run(self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        match self.read(call, bridge).await {
            // Something else was copied between listing the types and reading one, so try again.
            Err(failure) if failure.is(ErrorKind::NoSuchClipboardType) && self.mime_type.is_none() => {
                self.read(call, bridge).await
            }
            outcome => outcome,
        }
    }
}

impl ClipboardGet {
    async fn read(&self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let selection = selection(self.selection);
        let save_path = self.save_path.as_deref().map(paths::absolute).transpose()?;

        let types = bridge.list_clipboard_types(selection).await?;
        let shown: Vec<_> =
            types.iter().take(TYPES_SHOWN).map(|mime_type| naming::shortened(mime_type)).collect();
        let reply = Reply::new(json!({ "selection": selection, "mime_types": shown }));
        let image_type =
            || types.iter().find(|offered| *offered == "image/png").or(types.first()).map(String::as_str);
        let mime_type = self.mime_type.as_deref().or_else(|| text_type_among(&types)).or_else(image_type);
        // If the clipboard is empty but a file was asked for, read text anyway, to get the plugin's error.
        let Some(mime_type) = mime_type.or(save_path.as_ref().map(|_| TEXT_TYPES[0])) else {
            return Ok(reply.with("empty", true));
        };

        let data = bridge.read_clipboard(selection, mime_type).await?.into_vec();
        call.job.note_length(data.len());
        let reply = reply.with("mime_type", mime_type).with("bytes", data.len());
        if let Some(path) = save_path {
            let reply = reply.field(Field::SavedTo(Some(path.to_string_lossy().into_owned())));
            return blocking(move || Ok(output_file::save(&path, &data)?)).await.map(|()| reply);
        }
        let (exact, offset) = (self.base64 == Some(true), self.offset.unwrap_or(0).min(data.len()));
        if !exact && mime_type.starts_with("image/") {
            let (copy, budget) = (data.clone(), call.server.image_budget());
            if let Ok(image) = blocking(move || Ok(Picture::preview(&copy, budget))).await? {
                return Ok(Reply { image: Some(image), ..reply }
                    .notes(["a preview; base64 or save_path gives the exact bytes".to_owned()]));
            }
        }
        let budget = if call.server.limits_reply_size { CONTENT_BUDGET } else { usize::MAX };
        let (reply, end) = match std::str::from_utf8(&data).ok().filter(|text| !exact && !text.contains('\0'))
        {
            Some(text) => {
                let (part, end) = text_page(text, offset, budget);
                (reply.with("text", part), end)
            }
            None => {
                let end = data.len().min(offset.saturating_add(budget / 4 * 3));
                (reply.with("base64", BASE64_STANDARD.encode(&data[offset..end])), end)
            }
        };
        Ok(reply.notes(
            (end < data.len()).then(|| format!("the content is cut; get the rest with offset: {end}")),
        ))
    }
}

/// Put text, an image or any data on the clipboard. It stays after this server exits.
#[derive(Deserialize, JsonSchema)]
pub struct ClipboardSet {
    /// The text to put there.
    text: Option<Secret>,
    /// Data, as base64; offered beside text if both are given.
    base64: Option<Secret>,
    /// A file to take the data from.
    path: Option<String>,
    /// The data's type; needed unless it is plain text or a common image.
    mime_type: Option<String>,
    /// Default clipboard; primary is what a middle click pastes.
    selection: Option<Which>,
    /// Empty it instead.
    clear: Option<bool>,
}

impl Tool for ClipboardSet {
    const NAME: &str = tools::CLIPBOARD_SET;
    const ACCESS: Access = Access::Act;

    async fn run(self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let selection = selection(self.selection);
        let offers = blocking(move || self.offers()).await?;
        // Check the size before sending, because the bus closes the connection on a message over its own
        // limit.
        Offer::check_all(&offers)?;
        let bytes: usize = offers.iter().map(|offer| offer.data.len()).sum();
        let wanted: Vec<_> = offers.iter().flat_map(|offer| offer.mime_types.clone()).collect();
        let types = bridge.set_clipboard(call.job.options(), selection, offers).await?;
        let effect =
            if wanted.iter().all(|wanted| types.contains(wanted)) { Effect::Confirmed } else { Effect::Sent };
        Ok(Reply::new(json!({ "selection": selection, "mime_types": types, "bytes": bytes })).effect(effect))
    }
}

impl ClipboardSet {
    fn offers(self) -> Result<Vec<Offer>> {
        let data = match (self.base64, self.path) {
            (Some(_), Some(_)) => {
                return Err(Failure::invalid("base64 does not go with path", "Give one of them."));
            }
            (Some(encoded), _) => {
                let decoded = BASE64_STANDARD.decode(encoded.expose().replace(char::is_whitespace, ""));
                Some(decoded.map_err(|_| {
                    Failure::invalid("base64 is not valid", "Give standard base64, with its padding.")
                })?)
            }
            (_, Some(path)) => Some(read_file(&path)?),
            _ => None,
        };
        if (self.clear == Some(true)) == (self.text.is_some() || data.is_some()) {
            return Err(Failure::invalid(
                "there must be content, or clear, but not both",
                "Give text, base64 or path; or clear: true.",
            ));
        }
        let offer = |mime_type: &str, data: Vec<u8>| match text_type_among(&[mime_type]) {
            Some(_) => Offer::new(&TEXT_TYPES, data),
            None => Offer::new(&[mime_type], data),
        };
        let text_type = self.mime_type.as_deref().filter(|_| data.is_none()).unwrap_or(TEXT_TYPES[0]);
        let mut offers =
            Vec::from_iter(self.text.map(|text| offer(text_type, text.into_exposed().into_bytes())));
        if let Some(data) = data {
            let unknown =
                || Failure::invalid("the data's type is not known", "Give mime_type, such as text/plain.");
            offers.insert(
                0,
                offer(self.mime_type.as_deref().or(output_file::kind_of(&data)).ok_or_else(unknown)?, data),
            );
        }
        Ok(offers)
    }
}

fn read_file(path: &str) -> Result<Vec<u8>> {
    let path = paths::absolute(path)?;
    let read = || {
        // Without NONBLOCK, opening a pipe would hang.
        let file = std::fs::File::options()
            .read(true)
            .custom_flags(rustix::fs::OFlags::NONBLOCK.bits().cast_signed())
            .open(&path)?;
        let size = Some(file.metadata()?)
            .filter(|metadata| metadata.is_file())
            .ok_or(std::io::Error::other("it is not a regular file"))?
            .len();
        let mut data = Vec::new();
        file.take(limits::CLIPBOARD_BYTES as u64).read_to_end(&mut data).map(|_| (size, data))
    };
    let (size, data) = read().map_err(|error| {
        Failure::invalid(format!("cannot read {path:?}: {error}"), "Give a file that exists.")
    })?;
    limits::check_size("the file", size as usize, limits::CLIPBOARD_BYTES, "bytes")?;
    Ok(data)
}

//! Puts our entry in a client's configuration, and changes nothing else in it. Pure.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;
use toml_edit::{Array, DocumentMut, Item, Table};

pub const SERVER: &str = env!("CARGO_PKG_NAME");
const BOM: &str = "\u{feff}";

#[derive(Clone, Copy)]
pub enum Format {
    /// Comments are allowed.
    Json {
        servers: &'static str,
        says_type: bool,
    },
    Toml,
}

pub struct Launch<'a> {
    pub program: &'a str,
    pub flags: &'a [String],
}

impl Format {
    /// With no launch, removes the entry. What else the user has put in the entry stays; and with no flags, so do its old ones, which may be limits.
    pub fn edited(self, text: &str, launch: Option<&Launch<'_>>) -> Result<String, String> {
        let (mark, body) = text.strip_prefix(BOM).map_or(("", text), |body| (BOM, body));
        let edited = match self {
            Self::Json { servers, says_type } => json(body, servers, says_type, launch)?,
            Self::Toml => toml(body, launch)?,
        };
        Ok(edited.map_or(text.to_owned(), |edited| format!("{mark}{edited}")))
    }
}

/// None if there is nothing to change.
fn json(
    text: &str,
    key: &str,
    says_type: bool,
    launch: Option<&Launch<'_>>,
) -> Result<Option<String>, String> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..Default::default()
    };
    let root = CstRootNode::parse(text, &options).map_err(|error| error.to_string())?;
    let top = root.object_value_or_create().ok_or("it is not an object")?;
    let Some(Launch { program, flags }) = launch else {
        let entry = top.object_value(key).and_then(|servers| servers.get(SERVER));
        return Ok(entry.map(|entry| entry.remove()).map(|()| root.to_string()));
    };
    let servers = top.object_value_or_create(key).ok_or_else(|| format!("its {key} is not an object"))?;
    let entry =
        servers.object_value_or_create(SERVER).ok_or_else(|| format!("its {SERVER} is not an object"))?;
    let text_of = |text: &str| (CstInputValue::String(text.to_owned()), Value::from(text));
    let list =
        (CstInputValue::Array(flags.iter().map(|flag| text_of(flag).0).collect()), Value::from(*flags));
    let fields = says_type
        .then(|| ("type", text_of("stdio")))
        .into_iter()
        .chain([("command", text_of(program)), ("args", list)]);
    let mut is_changed = false;
    for (name, (written, value)) in fields {
        match entry.get(name) {
            Some(_) if name == "args" && flags.is_empty() => continue,
            Some(old) if old.value().and_then(|old| old.to_serde_value()) == Some(value) => continue,
            Some(old) => old.set_value(written),
            None => drop(entry.append(name, written)),
        }
        is_changed = true;
    }
    Ok(is_changed.then(|| root.to_string()))
}

fn toml(text: &str, launch: Option<&Launch<'_>>) -> Result<Option<String>, String> {
    const SERVERS: &str = "mcp_servers";
    // Its own message quotes the line, which may hold a token.
    let fault = |error: toml_edit::TomlError| {
        format!(
            "{} on line {}",
            error.message(),
            text.get(..error.span().map_or(0, |span| span.start)).unwrap_or(text).split('\n').count()
        )
    };
    let mut document: DocumentMut = text.parse().map_err(fault)?;
    let before = document.to_string();
    if let Some(Launch { program, flags }) = launch {
        let mut parent = Table::new();
        parent.set_implicit(true);
        let servers = document.entry(SERVERS).or_insert(Item::Table(parent));
        let blank = if servers.is_table() {
            toml_edit::table()
        } else {
            toml_edit::value(toml_edit::InlineTable::new())
        };
        let entry = servers
            .as_table_like_mut()
            .ok_or("its mcp_servers is not a table")?
            .entry(SERVER)
            .or_insert(blank);
        let entry = entry.as_table_like_mut().ok_or_else(|| format!("its {SERVER} is not a table"))?;
        if entry.get("command").and_then(Item::as_str) != Some(program) {
            entry.insert("command", toml_edit::value(*program));
        }
        let old_flags: Vec<_> = entry
            .get("args")
            .and_then(Item::as_array)
            .into_iter()
            .flatten()
            .map(|flag| flag.as_str().unwrap_or_default())
            .collect();
        if old_flags != *flags && !flags.is_empty() {
            entry.insert("args", toml_edit::value(Array::from_iter(*flags)));
        }
    } else if let Some(servers) = document.get_mut(SERVERS).and_then(Item::as_table_like_mut) {
        servers.remove(SERVER);
    }
    let after = Some(document.to_string()).filter(|after| *after != before);
    Ok(after.map(|after| {
        if text.contains("\r\n") { after.replace("\r\n", "\n").replace('\n', "\r\n") } else { after }
    }))
}

//! Reads and edits the text of a client's configuration, keeping its comments and layout. It does no I/O.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike};

use crate::base::text::split_mark;

pub const SERVER: &str = env!("CARGO_PKG_NAME");
const TOML_SERVERS: &str = "mcp_servers";

#[derive(Clone, Copy)]
pub enum ConfigFormat {
    /// JSON, in which comments are allowed.
    Json {
        /// The key of the object that lists the servers.
        servers: &'static str,
        /// Whether the client wants `"type": "stdio"` in an entry.
        says_type: bool,
    },
    Toml,
}

pub struct Launch<'a> {
    /// The entry's name.
    pub name: &'a str,
    pub program: &'a str,
    pub flags: &'a [String],
}

impl ConfigFormat {
    pub fn servers_key(self) -> &'static str {
        match self {
            Self::Json { servers, .. } => servers,
            Self::Toml => TOML_SERVERS,
        }
    }

    pub fn parsed(self, text: &str) -> Result<Value, String> {
        let (_, body) = split_mark(text);
        match self {
            Self::Json { .. } => Ok(json_root(body)?.to_serde_value().unwrap_or_default()),
            Self::Toml => {
                toml_edit::de::from_document(toml_document(body)?).map_err(|error| error.message().to_owned())
            }
        }
    }

    /// Sets the entry's command and arguments. What else the user has put in it stays.
    pub fn with_entry(self, text: &str, launch: &Launch<'_>) -> Result<String, String> {
        let edited = match self {
            Self::Json { servers, says_type } => {
                edit_json(text, |top| set_json_entry(top, servers, says_type, launch))?
            }
            Self::Toml => edit_toml(text, |top| set_toml_entry(top, launch))?,
        };
        // Read the result back: if a key appears twice, we edit the first, but clients read the last.
        let entry = self.parsed(&edited)?[self.servers_key()][launch.name].clone();
        let flags = entry.get("args").cloned().unwrap_or(Value::Array(Vec::new()));
        match entry["command"] == launch.program && flags == Value::from(launch.flags) {
            true => Ok(edited),
            false => Err("it has the same key twice".to_owned()),
        }
    }

    /// Removes the value at the path `keys`, if there is one.
    pub fn without(self, text: &str, keys: &[String]) -> Result<String, String> {
        let Some((last, tables)) = keys.split_last() else { return Ok(text.to_owned()) };
        match self {
            Self::Json { .. } => edit_json(text, |top| {
                let table = tables.iter().try_fold(top, |table, key| table.object_value(key));
                table.and_then(|table| table.get(last)).into_iter().for_each(|field| field.remove());
                Ok(())
            }),
            Self::Toml => edit_toml(text, |top| {
                let top: &mut dyn TableLike = top;
                let table = tables.iter().try_fold(top, |table, key| table.get_mut(key)?.as_table_like_mut());
                table.and_then(|table| table.remove(last));
                Ok(())
            }),
        }
    }
}

fn json_root(text: &str) -> Result<CstRootNode, String> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..Default::default()
    };
    CstRootNode::parse(text, &options).map_err(|error| error.to_string())
}

fn edit_json(text: &str, edit: impl FnOnce(CstObject) -> Result<(), String>) -> Result<String, String> {
    let (mark, body) = split_mark(text);
    let root = json_root(body)?;
    edit(root.object_value_or_create().ok_or("it is not an object")?)?;
    Ok(format!("{mark}{root}"))
}

fn set_json_entry(top: CstObject, key: &str, says_type: bool, launch: &Launch<'_>) -> Result<(), String> {
    let &Launch { name, program, flags } = launch;
    let servers = top.object_value_or_create(key).ok_or_else(|| format!("its {key} is not an object"))?;
    let entry = servers.object_value_or_create(name).ok_or_else(|| format!("its {name} is not an object"))?;
    let text_of = |text: &str| (CstInputValue::String(text.to_owned()), Value::from(text));
    let list = (CstInputValue::Array(flags.iter().map(|flag| text_of(flag).0).collect()), Value::from(flags));
    let fields = says_type
        .then(|| ("type", text_of("stdio")))
        .into_iter()
        .chain([("command", text_of(program)), ("args", list)]);
    for (field, (written, value)) in fields {
        match entry.get(field) {
            Some(old) if old.value().and_then(|old| old.to_serde_value()) == Some(value) => {}
            Some(old) => old.set_value(written),
            None => drop(entry.append(field, written)),
        }
    }
    Ok(())
}

fn toml_document(text: &str) -> Result<DocumentMut, String> {
    // The parser's full message is not used, because it quotes the line, which may hold a token.
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or(text);
        format!("{} on line {}", error.message(), before.split('\n').count())
    })
}

fn edit_toml(text: &str, edit: impl FnOnce(&mut Table) -> Result<(), String>) -> Result<String, String> {
    let (mark, body) = split_mark(text);
    let mut document = toml_document(body)?;
    let before = document.to_string();
    edit(document.as_table_mut())?;
    Ok(match document.to_string() {
        after if after == before => text.to_owned(),
        after if text.contains("\r\n") => {
            format!("{mark}{}", after.replace("\r\n", "\n").replace('\n', "\r\n"))
        }
        after => format!("{mark}{after}"),
    })
}

fn set_toml_entry(top: &mut Table, &Launch { name, program, flags }: &Launch<'_>) -> Result<(), String> {
    let mut parent = Table::new();
    parent.set_implicit(true);
    let servers = top.entry(TOML_SERVERS).or_insert(Item::Table(parent));
    let blank =
        if servers.is_table() { toml_edit::table() } else { toml_edit::value(toml_edit::InlineTable::new()) };
    let entry =
        servers.as_table_like_mut().ok_or("its mcp_servers is not a table")?.entry(name).or_insert(blank);
    let entry = entry.as_table_like_mut().ok_or_else(|| format!("its {name} is not a table"))?;
    if entry.get("command").and_then(Item::as_str) != Some(program) {
        entry.insert("command", toml_edit::value(program));
    }
    let old_flags = entry.get("args").and_then(Item::as_array).into_iter().flatten();
    if !old_flags.map(toml_edit::Value::as_str).eq(flags.iter().map(|flag| Some(flag.as_str()))) {
        entry.insert("args", toml_edit::value(Array::from_iter(flags)));
    }
    Ok(())
}

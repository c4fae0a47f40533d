//! Reads a JSON object that a user has written or saved.

use std::path::Path;

use serde_json::{Map, Value};

/// `-` is stdin. The error says what is wrong.
pub fn read(path: &Path) -> Result<Map<String, Value>, String> {
    let text = match path.as_os_str() == "-" {
        true => std::io::read_to_string(std::io::stdin()),
        false => std::fs::read_to_string(path),
    };
    let text = text.map_err(|error| error.to_string())?;
    match serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| error.to_string())? {
        Value::Object(fields) => Ok(fields),
        _ => Err("it is not an object".to_owned()),
    }
}

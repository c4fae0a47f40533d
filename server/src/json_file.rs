//! Reads a text or JSON file that a user has written or saved.

use std::io::Read;
use std::path::Path;

use serde_json::{Map, Value};

/// `-` is stdin. The error says what is wrong.
pub fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = match path.as_os_str() == "-" {
        true => std::io::stdin().read_to_end(&mut bytes),
        false => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(|error| error.to_string())?;
    let text = String::from_utf8(bytes).map_err(|error| {
        let lines_before = error.as_bytes()[..error.utf8_error().valid_up_to()]
            .iter()
            .filter(|byte| **byte == b'\n')
            .count();
        format!("line {} is not UTF-8; save the file as that", lines_before + 1)
    })?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub fn read(path: &Path) -> Result<Map<String, Value>, String> {
    match serde_json::from_str(&read_text(path)?).map_err(|error| error.to_string())? {
        Value::Object(fields) => Ok(fields),
        _ => Err("it is not an object".to_owned()),
    }
}

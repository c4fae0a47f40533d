//! Reads a text or JSON file that a user has written or saved.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;

use serde_json::{Map, Value};

use crate::base::json;

/// For files of arguments. It holds the largest clipboard in base64.
pub const ARGUMENTS_MIB: u64 = 64;

/// `-` is stdin. The error says what is wrong.
pub fn read_text(path: &Path, most_mib: u64) -> Result<String, String> {
    let bytes = read_at_most(path, most_mib << 20).map_err(|error| error.to_string())?;
    let bytes = bytes.ok_or_else(|| format!("it is larger than {most_mib} MiB, which is the limit"))?;
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let lines_before = error.as_bytes()[..error.utf8_error().valid_up_to()]
            .iter()
            .filter(|byte| **byte == b'\n')
            .count();
        format!("line {} is not UTF-8; save the file as that", lines_before + 1)
    })?;
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
}

/// None if there is more. A pipe or a device has no size to ask for, so the read itself is bounded too.
fn read_at_most(path: &Path, most: u64) -> io::Result<Option<Vec<u8>>> {
    let file = match path.as_os_str() == "-" {
        true => File::from(io::stdin().as_fd().try_clone_to_owned()?),
        false => File::open(path)?,
    };
    if file.metadata()?.len() > most {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    let length = file.take(most + 1).read_to_end(&mut bytes)?;
    Ok((length as u64 <= most).then_some(bytes))
}

pub fn read(path: &Path) -> Result<Map<String, Value>, String> {
    match json::parse(read_text(path, ARGUMENTS_MIB)?.as_bytes()).map_err(|error| error.to_string())? {
        Value::Object(fields) => Ok(fields),
        _ => Err("it is not an object".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_may_reach_the_limit_but_not_pass_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(1 << 20).unwrap();
        assert_eq!(read_text(file.path(), 1).unwrap().len(), 1 << 20);
        file.as_file().set_len((1 << 20) + 1).unwrap();
        for path in [file.path(), Path::new("/dev/zero")] {
            assert_eq!(read_text(path, 1).unwrap_err(), "it is larger than 1 MiB, which is the limit");
        }
    }
}

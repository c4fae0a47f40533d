//! Reads a user's text file, and is the one place that knows about byte order marks.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;

/// Some editors and Windows programs start UTF-8 text with this.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Reads a UTF-8 file, or stdin for `-`, without its byte order mark. The error says what is wrong, for a user.
pub fn read(path: &Path, most_mib: u64) -> Result<String, String> {
    let bytes = read_at_most(path, most_mib << 20).map_err(|error| error.to_string())?;
    let bytes = bytes.ok_or_else(|| format!("it is larger than {most_mib} MiB, which is the limit"))?;
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let lines_before = error.as_bytes()[..error.utf8_error().valid_up_to()]
            .iter()
            .filter(|byte| **byte == b'\n')
            .count();
        format!("line {} is not UTF-8; save the file as that", lines_before + 1)
    })?;
    text.drain(..mark_length(text.as_bytes()));
    Ok(text)
}

/// Returns None if the file has over `most` bytes. A pipe or a device has no size, so the read is bounded too.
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

/// How many bytes at the start of `bytes` are byte order marks.
pub fn mark_length(bytes: &[u8]) -> usize {
    bytes.chunks(BYTE_ORDER_MARK.len()).take_while(|chunk| *chunk == BYTE_ORDER_MARK).map(<[u8]>::len).sum()
}

/// The byte order mark, which may be empty, and the text after it.
pub fn split_mark(text: &str) -> (&str, &str) {
    text.split_at(mark_length(text.as_bytes()))
}

pub fn without_mark(text: &str) -> &str {
    split_mark(text).1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_may_reach_the_limit_but_not_pass_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(1 << 20).unwrap();
        assert_eq!(read(file.path(), 1).unwrap().len(), 1 << 20);
        file.as_file().set_len((1 << 20) + 1).unwrap();
        for path in [file.path(), Path::new("/dev/zero")] {
            assert_eq!(read(path, 1).unwrap_err(), "it is larger than 1 MiB, which is the limit");
        }
    }
}

//! Parses the JSON that clients and users write.
//!
//! serde_json does the parsing. One pass over the text comes first, because serde_json alone has three gaps:
//! - It forgets how a number was written, so `12.50` given as text would be typed as `12.5`.
//! - It refuses a whole message for one value that real clients write: Python writes `NaN`, and JavaScript half
//!   of a surrogate pair. The client should instead hear which argument is wrong.
//! - A parsed value takes about a hundred bytes of memory, however short its text is, so values must be counted
//!   before they are built.
//!
//! Its optional features do not close these gaps. `arbitrary_precision` breaks flattened and untagged types, and
//! Cargo would carry it into the plugin. `RawValue` keeps a number's text, but refuses `NaN` too, and finding
//! `NaN` outside strings takes this same pass. The pass checks no syntax: it counts, and rewrites those few values.

use std::borrow::Cow;
use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::{Map, Number, Value};

use crate::base::text;

/// The limit on values in one text. It is far more than a run of 200 steps has.
pub const MOST_VALUES: usize = 100_000;
/// The limit on a file's size, which leaves room for the largest clipboard in base64.
const FILE_MIB: u64 = 64;
/// The only key of the object that stands in for a number which serde_json would print differently.
const WRITTEN_NUMBER: &str = "$number";

#[derive(Debug)]
pub enum Error {
    TooManyValues,
    Syntax(serde_json::Error),
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TooManyValues => write!(formatter, "it has more than {MOST_VALUES} values"),
            Self::Syntax(error) => write!(formatter, "it is not JSON: {error}"),
        }
    }
}

/// Read the result's numbers with `number_text`. A lone surrogate becomes NUL, which the check of a tool's
/// arguments then refuses, naming the argument.
pub fn parse(text: &[u8]) -> Result<Value, Error> {
    let text = &text[text::mark_length(text)..];
    serde_json::from_slice(&rewritten(text)?).map_err(|error| {
        // The rewriting moves columns, so the original text's own error is the better one.
        Error::Syntax(serde_json::from_slice::<IgnoredAny>(text).err().unwrap_or(error))
    })
}

/// Reads a user's file that holds one object. The error says what is wrong, for that user.
pub fn read_object(path: &Path) -> Result<Map<String, Value>, String> {
    match parse(text::read(path, FILE_MIB)?.as_bytes()).map_err(|error| error.to_string())? {
        Value::Object(fields) => Ok(fields),
        _ => Err("it is not an object".to_owned()),
    }
}

/// A number exactly as it was written. None for any other value.
pub fn number_text(value: &Value) -> Option<String> {
    match value {
        Value::Number(number) => Some(number.to_string()),
        Value::Object(fields) if fields.len() == 1 => Some(fields.get(WRITTEN_NUMBER)?.as_str()?.to_owned()),
        _ => None,
    }
}

/// Makes every number an ordinary one, for the parts of a message that are not a tool's arguments.
pub fn forget_spelling(value: &mut Value) {
    if let Some(text) = number_text(value) {
        *value = text.parse::<Number>().map_or(Value::Null, Value::Number);
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(forget_spelling),
        Value::Object(fields) => fields.values_mut().for_each(forget_spelling),
        _ => {}
    }
}

/// Counts the values, and replaces those that serde_json would refuse or respell. The text is copied only if
/// something has to be replaced.
fn rewritten(text: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
    let (mut copy, mut copied_to) = (Vec::new(), 0);
    let (mut place, mut in_string, mut values) = (0, false, 0);
    while let Some(&byte) = text.get(place) {
        let rest = &text[place..];
        let (length, replacement): (usize, Option<Cow<'_, str>>) = match byte {
            b'\\' if in_string => match (code_unit(rest), rest.get(6..).and_then(code_unit)) {
                (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, None),
                (Some(0xd800..0xe000), _) => (6, Some("\\u0000".into())),
                _ => (2, None),
            },
            b'N' | b'I' | b'-' | b'0'..=b'9' if !in_string => {
                values += 1;
                let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
                let word = String::from_utf8_lossy(&rest[..rest.iter().take_while(is_part).count()]);
                let stand_in = || format!(r#"{{"{WRITTEN_NUMBER}":"{word}"}}"#).into();
                (word.len(), loses_its_spelling(&word).then(stand_in))
            }
            // These begin the other values. Keys count too, since they cost as much.
            b'"' | b'[' | b'{' | b't' | b'f' | b'n' if !in_string => {
                values += 1;
                (1, None)
            }
            _ => (1, None),
        };
        if values > MOST_VALUES {
            return Err(Error::TooManyValues);
        }
        if let Some(replacement) = replacement {
            copy.extend_from_slice(&text[copied_to..place]);
            copy.extend_from_slice(replacement.as_bytes());
            copied_to = place + length;
        }
        in_string ^= byte == b'"';
        place += length;
    }
    if copied_to == 0 {
        return Ok(text.into());
    }
    copy.extend_from_slice(&text[copied_to..]);
    Ok(copy.into())
}

/// Whether serde_json would print this number differently, or cannot hold it, as with `NaN`. A word that is not
/// a number at all is left for serde_json to refuse.
fn loses_its_spelling(word: &str) -> bool {
    match word.parse::<Number>() {
        Ok(number) => number.to_string() != word,
        Err(_) => word.parse::<f64>().is_ok_and(|number| !number.is_finite()),
    }
}

fn code_unit(text: &[u8]) -> Option<u16> {
    u16::from_str_radix(std::str::from_utf8(text.strip_prefix(b"\\u")?.get(..4)?).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn what_json_forbids_is_taken_so_that_a_tool_can_refuse_it_by_name() {
        let value = parse(br#"[NaN,-Infinity,"NaN \\ud800 \ud83d\ude80 \ud83d \""]"#).unwrap();
        assert_eq!([0, 1].map(|index| number_text(&value[index]).unwrap()), ["NaN", "-Infinity"]);
        assert_eq!(value[2], "NaN \\ud800 🚀 \0 \"");
    }

    #[test]
    fn an_error_names_the_column_of_the_text_as_it_was_written() {
        assert!(parse(b"[1.50,01]").unwrap_err().to_string().ends_with("column 8"));
    }

    #[test]
    fn values_are_counted_before_they_are_built() {
        for item in ["0,", "[],", "\"\",", "null,", "{},"] {
            let list = |count| format!("[{}0]", item.repeat(count));
            assert!(parse(list(MOST_VALUES - 2).as_bytes()).is_ok());
            assert!(matches!(parse(list(MOST_VALUES).as_bytes()), Err(Error::TooManyValues)));
        }
        assert!(parse(json!("[0,".repeat(MOST_VALUES)).to_string().as_bytes()).is_ok());
    }

    proptest! {
        #[test]
        fn a_number_keeps_its_spelling(word in r"-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,20})?([eE][+-]?[0-9]{1,3})?") {
            let value = parse(format!(r#"{{"a":[{word}]}}"#).as_bytes()).unwrap();
            prop_assert_eq!(number_text(&value["a"][0]), Some(word));
        }

        #[test]
        fn all_else_is_as_serde_json_reads_it(text in "[\\\\\"ud80NaI \\PC]{0,20}", number in -1e300..1e300_f64) {
            let line = json!({ &text: [number, text, null] }).to_string();
            let mut value = parse(line.as_bytes()).unwrap();
            forget_spelling(&mut value);
            prop_assert_eq!(value, serde_json::from_str::<Value>(&line).unwrap());
        }
    }
}

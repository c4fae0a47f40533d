//! The client's lines, on their way to rmcp.
//!
//! rmcp drops a line that is not strict JSON without a word, and the client then waits for ever. Real
//! clients write such lines: Python writes `NaN`, and JavaScript half of a surrogate pair.

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio_util::sync::CancellationToken;

/// Holds the largest clipboard in base64.
pub const LINE_BYTES: usize = 64 << 20;
const PIPE_BYTES: usize = 64 << 10;

/// Passes `input` on, and cancels `ended` at its end. rmcp would let actions run on for seconds.
pub fn relay(input: impl AsyncRead + Send + Unpin + 'static, ended: CancellationToken) -> DuplexStream {
    let (mut pipe, relayed) = tokio::io::duplex(PIPE_BYTES);
    tokio::spawn(async move {
        let _ended = ended.drop_guard();
        let mut input = BufReader::new(input);
        loop {
            let mut line = Vec::new();
            let Ok(1..) = (&mut input).take(LINE_BYTES as u64).read_until(b'\n', &mut line).await else {
                return;
            };
            // The last line may lack its ending.
            if line.len() < LINE_BYTES && !line.ends_with(b"\n") {
                line.push(b'\n');
            }
            if pipe.write_all(&made_strict(&line)).await.is_err() {
                return;
            }
        }
    });
    relayed
}

/// Turns what strict JSON forbids into values that the tools refuse by name: a number that is not
/// finite into a string, and a lone surrogate into NUL.
pub fn made_strict(mut rest: &[u8]) -> Vec<u8> {
    let (mut strict, mut in_string) = (Vec::with_capacity(rest.len()), false);
    while let Some(&byte) = rest.first() {
        let (length, replacement): (usize, Option<&[u8]>) = match byte {
            b'\\' if in_string => match (code_unit(rest), rest.get(6..).and_then(code_unit)) {
                (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, None),
                (Some(0xd800..0xe000), _) => (6, Some(b"\\u0000")),
                _ => (rest.len().min(2), None),
            },
            b'N' | b'I' | b'-' | b'0'..=b'9' if !in_string => {
                let length = rest
                    .iter()
                    .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
                    .count();
                let number =
                    std::str::from_utf8(&rest[..length]).ok().and_then(|word| word.parse::<f64>().ok());
                (length, number.is_some_and(|number| !number.is_finite()).then_some(b"\"NaN\""))
            }
            _ => (1, None),
        };
        in_string ^= byte == b'"';
        strict.extend_from_slice(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    strict
}

fn code_unit(text: &[u8]) -> Option<u16> {
    u16::from_str_radix(std::str::from_utf8(text.strip_prefix(b"\\u")?.get(..4)?).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_what_json_forbids_is_changed() {
        let line = br#"[NaN,-Infinity,1e999,-1.5e3,"NaN \\ud800 \ud83d\ude80 \ud83d \"",NaN]"#;
        let strict = br#"["NaN","NaN","NaN",-1.5e3,"NaN \\ud800 \ud83d\ude80 \u0000 \"","NaN"]"#;
        assert_eq!(made_strict(line), strict);
    }

    proptest! {
        #[test]
        fn strict_json_passes_untouched(text in "[\\\\\"ud80NaI \\PC]{0,20}", number in -1e300..1e300_f64) {
            let line = serde_json::json!({ &text: [number, text, null] }).to_string().into_bytes();
            prop_assert_eq!(made_strict(&line), line);
        }
    }
}

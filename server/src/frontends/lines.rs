//! Reads a peer's lines, and keeps no more of one than a limit allows.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// How much of an overlong line is kept. This is enough to find a request's id near its start.
const KEPT_OF_A_LONG_LINE: usize = 8 << 10;

pub enum Line {
    Whole(Vec<u8>),
    /// The start of a line that is over the limit. The rest has been read and dropped.
    TooLong(Vec<u8>),
}

/// Reads one line, or returns None at the end of the input. The last line may lack its newline.
pub async fn read(input: &mut (impl AsyncBufRead + Unpin), most_bytes: usize) -> io::Result<Option<Line>> {
    let mut line = Vec::new();
    if read_part(input, most_bytes, &mut line).await? {
        return Ok((!line.is_empty()).then_some(Line::Whole(line)));
    }
    line.truncate(KEPT_OF_A_LONG_LINE);
    line.shrink_to_fit();
    while !read_part(input, KEPT_OF_A_LONG_LINE, &mut Vec::new()).await? {}
    Ok(Some(Line::TooLong(line)))
}

/// Reads up to `most_bytes` of a line. Returns whether it reached the end of the line or of the input.
async fn read_part(
    input: &mut (impl AsyncBufRead + Unpin),
    most_bytes: usize,
    part: &mut Vec<u8>,
) -> io::Result<bool> {
    Ok(input.take(most_bytes as u64).read_until(b'\n', part).await? < most_bytes || part.ends_with(b"\n"))
}

//! Reads a peer's lines, and keeps no more of one than a limit allows.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// Enough to hold a request's id, where that comes first.
const KEPT_OF_A_LONG_LINE: usize = 8 << 10;

pub enum Line {
    Whole(Vec<u8>),
    /// Its start. The rest has been read and dropped.
    TooLong(Vec<u8>),
}

/// None at the end of the input. The last line may lack its ending.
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

/// Whether it reached the line's end.
async fn read_part(
    input: &mut (impl AsyncBufRead + Unpin),
    most_bytes: usize,
    part: &mut Vec<u8>,
) -> io::Result<bool> {
    Ok(input.take(most_bytes as u64).read_until(b'\n', part).await? < most_bytes || part.ends_with(b"\n"))
}

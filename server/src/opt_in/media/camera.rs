//! One frame from a camera.

use std::time::{Duration, Instant};

use super::capture::{self, CLIENT_NAME, CaptureProcess, NO_FALLBACK};
use super::sources::Source;
use crate::base::failure::Result;

/// How long frames are discarded. A camera's first frames are dark, until it has found its exposure.
const WARM_UP: Duration = Duration::from_millis(700);
const SIGNATURE_BYTES: usize = 8;
/// The size of a PNG chunk's length, type and checksum.
const FRAMING_BYTES: usize = 12;

/// Takes one frame, and returns it as a PNG file.
pub async fn frame(source: &Source) -> Result<Vec<u8>> {
    let pipeline = format!(
        "pipewiresrc client-name={CLIENT_NAME} stream-properties=properties,{NO_FALLBACK} target-object={} \
         ! video/x-raw ! videoconvert ! video/x-raw,format=RGB ! pngenc compression-level=1 ! fdsink sync=false",
        source.serial
    );
    let mut capture = CaptureProcess::start(
        capture::command("gst-launch-1.0", &source.folder).arg("--quiet").args(pipeline.split(' ')),
        "It needs GStreamer's tools and its pipewire, base and good plugins.",
    )?;
    let (mut stream, mut first) = (Vec::new(), None);
    loop {
        let Some(length) = first_file_length(&stream) else {
            capture.read_into(&mut stream).await?;
            continue;
        };
        let file: Vec<u8> = stream.drain(..length).collect();
        if first.get_or_insert_with(Instant::now).elapsed() >= WARM_UP {
            return Ok(file);
        }
    }
}

/// Returns the length of the first PNG file in `stream`, or None if that file is still incomplete.
fn first_file_length(stream: &[u8]) -> Option<usize> {
    let mut end = SIGNATURE_BYTES;
    loop {
        let (length, rest) = stream.get(end..)?.split_first_chunk()?;
        end += u32::from_be_bytes(*length) as usize + FRAMING_BYTES;
        if rest.starts_with(b"IEND") {
            return Some(end).filter(|end| *end <= stream.len());
        }
    }
}

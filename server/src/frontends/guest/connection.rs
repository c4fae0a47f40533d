//! One peer: a reply for each line, in order.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::io::unix::AsyncFd;
use tokio::io::{
    AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, Interest,
};

use super::listener::Stream;
use super::{operations, request};
use crate::failure::{Failure, Result};
use crate::tools::{Call, Server};

const LINE_BYTES: usize = 16 << 20;
/// A peer that never reads must not keep its place.
const WRITE_LIMIT: Duration = Duration::from_secs(30);

pub async fn serve(stream: Box<dyn Stream>, server: Arc<Server>) {
    // This wakes only when the peer has closed both ways. One that has just stopped sending gets its replies.
    #[expect(deprecated, reason = "its successor is unsafe, for a hazard that an owned descriptor lacks")]
    let watch =
        stream.as_fd().try_clone_to_owned().and_then(|copy| AsyncFd::with_interest(copy, Interest::PRIORITY));
    let Ok(hang_up) = watch else { return };
    let mut stream = BufReader::new(stream);
    while let Ok(Some(line)) = read_line(&mut stream).await {
        if line.as_ref().is_ok_and(|line| line.trim_ascii().is_empty()) {
            continue;
        }
        let (id, request) =
            line.map_or_else(|failure| (Value::Null, Err(failure)), |line| request::parse(&line));
        let call = Call::new(server.clone(), Some("guest agent".to_owned()), None);
        let outcome = tokio::select! {
            biased;
            _ = hang_up.ready(Interest::PRIORITY) => return call.cancel().await,
            outcome = async { operations::perform(request?, &call).await } => outcome,
        };
        if reply(&mut stream, id, outcome).await.is_err() {
            return;
        }
    }
}

/// One short line fits any socket's buffer, so this does not wait.
pub async fn turn_away(mut stream: Box<dyn Stream>, failure: Failure) {
    let _ = reply(&mut stream, Value::Null, Err(failure)).await;
}

/// None at the end. A line that is too long is read to its end, but not kept.
async fn read_line(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<Result<Vec<u8>>>> {
    let (mut line, mut is_too_long) = (Vec::new(), false);
    loop {
        let length = (&mut *input).take(LINE_BYTES as u64).read_until(b'\n', &mut line).await?;
        if length < LINE_BYTES || line.ends_with(b"\n") {
            let too_long =
                || Failure::invalid(format!("the line is over {LINE_BYTES} bytes"), "Send less at a time.");
            return Ok(if is_too_long { Some(Err(too_long())) } else { (length > 0).then_some(Ok(line)) });
        }
        is_too_long = true;
        line.clear();
    }
}

async fn reply(
    output: &mut (impl AsyncWrite + Unpin),
    id: Value,
    outcome: Result<Map<String, Value>>,
) -> io::Result<()> {
    let mut fields = Map::from_iter([("id".to_owned(), id), ("ok".to_owned(), outcome.is_ok().into())]);
    match outcome {
        Ok(data) => fields.extend(data),
        Err(failure) => {
            fields.extend(failure.details.get("frame").map(|frame| ("frame".to_owned(), frame.clone())));
            fields.insert("error".to_owned(), json!(failure));
        }
    }
    let line = format!("{}\n", Value::Object(fields));
    tokio::time::timeout(WRITE_LIMIT, output.write_all(line.as_bytes())).await?
}

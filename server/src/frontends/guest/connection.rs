//! Serves one guest connection, with a reply for each line, in order.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncWrite, AsyncWriteExt, BufReader, Interest};

use super::listener::Stream;
use super::{operations, request};
use crate::base::failure::{Failure, Result};
use crate::frontends::lines::{self, Line};
use crate::tools::{Call, Progress, Server};

const LINE_BYTES: usize = 16 << 20;
/// How long a write may take, so that a peer that never reads cannot hold a connection slot forever.
const WRITE_LIMIT: Duration = Duration::from_secs(30);

pub async fn serve(stream: Box<dyn Stream>, server: Arc<Server>) {
    // Watch for a hang-up. This wakes only when the peer has closed both directions, so a peer that has only
    // stopped sending still gets its replies.
    #[expect(deprecated, reason = "its successor is unsafe, for a hazard that an owned descriptor lacks")]
    let watch =
        stream.as_fd().try_clone_to_owned().and_then(|copy| AsyncFd::with_interest(copy, Interest::PRIORITY));
    let Ok(hang_up) = watch else { return };
    let mut stream = BufReader::new(stream);
    while let Ok(Some(line)) = lines::read(&mut stream, LINE_BYTES).await {
        let (id, request) = match line {
            Line::Whole(line) if line.trim_ascii().is_empty() => continue,
            Line::Whole(line) => request::parse(&line),
            Line::TooLong(_) => {
                let message = format!("the line is over {LINE_BYTES} bytes");
                (Value::Null, Err(Failure::invalid(message, "Send less at a time.")))
            }
        };
        let call = Call::new(server.clone(), Some("guest agent".to_owned()), Progress::default());
        let outcome = tokio::select! {
            biased;
            _ = hang_up.ready(Interest::PRIORITY) => return call.job.cancel().await,
            outcome = async { operations::perform(request?, &call).await } => outcome,
        };
        if reply(&mut stream, id, outcome).await.is_err() {
            return;
        }
    }
}

/// Sends a refused peer its error. One short line fits any socket's buffer, so this does not block.
pub async fn turn_away(mut stream: Box<dyn Stream>, failure: Failure) {
    let _ = reply(&mut stream, Value::Null, Err(failure)).await;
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
            fields.extend(failure.details.frame().map(|frame| ("frame".to_owned(), json!(frame))));
            fields.insert("error".to_owned(), json!(failure));
        }
    }
    let line = format!("{}\n", Value::Object(fields));
    tokio::time::timeout(WRITE_LIMIT, output.write_all(line.as_bytes())).await?
}

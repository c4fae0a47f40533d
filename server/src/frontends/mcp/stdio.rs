//! Carries messages between the client and rmcp.
//!
//! This replaces rmcp's own transport, which keeps reading while replies pile up, and silently drops a line
//! that is not strict JSON.

use std::convert::Infallible;
use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::RoleServer;
use rmcp::transport::Transport;
use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, Interest};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::backlog::{Backlog, MOST_REQUESTS, Slot};
use super::message::{self, LINE_BYTES, Parsed};
use crate::frontends::lines;

const OUTPUT_PIPE_BYTES: usize = 1 << 20;
const INPUT_BUFFER_BYTES: usize = 64 << 10;
/// Progress notifications are dropped while more than this many lines are unwritten.
const MOST_NOTIFICATIONS: usize = 1_024;

/// A line for the client, and the backlog slot that is freed once it has been written.
type Outgoing = (Vec<u8>, Option<Slot>);

pub struct Stdio {
    inbox: mpsc::Receiver<ClientJsonRpcMessage>,
    outbox: Outbox,
    backlog: Arc<Backlog>,
}

#[derive(Clone)]
struct Outbox(mpsc::Sender<Outgoing>);

struct Reader {
    inbox: mpsc::Sender<ClientJsonRpcMessage>,
    outbox: Outbox,
    backlog: Arc<Backlog>,
    client_left: CancellationToken,
}

impl Stdio {
    /// `client_left` is cancelled as soon as the client closes either side, even if some of its lines are still
    /// unread. The task ends when all have been read.
    pub fn open(backlog: Arc<Backlog>, client_left: CancellationToken) -> (Self, JoinHandle<()>) {
        let (stdin, stdout) = rmcp::transport::io::stdio_pipes();
        // Enlarge the pipe, so that a screenshot fits in one write. This fails harmlessly if stdout is not a
        // pipe.
        let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdout(), OUTPUT_PIPE_BYTES);
        let (outbox, outgoing) = mpsc::channel(MOST_REQUESTS + MOST_NOTIFICATIONS);
        tokio::spawn(write(stdout, outgoing, client_left.clone()));
        let (incoming, inbox) = mpsc::channel(1);
        let outbox = Outbox(outbox);
        let reader =
            Reader { inbox: incoming, outbox: outbox.clone(), backlog: backlog.clone(), client_left };
        (Self { inbox, outbox, backlog }, tokio::spawn(reader.read(stdin)))
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = Infallible;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        let id = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        match id.map(|id| self.backlog.take(id)) {
            Some(Some(slot)) => self.outbox.put(&message, Some(slot)),
            // The client has cancelled the request, and must hear no more of it.
            Some(None) => {}
            None if self.outbox.0.capacity() > MOST_REQUESTS => self.outbox.put(&message, None),
            None => {}
        }
        std::future::ready(Ok(()))
    }

    /// It never reports the end of the input, because rmcp would then drop the replies that take over 5 s.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        match self.inbox.recv().await {
            None => std::future::pending().await,
            message => message,
        }
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

impl Outbox {
    fn put(&self, message: &ServerJsonRpcMessage, slot: Option<Slot>) {
        let mut line = serde_json::to_vec(message).expect("an MCP message is JSON");
        line.push(b'\n');
        // There is room for every reply, so this fails only when the client has closed our output.
        let _ = self.0.try_send((line, slot));
    }
}

impl Reader {
    async fn read(self, input: impl AsyncRead + Unpin) {
        let _left = self.client_left.clone().drop_guard();
        let mut input = BufReader::with_capacity(INPUT_BUFFER_BYTES, input);
        while let Ok(Some(line)) = lines::read(&mut input, LINE_BYTES).await {
            let bytes = message::memory_for(&line);
            match message::parse(line) {
                Parsed::Message(message) => self.pass_on(*message, bytes).await,
                Parsed::Refused(error, id) => self.refuse(JsonRpcMessage::error(error, id), bytes).await,
                Parsed::Ignored => {}
            }
        }
    }

    async fn pass_on(&self, message: ClientJsonRpcMessage, bytes: usize) {
        match &message {
            JsonRpcMessage::Request(request) if self.backlog.is_unanswered(&request.id) => {
                let error =
                    ErrorData::invalid_request("An unanswered request has this id. Use a new one.", None);
                return self.refuse(JsonRpcMessage::error(error, Some(request.id.clone())), bytes).await;
            }
            JsonRpcMessage::Request(request) => {
                self.backlog.keep(request.id.clone(), self.enter(bytes).await)
            }
            JsonRpcMessage::Notification(news) => {
                if let ClientNotification::CancelledNotification(cancelled) = &news.notification {
                    drop(cancelled.params.request_id.as_ref().and_then(|id| self.backlog.take(id)));
                }
            }
            _ => {}
        }
        // This cannot fail, because rmcp keeps the receiver for as long as the server runs.
        let _ = self.inbox.send(message).await;
    }

    async fn refuse(&self, error: ServerJsonRpcMessage, bytes: usize) {
        self.outbox.put(&error, Some(self.enter(bytes).await));
    }

    /// Waits for room in the backlog. Stdin is not read meanwhile, so this also watches it for a hang-up.
    async fn enter(&self, bytes: usize) -> Slot {
        let watch = async {
            input_closed().await;
            self.client_left.cancel();
            std::future::pending().await
        };
        tokio::select! { biased; slot = self.backlog.enter(bytes) => slot, never = watch => never }
    }
}

async fn input_closed() {
    #[expect(deprecated, reason = "its successor is unsafe, for a hazard that stdin lacks")]
    let watched = AsyncFd::with_interest(std::io::stdin(), Interest::READABLE);
    // This fails if stdin is a regular file, which cannot be polled. The caller then treats the input as
    // closed.
    let Ok(input) = watched else { return };
    while let Ok(mut event) = input.readable().await
        && !event.ready().is_read_closed()
    {
        event.clear_ready();
    }
}

async fn write(
    mut output: impl AsyncWrite + Unpin,
    mut outgoing: mpsc::Receiver<Outgoing>,
    client_left: CancellationToken,
) {
    let _left = client_left.drop_guard();
    while let Some((line, _slot)) = outgoing.recv().await {
        if output.write_all(&line).await.is_err() || output.flush().await.is_err() {
            return;
        }
    }
}

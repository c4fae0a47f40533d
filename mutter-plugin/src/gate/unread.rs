//! Bounds the memory that a caller pins by not reading its replies, which the bus would queue for it.

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use agent_bridge_protocol::{Capture, Error, ErrorKind, Layer, Result, limits};
use async_lock::{Mutex, Semaphore};
use event_listener::Event;

use crate::runtime::main_loop;

/// Every layer counts as at least this large, since each takes a descriptor and a thread.
const LEAST_LAYER_BYTES: u64 = 2 << 20;
/// How many captures may be in the making for one caller. Their memory is not counted until they are finished.
const CAPTURES_AT_ONCE: usize = 4;

static PINNED_BY_ALL: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
struct Pinned {
    bytes: AtomicU64,
    fell: Event,
}

/// What one caller has been sent, and is not known to be done with.
pub struct UnreadReplies {
    pixels: Arc<Pinned>,
    capturing: Semaphore,
    /// We have waited in vain for the caller to close a capture. Until it does, its captures are refused without
    /// waiting.
    is_stuck: Cell<bool>,
    /// The bytes sent inside replies, such as clipboard contents, since the caller last answered a ping.
    bytes: Mutex<u64>,
    failed_pings: Cell<u64>,
}

impl Default for UnreadReplies {
    fn default() -> Self {
        let capturing = Semaphore::new(CAPTURES_AT_ONCE);
        Self {
            pixels: Arc::default(),
            capturing,
            is_stuck: Cell::default(),
            bytes: Mutex::default(),
            failed_pings: Cell::default(),
        }
    }
}

fn refusal(hint: &str) -> Error {
    Error::new(ErrorKind::Busy, "the caller has too many earlier replies unread or open", hint)
}

impl UnreadReplies {
    /// Makes a capture once the caller has closed enough of its earlier ones.
    pub async fn pace_capture(&self, capture: impl Future<Output = Result<Capture>>) -> Result<Capture> {
        let _place = self.capturing.acquire().await;
        loop {
            let fell = self.pixels.fell.listen();
            let is_scarce = PINNED_BY_ALL.load(Ordering::Relaxed) > limits::ALL_UNREAD_BYTES;
            if self.pixels.bytes.load(Ordering::Relaxed) <= if is_scarce { 0 } else { limits::UNREAD_BYTES } {
                break;
            }
            if self.is_stuck.get() || main_loop::within(limits::APP_RESPONSE.get(), fell).await.is_none() {
                self.is_stuck.set(true);
                return Err(refusal("Read them, and close their descriptors."));
            }
        }
        self.is_stuck.set(false);
        let capture = capture.await?;
        let counted =
            capture.layers.iter().try_for_each(|layer| count_until_closed(layer, self.pixels.clone()));
        counted
            .map(|()| capture)
            .map_err(|error| Error::failed(format!("cannot hand over the capture: {error}")))
    }

    /// Reads data for a reply, once the caller has shown that it took the earlier ones.
    pub async fn pace_bytes(
        &self,
        caller: &str,
        read: impl Future<Output = Result<glib::Bytes>>,
    ) -> Result<glib::Bytes> {
        let unanswered = || refusal("Read them, and answer org.freedesktop.DBus.Peer.Ping.");
        // If a ping fails, the calls that were waiting behind it fail too, without pinging again.
        let pings_before = self.failed_pings.get();
        let mut unread = self.bytes.lock().await;
        if *unread > limits::UNREAD_BYTES {
            if self.failed_pings.get() != pings_before {
                return Err(unanswered());
            }
            if !answers_ping(caller).await {
                self.failed_pings.set(pings_before + 1);
                return Err(unanswered());
            }
            *unread = 0;
        }
        read.await.inspect(|bytes| *unread += bytes.len() as u64)
    }
}

/// Counts a layer against its caller until the caller has closed it. A file lock lasts until the last copy of its
/// descriptor is closed, whether the bus or the caller has that copy. So we lock the descriptor that we send, and a
/// thread waits to get the same lock on a descriptor of its own.
fn count_until_closed(layer: &Layer, pinned: Arc<Pinned>) -> io::Result<()> {
    let sent = File::from(layer.pixels.as_fd().try_clone_to_owned()?);
    sent.try_lock()?;
    let bytes = LEAST_LAYER_BYTES.max(u64::from(layer.width) * u64::from(layer.height) * 4);
    let counted = Counted::new(pinned, bytes);
    let wait = move || {
        let own = File::open(format!("/proc/self/fd/{}", sent.as_raw_fd()));
        drop(sent);
        while own
            .as_ref()
            .is_ok_and(|own| own.lock().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted))
        {
        }
        drop(counted);
    };
    std::thread::Builder::new().name("agent-capture".into()).spawn(wait).map(drop)
}

/// Bytes that count against a caller until this is dropped.
struct Counted(Arc<Pinned>, u64);

impl Counted {
    fn new(pinned: Arc<Pinned>, bytes: u64) -> Self {
        pinned.bytes.fetch_add(bytes, Ordering::Relaxed);
        PINNED_BY_ALL.fetch_add(bytes, Ordering::Relaxed);
        Self(pinned, bytes)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.bytes.fetch_sub(self.1, Ordering::Relaxed);
        PINNED_BY_ALL.fetch_sub(self.1, Ordering::Relaxed);
        self.0.fell.notify(usize::MAX);
    }
}

/// A caller gets its messages in order, so any answer shows that it has read what came before.
async fn answers_ping(caller: &str) -> bool {
    let Ok(bus) = gio::bus_get_future(gio::BusType::Session).await else { return false };
    let (flags, limit) = (gio::DBusCallFlags::NO_AUTO_START, limits::APP_RESPONSE.get().as_millis() as i32);
    let ping =
        bus.call_future(Some(caller), "/", "org.freedesktop.DBus.Peer", "Ping", None, None, flags, limit);
    ping.await.err().is_none_or(|error| {
        [gio::DBusError::UnknownMethod, gio::DBusError::UnknownObject]
            .into_iter()
            .any(|kind| error.matches(kind))
    })
}

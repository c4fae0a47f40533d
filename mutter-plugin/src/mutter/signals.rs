//! Waiting for GObject signals.

use std::time::Duration;

use async_channel::{Receiver, Sender};
use glib::object::ObjectExt;
use glib::{Object, SignalHandlerId};

use crate::{fault, main_loop};

/// A signal handler, disconnected when this is dropped.
pub struct Connection {
    object: Object,
    id: Option<SignalHandlerId>,
}

impl Connection {
    /// `signal` must be one that returns nothing.
    pub fn new(object: &Object, signal: &str, handler: impl Fn() + 'static) -> Self {
        let id = object.connect_local(signal, false, move |_| {
            fault::contain((), &handler);
            None
        });
        Self { object: object.clone(), id: Some(id) }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let Some(id) = self.id.take() else { return };
        // SAFETY: only asks. Disposing of an object disconnects its handlers, and a second time warns.
        if unsafe { glib::gobject_ffi::g_signal_handler_is_connected(super::raw(&self.object), id.as_raw()) }
            != 0
        {
            self.object.disconnect(id);
        }
    }
}

/// Remembers that one of some signals has fired, until someone asks.
pub struct Wakeups {
    sender: Sender<()>,
    receiver: Receiver<()>,
    connections: Vec<Connection>,
}

impl Default for Wakeups {
    fn default() -> Self {
        let (sender, receiver) = async_channel::bounded(1);
        Self { sender, receiver, connections: Vec::new() }
    }
}

impl Wakeups {
    pub(super) fn on(mut self, object: &Object, signals: &[&str]) -> Self {
        for signal in signals {
            self.connections.push(Connection::new(object, signal, self.waker()));
        }
        self
    }

    /// For sources that are not signals.
    pub fn waker(&self) -> impl Fn() + 'static {
        let sender = self.sender.clone();
        move || {
            let _ = sender.try_send(());
        }
    }

    pub async fn next(&self) {
        let _ = self.receiver.recv().await;
    }

    /// Waits up to `limit` for `condition`, which is tried now, at each wakeup and at the end.
    pub async fn until(&self, limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
        let met = async {
            while !condition() {
                self.next().await;
            }
        };
        main_loop::within(limit, met).await.is_some() || condition()
    }
}

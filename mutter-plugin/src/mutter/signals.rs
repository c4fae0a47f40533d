//! Waiting for GObject signals.

use std::time::Duration;

use async_channel::{Receiver, Sender};
use glib::object::ObjectExt;
use glib::subclass::SignalId;
use glib::translate::IntoGlib;
use glib::{Object, SignalHandlerId, gobject_ffi};

use crate::runtime::{fault, main_loop};

/// A signal handler, disconnected when this is dropped.
pub struct SignalHandler {
    object: Object,
    id: Option<SignalHandlerId>,
}

impl SignalHandler {
    /// `signal` must be one that returns nothing.
    pub fn new(object: &Object, signal: &str, handler: impl Fn() + 'static) -> Self {
        let id = object.connect_local(signal, false, move |_| {
            fault::contain((), &handler);
            None
        });
        Self { object: object.clone(), id: Some(id) }
    }
}

impl Drop for SignalHandler {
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

/// Runs before every handler of a signal, on whichever object and thread emits it, until this is dropped.
pub struct EmissionHook {
    signal: u32,
    id: std::ffi::c_ulong,
}

/// Gets the signal's arguments, of which the first is the emitting object.
type Hook = fn(&[glib::Value]);

impl EmissionHook {
    /// None if this shell has no such type or signal.
    pub fn new(type_name: &str, signal: &str, hook: Hook) -> Option<Self> {
        unsafe extern "C" fn run(
            _: *mut gobject_ffi::GSignalInvocationHint,
            count: u32,
            values: *const gobject_ffi::GValue,
            hook: glib::ffi::gpointer,
        ) -> glib::ffi::gboolean {
            // SAFETY: GLib lends that many values, and `hook` is the function that `new` gave it.
            fault::contain((), || unsafe {
                let hook = std::mem::transmute::<glib::ffi::gpointer, Hook>(hook);
                hook(std::slice::from_raw_parts(values.cast(), count as usize));
            });
            glib::ffi::GTRUE
        }
        let signal = SignalId::lookup(signal, glib::Type::from_name(type_name)?)?.into_glib();
        // SAFETY: the signal exists, and a function pointer needs no freeing.
        let id = unsafe { gobject_ffi::g_signal_add_emission_hook(signal, 0, Some(run), hook as _, None) };
        Some(Self { signal, id })
    }
}

impl Drop for EmissionHook {
    fn drop(&mut self) {
        // SAFETY: added by `new`, and removed only here. GLib allows that from inside the hook.
        unsafe { gobject_ffi::g_signal_remove_emission_hook(self.signal, self.id) }
    }
}

/// Remembers that one of some signals has fired, until someone asks.
pub struct Wakeups {
    sender: Sender<()>,
    receiver: Receiver<()>,
    connections: Vec<SignalHandler>,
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
            self.connections.push(SignalHandler::new(object, signal, self.waker()));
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

//! Speaking to a window's Wayland client directly.
//!
//! We send pings of our own. Mutter's are never signalled, are skipped while one is pending or when
//! `check-alive-timeout` is 0, and open the Force Quit dialog when unanswered. It ignores a pong
//! whose serial it does not know.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::ptr::null_mut;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::{Mutter, Wakeups, Window, is_wayland, raw, sys};
use crate::runtime::fault;

const PING_EVENT: u32 = 0;
const KEYMAP_EVENT: u32 = 0;
const MODIFIERS_EVENT: u32 = 4;
const XKB_V1_FORMAT: u32 = 1;
const PROGRESS_CHECKS: u32 = 20;

/// Valid only until control returns to the main loop.
type Resource = *mut sys::wl_resource;

struct PendingPing {
    client: *mut sys::wl_client,
    serial: Cell<u32>,
    /// 0 once the client has answered them all, or its window has gone.
    rounds_left: Cell<u32>,
    wake: Box<dyn Fn()>,
}

pub struct Ping {
    pending: Rc<PendingPing>,
    logger: *mut sys::wl_protocol_logger,
    wakeups: Wakeups,
    _closing: super::signals::SignalHandler,
}

impl PendingPing {
    fn settle(&self) {
        self.rounds_left.set(0);
        (self.wake)();
    }
}

impl Ping {
    /// True once the client has answered every round, or has closed the window. False as soon as
    /// one round has taken `limit`.
    pub async fn answered(&self, limit: Duration) -> bool {
        let is_settled = || self.pending.rounds_left.get() == 0;
        let (mut left, mut silent_since) = (self.pending.rounds_left.get(), Instant::now());
        while !self.wakeups.until(limit / PROGRESS_CHECKS, is_settled).await {
            if self.pending.rounds_left.get() != left {
                (left, silent_since) = (self.pending.rounds_left.get(), Instant::now());
            } else if silent_since.elapsed() >= limit {
                return false;
            }
        }
        true
    }
}

impl Drop for Ping {
    fn drop(&mut self) {
        // SAFETY: made by `ping`, and destroyed only here.
        unsafe { sys::wl_protocol_logger_destroy(self.logger) }
    }
}

unsafe extern "C" fn watch_for_pong(
    data: *mut c_void,
    direction: sys::wl_protocol_logger_type,
    message: *const sys::wl_protocol_logger_message,
) {
    // SAFETY: `data` outlives the logger; libwayland lends the message, and a pong has one argument.
    fault::contain((), || unsafe {
        let (pending, message) = (&*data.cast::<PendingPing>(), &*message);
        if direction == sys::WL_PROTOCOL_LOGGER_REQUEST
            && sys::wl_resource_get_client(message.resource) == pending.client
            && CStr::from_ptr(sys::wl_resource_get_class(message.resource)) == c"xdg_wm_base"
            && CStr::from_ptr((*message.message).name) == c"pong"
            && (*message.arguments).u == pending.serial.get()
        {
            match pending.rounds_left.get() {
                0 | 1 => pending.settle(),
                left => {
                    pending.rounds_left.set(left - 1);
                    pending
                        .serial
                        .set(sys::wl_display_next_serial(sys::wl_client_get_display(pending.client)));
                    sys::wl_resource_post_event(message.resource, PING_EVENT, pending.serial.get());
                }
            }
        }
    });
}

/// # Safety
/// `client` is live.
unsafe fn resources_of(client: *mut sys::wl_client, interface: &CStr) -> Vec<Resource> {
    unsafe extern "C" fn collect(resource: Resource, data: *mut c_void) -> sys::wl_iterator_result {
        // SAFETY: `data` is the vector below.
        fault::contain((), || unsafe { (*data.cast::<Vec<Resource>>()).push(resource) });
        sys::WL_ITERATOR_CONTINUE
    }
    let mut resources: Vec<Resource> = Vec::new();
    // SAFETY: the caller's promise; the callback runs only during the call.
    unsafe {
        sys::wl_client_for_each_resource(client, Some(collect), (&raw mut resources).cast());
        resources.retain(|&resource| CStr::from_ptr(sys::wl_resource_get_class(resource)) == interface);
    }
    resources
}

impl Mutter {
    /// The Wayland display and the window's client, which for an X11 window is Xwayland.
    fn client_of(&self, window: &Window) -> Option<(*mut sys::wl_display, *mut sys::wl_client)> {
        if !is_wayland() {
            return None;
        }
        let window = window.if_managed()?;
        // SAFETY: the window is managed, and no client or resource goes away while we walk them.
        unsafe {
            let context = sys::meta_display_get_context(raw(&self.display));
            let compositor = sys::meta_context_get_wayland_compositor(context);
            let display = sys::meta_wayland_compositor_get_wayland_display(compositor);
            let next = |client| Some(sys::shim_next_client(display, client)).filter(|next| !next.is_null());
            let shows_window = |surface| sys::shim_surface_shows(surface, window) != 0;
            std::iter::successors(next(null_mut()), |&client| next(client))
                .find(|&client| resources_of(client, c"wl_surface").into_iter().any(shows_window))
                .map(|client| (display, client))
        }
    }

    /// Pings `rounds` times, each after the last answer. None if the window has no Wayland client
    /// that takes pings.
    pub fn ping(&self, window: &Window, rounds: u32) -> Option<Ping> {
        let (display, client) = self.client_of(window)?;
        let wakeups = Wakeups::default();
        // SAFETY: the client is live; a ping takes one serial; `Ping` keeps the logger's data alive.
        unsafe {
            let shells = resources_of(client, c"xdg_wm_base");
            if shells.is_empty() {
                return None;
            }
            let serial = sys::wl_display_next_serial(display);
            for shell in shells {
                sys::wl_resource_post_event(shell, PING_EVENT, serial);
            }
            let wake = Box::new(wakeups.waker());
            let pending = Rc::new(PendingPing {
                client,
                serial: Cell::new(serial),
                rounds_left: Cell::new(rounds.max(1)),
                wake,
            });
            let on_close = pending.clone();
            let _closing =
                super::signals::SignalHandler::new(&window.0, "unmanaged", move || on_close.settle());
            let data = Rc::as_ptr(&pending).cast_mut().cast();
            let logger = sys::wl_display_add_protocol_logger(display, Some(watch_for_pong), data);
            (!logger.is_null()).then(|| Ping { pending, logger, wakeups, _closing })
        }
    }

    /// Gives one client a keymap of its own, with the state that a new keymap resets.
    /// False if the window has no Wayland keyboard.
    pub fn send_keymap(&self, window: &Window, keymap: BorrowedFd<'_>, size: u32, state: [u32; 4]) -> bool {
        let Some((display, client)) = self.client_of(window) else { return false };
        let [depressed, latched, locked, group] = state;
        // SAFETY: the client is live, the arguments are those of each event, and the fd is duplicated.
        unsafe {
            let keyboards = resources_of(client, c"wl_keyboard");
            for &keyboard in &keyboards {
                sys::wl_resource_post_event(keyboard, KEYMAP_EVENT, XKB_V1_FORMAT, keymap.as_raw_fd(), size);
                let serial = sys::wl_display_next_serial(display);
                sys::wl_resource_post_event(
                    keyboard,
                    MODIFIERS_EVENT,
                    serial,
                    depressed,
                    latched,
                    locked,
                    group,
                );
            }
            !keyboards.is_empty()
        }
    }
}

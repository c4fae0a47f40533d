//! Speaking to the X server as one of its clients. All of this blocks, and so runs on a worker thread.

use std::error::Error;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt, EventMask, GrabMode, GrabStatus,
    WindowClass,
};
use x11rb::rust_connection::RustConnection;

use super::main_thread::is_suspended;

const MOST_PROTOCOLS: u32 = 32;

/// Gives each key that keysym, for all apps.
pub fn bind_keys(bindings: &[(u32, u32)]) -> Option<()> {
    let (server, _) = RustConnection::connect(None).ok()?;
    for &(code, keysym) in bindings {
        server.change_keyboard_mapping(1, code.try_into().ok()?, 2, &[keysym; 2]).ok()?.check().ok()?;
    }
    Some(())
}

/// Whether some X11 client has grabbed the keyboard, and so gets the keys wherever the focus is.
pub fn keyboard_is_grabbed() -> bool {
    // The X server refuses to grab for a window that does not show, so this attempt changes nothing.
    // It gives another client's grab as its reason first.
    let attempt = || -> Result<GrabStatus, Box<dyn Error>> {
        let (server, screen) = RustConnection::connect(None)?;
        let (root, unmapped) = (server.setup().roots[screen].root, server.generate_id()?);
        server.create_window(
            0,
            unmapped,
            root,
            0,
            0,
            1,
            1,
            0,
            WindowClass::INPUT_ONLY,
            0,
            &Default::default(),
        )?;
        let grab =
            server.grab_keyboard(false, unmapped, x11rb::CURRENT_TIME, GrabMode::ASYNC, GrabMode::ASYNC)?;
        Ok(grab.reply()?.status)
    };
    attempt().is_ok_and(|status| status == GrabStatus::ALREADY_GRABBED)
}

/// Whether the app is reading its input. False only if it is known not to be. The X server accepts input for it
/// either way.
pub fn is_listening(xid: Option<u32>, pid: u32, limit: Duration) -> bool {
    // An X error means that the window has gone. xterm, for one, takes no pings.
    xid.and_then(|xid| ping(xid, limit).ok().flatten()).unwrap_or_else(|| !is_suspended(pid))
}

/// None if the window takes no pings.
fn ping(window: u32, limit: Duration) -> Result<Option<bool>, Box<dyn Error>> {
    let (server, screen) = RustConnection::connect(None)?;
    let root = server.setup().roots[screen].root;
    let protocols = server.intern_atom(false, b"WM_PROTOCOLS")?.reply()?.atom;
    let ping = server.intern_atom(false, b"_NET_WM_PING")?.reply()?.atom;
    let offered =
        server.get_property(false, window, protocols, AtomEnum::ATOM, 0, MOST_PROTOCOLS)?.reply()?;
    if !offered.value32().is_some_and(|mut atoms| atoms.any(|atom| atom == ping)) {
        return Ok(None);
    }
    // The app sends the message back to the root window. Most address it to those who watch the root's
    // children, and Qt to those who watch the root itself.
    let listen = |target, mask| {
        server.change_window_attributes(target, &ChangeWindowAttributesAux::new().event_mask(mask))
    };
    listen(root, EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY)?;
    listen(window, EventMask::STRUCTURE_NOTIFY)?;
    let stamp = (glib::monotonic_time() / 1_000) as u32;
    let message = ClientMessageEvent::new(32, window, protocols, [ping, stamp, window, 0, 0]);
    server.send_event(false, window, EventMask::NO_EVENT, message)?.check()?;

    let deadline = Instant::now() + limit;
    loop {
        match server.poll_for_event()? {
            Some(Event::ClientMessage(pong)) if pong.data.as_data32()[..3] == [ping, stamp, window] => {
                return Ok(Some(true));
            }
            Some(Event::DestroyNotify(gone)) if gone.window == window => return Ok(Some(true)),
            _ if Instant::now() >= deadline => return Ok(Some(false)),
            Some(_) => {}
            None => {
                let left = Timespec::try_from(deadline.saturating_duration_since(Instant::now()))?;
                // An interrupted wait is just taken up again.
                let _ = poll(&mut [PollFd::new(server.stream(), PollFlags::IN)], Some(&left));
            }
        }
    }
}

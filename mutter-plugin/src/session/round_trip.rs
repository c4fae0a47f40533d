//! Waits until an app has read the input that was sent to it, by pinging it.

use agent_bridge_protocol::{Error, ErrorKind, Result, limits};

use super::{Session, main_thread, x11};
use crate::mutter::Recipient;
use crate::runtime::main_loop;

/// Returns once the recipient has read everything sent to it so far.
pub async fn round_trip(session: &Session, recipient: Recipient) -> Result<()> {
    await_handling(session, recipient, 0).await
}

/// Returns once the recipient has handled the last `events` input events.
///
/// GTK 4 answers a ping ahead of the input that it has queued, but handles an event
/// for every ping that it answers; so only a round for each event shows that the queue is empty.
pub async fn await_handling(session: &Session, recipient: Recipient, events: u32) -> Result<()> {
    let mutter = &session.mutter;
    let id = match recipient {
        Recipient::Shell => {
            mutter.next_frame().await;
            return Ok(());
        }
        Recipient::ForceQuitDialog(id) => return Err(not_responding(id)),
        Recipient::Window(id) => id,
    };
    let Some(window) = mutter.window(id) else { return Ok(()) };
    let (is_x11, xid, pid) = (window.is_x11(), window.xid(), window.pid());
    if is_x11 && !window.is_alive() {
        return Err(not_responding(id));
    }
    // For an X11 window it is Xwayland that answers, and the app is asked next.
    match mutter.ping(&window, if is_x11 { 1 } else { events + 1 }) {
        Some(ping) if !ping.answered(limits::APP_RESPONSE.get()).await => return Err(not_responding(id)),
        Some(_) => {}
        None => mutter.next_frame().await,
    }
    if is_x11 {
        let listening =
            main_loop::off_thread(move || x11::is_listening(xid, pid, limits::APP_RESPONSE.get()));
        if main_loop::within(limits::APP_RESPONSE.get(), listening).await.transpose()? != Some(true) {
            return Err(not_responding(id));
        }
    }
    Ok(())
}

/// Returns once the recipient has had the time to act on the input that it has read. Nothing is sent meanwhile.
///
/// Qt queues keys, but answers pings and inserts commits while it reads, and reads for as long as more arrives. So
/// when it is short of processor time, no number of pings shows that it has come to its queue.
pub async fn await_empty_queue(session: &Session, recipient: Recipient) -> Result<()> {
    let Recipient::Window(id) = recipient else { return Ok(()) };
    let Some(pid) = session.mutter.window(id).map(|window| window.pid()) else { return Ok(()) };
    let limit = limits::APP_RESPONSE.get();
    let had_a_turn = main_loop::off_thread(move || main_thread::gets_a_turn(pid, limit)).await?;
    if had_a_turn { Ok(()) } else { Err(not_responding(id)) }
}

fn not_responding(id: u32) -> Error {
    let hint = "Wait and try again, or work in another window.";
    Error::new(ErrorKind::NotResponding, format!("window {id} is not responding"), hint)
}

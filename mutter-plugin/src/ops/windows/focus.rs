//! Giving a window the keyboard.

use agent_bridge_protocol::{Error, ErrorKind, Result, WindowDone, limits};

use super::{REDRAW_LIMIT, await_animations, grabs, outcome, target};
use crate::mutter::Recipient;
use crate::runtime::job::Job;
use crate::session::Session;

pub async fn activate(session: &Session, job: &Job, id: u32) -> Result<WindowDone> {
    if session.mutter.focused_window().is_some_and(|focused| focused.id() != id) {
        job.wait(grabs::note_x11_grab(session)).await?;
    }
    let window = target(session, job, id)?;
    job.mark_input_sent();
    session.mutter.activate(&window);
    if session.stub.shell()?.overview {
        session.stub.leave_overview()?;
    }
    job.wait(await_animations(session)).await?;
    let has_keys =
        || session.mutter.key_recipient() == Recipient::Window(id) && window_is_showing(session, id);
    let verified =
        has_keys() || job.wait(session.mutter.changes().until(REDRAW_LIMIT.get(), has_keys)).await?;
    // Mutter restacks the actors, by which the pointer picks, only at the next frame.
    job.wait(session.mutter.next_frame()).await?;
    let doubt = match session.mutter.key_recipient() {
        Recipient::Shell => "a menu or dialog of the shell has the keyboard".to_owned(),
        Recipient::ForceQuitDialog(other) => format!("window {other} is not responding"),
        Recipient::Window(other) if session.mutter.menu_owner() == Some(other) => {
            format!("window {other} has a menu open, which takes all keys")
        }
        Recipient::Window(other) => {
            format!("window {other} has the focus, perhaps as this window's modal dialog")
        }
    };
    outcome(session, id, verified, &doubt)
}

fn window_is_showing(session: &Session, id: u32) -> bool {
    session.mutter.window(id).is_some_and(|window| window.is_on_screen())
}

/// Gives a window the keyboard, or fails.
pub async fn require_focus(session: &Session, job: &Job, id: u32) -> Result<()> {
    if session.mutter.key_recipient() == Recipient::Window(id) {
        return Ok(());
    }
    let done = activate(session, job, id).await?;
    if done.verified {
        return Ok(());
    }
    let message =
        format!("window {id} would not take the focus, so no key was sent: {}", done.notes.join("; "));
    Err(Error::new(ErrorKind::FocusMoved, message, "Deal with what is in front of it first."))
}

/// Waits for a window that the recipient's app is about to show. The app already gives a new modal
/// dialog its keys, although the compositor's focus moves only once that has been drawn.
pub async fn await_emerging_window(session: &Session, recipient: Recipient) {
    let mutter = &session.mutter;
    let Recipient::Window(id) = recipient else { return };
    let pid = mutter.window(id).map(|window| window.pid());
    let its_own = mutter
        .emerging_windows()
        .into_iter()
        .filter(|window| Some(window.pid()) == pid && !window.is_popup());
    let Some(newest) =
        its_own.map(|window| window.id()).max().filter(|id| *id > session.last_awaited_window.get())
    else {
        return;
    };
    session.last_awaited_window.set(newest);
    let has_emerged = || mutter.emerging_windows().iter().all(|window| window.id() != newest);
    mutter.changes().until(limits::APP_RESPONSE.get(), has_emerged).await;
}

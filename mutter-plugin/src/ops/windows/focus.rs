//! Giving a window the keyboard.

use agent_bridge_protocol::{Allowance, Error, ErrorKind, Result, WindowDone, limits};

use super::{REDRAW_LIMIT, await_animations, grabs, outcome, target};
use crate::mutter::Recipient;
use crate::ops::background;
use crate::policy::off_limits;
use crate::runtime::job::Job;
use crate::session::background::Agent;
use crate::session::{Desk, Seat, round_trip};

/// An X11 window is listed before its app has drawn it, which takes a while if the app is still starting.
const FIRST_DRAW_LIMIT: Allowance = Allowance::from_secs(3);

pub async fn activate(desk: &Desk, job: &Job, id: u32) -> Result<WindowDone> {
    if let Some(agent) = &desk.agent {
        return activate_for_agent(desk, agent, job, id).await;
    }
    if desk.mutter.focused_window().is_some_and(|focused| focused.id() != id) {
        job.wait(grabs::note_x11_grab(desk)).await?;
    }
    let window = target(desk, job, id)?;
    job.mark_input_sent();
    desk.mutter.activate(&window);
    if desk.stub.shell()?.overview {
        desk.stub.leave_overview()?;
    }
    job.wait(await_animations(desk)).await?;
    let has_keys = || desk.mutter.key_recipient() == Recipient::Window(id) && window_is_showing(desk, id);
    let limit = if window_is_showing(desk, id) { REDRAW_LIMIT } else { FIRST_DRAW_LIMIT };
    let verified = has_keys() || job.wait(desk.mutter.changes().until(limit.get(), has_keys)).await?;
    // Mutter restacks the actors, by which the pointer picks, only at the next frame.
    job.wait(desk.mutter.next_frame()).await?;
    let doubt = match desk.mutter.key_recipient() {
        Recipient::Shell => "a menu or dialog of the shell has the keyboard".to_owned(),
        Recipient::ForceQuitDialog(other) => format!("window {other} is not responding"),
        Recipient::Window(other) if desk.mutter.menu_owner() == Some(other) => {
            format!("window {other} has a menu open, which takes all keys")
        }
        Recipient::Window(other) => {
            format!("window {other} has the focus, perhaps as this window's modal dialog")
        }
    };
    outcome(desk, id, verified, &doubt)
}

/// Only the agent's own focus moves, and nothing is raised.
async fn activate_for_agent(desk: &Desk, agent: &Agent, job: &Job, id: u32) -> Result<WindowDone> {
    target(desk, job, id)?;
    let focused = agent.focused_window().ok_or_else(|| Error::no_such_window(id))?;
    let mut notes = Vec::new();
    if focused.is_x11() {
        notes.push("it is an X11 window, so input to it needs foreground: true".to_owned());
    } else if off_limits::check_window(desk, focused.id()).is_ok()
        && background::enter(desk, agent, job, &focused).await?
    {
        // An app that was hidden draws again now. If it is frozen, the next input will report that.
        let _ = job.wait(round_trip(desk, Recipient::Window(focused.id()))).await?;
        job.wait(desk.mutter.next_frame()).await?;
    }
    let doubt = format!("window {} has the focus, as this window's modal dialog", focused.id());
    let mut done = outcome(desk, id, focused.id() == id, &doubt)?;
    done.notes.extend(notes);
    Ok(done)
}

fn window_is_showing(desk: &Desk, id: u32) -> bool {
    desk.mutter.window(id).is_some_and(|window| window.is_on_screen())
}

/// Gives a window the keyboard, or fails.
pub async fn require_focus(desk: &Desk, job: &Job, id: u32) -> Result<()> {
    if desk.seat().key_recipient() == Recipient::Window(id) {
        return Ok(());
    }
    let done = activate(desk, job, id).await?;
    if done.verified {
        return Ok(());
    }
    let message =
        format!("window {id} would not take the focus, so no key was sent: {}", done.notes.join("; "));
    Err(Error::new(ErrorKind::FocusMoved, message, "Deal with what is in front of it first."))
}

/// Waits for a window that the recipient's app is about to show. The app already gives a new modal
/// dialog its keys, although the compositor's focus moves only once that has been drawn.
pub async fn await_emerging_window(desk: &Desk, recipient: Recipient) {
    let mutter = &desk.mutter;
    let Recipient::Window(id) = recipient else { return };
    let pid = mutter.window(id).map(|window| window.pid());
    let its_own = desk
        .seat()
        .emerging_windows()
        .into_iter()
        .filter(|window| Some(window.pid()) == pid && !window.is_popup());
    let Some(newest) =
        its_own.map(|window| window.id()).max().filter(|id| *id > desk.last_awaited_window.get())
    else {
        return;
    };
    desk.last_awaited_window.set(newest);
    let has_emerged = || desk.seat().emerging_windows().iter().all(|window| window.id() != newest);
    mutter.changes().until(limits::APP_RESPONSE.get(), has_emerged).await;
}

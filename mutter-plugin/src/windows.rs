//! Listing and arranging windows. Every change is read back from the compositor.

use std::time::Duration;

use agent_bridge_protocol::{self as protocol, Error, ErrorKind, Placement, Rect, Result, WindowDone};

use crate::input::round_trip;
use crate::jobs::Job;
use crate::mutter::{Recipient, Window};
use crate::session::Session;

/// Longer than any of the shell's animations.
const ANIMATION_LIMIT: Duration = Duration::from_millis(1_500);
/// How long a responsive client gets to draw at a new size, before we conclude that it will not.
const REDRAW_LIMIT: Duration = Duration::from_millis(700);

/// The focused window first, then from the top down.
pub fn list(session: &Session) -> Result<Vec<protocol::Window>> {
    let mut apps = session.stub.window_apps()?;
    let focused = session.mutter.focused_window();
    let describe = |(stacking, window): (usize, Window)| {
        let (app_id, app_name) = apps.remove(&window.id()).map(|app| (app.id, app.name)).unzip();
        let focused = Some(&window) == focused.as_ref();
        protocol::Window { app_id, app_name, focused, stacking: stacking as u32, ..window.describe() }
    };
    let mut windows: Vec<_> = session.mutter.windows().into_iter().enumerate().rev().map(describe).collect();
    windows.sort_by_key(|window| !window.focused);
    Ok(windows)
}

pub fn find(session: &Session, id: u32) -> Result<Window> {
    session.mutter.window(id).ok_or_else(|| Error::no_such_window(id))
}

/// The window that an action is for.
fn target(session: &Session, job: &Job, id: u32) -> Result<Window> {
    let window = find(session, id)?;
    if window.is_popup() {
        let message = format!("window {id} is a menu or tooltip");
        return Err(Error::invalid(message, "Give the window that it belongs to."));
    }
    job.target.set(Some(id));
    Ok(window)
}

/// Waits, within bounds, until windows are where their frames say.
pub async fn stillness(session: &Session) {
    let is_still = || {
        !session.stub.shell().is_ok_and(|shell| shell.animating)
            && !session.mutter.windows().iter().any(Window::is_animating)
    };
    if !is_still() {
        session.mutter.changes().until(ANIMATION_LIMIT, is_still).await;
    }
}

/// Waits until the window shows what was asked for, or it is clear that it will not.
async fn await_state(
    session: &Session,
    job: &Job,
    id: u32,
    reached: impl Fn(&Window) -> bool,
) -> Result<bool> {
    let is_reached = || session.mutter.window(id).is_some_and(|window| reached(&window));
    if !is_reached() {
        let _drawing = session.mutter.window(id).and_then(|window| session.mutter.keep_drawing(&window));
        job.wait(round_trip(session, Recipient::Window(id))).await??;
        let is_decided = || is_reached() || session.mutter.window(id).is_none();
        job.wait(session.mutter.changes().until(REDRAW_LIMIT, is_decided)).await?;
    }
    job.wait(stillness(session)).await?;
    Ok(is_reached())
}

/// `doubt` becomes a note unless the change was verified.
fn outcome(session: &Session, id: u32, verified: bool, doubt: &str) -> Result<WindowDone> {
    let window = list(session)?.into_iter().find(|window| window.id == id);
    let doubt = if window.is_some() { doubt } else { "the window has closed" };
    Ok(WindowDone { window, verified, notes: Vec::from_iter((!verified).then(|| doubt.to_owned())) })
}

pub async fn activate(session: &Session, job: &Job, id: u32) -> Result<WindowDone> {
    let window = target(session, job, id)?;
    job.mark_input_sent();
    session.mutter.activate(&window);
    if session.stub.shell()?.overview {
        session.stub.leave_overview()?;
    }
    job.wait(stillness(session)).await?;
    let has_keys =
        || session.mutter.key_recipient() == Recipient::Window(id) && window_is_showing(session, id);
    let verified = has_keys() || job.wait(session.mutter.changes().until(REDRAW_LIMIT, has_keys)).await?;
    let doubt = match session.mutter.key_recipient() {
        Recipient::Shell => "a menu or dialog of the shell has the keyboard".to_owned(),
        Recipient::ForceQuitDialog(other) => format!("window {other} is not responding"),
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

pub async fn place(session: &Session, job: &Job, id: u32, placement: Placement) -> Result<WindowDone> {
    placement.check()?;
    let is_floating = |window: &Window| !window.is_fullscreen() && window.maximized() == (false, false);
    let window = target(session, job, id)?;
    let filled = window.frame();
    if !is_floating(&window) {
        job.mark_input_sent();
        window.float();
        // Until the client has redrawn, its frame is still the old one.
        await_state(session, job, id, |window| is_floating(window) && window.frame() != filled).await?;
    }
    let window = find(session, id)?;
    let now = window.frame();
    let wanted = Rect {
        x: placement.x.unwrap_or(now.x),
        y: placement.y.unwrap_or(now.y),
        width: placement.width.unwrap_or(now.width),
        height: placement.height.unwrap_or(now.height),
    };
    session.layout().clamp(wanted)?;
    job.mark_input_sent();
    if (wanted.width, wanted.height) == (now.width, now.height) {
        window.set_position(wanted.x, wanted.y);
    } else {
        window.set_frame(wanted);
    }
    let verified = await_state(session, job, id, |window| window.frame() == wanted).await?;
    outcome(session, id, verified, "the app's size limits or the desktop's edges gave it another frame")
}

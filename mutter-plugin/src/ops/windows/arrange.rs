//! Moving, sizing and closing windows, and switching workspaces.

use agent_bridge_protocol::{
    Allowance, Error, ErrorKind, Layout, Placement, Rect, Result, WindowAction, WindowDone, limits,
};

use super::{REDRAW_LIMIT, await_animations, find, outcome, processes, target};
use crate::mutter::{Recipient, Window};
use crate::runtime::job::Job;
use crate::session::Desk;
use crate::session::round_trip;

/// Apps save their state before they close a window.
const CLOSE_LIMIT: Allowance = Allowance::from_secs(3);

/// Waits until the window shows what was asked for, or it is clear that it will not.
async fn await_state(desk: &Desk, job: &Job, id: u32, reached: impl Fn(&Window) -> bool) -> Result<bool> {
    let is_reached = || desk.mutter.window(id).is_some_and(|window| reached(&window));
    if !is_reached() {
        let _drawing = desk.mutter.window(id).and_then(|window| desk.mutter.keep_drawing(&window));
        job.wait(round_trip(desk, Recipient::Window(id))).await??;
        let is_decided = || is_reached() || desk.mutter.window(id).is_none();
        job.wait(desk.mutter.changes().until(REDRAW_LIMIT.get(), is_decided)).await?;
    } else {
        // The compositor is ahead of the app, which for X11 has yet to hear of a new size.
        desk.mutter.next_frame().await;
        let _ = job.wait(round_trip(desk, Recipient::Window(id))).await?;
    }
    // Actors follow their windows, and animations begin, at the next frame.
    desk.mutter.next_frame().await;
    job.wait(await_animations(desk)).await?;
    Ok(is_reached())
}

pub async fn place(desk: &Desk, job: &Job, id: u32, placement: Placement) -> Result<WindowDone> {
    placement.check()?;
    let frame_for = |now: Rect| Rect {
        x: placement.x.unwrap_or(now.x),
        y: placement.y.unwrap_or(now.y),
        width: placement.width.unwrap_or(now.width),
        height: placement.height.unwrap_or(now.height),
    };
    let (layout, before) = (desk.layout(), target(desk, job, id)?.frame());
    layout.clamp(frame_for(before))?;
    check_growth(&layout, before, frame_for(before))?;
    reshape(desk, job, id, Window::float, is_floating).await?;
    let window = find(desk, id)?;
    let (now, wanted) = (window.frame(), frame_for(window.frame()));
    job.mark_input_sent();
    if (wanted.width, wanted.height) == (now.width, now.height) {
        window.set_position(wanted.x, wanted.y);
    } else {
        window.set_frame(wanted);
    }
    let verified = await_state(desk, job, id, |window| window.frame() == wanted).await?;
    outcome(desk, id, verified, "the app's size limits or the desktop's edges gave it another frame")
}

/// A window may always be as large as the whole desktop, or as it is already.
fn check_growth(layout: &Layout, now: Rect, wanted: Rect) -> Result<()> {
    let area = |rect: Rect| f64::from(rect.width) * f64::from(rect.height);
    let affordable = limits::WINDOW_PIXELS as f64 / layout.finest_scale().powi(2);
    let most = affordable.max(area(layout.stage())).max(area(now)).floor();
    if area(wanted) <= most {
        return Ok(());
    }
    Err(Error::invalid(
        format!("a window of {}x{} would take too much memory", wanted.width, wanted.height),
        format!("Keep width times height at or under {most}. To fill a monitor, maximize the window."),
    ))
}

fn is_floating(window: &Window) -> bool {
    !window.is_fullscreen() && window.maximized() == (false, false)
}

/// Brings a window into a state that changes its size.
async fn reshape(
    desk: &Desk,
    job: &Job,
    id: u32,
    request: impl Fn(&Window),
    has_state: impl Fn(&Window) -> bool,
) -> Result<bool> {
    let window = find(desk, id)?;
    if has_state(&window) {
        return Ok(true);
    }
    let before = window.frame();
    job.mark_input_sent();
    request(&window);
    // The state changes at once, but the frame only when the client has redrawn, if it differs at all.
    await_state(desk, job, id, |window| has_state(window) && window.frame() != before).await?;
    Ok(desk.mutter.window(id).is_some_and(|window| has_state(&window)))
}

pub async fn change(desk: &Desk, job: &Job, id: u32, action: WindowAction, index: u32) -> Result<WindowDone> {
    let (window, layout) = (target(desk, job, id)?, desk.layout());
    match action {
        WindowAction::MoveToWorkspace => layout.check_workspace(index)?,
        WindowAction::MoveToMonitor => drop(layout.monitor(index)?),
        WindowAction::Maximize if !window.can_maximize() && is_floating(&window) => {
            let message = format!("window {id} cannot be maximized");
            return Err(Error::new(ErrorKind::Unsupported, message, "Its app keeps it at a fixed size."));
        }
        WindowAction::ForceQuit => processes::check_may_be_killed(desk, job, &window).await?,
        _ => {}
    }
    job.mark_input_sent();
    if matches!(action, WindowAction::Maximize | WindowAction::Fullscreen | WindowAction::Restore) {
        window.set_minimized(false);
    }
    let verified = match action {
        WindowAction::Close => return close(desk, job, &window).await,
        WindowAction::ForceQuit => {
            processes::kill(desk, &window)?;
            job.wait(desk.mutter.changes().until(CLOSE_LIMIT.get(), || desk.mutter.window(id).is_none()))
                .await?
        }
        WindowAction::Minimize => {
            window.set_minimized(true);
            await_state(desk, job, id, |window| window.is_minimized()).await?
        }
        WindowAction::Maximize => {
            reshape(desk, job, id, |window| window.set_fullscreen(false), |window| !window.is_fullscreen())
                .await?;
            reshape(desk, job, id, Window::maximize, |window| window.maximized() == (true, true)).await?
        }
        WindowAction::Fullscreen => {
            reshape(desk, job, id, |window| window.set_fullscreen(true), Window::is_fullscreen).await?
        }
        WindowAction::Restore => reshape(desk, job, id, Window::float, is_floating).await?,
        WindowAction::MoveToWorkspace => {
            window.move_to_workspace(index);
            // Read at once: the shell renumbers workspaces when one falls empty.
            window.workspace() == index as i32
        }
        WindowAction::MoveToMonitor => {
            desk.mutter.move_to_monitor(&window, index);
            await_state(desk, job, id, |window| window.monitor() == index as i32).await?
        }
    };
    // Mutter shows and hides windows just before the next frame.
    desk.mutter.next_frame().await;
    job.wait(await_animations(desk)).await?;
    outcome(desk, id, verified, "the compositor does not show that change")
}

async fn close(desk: &Desk, job: &Job, window: &Window) -> Result<WindowDone> {
    let (id, mutter) = (window.id(), &desk.mutter);
    let dialogs = || -> Vec<u32> {
        let is_its_dialog =
            |other: &&Window| !other.is_popup() && other.parent().is_some_and(|parent| parent.id() == id);
        mutter.windows().iter().filter(is_its_dialog).map(Window::id).collect()
    };
    let old_dialogs = dialogs();
    let new_dialog = || dialogs().into_iter().find(|dialog| !old_dialogs.contains(dialog));
    mutter.close(window);
    let is_decided = || mutter.window(id).is_none() || new_dialog().is_some();
    job.wait(mutter.changes().until(CLOSE_LIMIT.get(), is_decided)).await?;
    let doubt = match new_dialog() {
        Some(dialog) => format!("it is still open, and asks something in window {dialog}"),
        None => "it is still open: it may be busy, or be asking something inside the window".to_owned(),
    };
    outcome(desk, id, mutter.window(id).is_none(), &doubt)
}

pub async fn switch_workspace(desk: &Desk, job: &Job, index: u32) -> Result<u32> {
    if desk.is_meant_for_background() {
        let hint = "A window on any workspace can be worked where it is: name it with window.";
        return Err(Error::new(
            ErrorKind::Unsupported,
            "an agent in the background leaves the user's workspace alone",
            hint,
        ));
    }
    desk.layout().check_workspace(index)?;
    job.mark_input_sent();
    desk.mutter.switch_workspace(index);
    let active = desk.layout().active_workspace;
    desk.mutter.next_frame().await;
    job.wait(await_animations(desk)).await?;
    Ok(active)
}

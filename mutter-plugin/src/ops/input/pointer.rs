//! Pointer actions. A button goes down only after the pointer was read back on its target.

use std::time::Duration;

use agent_bridge_protocol::{
    Aim, Allowance, Click, Drag, Error, ErrorKind, Point, PointerDone, Rect, Result, Scroll,
    keys::parse_modifiers, limits,
};

use super::delivery::{BATCH, Delivery};
use super::{keys, route};
use crate::mutter::{self, Client, Control, Recipient};
use crate::ops::windows;
use crate::policy::off_limits;
use crate::runtime::job::Job;
use crate::runtime::main_loop;
use crate::session::held::Hold;
use crate::session::{Desk, Seat};

/// Qt takes two clicks for a double click only if their times, in milliseconds, differ.
const CLICK_GAP: Duration = Duration::from_millis(1);
const MOST_HOPS: usize = 8;
/// Frames at a drag's end, in which the app under the pointer can accept the drop.
const DROP_FRAMES: usize = 3;
/// A longer turn of the wheel sends several notches in each frame.
const MOST_SCROLL_FRAMES: usize = 60;
/// GTK begins no drag in the first 100 ms of a press. Frames alone would be too quick on a fast monitor, and on
/// GNOME 46, which does not pace those that change nothing.
const LEAST_DRAG_STEP: Duration = Duration::from_millis(15);
/// Under Xwayland, GTK 3 spends up to two scroll events after the pointer enters on learning where the
/// wheel stands. So those are small parts of a notch, and ones that add up exactly.
const LEAD_IN: f64 = 0.125;
/// How long a window may take to catch the pointer in all of its frame. After that, it is taken to have a hole.
const INPUT_SHAPE_LIMIT: Allowance = Allowance::from_secs(3);

/// A pointer action whose arguments have been checked.
struct Gesture<'a> {
    delivery: Delivery<'a>,
    modifiers: Vec<Control>,
    window: Option<u32>,
    frame: Option<Rect>,
    /// Where the pointer is meant to be.
    point: Point,
}

impl<'a> Gesture<'a> {
    async fn begin(desk: &'a Desk, job: &'a Job, aim: &Aim) -> Result<Self> {
        let names = parse_modifiers(aim.modifiers.as_deref().unwrap_or_default())?;
        let modifiers = keys::modifier_controls(desk, &names).await?;
        if let Some(id) = aim.window.filter(|id| desk.lifted_windows().iter().all(|it| it.id() != *id))
            && desk.agent.is_some()
        {
            windows::activate(desk, job, id).await?;
        }
        job.wait(windows::await_animations(desk)).await?;
        let layout = desk.layout();
        let point = aim.at.unwrap_or(layout.pointer);
        layout.check_point(point)?;
        let is_solid = || desk.agent.is_some() || !desk.mutter.pointer_falls_through(point);
        if !is_solid() {
            job.wait(desk.mutter.changes().until(INPUT_SHAPE_LIMIT.get(), is_solid)).await?;
        }
        Ok(Self {
            delivery: Delivery::begin(desk, job).await?,
            modifiers,
            window: aim.window,
            frame: aim.frame,
            point,
        })
    }

    fn recipient(&self) -> Recipient {
        let seat = self.delivery.desk.seat();
        seat.pointer_recipient(seat.pointer())
    }

    async fn travel(&mut self, target: Point) -> Result<()> {
        let (desk, mutter) = (self.delivery.desk, &self.delivery.desk.mutter);
        off_limits::check_point(desk, target)?;
        if desk.agent.is_some() {
            let recipient = desk.seat().pointer_recipient(target);
            if self.delivery.enter(recipient).await? {
                self.delivery.ready(recipient).await?;
            }
            self.delivery.move_to(target);
            self.point = target;
            return Ok(());
        }
        let monitors: Vec<Rect> = mutter.monitors().iter().map(|monitor| monitor.rect).collect();
        let landing = route::landing_point(&monitors, target);
        for _ in 0..MOST_HOPS {
            self.delivery.job.check()?;
            let hop = route::next_hop(&monitors, mutter.pointer(), landing);
            self.delivery.move_to(hop);
            self.delivery.dispatched().await?;
            if hop == landing && self.is_at(target) {
                self.point = target;
                return Ok(());
            }
        }
        Err(self.off_target(target))
    }

    /// X11 keeps only whole pixels.
    fn is_at(&self, target: Point) -> bool {
        let pointer = self.delivery.desk.seat().pointer();
        (pointer.x - target.x).abs() < 1.0 && (pointer.y - target.y).abs() < 1.0
    }

    fn off_target(&self, target: Point) -> Error {
        let message = format!("the pointer is at {}, not at {target}", self.delivery.desk.seat().pointer());
        let hint = "An app may have locked the pointer (Escape often frees it), or someone is moving it.";
        Error::new(ErrorKind::PointerBlocked, message, hint)
    }

    fn check_uncovered(&self) -> Result<()> {
        let Some(wanted) = self.window else { return Ok(()) };
        let frame = windows::find(self.delivery.desk, wanted)?.frame();
        if self.frame.is_some_and(|expected| expected != frame) {
            let message = format!("window {wanted} has moved, and is now {frame}, so no button was pressed");
            return Err(Error::new(ErrorKind::WindowMoved, message, "Look again, and aim anew."));
        }
        let cover = match self.recipient() {
            Recipient::Window(id) if windows::find(self.delivery.desk, id)?.toplevel().id() == wanted => {
                return Ok(());
            }
            Recipient::Window(id) => format!("window {id}"),
            _ => "the shell".to_owned(),
        };
        let message = format!("{cover} covers window {wanted} at {}, so no button was pressed", self.point);
        Err(Error::new(ErrorKind::Covered, message, "Move or close what covers it."))
    }

    /// Moves to the point, waits until what is there is listening, and holds the modifiers.
    async fn arrive(&mut self) -> Result<Recipient> {
        self.travel(self.point).await?;
        let recipient = self.recipient();
        self.delivery.ready(recipient).await?;
        // A resting hand can nudge it meanwhile.
        if !self.is_at(self.point) {
            self.travel(self.point).await?;
        }
        self.hold_modifiers().await?;
        // A busy app can take seconds to answer, in which another window can open over the point.
        off_limits::check_point(self.delivery.desk, self.point)?;
        self.check_uncovered()?;
        match self.recipient() {
            now if now == recipient => Ok(recipient),
            now => self.delivery.ready(now).await.map(|()| now),
        }
    }

    /// Presses the modifiers and waits until they are dispatched. GNOME 51 gives an app the modifiers that are down
    /// when it dispatches an event, not those that were down when the event was sent.
    async fn hold_modifiers(&mut self) -> Result<()> {
        for &modifier in &self.modifiers {
            self.delivery.press(modifier);
        }
        self.delivery.dispatched().await?;
        self.delivery.job.check()
    }

    /// Waits for the apps at both ends of a drag. Toolkits handle motion once a frame, and drag-and-drop takes
    /// round trips between the two apps.
    async fn let_apps_follow(&self, source: Recipient) -> Result<()> {
        futures_lite::future::zip(
            self.delivery.desk.mutter.next_frame(),
            main_loop::elapsed(LEAST_DRAG_STEP),
        )
        .await;
        let below = self.recipient();
        if below != source {
            self.delivery.ready(below).await?;
        }
        self.delivery.ready(source).await
    }

    async fn glide(&mut self, drag: &Drag, source: Recipient) -> Result<()> {
        let (start, layout) = (self.point, self.delivery.desk.layout());
        self.delivery.dispatched().await?;
        self.let_apps_follow(source).await?;
        let motions = route::drag_motions(start, drag);
        for (step, &point) in (1..).zip(&motions) {
            // The straight line can cross a gap between monitors, or a denied window.
            let is_open = || {
                layout.check_point(point).and_then(|()| off_limits::check_point(self.delivery.desk, point))
            };
            if point == drag.to || is_open().is_ok() {
                self.travel(point).await?;
                self.delivery.job.set_progress(step, motions.len() as u32);
                self.let_apps_follow(source).await?;
            }
        }
        for _ in 0..DROP_FRAMES {
            self.travel(drag.to).await?;
            self.let_apps_follow(source).await?;
        }
        Ok(())
    }

    async fn finish(mut self, recipient: Recipient) -> Result<PointerDone> {
        self.delivery.dispatched().await?;
        self.delivery.release_own();
        self.delivery.finish(recipient).await?;
        Ok(PointerDone { pointer: self.point, unchanged: false, notes: self.delivery.notes })
    }
}

pub async fn move_pointer(desk: &Desk, job: &Job, aim: Aim) -> Result<PointerDone> {
    let mut gesture = Gesture::begin(desk, job, &aim).await?;
    gesture.hold_modifiers().await?;
    gesture.travel(gesture.point).await?;
    let recipient = gesture.recipient();
    gesture.finish(recipient).await
}

pub async fn click(desk: &Desk, job: &Job, aim: Aim, click: Click) -> Result<PointerDone> {
    click.check()?;
    let button = Control::Button(click.button);
    let mut gesture = Gesture::begin(desk, job, &aim).await?;
    gesture.delivery.refuse_if_down(button, "that button")?;
    let recipient = gesture.arrive().await?;
    let is_on_a_menu = matches!(recipient, Recipient::Window(id) if desk.mutter.window(id).is_some_and(|window| window.is_popup()));
    let has_menu = desk.agent.as_ref().map_or(desk.mutter.client_has_grab(), |it| it.menu_owner().is_some());
    if has_menu && !is_on_a_menu {
        gesture.delivery.note("a menu was open elsewhere, and the click may only have closed it");
    }
    for done in 0..click.count {
        if done > 0 {
            main_loop::elapsed(CLICK_GAP).await;
        }
        gesture.delivery.tap(button);
    }
    gesture.finish(recipient).await
}

pub async fn set_button(desk: &Desk, job: &Job, aim: Aim, button: u32, pressed: bool) -> Result<PointerDone> {
    limits::check("button", button, &limits::BUTTON)?;
    let control = Control::Button(button);
    let mut gesture = Gesture::begin(desk, job, &aim).await?;
    let changed = if pressed {
        let owner = gesture.delivery.lasting_owner()?;
        gesture.arrive().await?;
        gesture.delivery.hold(Hold { control, owner, keysym: 0 }).is_some()
    } else {
        // A release must get out even if the app has frozen.
        if aim.at.is_some() {
            gesture.travel(gesture.point).await?;
        }
        gesture.hold_modifiers().await?;
        gesture.delivery.release(|hold| hold.control == control)
    };
    let recipient = gesture.recipient();
    Ok(PointerDone { unchanged: !changed, ..gesture.finish(recipient).await? })
}

pub async fn drag(desk: &Desk, job: &Job, aim: Aim, drag: Drag) -> Result<PointerDone> {
    drag.check()?;
    let button = Control::Button(drag.button);
    let mut gesture = Gesture::begin(desk, job, &aim).await?;
    for &point in drag.via.iter().flatten().chain([&drag.to]) {
        desk.layout().check_point(point)?;
        if desk.agent.is_some() && app_at(desk, point) != app_at(desk, gesture.point) {
            return Err(Error::needs_foreground("a drag that leaves the agent's app"));
        }
        off_limits::check_point(desk, point)?;
    }
    gesture.delivery.refuse_if_down(button, "that button")?;
    let source = gesture.arrive().await?;
    desk.seat().holds().drag_origin.set(Some(desk.seat().pointer()));
    gesture.delivery.press(button);
    gesture.glide(&drag, source).await?;
    off_limits::check_point(desk, drag.to)?;
    desk.seat().holds().drag_origin.take();
    let below = gesture.recipient();
    gesture.delivery.release(|hold| hold.control == button);
    if below != source {
        gesture.delivery.finish(below).await?;
    }
    gesture.finish(source).await
}

fn app_at(desk: &Desk, point: Point) -> Option<Client> {
    let Recipient::Window(id) = desk.seat().pointer_recipient(point) else { return None };
    desk.mutter.window(id)?.client()
}

pub async fn scroll(desk: &Desk, job: &Job, aim: Aim, scroll: Scroll) -> Result<PointerDone> {
    scroll.check()?;
    let mut gesture = Gesture::begin(desk, job, &aim).await?;
    let recipient = gesture.arrive().await?;
    let is_xwayland =
        |id| mutter::is_wayland() && desk.mutter.window(id).is_some_and(|window| window.is_x11());
    let lead_in = matches!(recipient, Recipient::Window(id) if is_xwayland(id));
    let across = notches(scroll.dx, lead_in).into_iter().map(|dx| (dx, 0.0));
    let turns: Vec<_> = across.chain(notches(scroll.dy, lead_in).into_iter().map(|dy| (0.0, dy))).collect();
    // Chromium adds up the notches of one frame, and scrolls no further than its view is high for them all.
    let per_frame = turns.len().div_ceil(MOST_SCROLL_FRAMES).clamp(1, BATCH);
    for (index, batch) in turns.chunks(per_frame).enumerate() {
        if index > 0 {
            gesture.delivery.dispatched().await?;
            desk.mutter.next_frame().await;
            job.set_progress((index * per_frame) as u32, turns.len() as u32);
            gesture.delivery.ready(recipient).await?;
        }
        batch.iter().for_each(|&(dx, dy)| gesture.delivery.scroll(dx, dy));
    }
    Ok(PointerDone { unchanged: turns.is_empty(), ..gesture.finish(recipient).await? })
}

/// Whole notches one by one, as a wheel sends them, and then the fraction that is left.
fn notches(amount: f64, lead_in: bool) -> Vec<f64> {
    // A high-resolution wheel counts 120 to the notch.
    let fraction = Some(amount.fract()).filter(|fraction| fraction.abs() >= 1.0 / 120.0);
    let mut turns: Vec<_> =
        std::iter::repeat_n(amount.signum(), amount.abs() as usize).chain(fraction).collect();
    if let Some(first) = turns.first_mut().filter(|first| lead_in && first.abs() > 2.0 * LEAD_IN) {
        let start = LEAD_IN.copysign(*first);
        *first -= 2.0 * start;
        turns.splice(..0, [start; 2]);
    }
    turns
}

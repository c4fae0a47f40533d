//! What an action changed: windows, focus, and the controls of the windows that it was aimed at.
//!
//! `begin` lists the windows. A tool then names each window that it is about to work in, which is read
//! once. `finish` waits for the screen to settle, reads them again, and compares.

mod diff;
mod memory;
mod settle;
mod snapshot;
mod telling;

use std::time::Duration;

use agent_bridge_protocol::{Allowance, Point};
use futures_util::future::join_all;

pub use self::settle::settle;
pub use self::snapshot::Snapshot;
use self::snapshot::{Line, lines_of};
use crate::base::failure::{Failure, Result};
use crate::base::reply::{Effect, Reply};
use crate::base::view::View;
use crate::elements::model::{Object, Reach, Surface};
use crate::elements::{Poller, Scene};
use crate::link::BridgeProxy;
use crate::tools::Call;

pub const LATE: &str = "late_changes";

const SETTLE_LIMIT: Duration = Duration::from_millis(600);
/// A tree that takes longer is not compared.
const READ_LIMIT: Allowance = Allowance::from_secs(3);
/// When to ask whether an app that is slow to give its tree is frozen.
const SUSPICION: Duration = Duration::from_millis(200);
/// For a new window, and for a launched app's, to fill in and then stay the same.
const NEW_WINDOW_LIMIT: Duration = Duration::from_millis(1_500);
const LAUNCH_LIMIT: Allowance = Allowance::from_secs(8);
const FILLING_PAUSE: Duration = Duration::from_millis(150);
const NEW_WINDOW_BYTES: usize = 1_800;
const LAUNCH_BYTES: usize = 5_000;
const MOST_TREES: usize = 4;

pub struct Watch {
    before: Snapshot,
    /// The element that was acted on, if the call is that one action.
    subject: Option<Object>,
    launched: bool,
    typed: Vec<String>,
}

/// Gives what has changed since the last action's reply.
pub async fn begin(call: &Call, bridge: &BridgeProxy) -> Result<Vec<String>> {
    let told = memory::take(call, bridge).await;
    let (before, late) = match told {
        Some(told) => since(&told, SUSPICION * 2, call, bridge).await?,
        None => (Snapshot::of_windows(bridge).await?, Vec::new()),
    };
    *call.watch() = Some(Watch { before, subject: None, launched: false, typed: Vec::new() });
    Ok(late)
}

/// For a read that follows an action.
pub async fn late(call: &Call, bridge: &BridgeProxy) -> Vec<String> {
    let Some(told) = memory::take(call, bridge).await else { return Vec::new() };
    since(&told, SUSPICION * 2, call, bridge).await.map(|(_, late)| late).unwrap_or_default()
}

pub async fn forget(call: &Call) {
    call.server.last_told.lock().await.take();
}

/// A tree that is not read within `limit` is left out, so that a frozen app holds up no work elsewhere.
async fn since(
    told: &Snapshot,
    limit: Duration,
    call: &Call,
    bridge: &BridgeProxy,
) -> Result<(Snapshot, Vec<String>)> {
    let (mut now, scene) = look_again(told, limit, call, bridge).await?;
    now.trees.retain(|(_, lines)| lines.is_some());
    let late = telling::changes(diff::between(told, &now, diff::Cause::Unknown), scene.as_ref()).await;
    Ok((now, late))
}

async fn scene(call: &Call, bridge: &BridgeProxy) -> Option<Scene> {
    call.check_allowed("ui_tree").ok()?;
    call.scene(bridge).await.ok()
}

async fn read(scene: Option<&Scene>, window: Option<u32>, limit: Duration) -> Option<Surface> {
    tokio::time::timeout(limit, scene?.read(window, Reach::Visible))
        .await
        .ok()?
        .ok()
        .filter(Surface::is_certain)
}

async fn look_again(
    earlier: &Snapshot,
    limit: Duration,
    call: &Call,
    bridge: &BridgeProxy,
) -> Result<(Snapshot, Option<Scene>)> {
    let mut now = Snapshot::of_windows(bridge).await?;
    let still_there = |(window, lines): &&(Option<u32>, Option<_>)| {
        lines.is_some() && window.is_none_or(|id| now.window(id).is_some())
    };
    let windows: Vec<_> = earlier.trees.iter().filter(still_there).map(|(window, _)| *window).collect();
    let scene = if windows.is_empty() { None } else { scene(call, bridge).await };
    let surfaces = join_all(windows.iter().map(|window| read(scene.as_ref(), *window, limit))).await;
    now.trees =
        windows.into_iter().zip(surfaces.iter().map(|surface| surface.as_ref().map(lines_of))).collect();
    Ok((now, scene))
}

fn add_tree(call: &Call, window: Option<u32>, lines: Option<Vec<Line>>) {
    if let Some(Watch { before, .. }) = &mut *call.watch() {
        before.trees.push((window, lines));
        before.trees.drain(..before.trees.len().saturating_sub(MOST_TREES));
    }
}

/// A window that the call itself has opened is told whole at the end.
fn wants_tree(call: &Call, window: Option<u32>) -> bool {
    let is_old = |before: &Snapshot| window.is_none_or(|id| before.window(id).is_some());
    call.watch().as_ref().is_some_and(|watch| !watch.before.has_tree(window) && is_old(&watch.before))
}

/// Call with the tree that an element was found in, before acting on that.
pub fn watch_surface(call: &Call, surface: &Surface, subject: &Object) {
    if wants_tree(call, surface.id()) {
        add_tree(
            call,
            surface.id(),
            (surface.is_certain() && call.check_allowed("ui_tree").is_ok()).then(|| lines_of(surface)),
        );
    }
    if let Some(watch) = &mut *call.watch() {
        watch.subject = Some(subject.clone());
    }
}

pub fn watch_typing(call: &Call, text: &str) {
    if let Some(watch) = call.watch().as_mut().filter(|_| !text.is_empty()) {
        watch.typed.push(text.replace("\r\n", "\n"));
    }
}

pub fn watch_launch(call: &Call) {
    if let Some(watch) = &mut *call.watch() {
        watch.launched = true;
    }
}

/// Call before keys go to a window, or else to what has the focus.
pub async fn watch_keys(call: &Call, bridge: &BridgeProxy, window: Option<u32>) -> Result<()> {
    if call.watch().is_none() {
        return Ok(());
    }
    let window = match window {
        Some(_) => window,
        None => Snapshot::of_windows(bridge).await?.front(),
    };
    watch_window(call, bridge, window).await
}

/// Call before the pointer acts at a point, or else where it is.
pub async fn watch_point(call: &Call, bridge: &BridgeProxy, point: Option<Point>) -> Result<()> {
    if call.watch().is_none() {
        return Ok(());
    }
    let Snapshot { layout, windows, .. } = Snapshot::of_windows(bridge).await?;
    let window = View { layout: &layout, windows: &windows }.window_at(point.unwrap_or(layout.pointer));
    watch_window(call, bridge, window).await
}

/// Fails for a frozen app as the input would, so that it is not waited for twice.
async fn watch_window(call: &Call, bridge: &BridgeProxy, window: Option<u32>) -> Result<()> {
    if !wants_tree(call, window) {
        return Ok(());
    }
    let scene = scene(call, bridge).await;
    let mut reading = std::pin::pin!(read(scene.as_ref(), window, READ_LIMIT.get()));
    let surface = match (tokio::time::timeout(SUSPICION, &mut reading).await, window) {
        (Ok(surface), _) => surface,
        (_, Some(id)) => tokio::try_join!(async { Ok(reading.await) }, bridge.ping_window(id))?.0,
        (_, None) => reading.await,
    };
    add_tree(call, window, surface.as_ref().map(lines_of));
    Ok(())
}

pub async fn finish(call: &Call, bridge: &BridgeProxy, reply: Reply) -> Reply {
    let Some(watch) = call.watch().take() else { return reply };
    match compare(&watch, call, bridge).await {
        Ok((told, is_confirmed)) => {
            let upgrades =
                is_confirmed && ["clicked_via", "typed"].iter().any(|key| reply.data.contains_key(*key));
            let mut reply = if upgrades { reply.effect(Effect::Confirmed) } else { reply };
            reply.data.extend(told.data);
            reply
        }
        // The action has happened, whatever keeps us from seeing its results.
        Err(failure) => reply.notes([format!("what changed is not known: {}", failure.message)]),
    }
}

/// A run that broke off at a step says what its earlier steps changed. Other failures are answered at
/// once, and the next reply has their changes.
pub async fn after_failure(
    call: &Call,
    bridge: &BridgeProxy,
    mut failure: Failure,
    late: Vec<String>,
) -> Failure {
    if !late.is_empty() {
        failure = failure.with(LATE, late);
    }
    let Some(watch) = call.watch().take() else { return failure };
    let has_done_steps = failure.details.get("steps_done").is_some_and(|done| *done != 0);
    if has_done_steps && failure.code != "not_responding" {
        failure
            .details
            .extend(compare(&watch, call, bridge).await.into_iter().flat_map(|(told, _)| told.data));
    } else {
        memory::keep(call, watch.before).await;
    }
    failure
}

/// The reply's keys, and whether the element that was acted on has changed its state or taken the text.
async fn compare(
    Watch { before, subject, launched, typed }: &Watch,
    call: &Call,
    bridge: &BridgeProxy,
) -> Result<(Reply, bool)> {
    settle(bridge, SETTLE_LIMIT, &before.layout.opening).await?;
    let (mut after, mut scene) = look_again(before, READ_LIMIT.get(), call, bridge).await?;
    let is_unread = |snapshot: &Snapshot| snapshot.trees.iter().any(|(_, lines)| lines.is_none());
    let is_partial = is_unread(before) || is_unread(&after);

    let front = after.front();
    let has_come = match front {
        Some(id) => before.window(id).is_none(),
        None => after.layout.shell_in_front && !before.layout.shell_in_front && !before.has_tree(None),
    };
    let mut outline = None;
    if has_come || (*launched && front.is_some()) {
        if scene.is_none() {
            scene = self::scene(call, bridge).await;
        }
        let (limit, bytes) =
            if *launched { (LAUNCH_LIMIT.get(), LAUNCH_BYTES) } else { (NEW_WINDOW_LIMIT, NEW_WINDOW_BYTES) };
        let lines =
            filled_in(scene.as_mut(), front, limit.min(call.deadline() - tokio::time::Instant::now())).await;
        if let Some(lines) = &lines {
            outline = Some(telling::outline(lines, bytes, scene.as_ref()).await);
        }
        after.trees.retain(|(window, _)| *window != front);
        after.trees.push((front, lines));
        after.windows = bridge.list_windows().await?;
    }

    let changes = diff::between(before, &after, diff::Cause::Action(typed));
    let is_of_subject = |change: &diff::Change| {
        change.referent.as_ref().is_some_and(|it| Some(&it.object) == subject.as_ref())
    };
    let is_confirmed = changes.iter().any(|change| {
        change.is_of_state
            && if typed.is_empty() {
                is_of_subject(change)
            } else {
                change.after_ref.ends_with(diff::TOOK_TEXT)
            }
    });
    let mut told =
        Reply::new(serde_json::json!({ "changes": telling::changes(changes, scene.as_ref()).await }));
    if is_partial || is_unread(&after) {
        told = told.with("controls_compared", false);
    }
    memory::keep(call, after).await;
    Ok((outline.into_iter().fold(told, |told, outline| told.with("outline", outline)), is_confirmed))
}

/// A new window's lines, once it has some and they have stopped changing.
async fn filled_in(scene: Option<&mut Scene>, window: Option<u32>, limit: Duration) -> Option<Vec<Line>> {
    let (scene, mut poller, mut last) = (scene?, Poller::new(limit), None);
    loop {
        scene.refresh().await.ok()?;
        if window.is_some_and(|id| scene.window(id).is_none_or(|window| window.denied)) {
            return None;
        }
        let surface = read(Some(scene), window, READ_LIMIT.get()).await;
        let is_whole = surface.as_ref().is_some_and(|surface| !surface.lacks_its_page());
        let lines = surface.as_ref().map(lines_of);
        if (is_whole && lines == last) || !poller.pause_at_most(scene, Duration::ZERO).await.ok()? {
            return lines;
        }
        tokio::time::sleep(FILLING_PAUSE).await;
        last = lines;
    }
}

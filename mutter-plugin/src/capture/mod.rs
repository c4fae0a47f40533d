//! Pictures of the stage and of windows. They leave as raw pixels; the caller scales and encodes.

mod window;

use std::time::Duration;

use agent_bridge_protocol::{Access, Capture, Rect, Result};
use async_lock::{Mutex, MutexGuard};

pub use self::window::capture_window;
use crate::bridge::Bridge;
use crate::main_loop;

/// A busy shell may never be idle.
const IDLE_LIMIT: Duration = Duration::from_millis(20);

/// Captures paint one at a time, and the shell draws in between, so a flood cannot freeze the screen.
async fn turn_to_paint() -> MutexGuard<'static, ()> {
    static PAINTER: Mutex<()> = Mutex::new(());
    if let Some(turn) = PAINTER.try_lock() {
        // Lets calls that arrived together line up behind this one.
        main_loop::give_way(glib::Priority::DEFAULT).await;
        return turn;
    }
    let turn = PAINTER.lock().await;
    main_loop::within(IDLE_LIMIT, main_loop::give_way(glib::Priority::DEFAULT_IDLE)).await;
    turn
}

pub async fn capture_area(bridge: &Bridge, area: Rect, cursor: bool) -> Result<Capture> {
    let _turn = turn_to_paint().await;
    let session = bridge.admit(Access::Read)?;
    let region = session.layout().clamp(area)?;
    let scale = session.mutter.capture_scale(region);
    let layer = session.mutter.paint_stage(region, scale, cursor)?.into_layer(region);
    Ok(Capture { region, scale: scale.into(), layers: vec![layer], notes: Vec::new() })
}

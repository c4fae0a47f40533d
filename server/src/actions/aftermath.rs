//! The windows and dialogs that an action opened or closed.

use std::time::Duration;

use agent_bridge_protocol::{Window, limits};

use super::Element;
use crate::a11y::bus::Object;
use crate::a11y::outline::{Entry, quoted};
use crate::a11y::{Patience, Reach, Surface, describe};
use crate::failure::Result;

/// From an app's handling of a click to its asking for a window.
const REACTION_TIME: Duration = Duration::from_millis(60);
const TITLE_CHARS: usize = 80;

pub struct Before {
    windows: Vec<Window>,
    opening: Vec<u32>,
    dialogs: Vec<Object>,
}

/// Those drawn inside a window.
fn dialogs(surface: &Surface) -> Vec<Entry<'_>> {
    let is_a_window = |entry: &Entry<'_>| surface.roots.iter().any(|root| root.object == entry.node.object);
    let is_dialog = |entry: &Entry<'_>| ["dialog", "alert"].contains(&entry.node.role.word());
    surface.entries(false).into_iter().filter(|entry| is_dialog(entry) && !is_a_window(entry)).collect()
}

fn change(verb: &str, window: &Window) -> String {
    let kind = if window.kind.ends_with("dialog") { "dialog" } else { "window" };
    format!("{verb} {kind} {} {}", window.id, quoted(&window.title, TITLE_CHARS))
}

impl Element<'_> {
    pub fn before(&self) -> Before {
        Before {
            windows: self.scene.toplevels(),
            opening: self.scene.layout.opening.clone(),
            dialogs: dialogs(&self.surface).iter().map(|entry| entry.node.object.clone()).collect(),
        }
    }

    /// An app that takes longer to react than a moment is not waited for.
    pub async fn changes_since(&mut self, before: &Before) -> Result<Vec<String>> {
        // The app answers once it has handled the action.
        let is_responsive = describe::states(&self.scene.bus, &self.object.app_root()).await.is_ok();
        tokio::time::sleep(REACTION_TIME).await;
        self.scene.refresh().await?;
        let mut patience = Patience::new(limits::APP_RESPONSE);
        while self.scene.layout.opening.iter().any(|id| !before.opening.contains(id))
            && patience.pause(&self.scene).await?
        {
            self.scene.refresh().await?;
        }
        let now = self.scene.toplevels();
        let only_in = |these: &[Window], those: &[Window], verb: &str| -> Vec<_> {
            let is_missing = |window: &&Window| those.iter().all(|other| other.id != window.id);
            these.iter().filter(is_missing).map(|window| change(verb, window)).collect()
        };
        let mut changes =
            [only_in(&now, &before.windows, "new"), only_in(&before.windows, &now, "closed")].concat();
        if changes.is_empty()
            && is_responsive
            && let Ok(surface) = self.scene.read(self.window(), Reach::Visible).await
        {
            let new =
                dialogs(&surface).into_iter().filter(|entry| !before.dialogs.contains(&entry.node.object));
            changes.extend(new.map(|entry| format!("new {}", entry.describe())));
        }
        Ok(changes)
    }
}

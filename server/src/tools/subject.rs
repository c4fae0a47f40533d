//! Decides which part of the screen to capture, and captures it.

use agent_bridge_protocol::{Capture, Rect};

use super::Call;
use crate::base::failure::{Category, Failure, Result};
use crate::elements::target::{Purpose, Target};
use crate::elements::window_match;
use crate::link::BridgeProxy;

/// A window, a part of one, or a part of the desktop.
#[derive(Clone, Copy)]
pub struct Subject {
    pub window: Option<u32>,
    pub area: Option<Rect>,
}

impl Subject {
    /// Finds the element or window that `target` names. If it names nothing, the subject is the whole
    /// desktop.
    pub async fn of(target: &Target, call: &Call, bridge: &BridgeProxy) -> Result<Self> {
        if !target.is_empty() {
            let element = call.find_for(Purpose::Read, target, bridge).await?;
            let area = element.node()?.visible.filter(|_| element.surface.is_certain());
            let hint = "Focus its window, or scroll to it.";
            let unseen = || {
                Failure::new(
                    Category::ExecutionFailure,
                    "element_not_ready",
                    "the element has no known place in view",
                    hint,
                )
            };
            return Ok(Subject { window: element.window(), area: Some(area.ok_or_else(unseen)?) });
        }
        let scope = &target.scope;
        let window = match &scope.window {
            Some(wanted) => Some(window_match::find(bridge, wanted).await?.id),
            None if scope.is_empty() => None,
            None => scope.window(&call.scene(bridge).await?).await?,
        };
        Ok(Subject {
            window,
            area: if window.is_none() { Some(bridge.get_layout().await?.stage()) } else { None },
        })
    }

    pub async fn capture(self, bridge: &BridgeProxy, cursor: bool) -> Result<Capture> {
        let Some(id) = self.window else {
            return Ok(bridge.capture_area(self.area.unwrap_or_default(), cursor).await?);
        };
        let (mut capture, windows) =
            tokio::try_join!(bridge.capture_window(id, cursor), bridge.list_windows())?;
        capture.region = self.area.unwrap_or(capture.region);
        let dialogs =
            windows.iter().filter(|window| window.parent == Some(id) && window.kind == "modal_dialog");
        capture.notes.extend(
            dialogs.map(|dialog| format!("window {} is its modal dialog, and takes its input", dialog.id)),
        );
        Ok(capture)
    }
}

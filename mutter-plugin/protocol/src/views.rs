//! The JSON that both the tools and the `agentbridge/2` interface answer with.

use serde_json::{Value, json};

use crate::{Layout, Point, Rect, Status, TypingDone, Window};

/// Whole numbers print without a fraction, as the programs that read them expect.
pub fn number(value: f64) -> Value {
    let rounded = (value * 1e6).round() / 1e6;
    if rounded.fract() == 0.0 { json!(rounded as i64) } else { json!(rounded) }
}

impl Point {
    pub fn to_json(self) -> Value {
        json!({ "x": number(self.x), "y": number(self.y) })
    }
}

impl Rect {
    pub fn to_json(self) -> Value {
        json!(self)
    }
}

impl Layout {
    pub fn monitors_json(&self) -> Value {
        let view = |monitor: &crate::Monitor| {
            let Rect { x, y, width, height } = monitor.rect;
            json!({
                "index": monitor.index, "x": x, "y": y, "width": width, "height": height,
                "scale": number(monitor.scale), "primary": monitor.primary,
            })
        };
        self.monitors.iter().map(view).collect()
    }
}

impl Window {
    pub fn to_json(&self) -> Value {
        let Rect { x, y, width, height } = self.frame;
        json!({
            "id": self.id, "title": self.title, "wm_class": self.wm_class, "app_id": self.app_id,
            "pid": self.pid, "type": self.kind, "parent": self.parent, "focused": self.focused,
            "minimized": self.minimized, "maximized": self.maximized, "fullscreen": self.fullscreen,
            "workspace": self.workspace, "monitor": self.monitor, "stacking": self.stacking,
            "x": x, "y": y, "width": width, "height": height, "buffer": self.buffer,
        })
    }
}

impl Status {
    /// `agentbridge/2`'s `GetState`. There is no layout while the plugin refuses reads.
    pub fn state_json(&self, layout: Option<&Layout>) -> Value {
        json!({
            "enabled": self.enabled,
            "input_error": self.fault,
            "recording": false,
            "recording_path": null,
            "recording_region": null,
            "recording_error": null,
            "recording_seconds": 0,
            "pointer": layout.map(|layout| layout.pointer.to_json()),
            "monitors": layout.map_or(json!([]), Layout::monitors_json),
            "screencast_supported": self.capabilities.iter().any(|name| name == crate::capability::RECORDING),
        })
    }
}

impl TypingDone {
    pub fn to_json(&self, ascii: bool) -> Value {
        json!({
            "typed": self.typed,
            "method": self.methods.last().map_or(json!("none"), |method| json!(method)),
            "ascii": ascii,
            "clipboard_restored": false,
        })
    }
}

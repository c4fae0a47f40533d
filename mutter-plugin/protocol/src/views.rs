//! The JSON that both the tools and the `agentbridge/2` interface answer with.

use serde_json::{Value, json};

use crate::{Grant, Layout, Point, Recording, Rect, Status, TypingDone, Window};

/// Converts a number to JSON, rounded to six decimals. Whole numbers get no fraction, as the programs that
/// read them expect.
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

impl Grant {
    pub fn to_json(self) -> Value {
        json!({ "place": self.place, "waited_ms": self.waited_ms })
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
        let mut view = json!({
            "id": self.id, "title": self.title, "wm_class": self.wm_class, "app_id": self.app_id,
            "pid": self.pid, "type": self.kind, "parent": self.parent, "focused": self.focused,
            "minimized": self.minimized, "maximized": self.maximized, "fullscreen": self.fullscreen,
            "workspace": self.workspace, "monitor": self.monitor, "stacking": self.stacking,
            "x": x, "y": y, "width": width, "height": height, "buffer": self.buffer,
        });
        if self.denied {
            view["denied"] = json!(true);
        }
        view
    }
}

impl Status {
    /// `agentbridge/2`'s `GetState`. There is no layout while the plugin refuses reads.
    pub fn state_json(&self, layout: Option<&Layout>) -> Value {
        json!({
            "enabled": self.enabled,
            "stopped_by": self.stopped_by,
            "input_error": self.fault,
            "recording": self.recording.recording,
            "recording_path": self.recording.path,
            "recording_region": self.recording.region,
            "recording_error": self.recording.error,
            "recording_seconds": number(self.recording.seconds),
            "pointer": layout.map(|layout| layout.pointer.to_json()),
            "monitors": layout.map_or(json!([]), Layout::monitors_json),
            "screencast_supported": self.can_record,
        })
    }
}

impl Recording {
    pub fn to_json(&self) -> Value {
        json!({
            "recording": self.recording, "path": self.path, "region": self.region, "error": self.error,
            "seconds": number(self.seconds),
        })
    }
}

impl TypingDone {
    pub fn to_json(&self, ascii: bool) -> Value {
        let mut view = json!({
            "typed": self.typed,
            "method": self.methods.last().map_or(json!("none"), |method| json!(method)),
            "ascii": ascii,
            "clipboard_restored": self.clipboard_restored,
        });
        if self.methods.len() > 1 {
            view["methods"] = json!(self.methods);
        }
        if let Some(kind) = &self.previous_clipboard_type {
            view["previous_clipboard_type"] = json!(kind);
            view["previous_clipboard_chars"] = json!(self.previous_clipboard_chars.unwrap_or(0));
        }
        view
    }
}

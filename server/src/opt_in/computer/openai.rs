//! Translates OpenAI's computer-use actions, of which each call has a batch.

use agent_bridge_protocol::tools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Screen, ToolCall, missing};
use crate::base::failure::{Failure, Result};
use crate::base::secret::Secret;
use crate::pipeline::run::Origin;

/// Roughly how far one wheel notch scrolls in a browser.
const PIXELS_PER_NOTCH: f64 = 100.0;
const WAIT_MS: u32 = 1_000;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Click,
    DoubleClick,
    Drag,
    Move,
    Scroll,
    Keypress,
    Type,
    Wait,
    Screenshot,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
struct Pixel {
    /// Pixels from the left.
    x: f64,
    /// Pixels from the top.
    y: f64,
}

#[derive(Deserialize, JsonSchema)]
pub struct Action {
    /// What to do.
    r#type: Kind,
    /// For a pointer action: pixels from the left.
    x: Option<f64>,
    /// For a pointer action: pixels from the top.
    y: Option<f64>,
    /// left, right, wheel, back or forward.
    button: Option<String>,
    /// Pressed together; for a pointer action, held meanwhile.
    keys: Option<Vec<String>>,
    /// For drag: its points, from start to end.
    path: Option<Vec<Pixel>>,
    /// For scroll: pixels; positive is right.
    scroll_x: Option<f64>,
    /// For scroll: pixels; positive is down.
    scroll_y: Option<f64>,
    /// For type: the text.
    text: Option<Secret>,
}

#[derive(Deserialize, JsonSchema)]
pub struct OpenAi {
    /// What to do, in order.
    pub(super) actions: Option<Vec<Action>>,
}

/// Translates the actions into tool calls, each with the index of the action that it came from.
pub(super) fn tool_calls(actions: &[Action], screen: &Screen) -> Result<Vec<(usize, ToolCall)>> {
    let mut all = Vec::new();
    for (index, action) in actions.iter().enumerate() {
        let tool_calls = action.tool_calls(screen).map_err(|failure| Origin::Action(index).mark(failure))?;
        all.extend(tool_calls.into_iter().map(|tool_call| (index, tool_call)));
    }
    Ok(all)
}

/// Converts pixels to wheel notches. The result is whole, since not every app handles fractions, and at least
/// one.
fn notches(pixels: Option<f64>) -> Option<f64> {
    pixels
        .filter(|pixels| *pixels != 0.0)
        .map(|pixels| (pixels.abs() / PIXELS_PER_NOTCH).round().max(1.0).copysign(pixels))
}

impl Action {
    fn tool_calls(&self, screen: &Screen) -> Result<Vec<ToolCall>> {
        let at = || self.x.zip(self.y).map(|(x, y)| Some([x, y])).ok_or_else(|| missing("x or y"));
        let button = self
            .button
            .as_deref()
            .map(|name| if name.eq_ignore_ascii_case("wheel") { "middle" } else { name });
        let click = |count: u32| {
            screen.aimed(json!({ "button": button, "count": count, "modifiers": self.keys }), "", at()?)
        };
        Ok(vec![match self.r#type {
            Kind::Click => (tools::CLICK, click(1)?),
            Kind::DoubleClick => (tools::CLICK, click(2)?),
            Kind::Drag => return self.drag(screen),
            Kind::Move => (tools::POINTER_MOVE, screen.aimed(json!({ "modifiers": self.keys }), "", at()?)?),
            Kind::Scroll => {
                let turn = json!({ "dx": notches(self.scroll_x), "dy": notches(self.scroll_y), "modifiers": self.keys });
                (tools::SCROLL, screen.aimed(turn, "", at()?)?)
            }
            Kind::Keypress => {
                // Lower-case single letters, because OpenAI writes them in capitals whether or not Shift is
                // meant.
                let name =
                    |key: &String| if key.chars().count() == 1 { key.to_lowercase() } else { key.clone() };
                let keys = self.keys.as_ref().ok_or_else(|| missing("keys"))?;
                (tools::PRESS_KEY, json!({ "key": keys.iter().map(name).collect::<Vec<_>>().join("+") }))
            }
            Kind::Type => (
                tools::TYPE_TEXT,
                json!({ "text": self.text.as_ref().map(|text| text.expose().as_str()).ok_or_else(|| missing("text"))? }),
            ),
            Kind::Wait => (tools::WAIT, json!({ "ms": WAIT_MS })),
            Kind::Screenshot => (tools::SCREENSHOT, json!({})),
        }])
    }

    fn drag(&self, screen: &Screen) -> Result<Vec<ToolCall>> {
        let pixel = |pixel: &Pixel| Some([pixel.x, pixel.y]);
        match self.path.as_deref().unwrap_or_default() {
            [] | [_] => Err(Failure::invalid(
                "a drag's path needs two points",
                "Give at least its start and its end.",
            )),
            [start, end] => {
                let from = screen.aimed(json!({ "modifiers": self.keys }), "from_", pixel(start))?;
                Ok(vec![(tools::DRAG, screen.aimed(from, "to_", pixel(end))?)])
            }
            [start, rest @ ..] => {
                let chord = self.keys.as_ref().filter(|keys| !keys.is_empty()).map(|keys| keys.join("+"));
                let hold = |pressed: bool| {
                    chord.as_ref().map(|key| (tools::PRESS_KEY, json!({ "key": key, "pressed": pressed })))
                };
                let mut tool_calls = Vec::from_iter(hold(true));
                tool_calls.push((tools::POINTER_BUTTON, screen.aimed(json!({}), "", pixel(start))?));
                for point in rest {
                    tool_calls.push((tools::POINTER_MOVE, screen.aimed(json!({}), "", pixel(point))?));
                }
                tool_calls.push((tools::POINTER_BUTTON, json!({ "pressed": false })));
                Ok(tool_calls.into_iter().chain(hold(false)).collect())
            }
        }
    }
}

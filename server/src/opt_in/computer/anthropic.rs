//! Translates Anthropic's computer-use actions, of which each call has one.

use agent_bridge_protocol::tools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Screen, ToolCall, missing};
use crate::base::failure::{Failure, Result};
use crate::base::secret::Secret;
use crate::tools::schema;

/// How much `zoom` enlarges device pixels, within the image budget.
const ZOOM: f64 = 2.0;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Screenshot,
    Zoom,
    CursorPosition,
    LeftClick,
    RightClick,
    MiddleClick,
    DoubleClick,
    TripleClick,
    LeftClickDrag,
    MouseMove,
    LeftMouseDown,
    LeftMouseUp,
    Scroll,
    Type,
    Key,
    HoldKey,
    Wait,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Up,
    Down,
    Left,
    Right,
}

#[derive(Deserialize, JsonSchema)]
pub struct Anthropic {
    /// What to do.
    pub(super) action: Option<Action>,
    /// Where to act, or where a drag ends: [x, y].
    coordinate: Option<Vec<f64>>,
    /// Where left_click_drag starts: [x, y]. By default, at the pointer.
    start_coordinate: Option<Vec<f64>>,
    /// For zoom: [x0, y0, x1, y1]
    region: Option<Vec<f64>>,
    /// The text to type, the keys to press (xdotool names), or the modifiers to hold during a click or scroll.
    text: Option<Secret>,
    /// For scroll: which way.
    scroll_direction: Option<Direction>,
    /// For scroll: wheel notches.
    scroll_amount: Option<f64>,
    /// For key: how many times to press it.
    repeat: Option<u32>,
    /// For hold_key and wait: seconds.
    duration: Option<f64>,
}

pub fn action_names() -> Vec<String> {
    let (_, schema) = schema::of::<Action>();
    schema::choices(&schema).into_iter().flatten().map(str::to_owned).collect()
}

fn exactly<const COUNT: usize>(name: &str, numbers: &Option<Vec<f64>>) -> Result<Option<[f64; COUNT]>> {
    let wrong =
        |_| Failure::invalid(format!("{name} is not valid"), format!("Give {name} as {COUNT} numbers."));
    numbers.as_deref().map(|numbers| numbers.try_into().map_err(wrong)).transpose()
}

impl Anthropic {
    pub(super) fn tool_calls(&self, action: Action, screen: &Screen) -> Result<Vec<ToolCall>> {
        let at = exactly("coordinate", &self.coordinate)?;
        let needed = |pixel: Option<[f64; 2]>| pixel.map(Some).ok_or_else(|| missing("coordinate"));
        let text = || self.text.as_ref().map(|text| text.expose().as_str()).ok_or_else(|| missing("text"));
        let milliseconds = || {
            self.duration.map(|seconds| (seconds * 1e3).round().max(1.0)).ok_or_else(|| missing("duration"))
        };
        let held = |mut given: Value| {
            given["modifiers"] = json!(
                self.text
                    .as_ref()
                    .map(|text| text.expose().as_str())
                    .filter(|text| !text.is_empty())
                    .map(|text| text.split('+').collect::<Vec<_>>())
            );
            given
        };
        let click = |button: &str, count: u32| {
            Ok::<_, Failure>((
                tools::CLICK,
                screen.aimed(held(json!({ "button": button, "count": count })), "", at)?,
            ))
        };
        Ok(vec![match action {
            Action::Screenshot | Action::CursorPosition => (tools::SCREENSHOT, json!({})),
            Action::Zoom => {
                let [left, top, right, bottom] =
                    exactly("region", &self.region)?.ok_or_else(|| missing("region"))?;
                let (start, end) = (screen.to_stage(left, top), screen.to_stage(right, bottom));
                let crop = json!({ "x": start.x, "y": start.y, "width": end.x - start.x, "height": end.y - start.y });
                (tools::SCREENSHOT, json!({ "crop": crop, "scale": ZOOM }))
            }
            Action::LeftClick => click("left", 1)?,
            Action::RightClick => click("right", 1)?,
            Action::MiddleClick => click("middle", 1)?,
            Action::DoubleClick => click("left", 2)?,
            Action::TripleClick => click("left", 3)?,
            Action::LeftClickDrag => {
                let here = screen.pointer_pixel();
                let start = exactly("start_coordinate", &self.start_coordinate)?.or(Some([here.x, here.y]));
                (
                    tools::DRAG,
                    screen.aimed(screen.aimed(held(json!({})), "from_", start)?, "to_", needed(at)?)?,
                )
            }
            Action::MouseMove => (tools::POINTER_MOVE, screen.aimed(json!({}), "", needed(at)?)?),
            Action::LeftMouseDown | Action::LeftMouseUp => (
                tools::POINTER_BUTTON,
                screen.aimed(json!({ "pressed": action == Action::LeftMouseDown }), "", at)?,
            ),
            Action::Scroll => {
                let amount = self.scroll_amount.ok_or_else(|| missing("scroll_amount"))?;
                let turn = match self.scroll_direction.ok_or_else(|| missing("scroll_direction"))? {
                    Direction::Up => json!({ "dy": -amount }),
                    Direction::Down => json!({ "dy": amount }),
                    Direction::Left => json!({ "dx": -amount }),
                    Direction::Right => json!({ "dx": amount }),
                };
                (tools::SCROLL, screen.aimed(held(turn), "", at)?)
            }
            Action::Type => (tools::TYPE_TEXT, json!({ "text": text()? })),
            // xdotool takes several chords, with spaces between them.
            Action::Key if text()?.trim().contains(' ') && !text()?.contains(" +") => {
                return Ok(text()?
                    .split_whitespace()
                    .map(|key| (tools::PRESS_KEY, json!({ "key": key, "repeat": self.repeat })))
                    .collect());
            }
            Action::Key => (tools::PRESS_KEY, json!({ "key": text()?, "repeat": self.repeat })),
            Action::HoldKey => (tools::PRESS_KEY, json!({ "key": text()?, "hold_ms": milliseconds()? })),
            Action::Wait => (tools::WAIT, json!({ "ms": milliseconds()? })),
        }])
    }
}

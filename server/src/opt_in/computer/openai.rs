//! OpenAI's actions: a batch a call.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Deed, Screen, missing};
use crate::base::failure::{Failure, Result};
use crate::pipeline::run::Origin;

/// About what a notch moves in a browser.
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
    text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct OpenAi {
    /// What to do, in order.
    pub(super) actions: Option<Vec<Action>>,
}

/// Each with the index of its action.
pub(super) fn deeds(actions: &[Action], screen: &Screen) -> Result<Vec<(usize, Deed)>> {
    let mut all = Vec::new();
    for (index, action) in actions.iter().enumerate() {
        let deeds = action.deeds(screen).map_err(|failure| Origin::Action(index).mark(failure))?;
        all.extend(deeds.into_iter().map(|deed| (index, deed)));
    }
    Ok(all)
}

/// Whole ones, since not every app knows fractions; and at least one.
fn notches(pixels: Option<f64>) -> Option<f64> {
    pixels
        .filter(|pixels| *pixels != 0.0)
        .map(|pixels| (pixels.abs() / PIXELS_PER_NOTCH).round().max(1.0).copysign(pixels))
}

impl Action {
    fn deeds(&self, screen: &Screen) -> Result<Vec<Deed>> {
        let at = || self.x.zip(self.y).map(|(x, y)| Some([x, y])).ok_or_else(|| missing("x or y"));
        let button = self
            .button
            .as_deref()
            .map(|name| if name.eq_ignore_ascii_case("wheel") { "middle" } else { name });
        let click = |count: u32| {
            screen.aimed(json!({ "button": button, "count": count, "modifiers": self.keys }), "", at()?)
        };
        Ok(vec![match self.r#type {
            Kind::Click => ("click", click(1)?),
            Kind::DoubleClick => ("click", click(2)?),
            Kind::Drag => return self.drag(screen),
            Kind::Move => ("pointer_move", screen.aimed(json!({ "modifiers": self.keys }), "", at()?)?),
            Kind::Scroll => {
                let turn = json!({ "dx": notches(self.scroll_x), "dy": notches(self.scroll_y), "modifiers": self.keys });
                ("scroll", screen.aimed(turn, "", at()?)?)
            }
            Kind::Keypress => {
                // These name keys, and are written in capitals whether or not Shift is meant.
                let name =
                    |key: &String| if key.chars().count() == 1 { key.to_lowercase() } else { key.clone() };
                let keys = self.keys.as_ref().ok_or_else(|| missing("keys"))?;
                ("press_key", json!({ "key": keys.iter().map(name).collect::<Vec<_>>().join("+") }))
            }
            Kind::Type => {
                ("type_text", json!({ "text": self.text.as_deref().ok_or_else(|| missing("text"))? }))
            }
            Kind::Wait => ("wait", json!({ "ms": WAIT_MS })),
            Kind::Screenshot => ("screenshot", json!({})),
        }])
    }

    fn drag(&self, screen: &Screen) -> Result<Vec<Deed>> {
        let pixel = |pixel: &Pixel| Some([pixel.x, pixel.y]);
        match self.path.as_deref().unwrap_or_default() {
            [] | [_] => Err(Failure::invalid(
                "a drag's path needs two points",
                "Give at least its start and its end.",
            )),
            [start, end] => {
                let from = screen.aimed(json!({ "modifiers": self.keys }), "from_", pixel(start))?;
                Ok(vec![("drag", screen.aimed(from, "to_", pixel(end))?)])
            }
            [start, rest @ ..] => {
                let chord = self.keys.as_ref().filter(|keys| !keys.is_empty()).map(|keys| keys.join("+"));
                let hold = |pressed: bool| {
                    chord.as_ref().map(|key| ("press_key", json!({ "key": key, "pressed": pressed })))
                };
                let mut deeds = Vec::from_iter(hold(true));
                deeds.push(("pointer_button", screen.aimed(json!({}), "", pixel(start))?));
                for point in rest {
                    deeds.push(("pointer_move", screen.aimed(json!({}), "", pixel(point))?));
                }
                deeds.push(("pointer_button", json!({ "pressed": false })));
                Ok(deeds.into_iter().chain(hold(false)).collect())
            }
        }
    }
}

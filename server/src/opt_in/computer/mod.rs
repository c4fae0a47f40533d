//! Model vendors' computer-use actions, as runs of our own tools.

mod anthropic;
mod openai;

use agent_bridge_protocol::{
    self as protocol, Access, ErrorKind, Intent, Layout, Point, Rect, capability, limits,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::anthropic::{Anthropic, action_names};
pub use self::openai::OpenAi;
use crate::base::failure::{Failure, Result};
use crate::base::imaging::Size;
use crate::base::json_object;
use crate::base::reply::Reply;
use crate::pipeline::run::{MOST_STEPS, Origin, Plan};
use crate::tools::{Call, ControlTool, Observe};

/// Use the mouse and keyboard, and get a screenshot afterwards. Coordinates are pixels of the last screenshot.
#[derive(Deserialize, JsonSchema)]
pub struct Computer {
    #[serde(flatten)]
    anthropic: Anthropic,
    #[serde(flatten)]
    openai: OpenAi,
}

/// A tool and its arguments.
type Deed = (&'static str, Value);

/// The default screenshot of the whole stage, which is the only one that these actions aim by.
struct Screen {
    stage: Rect,
    size: Size,
    pointer: Point,
    /// Only where the server requires one: a batch of actions changes the screen that it was aimed by.
    observation: Option<String>,
}

impl Screen {
    fn of(layout: &Layout, call: &Call, observation: Option<String>) -> Self {
        let (stage, finest) = (layout.stage(), layout.finest_scale());
        let size = Size { width: stage.width.unsigned_abs(), height: stage.height.unsigned_abs() };
        Self {
            stage,
            size: size.scaled(finest).fitted(call.server.image_budget()),
            pointer: layout.pointer,
            observation,
        }
    }

    fn units_per_pixel(&self) -> (f64, f64) {
        (
            f64::from(self.stage.width) / f64::from(self.size.width),
            f64::from(self.stage.height) / f64::from(self.size.height),
        )
    }

    fn to_stage(&self, x: f64, y: f64) -> Point {
        let (across, down) = self.units_per_pixel();
        Point::new(f64::from(self.stage.x) + x * across, f64::from(self.stage.y) + y * down)
    }

    fn pointer_pixel(&self) -> Point {
        let (across, down) = self.units_per_pixel();
        Point::new(
            ((self.pointer.x - f64::from(self.stage.x)) / across).round(),
            ((self.pointer.y - f64::from(self.stage.y)) / down).round(),
        )
    }

    /// Adds a pixel to a pointer tool's arguments, as `x` and `y` after a prefix.
    fn aimed(&self, mut given: Value, prefix: &str, pixel: Option<[f64; 2]>) -> Result<Value> {
        let Some([x, y]) = pixel else { return Ok(given) };
        let Size { width, height } = self.size;
        if !(0.0..width.into()).contains(&x) || !(0.0..height.into()).contains(&y) {
            let message = format!("{x},{y} is outside the screenshot, which is {width}x{height}");
            return Err(protocol::Error::new(
                ErrorKind::OutOfBounds,
                message,
                "Give pixels of the last screenshot.",
            )
            .into());
        }
        let point = self.to_stage(x, y);
        (given[format!("{prefix}x")], given[format!("{prefix}y")]) = (point.x.into(), point.y.into());
        if let Some(observation) = &self.observation {
            (given["observation"], given["space"]) = (observation.as_str().into(), "stage".into());
        }
        Ok(given)
    }
}

fn missing(name: &str) -> Failure {
    Failure::invalid(format!("{name} is missing"), format!("This action needs {name}."))
}

impl ControlTool for Computer {
    const NAME: &str = "computer";
    const READ_ONLY: bool = false;
    const HAS_STEPS: bool = true;

    async fn run(self, call: &Call) -> Result<Reply> {
        call.keep_order().await?;
        let (_, layout) = call.server.shell.reach(|bridge| async move { bridge.get_layout().await }).await?;
        let observation = call
            .server
            .last_observation
            .lock()
            .await
            .clone()
            .filter(|_| call.server.limits.require_observation);
        let screen = Screen::of(&layout, call, observation);
        let mut deeds = match (self.anthropic.action, self.openai.actions) {
            (Some(anthropic::Action::CursorPosition), None) => {
                let tell = |_| async { Ok(Reply::new(screen.pointer_pixel().to_json())) };
                return call
                    .through_gate(Intent::new(Self::NAME, Access::Read), capability::WINDOWS, tell)
                    .await;
            }
            (Some(action), None) => {
                self.anthropic.deeds(action, &screen)?.into_iter().map(|deed| (0, deed)).collect()
            }
            (None, Some(actions)) => {
                limits::check_size("actions", actions.len(), MOST_STEPS, "entries")?;
                openai::deeds(&actions, &screen)?
            }
            _ => {
                return Err(Failure::invalid(
                    "there must be action or actions, and not both",
                    "Give one of them.",
                ));
            }
        };
        if deeds.last().is_none_or(|(_, (tool, _))| *tool != "screenshot") {
            deeds.push((deeds.last().map_or(0, |(index, _)| index + 1), ("screenshot", json!({}))));
        }
        let mut plan = Plan::default();
        (plan.keeps_holds, plan.observe) = (self.anthropic.action.is_some(), Some(Observe::None));
        let is_zoom = self.anthropic.action == Some(anthropic::Action::Zoom);
        for (index, (tool, given)) in deeds {
            plan.add(Origin::Action(index), tool, json_object(given))?;
        }
        let Reply { data, image } = plan.run(Self::NAME, call).await?;
        let results = data["results"].as_array().cloned().unwrap_or_default();
        let shot = results.last().cloned().unwrap_or_default();
        if !is_zoom {
            *call.server.last_observation.lock().await = shot["observation"].as_str().map(str::to_owned);
        }
        let notes = results.into_iter().flat_map(|result| Reply::new(result).note_texts());
        Ok(Reply {
            image,
            ..Reply::new(json!({ "effect": data["effect"], "image": shot["image"] })).notes(notes)
        })
    }
}

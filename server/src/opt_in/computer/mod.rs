//! Model vendors' computer-use actions, as runs of our own tools.

mod anthropic;
mod openai;

use std::sync::Mutex;

use agent_bridge_imaging::Size;
use agent_bridge_protocol::{
    self as protocol, Access, ErrorKind, Intent, Layout, Point, Rect, limits, tools,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::anthropic::{Anthropic, action_names};
pub use self::openai::OpenAi;
use crate::base::failure::{Failure, Result};
use crate::base::fields::{Effect, Field, Fields};
use crate::base::reply::Reply;
use crate::base::{json_object, locked};
use crate::pipeline::run::{MOST_STEPS, Origin, Plan};
use crate::tools::{Call, GateUse, Observe, SelfGatedTool};

/// Use the mouse and keyboard, and get a screenshot afterwards. Coordinates are pixels of the last screenshot.
#[derive(Deserialize, JsonSchema)]
pub struct Computer {
    #[serde(flatten)]
    anthropic: Anthropic,
    #[serde(flatten)]
    openai: OpenAi,
}

/// The observation of the last screenshot that `computer` gave.
#[derive(Default)]
pub struct LastObservation(Mutex<Option<String>>);

/// A tool and its arguments.
type ToolCall = (&'static str, Value);

/// The geometry of the default screenshot of the whole stage. All coordinates in these actions are its
/// pixels.
struct Screen {
    stage: Rect,
    size: Size,
    pointer: Point,
    /// The observation to send with pointer actions. It is set only if the server requires one, because a
    /// batch's first actions would make it stale for the rest.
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

impl SelfGatedTool for Computer {
    const NAME: &str = tools::COMPUTER;
    const READ_ONLY: bool = false;
    const GATE: GateUse = GateUse::ByItself;

    async fn run(self, call: &Call) -> Result<Reply> {
        call.job.keep_order().await?;
        let (_, layout) =
            call.server.link.shell.reach(|bridge| async move { bridge.get_layout().await }).await?;
        let LastObservation(last_observation) = call.server.opt_in();
        let observation =
            locked(last_observation).clone().filter(|_| call.server.link.policy.limits.require_observation);
        let screen = Screen::of(&layout, call, observation);
        let mut tool_calls = match (self.anthropic.action, self.openai.actions) {
            (Some(anthropic::Action::CursorPosition), None) => {
                let tell = |_| async { Ok(Reply::new(screen.pointer_pixel().to_json())) };
                return call.job.through_gate(Intent::new(Self::NAME, Access::Read), tell).await;
            }
            (Some(action), None) => self
                .anthropic
                .tool_calls(action, &screen)?
                .into_iter()
                .map(|tool_call| (0, tool_call))
                .collect(),
            (None, Some(actions)) => {
                limits::check_size("actions", actions.len(), MOST_STEPS, "entries")?;
                openai::tool_calls(&actions, &screen)?
            }
            _ => {
                return Err(Failure::invalid(
                    "there must be action or actions, and not both",
                    "Give one of them.",
                ));
            }
        };
        if tool_calls.last().is_none_or(|(_, (tool, _))| *tool != tools::SCREENSHOT) {
            tool_calls
                .push((tool_calls.last().map_or(0, |(index, _)| index + 1), (tools::SCREENSHOT, json!({}))));
        }
        let mut plan = Plan::new(call.server.tools);
        (plan.keeps_holds, plan.observe) = (self.anthropic.action.is_some(), Some(Observe::None));
        let is_zoom = self.anthropic.action == Some(anthropic::Action::Zoom);
        for (index, (tool, given)) in tool_calls {
            plan.add(Origin::Action(index), tool, json_object(given))?;
        }
        let Reply { fields, image, .. } = plan.run(Self::NAME, call).await?;
        let shot = fields.steps().last();
        if !is_zoom {
            *locked(last_observation) = shot.and_then(Fields::observation).map(str::to_owned);
        }
        let size =
            shot.and_then(Fields::image_size).map_or(Field::data("image", Value::Null), Field::ImageSize);
        let notes = fields.steps().iter().flat_map(Fields::notes).cloned();
        let reply = Reply::default().effect(fields.effect().unwrap_or(Effect::Sent)).field(size).notes(notes);
        Ok(Reply { image, ..reply })
    }
}

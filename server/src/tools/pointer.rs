//! The tools that move the pointer, click, drag and scroll.

use agent_bridge_protocol::keys::parse_modifiers;
use agent_bridge_protocol::{self as protocol, Access, Aim, Point, limits, number, tools};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::place::Coordinates;
use super::schema::describe;
use super::{Call, Hold, StepRules, Tool};
use crate::base::failure::{Failure, Result};
use crate::base::fields::Effect;
use crate::base::json_object;
use crate::base::reply::Reply;
use crate::elements::act::Part;
use crate::elements::target::Target;
use crate::link::BridgeProxy;

/// What every pointer tool takes.
#[derive(Deserialize, JsonSchema)]
struct PointerOptions {
    /// Keys held meanwhile: ctrl, shift, alt, super.
    modifiers: Option<Vec<String>>,
    #[serde(flatten)]
    coordinates: Coordinates,
}

impl PointerOptions {
    fn check(&self, x: Option<f64>, y: Option<f64>) -> Result<()> {
        parse_modifiers(self.modifiers.as_deref().unwrap_or_default())?;
        super::point(x, y).map(drop)
    }

    /// The rules for a step that acts at these pairs of x and y.
    fn step_rules(&self, points: &[(Option<f64>, Option<f64>)]) -> StepRules {
        let points = points.iter().filter(|_| self.coordinates.is_plain_stage());
        let stage_points = points.filter_map(|(x, y)| Some(Point::new((*x)?, (*y)?))).collect();
        StepRules { stage_points, ..StepRules::default() }
    }

    async fn aim(
        &self,
        at: Option<Point>,
        window: Option<&str>,
        call: &Call,
        bridge: &BridgeProxy,
    ) -> Result<Aim> {
        let placed = self.coordinates.place(at.as_slice(), window, true, call, bridge).await?;
        Ok(self.with_modifiers(placed.aim))
    }

    fn with_modifiers(&self, aim: Aim) -> Aim {
        Aim { modifiers: self.modifiers.clone(), ..aim }
    }

    async fn aim_at_element(
        &self,
        target: &Target,
        part: Part,
        at: Option<Point>,
        call: &Call,
        bridge: &BridgeProxy,
    ) -> Result<Aim> {
        if at.is_some() {
            return Err(Failure::invalid("an element does not go with a point", "Give one of them."));
        }
        Ok(self.with_modifiers(call.find(target, bridge).await?.aim(part).await?))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Within {
    /// The window (id, app id, class or title) at the point; raised if covered.
    window: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Button {
    /// left (default), middle, right, back or forward; or 1 to 5.
    button: Option<String>,
}

impl Button {
    pub fn number(&self) -> Result<u32> {
        match self.button.as_deref().unwrap_or("left").trim().to_lowercase().as_str() {
            "left" | "1" | "0" => Ok(1),
            "middle" | "2" => Ok(2),
            "right" | "3" => Ok(3),
            "back" | "4" => Ok(4),
            "forward" | "5" => Ok(5),
            _ => Err(Failure::invalid(
                "button is not valid",
                "Give left, middle, right, back or forward; or 1 to 5.",
            )),
        }
    }
}

/// Move the pointer to a point.
#[derive(Deserialize, JsonSchema)]
pub struct PointerMove {
    /// From the left; see space.
    x: f64,
    /// From the top; see space.
    y: f64,
    #[serde(flatten)]
    within: Within,

    #[serde(flatten)]
    options: PointerOptions,
}

impl Tool for PointerMove {
    const NAME: &str = tools::POINTER_MOVE;
    const ACCESS: Access = Access::Act;

    fn check(&self) -> Result<()> {
        self.options.check(None, None)
    }

    fn step_rules(&self) -> StepRules {
        StepRules { skips_settling: true, ..self.options.step_rules(&[(Some(self.x), Some(self.y))]) }
    }

    async fn run(self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let aim = self
            .options
            .aim(Some(Point::new(self.x, self.y)), self.within.window.as_deref(), call, bridge)
            .await?;
        let done = bridge.move_pointer(call.job.options(), aim).await?;
        Ok(Reply::new(json!({ "moved_to": done.pointer.to_json() }))
            .effect(Effect::Confirmed)
            .notes(done.notes))
    }
}

/// Click at a point; without x and y, where the pointer is.
#[derive(Deserialize, JsonSchema)]
pub struct Click {
    /// From the left; see space.
    x: Option<f64>,
    /// From the top; see space.
    y: Option<f64>,
    #[serde(flatten)]
    within: Within,

    #[serde(flatten)]
    button: Button,
    /// 2 for a double click.
    #[schemars(range(min = *limits::CLICK_COUNT.start(), max = *limits::CLICK_COUNT.end()))]
    count: Option<u32>,
    #[serde(flatten)]
    options: PointerOptions,
}

impl Tool for Click {
    const NAME: &str = tools::CLICK;
    const ACCESS: Access = Access::Act;

    fn check(&self) -> Result<()> {
        self.button.number().and(self.options.check(self.x, self.y))
    }

    fn step_rules(&self) -> StepRules {
        self.options.step_rules(&[(self.x, self.y)])
    }

    async fn run(self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let (button, count) = (self.button.number()?, self.count.unwrap_or(1));
        let aim = self
            .options
            .aim(super::point(self.x, self.y)?, self.within.window.as_deref(), call, bridge)
            .await?;
        call.changes.watch_point(bridge, aim.at).await?;
        let done = self
            .options
            .coordinates
            .explain(bridge.click(call.job.options(), aim, protocol::Click { button, count }).await)?;
        let reply =
            Reply::new(json!({ "clicked": done.pointer.to_json(), "button": button, "count": count }));
        Ok(reply.effect(Effect::Sent).notes(done.notes))
    }
}

/// Hold a pointer button down, or release it.
#[derive(Deserialize, JsonSchema)]
pub struct PointerButton {
    #[serde(flatten)]
    button: Button,
    /// Default true; false releases.
    pressed: Option<bool>,
    /// From the left; see space.
    x: Option<f64>,
    /// From the top; see space.
    y: Option<f64>,
    #[serde(flatten)]
    within: Within,

    #[serde(flatten)]
    options: PointerOptions,
}

impl Tool for PointerButton {
    const NAME: &str = tools::POINTER_BUTTON;
    const ACCESS: Access = Access::Act;

    fn check(&self) -> Result<()> {
        self.button.number().and(self.options.check(self.x, self.y))
    }

    fn step_rules(&self) -> StepRules {
        let release = json_object(json!({ "button": self.button.button, "pressed": false }));
        StepRules {
            hold: Some(Hold { is_press: self.pressed != Some(false), release }),
            needs_release_at_end: true,
            ..self.options.step_rules(&[(self.x, self.y)])
        }
    }

    async fn run(self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let (button, pressed) = (self.button.number()?, self.pressed.unwrap_or(true));
        let aim = self
            .options
            .aim(super::point(self.x, self.y)?, self.within.window.as_deref(), call, bridge)
            .await?;
        let watched = call.changes.watch_point(bridge, aim.at).await;
        // A frozen app fails a press, but a release must still be sent, or the button would stay down.
        if pressed {
            watched?;
        }
        let done = self
            .options
            .coordinates
            .explain(bridge.set_button(call.job.options(), aim, button, pressed).await)?;
        let effect = if done.unchanged { Effect::NoChange } else { Effect::Sent };
        Ok(Reply::new(json!({ "button": button, "pressed": pressed })).effect(effect).notes(done.notes))
    }
}

/// Drag from a point or element (ref, name or path) to another point or element.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = describe("window", "The window (id, app id, class or title) that the drag starts in."))]
pub struct Drag {
    /// The start's x; see space.
    from_x: Option<f64>,
    /// The start's y.
    from_y: Option<f64>,
    #[serde(flatten)]
    source: Target,
    /// The end's x.
    to_x: Option<f64>,
    /// The end's y.
    to_y: Option<f64>,
    /// The ref of a visible element to drop on.
    to_ref: Option<String>,
    /// The name of a visible element to drop on.
    to_name: Option<String>,
    #[serde(flatten)]
    button: Button,
    /// Motions on the way; default 12.
    #[schemars(range(min = *limits::DRAG_STEPS.start(), max = *limits::DRAG_STEPS.end()))]
    steps: Option<u32>,
    #[serde(flatten)]
    options: PointerOptions,
}

impl Tool for Drag {
    const NAME: &str = tools::DRAG;
    const ACCESS: Access = Access::Act;

    fn check(&self) -> Result<()> {
        self.button.number().and(self.options.check(self.from_x, self.from_y))?;
        let ends_at_element = self.to_ref.is_some() || self.to_name.is_some();
        if super::point(self.to_x, self.to_y)?.is_some() == ends_at_element
            || (self.source.is_empty() && self.from_x.is_none())
        {
            let hint = "Give from_x and from_y, or an element; and to_x and to_y, or to_ref, or to_name.";
            return Err(Failure::invalid("a drag needs one start and one end", hint));
        }
        Ok(())
    }

    fn step_rules(&self) -> StepRules {
        self.options.step_rules(&[(self.from_x, self.from_y), (self.to_x, self.to_y)])
    }

    async fn run(self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let button = self.button.number()?;
        let (to, goal) = (super::point(self.to_x, self.to_y)?, self.source.other(self.to_ref, self.to_name));
        let (from, starts_at_point) = (super::point(self.from_x, self.from_y)?, self.source.is_empty());
        let scope = &self.source.scope;
        let window =
            if starts_at_point && goal.is_empty() { scope.window_alone()? } else { scope.window.as_deref() };
        let element = match starts_at_point {
            true => None,
            false => Some(self.options.aim_at_element(&self.source, Part::Itself, from, call, bridge).await?),
        };
        // Find the end only after the start has been raised and scrolled to, because that can move or cover
        // the end.
        let given: Vec<_> = from.into_iter().chain(to).collect();
        let placed = self
            .options
            .coordinates
            .place(&given, window, starts_at_point && goal.is_empty(), call, bridge)
            .await?;
        let to = match placed.points.last().filter(|_| to.is_some()) {
            Some(point) => *point,
            None => call.find(&goal, bridge).await?.uncovered_point()?,
        };
        let aim = element.unwrap_or(self.options.with_modifiers(placed.aim));
        let from = aim.at.unwrap_or_default();
        let drag = protocol::Drag { to, button, steps: self.steps.unwrap_or(12) };
        call.changes.watch_point(bridge, aim.at).await?;
        let done = self.options.coordinates.explain(bridge.drag(call.job.options(), aim, drag).await)?;
        let reply = Reply::new(
            json!({ "dragged": { "from": from.to_json(), "to": to.to_json() }, "button": button }),
        );
        Ok(reply.effect(Effect::Sent).notes(done.notes))
    }
}

/// Turn the wheel over an element, at a point, or else where the pointer is.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = describe("window", "The window (id, app id, class or title) with the point or element."))]
pub struct Scroll {
    /// From the left; see space.
    x: Option<f64>,
    /// From the top; see space.
    y: Option<f64>,
    #[serde(flatten)]
    target: Target,
    /// Notches; positive is right.
    #[schemars(range(min = *limits::SCROLL_NOTCHES.start(), max = *limits::SCROLL_NOTCHES.end()))]
    dx: Option<f64>,
    /// Notches; positive is down.
    #[schemars(range(min = *limits::SCROLL_NOTCHES.start(), max = *limits::SCROLL_NOTCHES.end()))]
    dy: Option<f64>,
    #[serde(flatten)]
    options: PointerOptions,
}

impl Tool for Scroll {
    const NAME: &str = tools::SCROLL;
    const ACCESS: Access = Access::Act;

    fn check(&self) -> Result<()> {
        self.options.check(self.x, self.y)
    }

    fn step_rules(&self) -> StepRules {
        self.options.step_rules(&[(self.x, self.y)])
    }

    async fn run(self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let (dx, dy) = (self.dx.unwrap_or(0.0), self.dy.unwrap_or(0.0));
        let at = super::point(self.x, self.y)?;
        let aim = match self.target.is_empty() {
            true => self.options.aim(at, self.target.scope.window_alone()?, call, bridge).await?,
            false => {
                self.options.coordinates.refuse_if_given()?;
                self.options.aim_at_element(&self.target, Part::Anywhere, at, call, bridge).await?
            }
        };
        call.changes.watch_point(bridge, aim.at).await?;
        let done = self
            .options
            .coordinates
            .explain(bridge.scroll(call.job.options(), aim, protocol::Scroll { dx, dy }).await)?;
        let effect = if done.unchanged { Effect::NoChange } else { Effect::Sent };
        Ok(Reply::new(json!({ "scrolled": { "dx": number(dx), "dy": number(dy) } }))
            .effect(effect)
            .notes(done.notes))
    }
}

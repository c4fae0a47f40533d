//! Several tools as one call: checked together, under one turn at the input lock.

use std::collections::BTreeSet;
use std::time::Duration;

use agent_bridge_protocol::{Access, Allowance, Error, ErrorKind, Intent, Point, capability};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::launched::Launched;
use super::results::Results;
use crate::base::failure::{Category, Failure, Result};
use crate::base::reply::Reply;
use crate::base::{Arguments, json_object};
use crate::elements::window_match;
use crate::link::BridgeProxy;
use crate::link::requests::{Description, Request};
use crate::tools::{Call, Observe, Step, observe, spec};
use crate::{changes, registry, trace};

/// How long a step's window or element gets to appear after the step before.
const TARGET_LIMIT: Allowance = Allowance::from_secs(8);
const TARGET_POLL_MS: u32 = 200;
const STEP_SETTLE: Duration = Duration::from_millis(250);
const NOT_THERE_YET: [&str; 3] = ["element_not_found", "window_not_found", "no_tree"];

/// Where a step was written.
#[derive(Clone, Copy)]
pub enum Origin {
    Action(usize),
    Line(usize),
}

impl Origin {
    pub fn mark(self, failure: Failure) -> Failure {
        let (place, key, number) = match self {
            Self::Action(index) => ("action", "action_index", index),
            Self::Line(number) => ("line", "line", number),
        };
        Failure { message: format!("{place} {number}: {}", failure.message), ..failure }.with(key, number)
    }
}

#[derive(Default)]
pub struct Plan {
    steps: Vec<(Origin, Step)>,
    /// Focused before the first step.
    pub window: Option<String>,
    pub restore_focus: bool,
    /// What it holds down stays down after it.
    pub keeps_holds: bool,
    pub observe: Option<Observe>,
    pub(super) request: Option<Request>,
}

impl Plan {
    pub fn add(&mut self, origin: Origin, tool: &str, arguments: Arguments) -> Result<()> {
        let prepare = || {
            let entry = registry::find(tool)?;
            if entry.has_steps {
                return Err(Failure::invalid(
                    format!("{tool} cannot be a step"),
                    "Call it by itself, or list its steps instead.",
                ));
            }
            let step = entry.prepare(arguments)?;
            if step.observe.is_some_and(|observe| matches!(observe, Observe::Tree | Observe::Screenshot)) {
                return Err(Failure::invalid(
                    "a step does not observe",
                    "Give observe to run, or add a ui_tree or screenshot step.",
                ));
            }
            Ok(step)
        };
        self.steps.push((origin, prepare().map_err(|failure| origin.mark(failure))?));
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub(super) fn description(&self, tool: &'static str) -> Description {
        let steps = || self.steps.iter().map(|(_, step)| step);
        let shape = |step: &Step| json!([step.entry.name, BTreeSet::from_iter(step.arguments.keys())]);
        let content = |step: &Step| json!([step.entry.name, step.arguments]);
        Description {
            tool,
            access: self.access(),
            is_sensitive: steps()
                .any(|step| matches!(step.access, Some(Access::SensitiveRead | Access::FileWrite))),
            steps: steps().filter(|step| !only_stops(step)).map(|step| step.entry.name).collect(),
            shape: json!([self.window.is_some(), Vec::from_iter(steps().map(shape))]),
            content: json!([self.window, Vec::from_iter(steps().map(content))]),
        }
    }

    /// The class that covers every step.
    pub(super) fn access(&self) -> Access {
        let steps = self.steps.iter().filter_map(|(_, step)| step.access);
        let classes = steps.chain(self.window.as_ref().map(|_| Access::Act));
        classes.max_by_key(|access| *access as u8).unwrap_or(Access::Read)
    }

    /// `tool` is what the policy knows the whole by.
    pub async fn run(&self, tool: &str, call: &Call) -> Result<Reply> {
        if self.window.is_none() && self.steps.iter().all(|(_, step)| only_stops(step)) {
            // Nothing may refuse a stop, and the plugin logs it by itself.
            return self.recorded(self.take_steps(call, None)).await;
        }
        if let Some(denial) = self.first_denial(call) {
            // As a plain read, the refusal reaches the audit log without a wait or a question to the user.
            let (intent, refuse) = (Intent::new(tool, Access::Read), |_| denial.report(call));
            return call.bounded(call.through_gate(intent, capability::WINDOWS, refuse)).await;
        }
        let holds = |(_, step): &(Origin, Step)| {
            step.entry.name == "pointer_button" || step.arguments.get("pressed") == Some(&json!(true))
        };
        if !self.keeps_holds && self.steps.iter().any(holds) {
            call.release_holds_at_end();
        }
        let access = self.access();
        let describe =
            |(_, step): &(Origin, Step)| format!("{}({})", step.entry.name, spec::summary(&step.arguments));
        let detail = format!(
            "{} steps: {}",
            self.len(),
            self.steps.iter().take(20).map(describe).collect::<Vec<_>>().join(", ")
        );
        let work = |bridge: BridgeProxy| async move {
            if let Some(denial) = self.first_denial(call) {
                return denial.report(call).await;
            }
            self.check_on_desktop(&bridge).await?;
            let steps = self.in_its_window(call, &bridge);
            self.recorded(observe::around(steps, access, self.observe, call, &bridge)).await
        };
        let intent = Intent { detail: Some(detail), ..Intent::new(tool, access) };
        call.bounded(call.through_gate(intent, capability::WINDOWS, work)).await
    }

    async fn recorded(&self, work: impl Future<Output = Result<Reply>>) -> Result<Reply> {
        match &self.request {
            Some(request) => request.record(work).await,
            None => work.await,
        }
    }

    /// The settings count only once the gate is open.
    fn first_denial(&self, call: &Call) -> Option<Denial> {
        let denial = |tool| call.check_allowed(tool).err().map(|failure| Denial { tool, failure });
        let of_focusing = self.window.as_ref().and_then(|_| denial("focus_window"));
        of_focusing.or_else(|| {
            self.steps.iter().filter(|(_, step)| !only_stops(step)).find_map(|(origin, step)| {
                denial(step.entry.name)
                    .map(|denial| Denial { failure: origin.mark(denial.failure), ..denial })
            })
        })
    }

    /// What only the desktop can judge, and no earlier step can change: key names and the stage's bounds.
    async fn check_on_desktop(&self, bridge: &BridgeProxy) -> Result<()> {
        let layout = bridge.get_layout().await?;
        for (origin, step) in self.steps.iter().filter(|(_, step)| step.acts()) {
            let (given, mark) = (&step.arguments, |error: Error| origin.mark(error.into()));
            if let Some(chord) = given.get("key").or(given.get("keys")).and_then(Value::as_str) {
                bridge.check_chord(chord).await.map_err(mark)?;
            }
            let is_on_stage = step.entry.name != "move_window"
                && !given.contains_key("space")
                && !given.contains_key("observation");
            for prefix in ["", "from_", "to_"].into_iter().filter(|_| is_on_stage) {
                if let [Some(x), Some(y)] =
                    ["x", "y"].map(|axis| given.get(&format!("{prefix}{axis}")).and_then(Value::as_f64))
                {
                    layout.check_point(Point::new(x, y)).map_err(mark)?;
                }
            }
        }
        Ok(())
    }

    async fn in_its_window(&self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let windows = if self.restore_focus { window_match::toplevels(bridge).await? } else { Vec::new() };
        if let Some(wanted) = &self.window {
            take_own_step("focus_window", json!({ "window": wanted }), call, bridge).await?;
        }
        let outcome = self.take_steps(call, Some(bridge)).await;
        let done = outcome.as_ref().err().and_then(|failure| failure.details.get("steps_done")?.as_u64());
        for (tool, release) in self.left_held(done.map_or(self.len(), |done| done as usize)) {
            // If this is refused, the end of the call releases it.
            let _ = take_own_step(tool, release, call, bridge).await;
        }
        let Some(home) =
            windows.iter().find(|window| window.focused).filter(|_| self.access() == Access::Act)
        else {
            return outcome;
        };
        let is_back = take_own_step("focus_window", json!({ "id": home.id }), call, bridge).await.is_ok();
        outcome
            .map(|reply| reply.with("focus_restored", is_back))
            .map_err(|failure| failure.with("focus_restored", is_back))
    }

    /// The steps that release what the first `done` leave held, last pressed first.
    fn left_held(&self, done: usize) -> Vec<(&'static str, Value)> {
        let mut releases = Vec::new();
        for (_, Step { entry, arguments: given, .. }) in
            self.steps.iter().take(done).filter(|_| !self.keeps_holds)
        {
            let pressed = given.get("pressed").and_then(Value::as_bool);
            let release = match (entry.name, pressed) {
                ("press_key", Some(_)) => {
                    json!({ "key": given.get("key").or(given.get("keys")), "pressed": false })
                }
                ("pointer_button", _) => json!({ "button": given.get("button"), "pressed": false }),
                _ => continue,
            };
            releases.retain(|(_, known)| *known != release);
            if pressed != Some(false) {
                releases.insert(0, (entry.name, release));
            }
        }
        releases
    }

    async fn take_steps(&self, call: &Call, bridge: Option<&BridgeProxy>) -> Result<Reply> {
        let mut results = Results::new(self.len(), call.server.one_shot);
        let mut launched = Launched::default();
        for (index, (origin, step)) in self.steps.iter().enumerate() {
            let is_last = index + 1 == self.len();
            let work = take_step(step, call, bridge, &mut launched, index > 0, !is_last);
            let outcome = logged(step, call, work).await;
            match outcome {
                Ok(reply) => results.add(step, reply),
                Err(failure) => {
                    return Err(results.broken_off(origin.mark(failure), step, call.inputs_sent() > 0));
                }
            }
            if let Some(progress) = &call.progress {
                let _ = progress.send((index + 1, self.len(), step.entry.name));
            }
        }
        Ok(results.into_reply())
    }
}

/// A step whose tool is denied.
struct Denial {
    tool: &'static str,
    failure: Failure,
}

impl Denial {
    async fn report(self, call: &Call) -> Result<Reply> {
        let refusal = Err(self.failure);
        call.report_step(self.tool, &refusal).await;
        refusal
    }
}

fn only_stops(step: &Step) -> bool {
    step.entry.name == "set_automation" && step.arguments.get("enabled") == Some(&json!(false))
}

/// Gives a step its line in the audit log and in the trace.
async fn logged(step: &Step, call: &Call, work: impl Future<Output = Result<Reply>>) -> Result<Reply> {
    let traced = trace::Pending::begin(step, call).await;
    let outcome = work.await;
    let traced = traced.map(|pending| pending.end(step, call, &outcome));
    call.report_step(step.entry.name, &outcome).await;
    trace::keep(traced, call, outcome).await
}

/// One that the run adds by itself. It is checked and logged as the others are.
async fn take_own_step(tool: &str, given: Value, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
    let step = registry::find(tool)?.prepare(json_object(given))?;
    logged(&step, call, take_step(&step, call, Some(bridge), &mut Launched::default(), false, false)).await
}

async fn take_step(
    step: &Step,
    call: &Call,
    bridge: Option<&BridgeProxy>,
    launched: &mut Launched,
    may_wait: bool,
    settles: bool,
) -> Result<Reply> {
    if Instant::now() >= call.deadline() {
        return Err(Error::new(
            ErrorKind::DeadlineExceeded,
            "the call's deadline came first",
            "Do what is left in another call.",
        )
        .into());
    }
    let Some(bridge) = bridge else { return step.run(call).await };
    if !only_stops(step) {
        call.recheck_allowed(step.entry.name, bridge).await?;
    }
    let end = call.deadline().min(Instant::now() + TARGET_LIMIT.get());
    let stalled = bridge.get_layout().await?.opening;
    let reply = loop {
        call.check_turn().await?;
        let is_not_there_yet = |failure: &Failure| {
            NOT_THERE_YET.contains(&&*failure.code) && failure.details["input_sent"] == false
        };
        match launched.run(step, call, bridge).await {
            Err(failure) if may_wait && is_not_there_yet(&failure) && Instant::now() < end => {
                bridge.await_change(bridge.get_layout().await?.frame, TARGET_POLL_MS).await?;
            }
            outcome => break outcome?,
        }
    };
    if !step.acts() {
        return Ok(reply);
    }
    call.mark_input_sent();
    // What follows would go to another window.
    if step.entry.name.starts_with("focus_") && reply.data["verified"] == false {
        return Err(unfocused(reply.note_texts()));
    }
    if settles && step.entry.name != "pointer_move" {
        // A fault here is the next step's to report: this one is done.
        let _ = changes::settle(bridge, STEP_SETTLE, &stalled).await;
    }
    Ok(reply)
}

fn unfocused(notes: Vec<String>) -> Failure {
    let message = format!("the window would not take the focus: {}", notes.join("; "));
    Failure::new(
        Category::ExecutionFailure,
        "focus_moved",
        message,
        "Deal with what is in front of it first.",
    )
    .with("input_sent", true)
}

//! What a run says about its steps.

use agent_bridge_protocol::limits;
use serde_json::{Value, json};

use crate::base::failure::Failure;
use crate::base::imaging::Encoded;
use crate::base::reply::{Effect, Reply};
use crate::tools::Step;

/// Of an action's reply. The rest repeats its arguments, or is told in the run's changes.
const KEPT: [&str; 4] = ["effect", "readback", "notes", "new_window"];
/// Leaves room in the reply for changes and an outline.
const BUDGET: usize = limits::RESULT_BYTES - 9_000;
/// A run of one read has none of those.
const SINGLE_BUDGET: usize = limits::RESULT_BYTES - 1_500;

pub struct Results {
    total: usize,
    budget: usize,
    steps: Vec<Value>,
    effects: Vec<Value>,
    image: Option<Encoded>,
}

impl Results {
    /// A person or a script at the command line has no limit to mind.
    pub fn new(total: usize, unlimited: bool) -> Self {
        let budget = match (unlimited, total) {
            (true, _) => usize::MAX,
            (_, 1) => SINGLE_BUDGET,
            _ => BUDGET,
        };
        Self { total, budget, steps: Vec::new(), effects: Vec::new(), image: None }
    }

    pub fn add(&mut self, step: &Step, Reply { mut data, image }: Reply) {
        self.effects.extend(data.get("effect").cloned());
        if step.acts() && self.total > 1 {
            let window = data.get("window").and_then(|window| window.get("id")).cloned();
            data.retain(|key, value| KEPT.contains(&key.as_str()) || (key == "verified" && *value != true));
            data.extend(window.map(|id| ("window".to_owned(), id)));
        }
        data.shift_insert(0, "tool".to_owned(), step.entry.name.into());
        self.steps.push(data.into());
        self.image = image.or(self.image.take());
    }

    /// The largest are left out until the rest fit.
    fn fitted(&mut self) -> Vec<Value> {
        let size = |step: &Value| step.to_string().len() + 1;
        let mut steps = std::mem::take(&mut self.steps);
        let mut excess = steps.iter().map(size).sum::<usize>().saturating_sub(self.budget);
        let mut largest_first: Vec<_> = steps.iter_mut().collect();
        largest_first.sort_by_cached_key(|step| std::cmp::Reverse(size(step)));
        for step in largest_first {
            let stub = json!({ "tool": step["tool"], "cut": "too long for a run's reply; call it alone" });
            let saved = size(step).saturating_sub(size(&stub));
            if excess > 0 && saved > 0 {
                (*step, excess) = (stub, excess.saturating_sub(saved));
            }
        }
        steps
    }

    pub fn into_reply(mut self) -> Reply {
        let reply = Reply::new(json!({ "steps_done": self.total, "results": self.fitted() }));
        let all_are =
            |words: &[&str]| self.effects.iter().all(|effect| words.iter().any(|word| effect == word));
        let reply = match (all_are(&["no_change"]), all_are(&["no_change", "confirmed"])) {
            (true, _) => reply.effect(Effect::NoChange),
            (_, true) => reply.effect(Effect::Confirmed),
            _ => reply.effect(Effect::Sent),
        };
        Reply { image: self.image, ..reply }
    }

    pub fn broken_off(mut self, failure: Failure, step: &Step, has_sent_input: bool) -> Failure {
        let failure = failure
            .with("tool", step.entry.name)
            .with("steps_done", self.steps.len())
            .with("steps_total", self.total);
        let failure = failure.with("results", self.fitted());
        match has_sent_input {
            true => failure.with("input_sent", true).with("effect", "partial"),
            false => failure,
        }
    }
}

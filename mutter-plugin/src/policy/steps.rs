//! Says which tools a D-Bus method counts as when a caller uses it inside a call that it has begun.
//!
//! Beginning a call allows only that call's own work. Otherwise a caller could begin an allowed tool, and then
//! use the methods of a denied one.

use agent_bridge_protocol::{Access, tools};

/// How an action inside a call is judged.
#[derive(Debug, PartialEq)]
pub struct ActionStep<'a> {
    /// The tool that the action is sent for: the call's own, or in a call such as `run`, that of the current step.
    pub tool: &'a str,
    /// The tool that the method stands for, if `tool` does not work by that method. It must be allowed too.
    pub unrelated_tool: Option<&'a str>,
    /// The user's consent to the call does not cover the action.
    pub needs_own_consent: bool,
}

impl<'a> ActionStep<'a> {
    /// `named_step` is the tool that the caller says the action is part of.
    pub fn classify(call_tool: &'a str, named_step: Option<&'a str>, method_tool: &'a str) -> Self {
        let has_steps = tools::is_made_of_steps(call_tool);
        let tool = if has_steps { named_step.unwrap_or(method_tool) } else { call_tool };
        let unrelated_tool = (!tools::works_by(tool, method_tool)).then_some(method_tool);
        Self { tool, unrelated_tool, needs_own_consent: unrelated_tool.is_some() && !has_steps }
    }

    /// The tools that must stay allowed while the action runs, besides the call's own.
    pub fn needed_tools(&self) -> Vec<String> {
        [Some(self.tool), self.unrelated_tool].into_iter().flatten().map(str::to_owned).collect()
    }
}

/// Whether a method that sends no input may run within a call of another tool, rather than as a call of its own.
/// `wait` takes many captures while the screen settles, and they should share one line of the audit log.
pub fn may_include_reads(call_tool: &str, method_access: Access) -> bool {
    tools::is_made_of_steps(call_tool) || (call_tool == tools::WAIT && method_access == Access::Read)
}

#[cfg(test)]
mod tests {
    use agent_bridge_protocol::tools::*;

    use super::*;

    fn judged(call: &str, named_step: Option<&str>, method: &str) -> (String, bool) {
        let step = ActionStep::classify(call, named_step, method);
        (step.needed_tools().join(" "), step.needs_own_consent)
    }

    #[test]
    fn a_tools_own_input_needs_only_that_tool() {
        assert_eq!(judged(CLICK_ELEMENT, None, CLICK), ("click_element".into(), false));
        assert_eq!(judged(RUN, Some(CLICK_ELEMENT), CLICK), ("click_element".into(), false));
        assert_eq!(judged(RUN, None, CLICK), ("click".into(), false));
    }

    #[test]
    fn other_input_needs_the_tool_that_it_stands_for_too() {
        assert_eq!(judged(CLICK, None, TYPE_TEXT), ("click type_text".into(), true));
        assert_eq!(judged(CLICK, Some(SET_VALUE), TYPE_TEXT), ("click type_text".into(), true));
        assert_eq!(judged(RUN, Some(CLICK), TYPE_TEXT), ("click type_text".into(), false));
    }

    #[test]
    fn a_wait_includes_only_plain_reads() {
        assert!(may_include_reads(WAIT, Access::Read) && may_include_reads(RUN, Access::SensitiveRead));
        assert!(!may_include_reads(WAIT, Access::SensitiveRead) && !may_include_reads(CLICK, Access::Read));
    }
}

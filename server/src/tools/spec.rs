//! How a tool is declared, and the way from its arguments to its reply.

use agent_bridge_protocol::{Access, Intent, capability};
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::observe::{self, Observe};
use super::schema::{self, Schema};
use super::{Call, arguments};
use crate::base::Arguments;
use crate::base::failure::{Failure, Result};
use crate::base::reply::Reply;
use crate::link::BridgeProxy;
use crate::registry::Toolset;
use crate::trace;

/// A tool that works on the desktop. It gets its link to the plugin only from the policy gate.
pub trait Tool: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const NAME: &str;
    const ACCESS: Access;
    /// What it needs of the plugin.
    const CAPABILITY: &str;
    /// Its effect class is a read, yet some call of it changes something, such as a file.
    const HAS_SIDE_EFFECTS: bool = false;

    /// The effect class of this very call.
    fn access(&self) -> Access {
        Self::ACCESS
    }

    /// Refuses what is wrong whatever the desktop shows, so that a run can do so before its first step.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(self, call: &Call, bridge: &BridgeProxy) -> impl Future<Output = Result<Reply>> + Send;
}

/// A tool that can work while the desktop is locked or stopped. To see the desktop, it passes the gate itself.
pub trait ControlTool: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const NAME: &str;
    const READ_ONLY: bool;
    /// It is `READ_ONLY`, yet some call of it saves a file, turns on a device or interrupts the user.
    const HAS_SIDE_EFFECTS: bool = false;
    /// It passes the gate in its own ways, or is made of other tools, and so is no step itself.
    const HAS_STEPS: bool = false;

    /// No limit refuses a stop, or a look at the stop switch.
    fn is_always_allowed(&self) -> bool {
        false
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(self, call: &Call) -> impl Future<Output = Result<Reply>> + Send;
}

type Outcome<'a> = BoxFuture<'a, Result<Reply>>;

pub struct ToolSpec {
    pub name: &'static str,
    pub description: String,
    pub schema: Schema,
    /// It sends no input, so it may run on after its client has stopped writing.
    pub read_only: bool,
    has_side_effects: bool,
    pub has_steps: bool,
    /// The opt-in toolset that it belongs to.
    pub opt_in: Option<Toolset>,
    /// Gives the call's effect class, unless the tool passes the gate itself.
    check: fn(&Arguments) -> Result<Option<Access>>,
    handler: for<'a> fn(&'a Step, &'a Call) -> Outcome<'a>,
}

/// A call whose arguments have been checked.
pub struct Step {
    pub entry: &'static ToolSpec,
    pub arguments: Arguments,
    pub access: Option<Access>,
    pub observe: Option<Observe>,
}

impl ToolSpec {
    pub fn tool<T: Tool>() -> Self {
        let (description, mut schema) = schema::of::<T>();
        if T::ACCESS == Access::Act {
            observe::add_argument(&mut schema);
        }
        Self {
            name: T::NAME,
            description,
            schema,
            read_only: matches!(T::ACCESS, Access::Read | Access::SensitiveRead),
            has_side_effects: T::HAS_SIDE_EFFECTS,
            has_steps: false,
            opt_in: None,
            check: |arguments| {
                parse::<T>(arguments).and_then(|tool| tool.check().map(|()| Some(tool.access())))
            },
            handler: |step, call| {
                Box::pin(call.bounded(async move {
                    let tool: T = parse(&step.arguments)?;
                    let access = tool.access();
                    let intent =
                        Intent { detail: Some(summary(&step.arguments)), ..Intent::new(T::NAME, access) };
                    let work = |bridge| async move {
                        let run = tool.run(call, &bridge);
                        call.with_remarks(observe::around(run, access, step.observe, call, &bridge).await)
                    };
                    call.through_gate(intent, T::CAPABILITY, work).await
                }))
            },
        }
    }

    pub fn control<T: ControlTool>() -> Self {
        let (description, schema) = schema::of::<T>();
        Self {
            name: T::NAME,
            description,
            schema,
            read_only: T::READ_ONLY,
            has_side_effects: T::HAS_SIDE_EFFECTS,
            has_steps: T::HAS_STEPS,
            opt_in: None,
            check: |arguments| parse::<T>(arguments)?.check().map(|()| None),
            handler: |step, call| {
                Box::pin(async move {
                    let tool: T = parse(&step.arguments)?;
                    let changes_something = !T::READ_ONLY && !T::HAS_STEPS;
                    if !tool.is_always_allowed()
                        && let Err(refusal) = call.server.limits.check(T::NAME, changes_something)
                    {
                        // The plugin refuses it for the same reason, and so has it in the audit log.
                        let access = if changes_something { Access::Act } else { Access::Read };
                        let refuse = |_| async { Err(refusal.clone()) };
                        let _ = call
                            .through_gate(Intent::new(T::NAME, access), capability::WINDOWS, refuse)
                            .await;
                        return Err(refusal);
                    }
                    tool.run(call).await
                })
            },
        }
    }

    pub fn only_in(self, toolset: Toolset) -> Self {
        Self { opt_in: Some(toolset), ..self }
    }

    /// MCP's `readOnlyHint`. Some clients run a tool that has it without asking the user.
    pub fn changes_nothing(&self) -> bool {
        self.read_only && !self.has_side_effects
    }

    pub fn prepare(&'static self, given: Arguments) -> Result<Step> {
        let arguments = arguments::conform(&self.schema, given)?;
        let observe = arguments.get("observe").and_then(|word| serde_json::from_value(word.clone()).ok());
        Ok(Step { entry: self, access: (self.check)(&arguments)?, observe, arguments })
    }

    pub async fn call(&'static self, arguments: Arguments, call: &Call) -> Result<Reply> {
        call.server.check_offered(self.name)?;
        let step = self.prepare(arguments)?;
        if step.acts() {
            call.keep_order().await?;
        }
        trace::around(&step, call, step.run(call)).await
    }
}

impl Step {
    pub fn run<'a>(&'a self, call: &'a Call) -> Outcome<'a> {
        (self.entry.handler)(self, call)
    }

    pub fn acts(&self) -> bool {
        self.access == Some(Access::Act)
    }
}

/// For the user who is asked to allow the call. A long value must not push the others out of sight.
pub fn summary(arguments: &Arguments) -> String {
    const SHOWN: usize = 120;
    let describe = |(name, value): (&String, &Value)| match value
        .as_str()
        .filter(|text| text.chars().nth(SHOWN).is_some())
    {
        Some(text) => format!(
            "{name} ({} characters): {:?}…",
            text.chars().count(),
            text.chars().take(SHOWN).collect::<String>()
        ),
        None => format!("{name}: {value}"),
    };
    let mut parts: Vec<_> = arguments.iter().map(describe).collect();
    parts.sort_by_key(String::len);
    parts.join(", ")
}

fn parse<T: DeserializeOwned>(arguments: &Arguments) -> Result<T> {
    T::deserialize(arguments).map_err(|error| Failure::invalid(error.to_string(), "Correct that argument."))
}

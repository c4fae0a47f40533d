//! The flags and environment variables that limit one server. Whichever source is strictest wins.

use agent_bridge_protocol::{Mode, tool_name};

use crate::base::failure::{Category, Failure, Result};
use crate::base::naming;
use crate::link::policy::Limits;

pub const VARIABLES: [&str; 3] =
    ["GNOME_AGENT_BRIDGE_MODE", "GNOME_AGENT_BRIDGE_DENY", "GNOME_AGENT_BRIDGE_REQUIRE_OBSERVATION"];

// Not global flags: there, one after the command would replace one before it, which may be a wrapper's.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Limits", about = None, long_about = None)]
pub struct LimitFlags {
    /// allow-all, confirm (ask the user first) or read-only [env: GNOME_AGENT_BRIDGE_MODE]
    #[arg(long)]
    mode: Vec<String>,
    /// Refuse these tools [env: GNOME_AGENT_BRIDGE_DENY]
    #[arg(long, value_name = "TOOL,...")]
    deny: Vec<String>,
    /// Make each coordinate action use up a fresh observation [env: GNOME_AGENT_BRIDGE_REQUIRE_OBSERVATION]
    #[arg(long, overrides_with = "require_observation")]
    require_observation: bool,
}

impl LimitFlags {
    pub fn is_empty(&self) -> bool {
        self.mode.is_empty() && self.deny.is_empty() && !self.require_observation
    }

    pub fn of_environment() -> Self {
        Self::of_variables(|name| std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()))
    }

    pub fn of_variables(value_of: impl Fn(&str) -> Option<String>) -> Self {
        let [mode, deny, required] = VARIABLES.map(|name| {
            value_of(name).map(|value| value.trim().to_lowercase()).filter(|value| !value.is_empty())
        });
        Self {
            mode: Vec::from_iter(mode),
            deny: Vec::from_iter(deny),
            require_observation: required
                .is_some_and(|value| !["0", "false", "no", "off"].contains(&value.as_str())),
        }
    }
}

/// Combines the sources into the strictest limits. A misspelt limit is an error, since it would otherwise
/// limit nothing.
pub fn strictest(sources: impl IntoIterator<Item = LimitFlags>) -> Result<Limits> {
    let misspelt = |failure| Failure { category: Category::ConfigError, ..failure };
    let mut limits = Limits::default();
    for source in sources {
        for name in &source.mode {
            let unknown = || misspelt(naming::unknown("mode", name, Mode::ALL.map(Mode::name).into_iter()));
            limits.mode = limits.mode.max(Mode::named(name).ok_or_else(unknown)?);
        }
        for name in source.deny.iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty())
        {
            limits.denied.push(super::find(&tool_name(name)).map_err(misspelt)?.name);
        }
        limits.require_observation |= source.require_observation;
    }
    Ok(limits)
}

//! What all the calls of one process share.

use std::sync::Arc;
use std::time::Duration;

use super::Observe;
use crate::base::failure::Result;
use crate::base::imaging::{Budget, LastShot, Size};
use crate::changes::Snapshot;
use crate::link::Shell;
use crate::link::limits::Limits;
use crate::opt_in::chat::Profile;
use crate::registry::Toolsets;
use crate::trace::Trace;

pub struct Server {
    pub shell: Shell,
    pub limits: Limits,
    pub toolsets: Toolsets,
    pub chat_profile: Profile,
    /// Differs for each client, but is the same for all command-line calls.
    pub identity: String,
    pub deadline: Duration,
    /// Replaces the default image budget with this long edge.
    pub image_edge: Option<u32>,
    /// The process ends with its one call, so what that call holds down must outlive it.
    pub one_shot: bool,
    /// Turn accessibility on before each look at a tree.
    pub enable_accessibility: bool,
    pub tree_format: super::TreeFormat,
    /// Keeps actions in the order in which the client sent them, even if it does not wait for replies.
    pub action_order: Arc<tokio::sync::Mutex<()>>,
    pub observe: Observe,
    pub trace: Option<Trace>,
    /// The desktop as the last action's reply left it.
    pub last_told: tokio::sync::Mutex<Option<Snapshot>>,
    pub last_shot: tokio::sync::Mutex<Option<LastShot>>,
    /// Of the last screenshot that `computer` gave.
    pub last_observation: tokio::sync::Mutex<Option<String>>,
}

impl Server {
    /// On the command line, naming a tool is choice enough.
    pub fn check_offered(&self, tool: &str) -> Result<()> {
        if self.one_shot { Ok(()) } else { self.toolsets.check_chosen(tool) }
    }

    pub fn image_budget(&self) -> Budget {
        self.image_edge.map_or(Budget::Model, |edge| Budget::Within(Size::square(edge)))
    }
}

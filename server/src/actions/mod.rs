//! Acting on elements: by their accessible actions where they have fitting ones, else with the pointer and keys.

mod click;
mod value;

use std::time::Duration;

use agent_bridge_protocol::BridgeProxy;
use tokio::time::Instant;

pub use self::click::Press;
use crate::a11y::bus::Object;
use crate::a11y::node::Node;
use crate::a11y::{Scene, Surface, collect};
use crate::failure::{Category, Failure, Result};
use crate::tools::Call;

/// How long an element gets to appear, settle or show a new value.
pub const ELEMENT_LIMIT: Duration = Duration::from_secs(3);
const ELEMENT_POLL: Duration = Duration::from_millis(60);

/// Paces repeated looks at an element. Toolkits announce few of the changes that we wait for.
pub struct Patience(Instant);

impl Patience {
    pub fn new(limit: Duration) -> Self {
        Self(Instant::now() + limit)
    }

    /// False once the time is up.
    pub async fn pause(&self) -> bool {
        let has_time = Instant::now() < self.0;
        if has_time {
            tokio::time::sleep(ELEMENT_POLL).await;
        }
        has_time
    }
}

/// An element that was found, in the tree that it was found in.
pub struct Element<'a> {
    pub call: &'a Call,
    pub bridge: &'a BridgeProxy<'static>,
    pub scene: Scene,
    pub surface: Surface,
    pub object: Object,
}

impl Element<'_> {
    pub fn window(&self) -> Option<u32> {
        self.surface.window.as_ref().map(|window| window.id)
    }

    /// From its window down to itself.
    fn line(&self) -> Result<Vec<&Node>> {
        self.surface.line_to(&self.object).ok_or_else(gone)
    }

    pub fn node(&self) -> Result<&Node> {
        self.line()?.pop().ok_or_else(gone)
    }

    /// As it is now, without its children or its place on the stage.
    async fn fresh(&self) -> Result<Node> {
        collect::node(&self.scene.bus, &self.object).await?.ok_or_else(gone)
    }

    /// Reads its window again; what is hidden too, if need be.
    async fn reread(&mut self) -> Result<()> {
        self.scene.refresh().await?;
        self.surface = self.scene.read(self.window(), false).await?;
        if self.line().is_err() {
            self.surface = self.scene.read(self.window(), true).await?;
        }
        Ok(())
    }
}

fn gone() -> Failure {
    Failure::new(
        Category::TargetNotFound,
        "stale_ref",
        "the element has gone",
        "ui_tree gives the current refs.",
    )
}

fn unready(message: impl Into<String>, hint: &str) -> Failure {
    Failure::new(Category::ExecutionFailure, "element_not_ready", message, hint)
}

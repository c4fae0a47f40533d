//! Acting on elements as a person does, with the pointer and keys.

mod aim;
mod click;
mod drop;
mod file_dialog;
mod focus;
mod hover_test;
mod menu;
mod obstruction;
mod page_hit;
mod passage;
mod popups;
mod ready;
mod request;
mod scroll;
mod scrollback;
mod selection;
pub mod value;

use std::time::Duration;

use agent_bridge_protocol::{Allowance, BridgeProxy, KeyPress, Typing};

pub use self::aim::Part;
pub use self::click::Press;
pub use self::drop::DropPlace;
pub use self::file_dialog::{FileDialog, file_exists};
pub use self::menu::is_in_open_menu;
pub use self::passage::Passage;
pub use self::scrollback::MOST_ROWS;
pub use self::selection::Caret;
pub use self::value::SetValueOutcome;
use crate::base::failure::{Category, Failure, Result};
use crate::elements::atspi::{AppError, describe};
use crate::elements::model::{Node, Object, Reach, Surface};
use crate::elements::{Poller, Scene, pixels};
use crate::link::Job;

/// How long an element gets to appear, settle or show a new value.
pub const ELEMENT_LIMIT: Allowance = Allowance::from_secs(3);

/// An element that was found, in the tree that it was found in.
pub struct Element<'a> {
    pub job: &'a Job,
    pub scene: Scene,
    pub surface: Surface,
    pub object: Object,
}

impl Element<'_> {
    pub fn window(&self) -> Option<u32> {
        self.surface.id()
    }

    fn bridge(&self) -> &BridgeProxy<'static> {
        &self.scene.bridge
    }

    /// Returns the nodes from the element's window down to the element.
    fn ancestry(&self) -> Result<Vec<&Node>> {
        self.surface.nodes_down_to(&self.object).ok_or_else(gone)
    }

    pub fn node(&self) -> Result<&Node> {
        self.ancestry()?.pop().ok_or_else(gone)
    }

    /// Reads the element again, without its children or its place on the stage.
    async fn fresh(&self) -> Result<Node> {
        describe::node(&self.scene.bus, &self.object).await?.ok_or_else(gone)
    }

    async fn reread(&mut self) -> Result<()> {
        self.scene.refresh().await?;
        if let Some(before) = self.node().ok().filter(|node| node.object.is_recognised()).cloned() {
            return Box::pin(self.recognise_again(&before)).await;
        }
        self.surface = read_around(&self.scene, self.window(), &self.object).await?;
        Ok(())
    }

    /// Finds recognised text again. A menu that has just opened can still move, or be caught between two frames.
    async fn recognise_again(&mut self, before: &Node) -> Result<()> {
        let was_only = pixels::only_one_like(before, &self.surface).is_some();
        let is_in_menu = self.ancestry()?.iter().any(|node| node.popup.is_some());
        let mut poller = Poller::new(ELEMENT_LIMIT.get());
        loop {
            let surface = self.scene.read(self.window(), Reach::Toward(&self.object)).await?;
            let moved = || pixels::only_one_like(before, &surface).filter(|_| is_in_menu && was_only);
            if let Some(object) = pixels::read_anew(before, &surface).or_else(moved) {
                (self.surface, self.object) = (surface, object);
                return Ok(());
            }
            let is_menu_open = || self.window().is_some_and(|id| !self.scene.popups_of(id).is_empty());
            if !(is_in_menu && is_menu_open() && poller.pause(&self.scene).await?) {
                self.surface = surface;
                return Err(gone());
            }
            self.scene.refresh().await?;
        }
    }

    /// Reads the element's window again at each change, until `is_met` holds. Returns false if the time runs
    /// out.
    async fn await_until(&mut self, limit: Duration, is_met: impl Fn(&Self) -> Result<bool>) -> Result<bool> {
        let mut poller = Poller::new(limit);
        while !is_met(self)? {
            if !poller.pause(&self.scene).await? {
                return Ok(false);
            }
            self.reread().await?;
        }
        Ok(true)
    }

    async fn confirm_may_act(&self) -> Result<()> {
        self.job.confirm_turn(self.bridge(), self.window()).await
    }

    async fn press(&self, chord: &str) -> Result<()> {
        self.press_repeatedly(chord, 1).await
    }

    async fn press_repeatedly(&self, chord: &str, times: u32) -> Result<()> {
        let press = KeyPress {
            chord: chord.to_owned(),
            repeat: Some(times),
            window: self.window(),
            ..Default::default()
        };
        self.job.sent(self.bridge().press_key(self.job.options(), press).await).map(drop)
    }

    async fn type_text(&self, text: &str) -> Result<()> {
        let typing = Typing { text: text.to_owned(), window: self.window(), ..Default::default() };
        self.job.sent(self.bridge().type_text(self.job.options(), typing).await).map(drop)
    }
}

/// Reads what shows of a window, and `object` even if that does not show.
///
/// If `object` is missing from the result, it has gone. An app that only refuses to describe it gives an error.
pub async fn read_around(scene: &Scene, window: Option<u32>, object: &Object) -> Result<Surface> {
    let surface = scene.read(window, Reach::Toward(object)).await?;
    if surface.nodes_down_to(object).is_some() || describe::sketch(&scene.bus, object, None).await?.is_none()
    {
        return Ok(surface);
    }
    // In some toolkits an element's parent does not list it as a child, so only a full read finds it.
    let surface = scene.read(window, Reach::Everything).await?;
    match &surface.fault {
        Some(fault) if surface.nodes_down_to(object).is_none() => Err(fault.clone()),
        _ => Ok(surface),
    }
}

fn gone() -> Failure {
    AppError::Gone.into()
}

fn unready(message: impl Into<String>, hint: &str) -> Failure {
    Failure::new(Category::ExecutionFailure, "element_not_ready", message, hint)
}

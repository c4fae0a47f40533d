//! What can keep the pointer from an element, and the error that names it.

use agent_bridge_protocol::ErrorKind;

use super::{Element, unready};
use crate::base::failure::{Category, Failure};
use crate::elements::lookup;
use crate::elements::model::{Kind, Node, Object};
use crate::elements::outline::OutlineEntry;

pub(super) enum Obstruction {
    /// It is scrolled away, closed up, or has no known position.
    OutOfView,
    /// Scrolling has not brought it into view.
    OutOfReach,
    /// Pages hide an element from sight by making it one pixel large.
    TooSmall,
    Moving,
    /// Its window has a menu or popover open, and a click would only close that.
    OwnMenu,
    /// This other window has a menu open.
    MenuOf(u32),
    /// This window or popup lies over it.
    Window(u32),
    /// This dialog inside its window takes all input.
    Modal(Object),
    /// This element would take the click.
    Element(Object),
}

fn covered(what: &str, hint: &str) -> Failure {
    let message = format!("{what}, so nothing was clicked");
    Failure::new(Category::ExecutionFailure, ErrorKind::Covered, message, hint)
}

impl Element<'_> {
    pub(super) async fn explain(&self, obstruction: Obstruction) -> Failure {
        let subject = match self.node() {
            Ok(node) => OutlineEntry::of(node, self.window()).identify(),
            Err(failure) => return failure,
        };
        let close_it = "Close or answer that first.";
        match obstruction {
            Obstruction::OutOfView
                if self.surface.lacks_positions() || self.node().is_ok_and(|it| it.is_misplaced) =>
            {
                unready(
                    format!("the app gives no position for {subject} that can be trusted"),
                    "Use a screenshot and coordinates, or the keyboard.",
                )
            }
            Obstruction::OutOfView | Obstruction::OutOfReach | Obstruction::TooSmall => {
                unready(format!("{subject} is not showing"), "Open or scroll to what holds it.")
            }
            Obstruction::Moving => unready(format!("{subject} keeps moving"), "Wait, and try again."),
            Obstruction::OwnMenu => covered(&format!("an open menu is in the way of {subject}"), close_it),
            Obstruction::MenuOf(window) => covered(
                &format!("window {window} has a menu open"),
                &format!("Close that first, as press_key Escape with window {window} does."),
            ),
            Obstruction::Window(window) => {
                covered(&format!("window {window} covers {subject}"), "Move or close what covers it.")
            }
            Obstruction::Modal(cover) | Obstruction::Element(cover) => {
                covered(&format!("{} is in the way of {subject}", self.mention_cover(&cover).await), close_it)
            }
        }
    }

    /// Names a cover by the control or dialog that it is part of, or else by the first text in it.
    async fn mention_cover(&self, cover: &Object) -> String {
        let line = self.surface.nodes_down_to(cover).unwrap_or_default();
        let apart: Vec<&Node> =
            line.into_iter().filter(|it| it.nodes_down_to(&self.object).is_none()).collect();
        let is_named = |node: &&Node| !OutlineEntry::of(node, None).name.is_empty();
        let control = apart.iter().rev().copied().find(|node| node.kind() != Kind::Other);
        let Some(node) = control.or_else(|| apart.iter().rev().find_map(|node| node.walk().find(is_named)))
        else {
            return "something with no name".to_owned();
        };
        let entry = OutlineEntry::of(node, self.window());
        let refs = lookup::refs_for(&self.scene, std::slice::from_ref(&entry)).await.unwrap_or_default();
        let mention = entry.mention(refs.first().and_then(Option::as_deref));
        if control.is_some() { mention } else { format!("the overlay with {mention}") }
    }
}

//! The tree of one window, or of the shell, placed on the stage.

use agent_bridge_protocol::Window;

use super::{Node, Object, Role, State, Toolkit};
use crate::base::failure::Failure;

/// How much to read besides what shows.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    Visible,
    Everything,
    /// Everything, and more of it, but with no positions for runs of text.
    Text,
    /// This element, and what it is in.
    Toward(&'a Object),
    /// Everything; or, of a page too large for that, the elements with this in their names.
    Named(&'a str),
}

/// What ties a window to its accessible, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PairedBy {
    /// The order of creation, among windows that are alike. It may be wrong.
    Guess,
    /// Which is active, among windows that are alike.
    Focus,
    /// At least two of process, title and size.
    Signals,
    /// The app told the compositor.
    Link,
}

pub struct Surface {
    /// None for the shell.
    pub window: Option<Window>,
    /// Menus that are toplevels of their own, and last the window.
    pub roots: Vec<Node>,
    pub app_index: usize,
    pub toolkit: Toolkit,
    pub pairing: PairedBy,
    /// Set if the app refused or garbled part of the tree. An element that is missing may then still exist.
    pub fault: Option<Failure>,
}

impl Surface {
    pub fn id(&self) -> Option<u32> {
        self.window.as_ref().map(|window| window.id)
    }

    /// False if the tree may be that of a window that looks the same.
    pub fn is_certain(&self) -> bool {
        self.pairing != PairedBy::Guess
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.roots.iter().flat_map(Node::walk)
    }

    pub fn line_to(&self, object: &Object) -> Option<Vec<&Node>> {
        self.roots.iter().find_map(|root| root.line_to(object))
    }

    /// An app reports a new size some time before or after its window has it.
    pub fn lacks_positions(&self) -> bool {
        self.roots.iter().any(|root| root.bounds.is_none())
    }

    /// A browser builds a page's tree only after the first look at it.
    pub fn lacks_its_page(&self) -> bool {
        let is_page = |node: &Node| {
            node.role.is(&[Role::DocumentWeb])
                && !(node.children.is_empty() && (node.name.is_empty() || node.has(State::Busy)))
        };
        self.toolkit.is_browser
            && self.window.as_ref().is_some_and(|window| window.kind == "normal")
            && !self.nodes().any(is_page)
    }

    /// What to tell the agent, if the page is missing and the toolkit has a known remedy.
    pub fn missing_page_advice(&self) -> Option<&'static str> {
        self.toolkit.missing_page_advice.filter(|_| self.lacks_its_page())
    }
}

//! One accessible, as it was when it was read.

use agent_bridge_protocol::Rect;
use atspi::{State, StateSet};

use super::bus::Object;
use super::role::{Kind, Role};

/// Stands in a text for a child that has text of its own.
pub const EMBEDDED: char = '\u{fffc}';

#[derive(Clone, Debug)]
pub struct Node {
    pub object: Object,
    /// Among its parent's children.
    pub index: usize,
    pub role: Role,
    pub name: String,
    pub states: StateSet,
    /// Without their common prefix.
    pub interfaces: Vec<String>,
    pub actions: Vec<String>,
    /// The start of its text. Never a password's.
    pub text: Option<String>,
    pub value: Option<f64>,
    /// In the toolkit's own coordinates.
    pub extents: Option<Rect>,
    /// On the stage.
    pub bounds: Option<Rect>,
    /// The part of `bounds` that its window and scrollers let show.
    pub visible: Option<Rect>,
    pub children: Vec<Node>,
    /// It has children that were not read.
    pub cut: bool,
}

impl Node {
    pub fn has(&self, state: State) -> bool {
        self.states.contains(state)
    }

    pub fn implements(&self, interface: &str) -> bool {
        self.interfaces.iter().any(|offered| offered == interface)
    }

    /// GTK 4 reports only one of the two states.
    pub fn is_enabled(&self) -> bool {
        self.has(State::Sensitive) || self.has(State::Enabled)
    }

    pub fn is_checked(&self) -> bool {
        self.has(State::Checked) || self.has(State::Pressed)
    }

    pub fn kind(&self) -> Kind {
        match self.role.kind() {
            // Such as a web page's editable area.
            Kind::Other if self.has(State::Editable) && self.has(State::Focusable) => Kind::Field,
            kind => kind,
        }
    }

    /// Itself and all below it, in reading order.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || stack.pop().inspect(|node| stack.extend(node.children.iter().rev())))
    }

    /// The nodes from this one down to `object`.
    pub fn line_to(&self, object: &Object) -> Option<Vec<&Self>> {
        let mut line = if self.object == *object {
            Vec::new()
        } else {
            self.children.iter().find_map(|child| child.line_to(object))?
        };
        line.insert(0, self);
        Some(line)
    }
}

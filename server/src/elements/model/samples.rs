//! Small trees for unit tests.

use std::sync::atomic::{AtomicUsize, Ordering};

use agent_bridge_protocol::Rect;

use super::{Node, Object, PairedBy, Role, State, Surface, Toolkit};

/// An enabled node that is in view.
pub fn node(role: Role, name: &str, children: Vec<Node>) -> Node {
    static SERIAL: AtomicUsize = AtomicUsize::new(0);
    let object = Object::new(":1.1", &format!("/{}", SERIAL.fetch_add(1, Ordering::Relaxed)));
    let states = [State::Showing, State::Visible, State::Sensitive].into_iter().collect();
    let area = Some(Rect::new(0, 0, 10, 10));
    Node { children, bounds: area, visible: area, ..Node::new(object, role, name.into(), states, Vec::new()) }
}

pub fn with_states(node: Node, states: &[State]) -> Node {
    Node { states: states.iter().copied().collect(), ..node }
}

/// The node as toolkits report one that is out of view.
pub fn away(node: Node) -> Node {
    with_states(Node { visible: None, ..node }, &[State::Visible, State::Sensitive])
}

pub fn surface(children: Vec<Node>) -> Surface {
    Surface {
        window: None,
        roots: vec![node(Role::Frame, "", children)],
        app_index: 0,
        toolkit: Toolkit::PLAIN,
        pairing: PairedBy::Link,
        fault: None,
    }
}

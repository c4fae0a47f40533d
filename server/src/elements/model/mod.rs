//! What an element is, whichever source found it. Nothing here does any I/O or imports a source.

mod cell;
mod node;
mod role;
#[cfg(test)]
pub mod samples;
mod state;
mod surface;
mod toolkit;
mod vocabulary;

pub use self::cell::{Cell, CellPosition, parse_place};
pub use self::node::{EMBEDDED, Feature, MOST_CHILDREN, Node, Object, Tick};
pub use self::role::Kind;
pub use self::state::StateSet;
pub use self::surface::{PairedBy, Reach, Surface};
pub use self::toolkit::Toolkit;
pub use self::vocabulary::{Role, State};

//! Virtual input that is paced by the receiving app and reports only what was delivered.

mod delivery;
mod devices;
pub mod grabs;
mod held;
mod keymap;
pub mod keys;
pub mod pointer;
mod route;
pub mod text;
mod x11;

pub use delivery::round_trip;
pub use devices::Devices;
pub use held::Owner;
pub use keymap::KeymapCache;
pub use keymap::SHORTCUT_MODIFIERS;

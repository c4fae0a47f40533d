//! The semantic layer: what apps say about their controls over AT-SPI, placed on the compositor's stage.
//!
//! A read is a pipeline: `pairing` finds a window's accessible, `collect` fetches its tree, `geometry`
//! gives each node its stage position, and `outline` reduces that to what an agent needs.

pub mod bus;
pub mod collect;
mod geometry;
pub mod node;
pub mod outline;
mod pairing;
pub mod refs;
pub mod role;
mod scene;
pub mod text;

pub use self::scene::{Scene, Surface};

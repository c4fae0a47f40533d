//! The semantic layer: what apps say about their controls over AT-SPI, placed on the compositor's stage.
//!
//! A read is a pipeline: `pairing` finds a window's accessible, `collect` fetches its tree, `geometry`
//! gives each node its stage position, and `outline` reduces that to what an agent needs.

mod bulk;
pub mod bus;
mod collect;
pub mod describe;
mod direct;
mod geometry;
mod gtk4;
mod hidden;
mod long_list;
pub mod node;
pub mod outline;
pub mod pairing;
mod patience;
pub mod refs;
pub mod role;
mod scene;
pub mod sheet;
mod surface;
pub mod text;
mod toolkit;

pub use self::collect::Reach;
pub use self::patience::Patience;
pub use self::scene::Scene;
pub use self::surface::Surface;
pub use self::toolkit::Toolkit;

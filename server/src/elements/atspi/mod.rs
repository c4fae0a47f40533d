//! The source of elements that asks apps over AT-SPI, the accessibility protocol.
//!
//! To read a window, `pairing` finds its accessible, `collect` fetches the tree below that, `geometry` gives each
//! node its stage position, and `hidden` takes out passwords.

mod bulk;
pub mod bus;
mod collect;
pub mod describe;
mod direct;
mod geometry;
mod hidden;
mod long_list;
mod pairing;
mod quirks;
mod read;
pub mod spreadsheet;
pub mod text;
mod wire;

pub use self::quirks::Toolkit;

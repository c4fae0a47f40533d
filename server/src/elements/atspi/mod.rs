//! The source of elements that asks apps over AT-SPI, the accessibility protocol.
//!
//! To read a window, `pairing` finds its accessible, `collect` fetches the tree below that, `geometry` gives each
//! node its stage position, `hidden` takes out passwords, and `usable` finds what can be clicked. `calls` and `request` have every call that is made to an
//! app, and `quirks` says how each toolkit departs from the rest.

mod app_answers;
mod apps;
mod bulk;
pub mod bus;
mod calls;
pub mod cells;
mod collect;
mod connection;
mod context_menus;
pub mod describe;
mod direct;
mod error;
mod geometry;
mod hidden;
pub mod hit_test;
mod large_apps;
mod long_list;
mod out_of_view;
mod pairing;
mod proxies;
mod quirks;
mod read;
mod request;
mod scales;
pub mod shape;
pub mod spreadsheet;
pub mod text;
mod unlisted_rows;
mod usable;
mod wire;

pub use self::app_answers::AppAnswers;
pub use self::apps::App;
pub use self::error::{AppError, optional};
pub use self::quirks::file_dialogs::chooser_of;
pub use self::request::{Alignment, Channel, Request};

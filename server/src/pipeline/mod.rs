//! Running tools: one call (`stages`), or several as one (`run` and `replay`).

mod observe;
pub mod replay;
pub mod run;
mod stages;

pub use self::stages::{call_tool, run_within};

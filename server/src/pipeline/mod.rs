//! Running tools: one call, or several as one.

pub mod replay;
pub mod run;

//! Sound and pictures from the desktop's PipeWire, through its own and GStreamer's command lines, so that
//! the server links to neither.

pub mod camera;
mod capture;
pub mod sound;
pub mod sources;
pub mod tools;

use crate::base::failure::{Category, Failure};

fn unavailable(message: impl Into<String>, hint: &str) -> Failure {
    Failure::new(Category::UnsupportedCapability, "no_device", message, hint)
}

//! Paths as agents give them: they have no shell to expand `~`, and do not know our working folder.

use std::path::PathBuf;

use super::failure::{Failure, Result};

pub fn absolute(path: &str) -> Result<PathBuf> {
    let expanded = match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(path),
    };
    std::path::absolute(expanded).map_err(|error| {
        Failure::invalid(format!("cannot resolve {path:?}: {error}"), "Give an absolute path.")
    })
}

pub fn absolute_text(path: &str) -> Result<String> {
    absolute(path).map(|path| path.to_string_lossy().into_owned())
}

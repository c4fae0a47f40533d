//! Loads a saved run of `probe`, and finds the measurements that have got worse since.

use std::path::Path;

use serde::Deserialize;

use super::{FORMAT_VERSION, Measures};
use crate::base::failure::{Failure, Result};
use crate::base::json;

#[derive(Deserialize)]
pub struct Baseline {
    apps: Vec<Measures>,
}

impl Baseline {
    pub fn load(path: &Path) -> Result<Self> {
        let hint = "Give a file made with `gnome-agent-bridge probe --json > FILE`.";
        let refusal = |why: &str| Failure::invalid(format!("cannot use {path:?}: {why}"), hint);
        let saved = json::read_object(path).map_err(|why| refusal(&why))?;
        let run = saved.get("data").ok_or_else(|| refusal("it is not a successful run"))?;
        match run.get("probe_version").and_then(serde_json::Value::as_u64) {
            Some(version) if version > FORMAT_VERSION.into() => {
                Err(refusal("a newer gnome-agent-bridge wrote it"))
            }
            Some(_) => Self::deserialize(run).map_err(|error| refusal(&error.to_string())),
            None => Err(refusal("it is not a run of probe")),
        }
    }

    pub fn regressions(&self, apps: &[Measures]) -> Vec<String> {
        let of_app = |then: &Measures| {
            let worse = match apps.iter().find(|now| now.app == then.app) {
                _ if then.error.is_some() => Vec::new(),
                None => vec!["is not running".to_owned()],
                Some(Measures { error: Some(error), .. }) => vec![format!("cannot be read ({error})")],
                Some(now) => compare(then, now),
            };
            worse.into_iter().map(|what| format!("{:?} {what}", then.app)).collect::<Vec<_>>()
        };
        self.apps.iter().flat_map(of_app).collect()
    }
}

/// Small changes for the worse are tolerated, because a new version of an app has a different layout, and the
/// machine may be busy.
fn compare(then: &Measures, now: &Measures) -> Vec<String> {
    fn worse<T: Copy + serde::Serialize>(
        what: &str,
        then: Option<T>,
        now: Option<T>,
        is_worse: fn(T, T) -> bool,
    ) -> Option<String> {
        let then = then?;
        let json = |value| serde_json::json!(value);
        now.is_none_or(|now| is_worse(then, now))
            .then(|| format!("{what}: {} -> {}", json(Some(then)), json(now)))
    }
    let checks = [
        worse("nodes", then.nodes, now.nodes, |then, now| now < then / 2),
        worse("controls", then.controls, now.controls, |then, now| now < then - then / 5),
        worse("with_action", then.with_action, now.with_action, |then, now| now + 10 < then),
        worse("pairing", then.pairing, now.pairing, |then, now| now < then),
        worse("geometry_error", then.geometry_error, now.geometry_error, |then, now| now - 2 > then),
        worse("walk_ms", then.walk_ms, now.walk_ms, |then, now| {
            now > then.saturating_mul(3).saturating_add(500)
        }),
    ];
    checks.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_change_for_the_worse_counts() {
        let run = |controls, error, walk_ms| Measures {
            controls: Some(controls),
            geometry_error: error,
            walk_ms: Some(walk_ms),
            ..Measures::default()
        };
        let then = run(50, Some(1), 100);
        assert!(compare(&then, &run(41, Some(3), 800)).is_empty());
        assert_eq!(
            compare(&then, &run(39, Some(4), 801)),
            ["controls: 50 -> 39", "geometry_error: 1 -> 4", "walk_ms: 100 -> 801"]
        );
        assert_eq!(compare(&then, &run(50, None, 1)), ["geometry_error: 1 -> null"]);
    }
}

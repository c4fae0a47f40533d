//! Turns changes into the lines of a reply, with refs and within a budget.

use super::diff::Change;
use super::snapshot::Line;
use crate::base::blocking;
use crate::base::failure::Result;
use crate::elements::{Scene, refs};

const CHANGES_BYTES: usize = 1_500;

pub async fn changes(changes: Vec<Change>, scene: Option<&Scene>) -> Vec<String> {
    within(changes, CHANGES_BYTES, scene).await
}

pub async fn outline(lines: &[Line], bytes: usize, scene: Option<&Scene>) -> String {
    let indented = |line: &Line| Change::about(line, &" ".repeat(line.depth), line.description.clone());
    within(lines.iter().map(indented).collect(), bytes, scene).await.join("\n")
}

async fn within(mut changes: Vec<Change>, budget: usize, scene: Option<&Scene>) -> Vec<String> {
    const REF_AND_QUOTES: usize = 8;
    let (total, mut bytes) = (changes.len(), 0);
    changes.retain(|change| {
        bytes += change.before_ref.len()
            + serde_json::Value::from(change.after_ref.as_str()).to_string().len()
            + REF_AND_QUOTES;
        bytes <= budget
    });
    // If no refs can be assigned, report the lines without them. The elements' names are still useful.
    let mut names = names_of(&changes, scene).await.unwrap_or_default().into_iter();
    let line = |change: &Change| {
        let name = change.referent.as_ref().and_then(|_| names.next()).map(|name| name + " ");
        format!("{}{}{}", change.before_ref, name.unwrap_or_default(), change.after_ref)
    };
    let rest =
        (total > changes.len()).then(|| format!("({} more; ui_tree shows all)", total - changes.len()));
    changes.iter().map(line).chain(rest).collect()
}

async fn names_of(changes: &[Change], scene: Option<&Scene>) -> Result<Vec<String>> {
    let referents: Vec<_> = changes.iter().filter_map(|change| change.referent.clone()).collect();
    let Some(scene) = scene.filter(|_| !referents.is_empty()) else { return Ok(Vec::new()) };
    let store = scene.ref_store().await?;
    blocking(move || store.update(|contents| refs::assign(contents, referents))).await
}

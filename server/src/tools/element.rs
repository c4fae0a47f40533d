//! What `ref`, and the `window` and `app` that scope an element, mean.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{blocking, naming, window_match};
use crate::a11y::outline::{self, Entry};
use crate::a11y::refs::{Referent, Store};
use crate::a11y::{Scene, Surface};
use crate::failure::{Category, Failure, Result};

const SHELL_NAMES: [&str; 3] = ["shell", "gnome-shell", "gnome shell"];

#[derive(Deserialize, JsonSchema)]
pub struct Scope {
    /// An id, app id, class or title.
    window: Option<String>,
    /// An app's topmost window; or shell, for the panel, overview and system dialogs.
    app: Option<String>,
}

impl Scope {
    pub fn is_empty(&self) -> bool {
        self.window.is_none() && self.app.is_none()
    }

    /// None for the shell.
    pub async fn window(&self, scene: &Scene) -> Result<Option<u32>> {
        let windows = scene.toplevels();
        Ok(match (&self.window, &self.app) {
            (Some(wanted), _) => Some(window_match::pick(&windows, wanted)?.id),
            (_, Some(app)) if SHELL_NAMES.contains(&app.to_lowercase().as_str()) => None,
            (_, Some(app)) => Some(window_match::of_app(&windows, app, async { Some(&scene.bus) }).await?.id),
            _ => windows
                .iter()
                .find(|window| window.focused && !scene.layout.shell_in_front)
                .map(|window| window.id),
        })
    }
}

async fn with_store<T: Send + 'static>(
    scene: &Scene,
    work: impl FnOnce(&Store) -> std::io::Result<T> + Send + 'static,
) -> Result<T> {
    let store = scene.ref_store().await?;
    blocking(move || {
        work(&store).map_err(|error| {
            let message = format!("cannot use the store of refs in {:?}: {error}", store.folder);
            Failure::new(
                Category::ConfigError,
                "ref_store_failed",
                message,
                "Free some space there, or remove gnome-agent-bridge-refs.json.",
            )
        })
    })
    .await
}

/// For each entry its ref, or None for plain text.
pub async fn refs_for(
    scene: &Scene,
    window: Option<u32>,
    entries: &[Entry<'_>],
) -> Result<Vec<Option<String>>> {
    let referents = entries
        .iter()
        .filter(|entry| !entry.is_text())
        .map(|entry| Referent::of(entry.node, &entry.name, window))
        .collect();
    let mut names = with_store(scene, |store| store.assign(referents)).await?.into_iter();
    Ok(entries.iter().map(|entry| if entry.is_text() { None } else { names.next() }).collect())
}

fn stale(name: &str) -> Failure {
    let message = format!("the element {} has gone, or is not showing", naming::quoted(name));
    Failure::new(Category::TargetNotFound, "stale_ref", message, "ui_tree gives the current refs.")
}

pub async fn look_up(scene: &Scene, name: &str) -> Result<Referent> {
    let wanted = name.to_owned();
    let referent = with_store(scene, move |store| store.look_up(&wanted)).await?;
    let is_open = |id| scene.windows.iter().any(|window| window.id == id);
    referent.filter(|referent| referent.window.is_none_or(is_open)).ok_or_else(|| stale(name))
}

pub fn resolve<'a>(surface: &'a Surface, referent: &Referent, name: &str) -> Result<Entry<'a>> {
    let is_it = |entry: &Entry<'_>| Referent::of(entry.node, &entry.name, referent.window) == *referent;
    outline::entries(&surface.roots, true).into_iter().find(is_it).ok_or_else(|| stale(name))
}

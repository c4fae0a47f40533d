//! Finding the element that a call names: by `ref`, by `path`, or by `role` and `name`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::element::{self, Scope};
use super::naming::{self, Found};
use super::{Bridge, Call};
use crate::a11y::bus::Object;
use crate::a11y::outline::{self, Entry};
use crate::a11y::{Scene, Surface};
use crate::actions::{ELEMENT_LIMIT, Element, Patience};
use crate::failure::{Category, Failure, Result};

#[derive(Deserialize, JsonSchema)]
pub struct Target {
    /// From ui_tree.
    r#ref: Option<String>,
    /// An exact name wins, then a unique partial one.
    name: Option<String>,
    /// As ui_tree shows it.
    role: Option<String>,
    /// Child indexes, such as 3/0/1.
    path: Option<String>,
    #[serde(flatten)]
    pub scope: Scope,
}

impl Target {
    pub fn is_empty(&self) -> bool {
        [&self.r#ref, &self.name, &self.role, &self.path].iter().all(|given| given.is_none())
    }

    pub async fn find<'a>(&self, call: &'a Call, bridge: &'a Bridge) -> Result<Element<'a>> {
        if self.is_empty() {
            return Err(Failure::invalid("no element was named", "Give ref, or name and role, or path."));
        }
        let mut scene = Scene::open(bridge).await?;
        let (surface, object) = match (&self.r#ref, &self.path) {
            (Some(name), _) => by_ref(&scene, name).await?,
            (_, Some(path)) => by_path(&scene, path, &self.scope).await?,
            _ => {
                let window = self.scope.window(&scene).await?;
                by_name(&mut scene, window, self.name.as_deref(), self.role.as_deref(), |_| true).await?
            }
        };
        Ok(Element { call, bridge, scene, surface, object })
    }
}

async fn by_ref(scene: &Scene, name: &str) -> Result<(Surface, Object)> {
    let referent = element::look_up(scene, name).await?;
    let mut surface = scene.read(referent.window, false).await?;
    if element::resolve(&surface, &referent, name).is_err() {
        surface = scene.read(referent.window, true).await?;
        element::resolve(&surface, &referent, name)?;
    }
    Ok((surface, referent.object))
}

async fn by_path(scene: &Scene, path: &str, scope: &Scope) -> Result<(Surface, Object)> {
    let missing = || {
        Failure::new(
            Category::TargetNotFound,
            "element_not_found",
            format!("no element has the path {}", naming::quoted(path)),
            "ui_tree with format json gives the current paths.",
        )
    };
    let indexes = path
        .split('/')
        .map(|index| index.trim().parse().ok())
        .collect::<Option<Vec<usize>>>()
        .ok_or_else(missing)?;
    let windows: Vec<_> = match scope.is_empty() {
        true => scene.toplevels().iter().map(|window| Some(window.id)).chain([None]).collect(),
        false => vec![scope.window(scene).await?],
    };
    for window in windows {
        let Ok(surface) = scene.read(window, false).await else { continue };
        let follow = |indexes: &[usize]| {
            let (first, rest) = indexes.split_first()?;
            let root = surface.roots.iter().find(|root| root.index == *first)?;
            rest.iter()
                .try_fold(root, |node, index| node.children.iter().find(|child| child.index == *index))
                .map(|node| node.object.clone())
        };
        // With a scope, a path may start at the app.
        let found = indexes
            .strip_prefix(&[surface.app_index])
            .and_then(follow)
            .or_else(|| follow(&indexes).filter(|_| !scope.is_empty()));
        if let Some(object) = found {
            return Ok((surface, object));
        }
    }
    Err(missing())
}

/// Waits a little for the element to show. What is hidden is looked at last.
pub async fn by_name(
    scene: &mut Scene,
    window: Option<u32>,
    name: Option<&str>,
    role: Option<&str>,
    fits: impl Fn(&Entry<'_>) -> bool,
) -> Result<(Surface, Object)> {
    let patience = Patience::new(ELEMENT_LIMIT);
    let mut offscreen = false;
    loop {
        let surface = scene.read(window, offscreen).await?;
        let mut entries = outline::entries(&surface.roots, true);
        entries.retain(|entry| fits(entry) && role.is_none_or(|role| entry.node.role.answers_to(role)));
        let matches = matching(&entries, name);
        if let [only] = matches[..] {
            let object = only.node.object.clone();
            return Ok((surface, object));
        }
        if !matches.is_empty() || offscreen {
            let wanted = [role.map(str::to_owned), name.map(naming::quoted)]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" ");
            let (failure, shown) = match matches.len() {
                0 => (
                    Failure::new(
                        Category::TargetNotFound,
                        "element_not_found",
                        format!("no element matches {wanted}"),
                        "ui_tree shows what there is.",
                    ),
                    Vec::new(),
                ),
                count => (
                    Failure::new(
                        Category::Validation,
                        "element_ambiguous",
                        format!("{count} elements match {wanted}"),
                        "Give one candidate's ref.",
                    ),
                    matches.into_iter().take(20).cloned().collect(),
                ),
            };
            let refs = element::refs_for(scene, window, &shown).await?;
            let line = |(entry, name): (&Entry<'_>, Option<String>)| {
                format!("{} {}", name.unwrap_or_default(), entry.describe()).into()
            };
            return Err(failure.with("candidates", naming::candidates(shown.iter().zip(refs), line)));
        }
        offscreen = !patience.pause().await;
        scene.refresh().await?;
    }
}

/// Of equally good matches, a control beats text, and one in view beats one out of it.
fn matching<'a, 'b>(entries: &'a [Entry<'b>], name: Option<&str>) -> Vec<&'a Entry<'b>> {
    let mut matches =
        match name.map(|name| naming::find(entries.iter(), name, true, |entry| vec![&entry.name])) {
            None => entries.iter().collect(),
            Some(Found::One(only)) => vec![only],
            Some(Found::Several(several)) => several,
            Some(Found::None) => Vec::new(),
        };
    let rank = |entry: &Entry<'_>| (entry.is_text(), entry.node.visible.is_none());
    let best = matches.iter().map(|entry| rank(entry)).min();
    matches.retain(|entry| Some(rank(entry)) == best);
    matches
}

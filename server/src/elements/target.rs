//! Finding the element that a call names: by `ref`, by `path`, or by `role` and `name`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::act::{ELEMENT_LIMIT, Element, read_around};
use super::atspi::spreadsheet;
use super::lookup::{self, Scope, WindowTrees};
use super::model::{Kind, Object, Reach, Surface, parse_place};
use super::outline::OutlineEntry;
use super::{Poller, Scene};
use crate::base::failure::{Category, Code, Failure, Result};
use crate::base::naming::{self, Match};
use crate::link::Job;

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Target {
    /// The element's ref from ui_tree, such as e12.
    r#ref: Option<String>,
    /// The element's name, or a unique part of it.
    name: Option<String>,
    /// The element's role, such as button.
    role: Option<String>,
    /// The element's path, such as 3/0/1.
    path: Option<String>,
    #[serde(flatten)]
    pub scope: Scope,
}

impl Target {
    pub fn is_empty(&self) -> bool {
        [&self.r#ref, &self.name, &self.role, &self.path].iter().all(|given| given.is_none())
    }

    pub fn require(&self) -> Result<()> {
        match self.is_empty() {
            true => Err(Failure::invalid("no element was named", "Give ref, or name and role, or path.")),
            false => Ok(()),
        }
    }

    /// Another element in the same scope.
    pub fn other(&self, r#ref: Option<String>, name: Option<String>) -> Self {
        Self { r#ref, name, role: None, path: None, scope: self.scope.clone() }
    }

    /// Returns the search by name and role, or None if the element is named by ref or path.
    pub fn query(&self) -> Option<Query<'_>> {
        let query = Query { name: self.name.as_deref(), role: self.role.as_deref(), fits: &|_| true };
        (self.r#ref.is_none() && self.path.is_none()).then_some(query)
    }

    /// Finds an element that is named by ref or path.
    pub async fn follow(&self, scene: &Scene) -> Result<(Surface, Object)> {
        match &self.r#ref {
            Some(name) => lookup::by_ref(scene, name).await,
            None => by_path(scene, self.path.as_deref().unwrap_or_default(), &self.scope).await,
        }
    }

    pub async fn find<'a>(&self, job: &'a Job, mut scene: Scene) -> Result<Element<'a>> {
        let (surface, object) = match self.query() {
            Some(query) => {
                let windows = self.scope.windows(&scene).await?;
                query.find(&mut scene, &windows).await?
            }
            None => self.follow(&scene).await?,
        };
        Ok(Element { job, scene, surface, object })
    }
}

/// A note for the agent if `wanted` is only a part of the element's name. The control that was meant may be
/// missing from the tree, and this one merely named like it.
pub fn describe_partial_match(element: &Element<'_>, wanted: &str) -> Option<String> {
    let entry = element.node().map(|node| OutlineEntry::of(node, element.window()));
    let entry = entry.ok().filter(|entry| !naming::is_whole(&entry.name, wanted))?;
    let (wanted, name) = (naming::quoted(wanted), naming::quoted(&entry.name));
    Some(format!("{wanted} was taken for {} {name}", entry.word()))
}

async fn by_path(scene: &Scene, path: &str, scope: &Scope) -> Result<(Surface, Object)> {
    let missing = || {
        Failure::new(
            Category::TargetNotFound,
            Code::ELEMENT_NOT_FOUND,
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
        let Ok(surface) = scene.read(window, Reach::Visible).await else { continue };
        let follow = |indexes: &[usize]| {
            let (first, rest) = indexes.split_first()?;
            let root = surface.roots.iter().find(|root| root.index == *first)?;
            rest.iter()
                .try_fold(root, |node, index| node.children.iter().find(|child| child.index == *index))
                .map(|node| node.object.clone())
        };
        // If a window or app was given, the path may leave out the app's index.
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

pub struct Query<'a> {
    pub name: Option<&'a str>,
    pub role: Option<&'a str>,
    pub fits: &'a (dyn Fn(&OutlineEntry<'_>) -> bool + Sync),
}

impl Query<'_> {
    /// Finds the one element that matches. It waits a little for a match to show, or for duplicates to go.
    /// Elements that do not show are searched last.
    pub async fn find(&self, scene: &mut Scene, windows: &[Option<u32>]) -> Result<(Surface, Object)> {
        let mut poller = Poller::new(ELEMENT_LIMIT.get());
        let mut reach = Reach::Visible;
        let mut last_rivals = Vec::new();
        loop {
            let reading = WindowTrees::of(scene, windows, reach).await?;
            if let Some(cell) = self.cell(scene, &reading).await? {
                return Ok(cell);
            }
            let mut matches = self.matches(scene, reading.entries(true));
            // While a browser's page is missing, accept only an exact match, and only in the last search.
            // Otherwise "Load" would match the browser's Reload button before the page's own Load button
            // appears.
            if reading.lacks_a_page() {
                let is_exact = |entry: &OutlineEntry<'_>| {
                    self.name.is_some_and(|name| name.eq_ignore_ascii_case(&entry.name))
                };
                matches.retain(|entry| !matches!(reach, Reach::Visible) && is_exact(entry));
            }
            match &matches[..] {
                [only] => {
                    let (window, object) = (only.window, only.node.object.clone());
                    return reading
                        .into_surface(window)
                        .map(|surface| (surface, object))
                        .ok_or_else(|| self.not_found(false));
                }
                [] if matches!(reach, Reach::Visible) => {}
                [] => {
                    let entries = reading.entries(false);
                    let alike =
                        naming::nearest(entries.iter(), self.name.unwrap_or_default(), |entry| &entry.name);
                    let failure = self.not_found(reading.is_cut());
                    return Err(match self.name.is_none() || alike.is_empty() {
                        true => failure,
                        false => failure.with(
                            "candidates",
                            naming::candidates(alike, |entry| entry.describe_without_users_text().into()),
                        ),
                    });
                }
                _ => {
                    // A read is not atomic, so a row that is being replaced can be in it twice. Report
                    // ambiguity only when two reads agree, or time runs out.
                    let rivals: Vec<_> = matches.iter().map(|entry| entry.node.object.clone()).collect();
                    if rivals == last_rivals || !poller.pause(scene).await? {
                        return Err(self.ambiguous(scene, &matches).await);
                    }
                    last_rivals = rivals;
                    scene.refresh().await?;
                    continue;
                }
            }
            if !poller.pause(scene).await? {
                reach = self.name.map_or(Reach::Everything, Reach::Named);
            }
            scene.refresh().await?;
        }
    }

    /// A spreadsheet's cell, in view or not, by its address.
    pub async fn cell(&self, scene: &Scene, reading: &WindowTrees) -> Result<Option<(Surface, Object)>> {
        let place =
            self.name.and_then(parse_place).filter(|_| self.role.is_none_or(|role| role.ends_with("cell")));
        let surface = &reading.surfaces[0];
        let Some((place, sheet)) = place.zip(surface.nodes().find(|node| node.is_spreadsheet())) else {
            return Ok(None);
        };
        let Some(cell) = spreadsheet::cell_at(&scene.bus, &sheet.object, place).await? else {
            return Ok(None);
        };
        Ok(Some((read_around(scene, surface.id(), &cell).await?, cell)))
    }

    /// Of equally good matches, one that no dialog blocks wins; then a control over text; then one in view.
    pub fn matches<'a>(&self, scene: &Scene, mut entries: Vec<OutlineEntry<'a>>) -> Vec<OutlineEntry<'a>> {
        entries.retain(|entry| {
            (self.fits)(entry) && self.role.is_none_or(|role| entry.node.role.answers_to(role))
        });
        let matches =
            match self.name.map(|name| naming::find(entries.iter(), name, true, |entry| vec![&entry.name])) {
                None => entries.iter().collect(),
                Some(Match::One(only)) => vec![only],
                Some(Match::Several(several)) => several,
                Some(Match::None) => Vec::new(),
            };
        let is_blocked =
            |entry: &OutlineEntry<'_>| entry.window.is_some_and(|id| scene.modal_dialog_of(id).is_some());
        // A row has the same name as the switch or field in it. Prefer that control to the row.
        let holds_another = |entry: &OutlineEntry<'_>| {
            let is_inside = |other: &&OutlineEntry<'_>| {
                other.node.object != entry.node.object
                    && matches!(other.node.kind(), Kind::Control | Kind::Field)
                    && entry.node.nodes_down_to(&other.node.object).is_some()
            };
            self.name.is_some()
                && matches.len() <= naming::CANDIDATES_SHOWN
                && matches.iter().any(|other| other.name == entry.name && is_inside(other))
        };
        let rank = |entry: &OutlineEntry<'_>| {
            (is_blocked(entry), entry.is_text(), entry.node.visible.is_none(), holds_another(entry))
        };
        let best = matches.iter().map(|entry| rank(entry)).min();
        matches.iter().filter(|entry| Some(rank(entry)) == best).map(|entry| (*entry).clone()).collect()
    }

    fn wanted(&self) -> String {
        [self.role.map(naming::shortened), self.name.map(naming::quoted)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn not_found(&self, is_cut: bool) -> Failure {
        let hint = if is_cut {
            "The tree is too large to search whole; scroll toward it."
        } else {
            "ui_tree shows what there is."
        };
        Failure::new(
            Category::TargetNotFound,
            Code::ELEMENT_NOT_FOUND,
            format!("no element matches {}", self.wanted()),
            hint,
        )
    }

    pub async fn ambiguous(&self, scene: &Scene, matches: &[OutlineEntry<'_>]) -> Failure {
        let shown = &matches[..matches.len().min(naming::CANDIDATES_SHOWN)];
        let refs = lookup::refs_for(scene, shown).await.unwrap_or_default();
        let line = |(entry, name): (&OutlineEntry<'_>, Option<String>)| entry.mention(name.as_deref()).into();
        let message = format!("{} elements match {}", matches.len(), self.wanted());
        let hint = match matches.iter().all(OutlineEntry::is_text) {
            true => "These are plain text, which has no ref. Give more of one, or the role of a control.",
            false => "Give one candidate's ref.",
        };
        Failure::new(Category::Validation, "element_ambiguous", message, hint)
            .with("candidates", naming::candidates(shown.iter().zip(refs), line))
    }
}

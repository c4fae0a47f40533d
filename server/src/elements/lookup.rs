//! Resolves an element's `ref`, and the `window` and `app` arguments that say where to look for an element.

use agent_bridge_protocol::{Allowance, Window};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;

use super::window_match;
use crate::base::failure::{Category, Code, Failure, Result};
use crate::base::{blocking, naming};
use crate::elements::act::read_around;
use crate::elements::atspi::{AppAnswers, describe, spreadsheet};
use crate::elements::model::{Object, Reach, Surface};
use crate::elements::outline::OutlineEntry;
use crate::elements::refs::Referent;
use crate::elements::{Poller, Scene, refs};

const READY_LIMIT: Allowance = Allowance::from_millis(1_500);
/// Reading more windows at once would only take more memory.
const WINDOWS_AT_ONCE: usize = 4;
const SHELL_NAMES: [&str; 3] = ["shell", "gnome-shell", "gnome shell"];

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Scope {
    /// The window (id, app id, class or title); default the focused one.
    pub window: Option<String>,
    /// The app to look in; shell is the panel, overview and system dialogs.
    app: Option<String>,
}

impl Scope {
    pub fn is_empty(&self) -> bool {
        self.window.is_none() && self.app.is_none()
    }

    /// Returns `window`, and refuses `app`. This is for a call that names no element.
    pub fn window_alone(&self) -> Result<Option<&str>> {
        match self.app {
            Some(_) => Err(Failure::invalid(
                "app only says where an element is",
                "Name the element too, or give window.",
            )),
            None => Ok(self.window.as_deref()),
        }
    }

    /// Returns the id of the window to look in, or None for the shell.
    pub async fn window(&self, scene: &Scene) -> Result<Option<u32>> {
        let windows = scene.toplevels();
        Ok(match (&self.window, &self.app) {
            (Some(wanted), _) => Some(window_match::pick(&windows, wanted)?.id),
            (_, Some(app)) if SHELL_NAMES.contains(&app.to_lowercase().as_str()) => None,
            (_, Some(app)) => Some(window_match::of_app(&windows, app, async { Some(&scene.bus) }).await?.id),
            _ if scene.layout.background && !windows.iter().any(|window| window.focused) => {
                let message = "the agent works in the background, and has no window yet";
                return Err(Failure::invalid(message, "Give window, or call focus_window or launch_app."));
            }
            _ => windows
                .iter()
                .find(|window| window.focused && !scene.layout.shell_in_front)
                .map(|window| window.id),
        })
    }

    /// Like `window`, but if only `app` was given, returns all of that app's windows from the top down.
    pub async fn windows(&self, scene: &Scene) -> Result<Vec<Option<u32>>> {
        let first = self.window(scene).await?;
        let Some(top) =
            first.and_then(|id| scene.window(id)).filter(|_| self.window.is_none() && self.app.is_some())
        else {
            return Ok(vec![first]);
        };
        let is_sibling = |other: &Window| {
            other.id == top.id || (!top.wm_class.is_empty() && other.wm_class == top.wm_class)
        };
        Ok(scene
            .toplevels()
            .iter()
            .filter(|window| is_sibling(window))
            .map(|window| Some(window.id))
            .collect())
    }
}

/// The trees of some windows.
pub struct WindowTrees {
    /// The trees that were read. A modal dialog comes before its window.
    pub surfaces: Vec<Surface>,
    /// Notes about the windows that could not be read, or were read only in part.
    pub notes: Vec<String>,
}

impl WindowTrees {
    /// Reads the windows and their modal dialogs. Fails only if none of them can be read.
    pub async fn of(scene: &Scene, windows: &[Option<u32>], reach: Reach<'_>) -> Result<Self> {
        let mut all = Vec::new();
        for &window in windows {
            let dialog = |id: &Option<u32>| Some(Some(scene.modal_dialog_of((*id)?)?.id));
            let family: Vec<_> =
                std::iter::successors(Some(window), dialog).take(scene.windows.len() + 1).collect();
            all.extend(family.into_iter().rev().filter(|id| !all.contains(id)).collect::<Vec<_>>());
        }
        let (mut surfaces, mut failures) = (Vec::new(), Vec::new());
        let shared = AppAnswers::default();
        let reads =
            stream::iter(all.clone()).map(|window| Box::pin(scene.read_sharing(window, reach, &shared)));
        for (read, window) in reads.buffered(WINDOWS_AT_ONCE).collect::<Vec<_>>().await.into_iter().zip(all) {
            match read {
                Ok(surface) => surfaces.push(surface),
                Err(failure) => failures.push((window, failure)),
            }
        }
        if surfaces.is_empty()
            && let Some((_, failure)) = failures.pop()
        {
            return Err(failure);
        }
        let note = |(window, failure): (Option<u32>, Failure)| {
            let subject = window.map_or("the shell".to_owned(), |id| format!("window {id}"));
            let remedy =
                if failure.code == Code::NO_TREE { format!(". {}", failure.hint()) } else { String::new() };
            format!("{subject} was not read: {}{remedy}", failure.message)
        };
        let partial = surfaces.iter().filter_map(|surface| Some((surface.id(), surface.fault.clone()?)));
        let partial = partial.map(|fault| format!("part of {}", note(fault)));
        let notes = failures.into_iter().map(note).chain(partial).collect();
        Ok(Self { surfaces, notes })
    }

    /// Like `of`, but waits a little for a browser's page to appear. With `needs_positions`, it also waits
    /// for an app that is changing its size.
    pub async fn once_ready(
        scene: &mut Scene,
        windows: &[Option<u32>],
        reach: Reach<'_>,
        needs_positions: bool,
    ) -> Result<Self> {
        let mut poller = Poller::new(READY_LIMIT.get());
        loop {
            let reading = Self::of(scene, windows, reach).await?;
            let is_early = reading.lacks_a_page()
                || (needs_positions && reading.surfaces.iter().any(Surface::lacks_positions));
            if !is_early || !poller.pause(scene).await? {
                return Ok(reading);
            }
            scene.refresh().await?;
        }
    }

    pub fn entries(&self, offscreen: bool) -> Vec<OutlineEntry<'_>> {
        self.surfaces.iter().flat_map(|surface| surface.entries(offscreen)).collect()
    }

    pub fn lacks_a_page(&self) -> bool {
        self.surfaces.iter().any(Surface::lacks_its_page)
    }

    /// Whether any list, page or pane has contents that are scrolled away.
    pub fn goes_on_out_of_view(&self) -> bool {
        self.surfaces
            .iter()
            .flat_map(Surface::nodes)
            .any(|it| it.more.is_some() || !it.scrolled_away.is_empty())
    }

    pub fn is_cut(&self) -> bool {
        self.surfaces.iter().flat_map(Surface::nodes).any(|node| node.cut)
    }

    pub fn into_surface(self, window: Option<u32>) -> Option<Surface> {
        self.surfaces.into_iter().find(|surface| surface.id() == window)
    }
}

/// For each entry its ref, or None for plain text.
pub async fn refs_for(scene: &Scene, entries: &[OutlineEntry<'_>]) -> Result<Vec<Option<String>>> {
    let with_refs: Vec<_> = entries.iter().filter(|entry| entry.has_ref()).cloned().collect();
    let mut names = refs_even_for_text(scene, &with_refs).await?.into_iter();
    Ok(entries.iter().map(|entry| if entry.has_ref() { names.next() } else { None }).collect())
}

/// A ref for each entry. Plain text needs one when it is a candidate in an error.
pub async fn refs_even_for_text(scene: &Scene, entries: &[OutlineEntry<'_>]) -> Result<Vec<String>> {
    let referents = entries.iter().map(|entry| Referent::of(entry.node, &entry.name, entry.window)).collect();
    let store = scene.ref_store().await?;
    blocking(move || refs::refs_in(&store, referents)).await
}

/// The error for an element that may well exist, but is not in the part of a tree that could be read.
pub fn unread(gap: &str) -> Failure {
    let (message, hint) =
        (format!("the element could not be read: {gap}"), "Try again, or use a screenshot.");
    Failure::new(Category::ExecutionFailure, Code::ELEMENT_UNREAD, message, hint)
}

fn stale(name: &str) -> Failure {
    let message = format!("the element {} has gone", naming::quoted(name));
    Failure::new(Category::TargetNotFound, Code::STALE_REF, message, "ui_tree gives the current refs.")
}

pub async fn by_ref(scene: &Scene, name: &str) -> Result<(Surface, Object)> {
    let wanted = name.to_owned();
    let store = scene.ref_store().await?;
    let referent = blocking(move || store.look_up::<Referent>(&wanted)).await?;
    let referent = referent.filter(|referent| referent.window.is_none_or(|id| scene.window(id).is_some()));
    let referent = referent.ok_or_else(|| stale(name))?;
    let object = match referent.cell {
        Some(place) => {
            spreadsheet::known_cell(&scene.bus, &referent.object, place).await?.ok_or_else(|| stale(name))?
        }
        None => referent.object.clone(),
    };
    let surface = read_around(scene, referent.window, &object).await?;
    let entry = surface
        .nodes_down_to(&object)
        .and_then(|mut line| line.pop())
        .map(|node| OutlineEntry::of(node, referent.window));
    let is_referent =
        |entry: &OutlineEntry<'_>| Referent::of(entry.node, &entry.name, entry.window) == referent;
    // A row that is out of view was read without the labels that give it its name.
    let whole = match &entry {
        Some(entry) if !is_referent(entry) && entry.node.unread > 0 => {
            scene.read_inside(&surface, &object).await?
        }
        _ => None,
    };
    let entry = whole.as_ref().map(|node| OutlineEntry::of(node, referent.window)).or(entry);
    if !entry.as_ref().is_some_and(is_referent) {
        // A name that the app refused to give also causes a mismatch. Ask again, to report that refusal
        // instead of a stale ref.
        describe::unless_gone(&scene.bus, &object, scene.bus.name(&object)).await?;
        let exists = describe::sketch(&scene.bus, &object, None).await?.is_some();
        let gap = surface.gap().filter(|_| exists && surface.nodes_down_to(&object).is_none());
        return Err(gap.map_or_else(|| stale(name), unread));
    }
    Ok((surface, object))
}

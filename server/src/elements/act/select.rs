//! Choosing one of a select's options.

use std::time::Duration;

use super::value::SetValueOutcome;
use super::{ELEMENT_LIMIT, Element, Press, gone, unready};
use crate::base::failure::{Category, Failure, Result};
use crate::base::naming::{self, Match};
use crate::elements::atspi::{Request, describe};
use crate::elements::model::{Node, Object, Surface};
use crate::elements::outline::OutlineEntry;
use crate::elements::{Poller, outline};

const MOST_PAGES: usize = 100;
const PAGE_LIMIT: Duration = Duration::from_millis(250);

fn is_option(entry: &OutlineEntry<'_>) -> bool {
    ["menuitem", "item", "cell"].contains(&entry.node.role.word())
}

fn options_of(select: &Node) -> Vec<OutlineEntry<'_>> {
    outline::entries(&select.children, None, true).into_iter().filter(is_option).collect()
}

fn pick<'a, T>(options: &'a [T], wanted: &str, name: impl Fn(&'a T) -> &'a String) -> Result<&'a T> {
    let (code, message, shown) = match naming::find(options.iter(), wanted, true, |option| vec![name(option)])
    {
        Match::One(option) => return Ok(option),
        Match::Several(several) => ("element_ambiguous", "several options match", several),
        Match::None => ("element_not_found", "no option matches", options.iter().collect()),
    };
    let category = if code == "element_ambiguous" { Category::Validation } else { Category::TargetNotFound };
    let failure = Failure::new(
        category,
        code,
        format!("{message} {}", naming::quoted(wanted)),
        "Give one of the candidates.",
    );
    Err(failure
        .with("candidates", naming::candidates(shown, |option| naming::shortened(name(option)).into())))
}

impl Element<'_> {
    pub(super) async fn choose(&mut self, wanted: &str) -> Result<SetValueOutcome> {
        if self.choice()?.as_deref() == Some(wanted) {
            return Ok(SetValueOutcome { via: "none", readback: Some(wanted.into()), verified: Some(true) });
        }
        let (via, name) = match self.select_directly(wanted).await? {
            Some(name) if self.await_choice(&name, ELEMENT_LIMIT.get() / 3).await? => ("selection", name),
            _ => ("pointer", self.select_with_pointer(wanted).await?),
        };
        let verified = self.await_choice(&name, ELEMENT_LIMIT.get()).await?;
        let readback = self.choice()?;
        Ok(SetValueOutcome {
            via,
            verified: readback.is_some().then_some(verified),
            readback: readback.map(Into::into),
        })
    }

    fn choice(&self) -> Result<Option<String>> {
        self.node().map(outline::choice_of)
    }

    async fn await_choice(&mut self, name: &str, limit: Duration) -> Result<bool> {
        self.await_until(limit, |element| Ok(element.choice()?.as_deref() == Some(name))).await
    }

    /// Selects an option without opening the list, if the toolkit allows that. Returns the option's whole
    /// name.
    async fn select_directly(&self, wanted: &str) -> Result<Option<String>> {
        if !self.surface.toolkit.selects_when_closed {
            return Ok(None);
        }
        let Some(select) = self.scene.read_inside(&self.surface, &self.object).await? else {
            return Ok(None);
        };
        let options = options_of(&select);
        if options.is_empty() {
            return Ok(None);
        }
        let option = pick(&options, wanted, |option| &option.name)?;
        if !option.node.is_enabled() {
            return Err(unready("that option is disabled", "Choose another."));
        }
        let line = select.nodes_down_to(&option.node.object).unwrap_or_default();
        let bus = &self.scene.bus;
        let actions = describe::actions(bus, option.node).await?;
        let is_done = match actions.iter().position(|action| action == "select") {
            Some(action) => self.request(&option.node.object, Request::Action(action)).await?,
            // Select by index only if the option is not nested in a group, where its index would count within
            // the group.
            None if line.len() <= 3 => {
                self.request(&self.object, Request::SelectChild(option.node.index)).await?
            }
            None => false,
        };
        Ok(is_done.then(|| option.name.clone()))
    }

    async fn select_with_pointer(&mut self, wanted: &str) -> Result<String> {
        let list = self.open_list().await?;
        let select = std::mem::replace(&mut self.object, list);
        let (option, name) = match self.find_option(wanted).await {
            Ok(found) => found,
            Err(failure) => return self.press("Escape").await.and(Err(failure)),
        };
        self.object = option;
        self.reread().await?;
        self.click_with_pointer(&Press::default()).await?;
        self.object = select;
        self.reread().await?;
        Ok(name)
    }

    /// Clicks the select, and returns its open list, which is the parent of the first option that comes into
    /// view.
    async fn open_list(&mut self) -> Result<Object> {
        let in_view = |surface: &Surface| -> Vec<Object> {
            let showing = surface
                .entries(false)
                .into_iter()
                .filter(|entry| is_option(entry) && entry.node.visible.is_some());
            showing.map(|entry| entry.node.object.clone()).collect()
        };
        let before = in_view(&self.surface);
        let new_list = |surface: &Surface| {
            let first = in_view(surface).into_iter().find(|option| !before.contains(option))?;
            Some(surface.nodes_down_to(&first)?.into_iter().rev().nth(1)?.object.clone())
        };
        self.click_with_pointer(&Press::default()).await?;
        self.await_until(ELEMENT_LIMIT.get(), |element| Ok(new_list(&element.surface).is_some())).await?;
        new_list(&self.surface)
            .ok_or_else(|| unready("the select showed no options", "Take a screenshot, and use coordinates."))
    }

    /// Returns the options of the open list. While an option is being chosen, `self.object` is that list.
    async fn options(&self) -> Result<Vec<(Object, String)>> {
        let list = self.scene.read_inside(&self.surface, &self.object).await?.ok_or_else(gone)?;
        Ok(options_of(&list).into_iter().map(|option| (option.node.object.clone(), option.name)).collect())
    }

    async fn find_option(&self, wanted: &str) -> Result<(Object, String)> {
        let mut names = Vec::new();
        if let Some(found) = self.page_to(wanted, &mut names).await? {
            return Ok(found);
        }
        let name = pick(&names, wanted, |name| name)?.clone();
        self.page_to(&name, &mut names).await?.ok_or_else(gone)
    }

    /// Looks for `wanted` in the open list, and adds the options that it passes to `names`. GTK 4 exposes
    /// only the options near the focus, so there this pages through the list with keys.
    async fn page_to(&self, wanted: &str, names: &mut Vec<String>) -> Result<Option<(Object, String)>> {
        let pages = if self.surface.toolkit.lists_only_nearby_options { MOST_PAGES } else { 0 };
        let (mut keys, mut unchanged) =
            (std::iter::once("Home").chain(std::iter::repeat("Page_Down")).take(pages), 0);
        let mut options = self.options().await?;
        loop {
            if let Some(found) = options.iter().find(|(_, name)| name == wanted) {
                return Ok(Some(found.clone()));
            }
            names.extend(
                options
                    .iter()
                    .map(|(_, name)| name.clone())
                    .filter(|name| !names.contains(name))
                    .collect::<Vec<_>>(),
            );
            // Give up only after three keys that change nothing, because Home and the first Page_Down may
            // move the focus without scrolling.
            let Some(key) = keys.next().filter(|_| unchanged < 3) else { return Ok(None) };
            self.press(key).await?;
            let (before, mut poller) = (options.clone(), Poller::new(PAGE_LIMIT));
            while options == before && poller.pause(&self.scene).await? {
                options = self.options().await?;
            }
            unchanged = if options == before { unchanged + 1 } else { 0 };
        }
    }
}

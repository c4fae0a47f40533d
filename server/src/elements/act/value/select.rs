//! Choosing an option of a select, a combo box or a list.

use std::time::Duration;

use agent_bridge_protocol::limits;

use super::{SetValueOutcome, is_editable};
use crate::base::failure::{Category, Code, Failure, Result};
use crate::base::naming::{self, Match};
use crate::elements::act::{ELEMENT_LIMIT, Element, Part, Press, gone, unready};
use crate::elements::atspi::{Request, describe};
use crate::elements::model::{Kind, Node, Object, Role, State, Surface};
use crate::elements::outline::OutlineEntry;
use crate::elements::{Poller, outline};

const MOST_PAGES: usize = 100;
const PAGE_LIMIT: Duration = Duration::from_millis(250);
/// How long a list that has been made anew must stay the same before it is used. It outlasts the usual transitions.
const STILL_LIST: Duration = Duration::from_millis(300);

fn is_option(entry: &OutlineEntry<'_>) -> bool {
    ["menuitem", "item", "cell"].contains(&entry.node.role.word())
}

fn options_of(select: &Node) -> Vec<OutlineEntry<'_>> {
    outline::entries(&select.children, None, true).into_iter().filter(is_option).collect()
}

fn options_in_view(surface: &Surface) -> Vec<OutlineEntry<'_>> {
    surface
        .entries(false)
        .into_iter()
        .filter(|entry| is_option(entry) && entry.node.visible.is_some())
        .collect()
}

/// Returns the list that has opened, which holds the first option in view that is not among `before`.
fn new_list(surface: &Surface, before: &[Object]) -> Option<Object> {
    let first = options_in_view(surface).into_iter().find(|option| !before.contains(&option.node.object))?;
    let holders: Vec<_> = surface.nodes_down_to(&first.node.object)?.into_iter().rev().skip(1).collect();
    let list = holders.iter().take(3).find(|node| ["list", "menu", "table"].contains(&node.role.word()));
    Some(list.or(holders.first())?.object.clone())
}

fn disabled_option() -> Failure {
    unready("that option is disabled", "Choose another.")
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
    pub(super) async fn set_combo_box(&mut self, wanted: &str) -> Result<SetValueOutcome> {
        let node = self.node()?;
        let inner = node
            .walk()
            .skip(1)
            .find(|inner| inner.kind() == Kind::Field && inner.shows() && is_editable(inner));
        let is_field = node.has(State::Editable) && !node.has(State::ReadOnly);
        let Some(field) = inner.or(Some(node).filter(|_| is_field)).map(|field| field.object.clone()) else {
            return self.choose(wanted).await;
        };
        // GTK 3 does not take typed text for the option of that name, so an app that asks for the option gets none.
        let is_option = |select: &Node| options_of(select).iter().any(|option| option.name == wanted);
        if self.surface.toolkit.selects_when_closed
            && !self.is_in_page()?
            && is_option(&self.read_inside().await?)
        {
            self.select_directly(wanted).await?;
            self.object = field.clone();
            let outcome = self.judged(&|shown| shown.text() == wanted).await?;
            if !outcome.is_wrong() {
                return Ok(SetValueOutcome { via: "selection", ..outcome });
            }
        }
        self.object = field;
        self.set_text(wanted).await
    }

    async fn choose(&mut self, wanted: &str) -> Result<SetValueOutcome> {
        if self.choice()?.as_deref() == Some(wanted) {
            return Ok(SetValueOutcome::read("none", wanted, true));
        }
        let (via, name) = match self.select_directly(wanted).await? {
            Some(name) if self.await_choice(&name, ELEMENT_LIMIT.get()).await? => ("selection", name),
            _ => ("pointer", Box::pin(self.select_with_pointer(wanted)).await?),
        };
        let verified = self.await_choice(&name, ELEMENT_LIMIT.get()).await?;
        Ok(match self.choice()? {
            Some(choice) => SetValueOutcome::read(via, choice, verified),
            None => SetValueOutcome::unread(via, None),
        })
    }

    /// Selects a row of a list that is always open.
    pub(super) async fn choose_in_list(&mut self, wanted: &str) -> Result<SetValueOutcome> {
        let (option, name) = self.find_option(wanted, false).await?;
        self.object = option;
        self.reread().await?;
        let is_chosen = |node: &Node| node.has(State::Selected) || node.is_checked();
        if is_chosen(self.node()?) {
            return Ok(SetValueOutcome::read("none", name, true));
        }
        if !self.node()?.has(State::Selectable) && !self.is_in_page()? {
            return Err(unready("the rows of this list cannot be selected", "Use click_element on the row."));
        }
        self.click_row().await?;
        Ok(match self.await_shown(ELEMENT_LIMIT.get(), &|shown| is_chosen(&shown.node)).await {
            Ok(shown) if is_chosen(&shown.node) => SetValueOutcome::read("pointer", name, true),
            Ok(_) => SetValueOutcome::read("pointer", serde_json::Value::Null, false),
            Err(_) => SetValueOutcome::unread("pointer", Some("the row went away when it was clicked")),
        })
    }

    /// Types into a page's combo box, and clicks the option of that name among those that it then offers.
    /// `before` has the options that were in view before the field was edited.
    pub(super) async fn choose_suggestion(
        &mut self,
        wanted: &str,
        before: &[Object],
    ) -> Result<SetValueOutcome> {
        let field = self.object.clone();
        Box::pin(self.enter(wanted)).await?;
        self.reread().await?;
        let offered = |surface: &Surface| -> Vec<(Object, String)> {
            let options =
                options_in_view(surface).into_iter().filter(|option| !before.contains(&option.node.object));
            options.map(|option| (option.node.object.clone(), option.name)).collect()
        };
        let has_it = |element: &Self| {
            Ok(offered(&element.surface).iter().any(|(_, name)| naming::is_whole(name, wanted)))
        };
        self.await_until(ELEMENT_LIMIT.get(), has_it).await?;
        let chosen = match pick(&offered(&self.surface), wanted, |(_, name)| name).cloned() {
            Ok((option, name)) => {
                self.object = option;
                self.click_row().await.map(|()| name)
            }
            Err(failure) => Err(failure),
        };
        // Take the focus away, which closes the list, and drops the text unless the option was taken.
        self.object = field;
        self.reread().await?;
        self.focus_elsewhere().await?;
        let name = chosen?;
        let is_closed =
            |element: &Self| Ok(!element.node()?.has(State::Focused) && offered(&element.surface).is_empty());
        self.await_until(ELEMENT_LIMIT.get(), is_closed).await?;
        let text = self.shown().await?.text().to_owned();
        // Some combo boxes empty the field, and show the choice beside it.
        let beside = self.ancestry()?.into_iter().rev().skip(1).take(2).flat_map(Node::walk);
        let is_beside = text.is_empty() && { beside }
            .any(|node| node.shows() && OutlineEntry::of(node, None).name == name);
        Ok(SetValueOutcome::read(
            "pointer",
            if is_beside { name.as_str() } else { &text },
            is_beside || text == name,
        ))
    }

    fn choice(&self) -> Result<Option<String>> {
        self.node().map(outline::choice_of)
    }

    async fn await_choice(&mut self, name: &str, limit: Duration) -> Result<bool> {
        self.await_until(limit, |element| Ok(element.choice()?.as_deref() == Some(name))).await
    }

    /// Selects an option without opening the list, where the app cannot tell that from a choice made with the
    /// arrow keys. Returns the option's whole name.
    async fn select_directly(&mut self, wanted: &str) -> Result<Option<String>> {
        if !self.surface.toolkit.selects_when_closed {
            return Ok(None);
        }
        let select = self.read_inside().await?;
        let options = options_of(&select);
        // Only the toolkit's own select has a menu. One that a page draws needs the pointer.
        if options.is_empty() || !select.children.iter().any(|child| child.role == Role::Menu) {
            return Ok(None);
        }
        let option = pick(&options, wanted, |option| &option.name)?;
        if !option.node.is_enabled() {
            return Err(disabled_option());
        }
        if self.is_in_page()? {
            self.take_keyboard().await?;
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
        // Scrolling to the select can bring other lists into view.
        let point = self.reach_or_fail(Part::Itself).await?;
        let (select, before) = (self.node()?.clone(), self.options_in_view_now());
        let popups = self.popup_count();
        self.click_at(point, &Press::default()).await?;
        let mut chosen = self.choose_in_open_list(wanted, &before).await;
        // Firefox makes an open list's options anew whenever the select changes, if only in style. Nothing has been
        // chosen while the list is still open, so look for the option again.
        let has_lost_option =
            |chosen: &Result<String>| chosen.as_ref().is_err_and(|it| it.code == Code::STALE_REF);
        let mut poller = Poller::new(ELEMENT_LIMIT.get());
        while has_lost_option(&chosen) && poller.pause(&self.scene).await? {
            self.object = select.object.clone();
            self.reread().await?;
            if self.popup_count() <= popups {
                break;
            }
            // A new list has lost the highlight too, so Return would choose nothing if it came just after a change.
            let options = self.options_in_view_now();
            if !self.await_until(STILL_LIST, |element| Ok(element.options_in_view_now() != options)).await? {
                chosen = self.choose_in_open_list(wanted, &before).await;
            }
        }
        self.object = select.object.clone();
        let closed = async {
            self.reread().await?;
            if chosen.is_ok() {
                let is_closed = |element: &Self| Ok(new_list(&element.surface, &before).is_none());
                self.await_until(ELEMENT_LIMIT.get() / 2, is_closed).await?;
            }
            // A list in a window of its own is open whether or not the tree shows it.
            if chosen.is_err() && self.popup_count() > popups {
                self.press("Escape").await?;
                let is_closed = |element: &Self| Ok(element.popup_count() <= popups);
                return self.await_until(ELEMENT_LIMIT.get(), is_closed).await.map(drop);
            }
            self.close_list(&before).await
        };
        let closed = closed.await;
        let name = chosen.and_then(|name| closed.map(|()| name))?;
        self.find_again(&select).await?;
        Ok(name)
    }

    /// A page can hide itself from the tree while a list is open. Firefox then makes the select anew, and it is
    /// known again by being the only one with its name.
    async fn find_again(&mut self, select: &Node) -> Result<()> {
        let successor = |element: &Self| {
            let is_alike = |node: &&Node| node.role == select.role && node.name == select.name;
            let alike: Vec<_> = element.surface.nodes().filter(is_alike).collect();
            if let [only] = alike[..] { Some(only.object.clone()) } else { None }
        };
        let is_back = |element: &Self| Ok(element.node().is_ok() || successor(element).is_some());
        if self.await_until(ELEMENT_LIMIT.get(), is_back).await? && self.node().is_err() {
            self.object = successor(self).ok_or_else(gone)?;
        }
        Ok(())
    }

    async fn choose_in_open_list(&mut self, wanted: &str, before: &[Object]) -> Result<String> {
        // The options of a browser's own select claim to show before their popup does.
        if self.is_in_page()? && self.node()?.children.iter().any(|child| child.role == Role::Menu) {
            self.await_until(ELEMENT_LIMIT.get(), |element| Ok(element.popup_count() > 0)).await?;
        }
        self.await_until(ELEMENT_LIMIT.get(), |element| Ok(new_list(&element.surface, before).is_some()))
            .await?;
        let no_options =
            || unready("the select showed no options", "Take a screenshot, and use coordinates.");
        self.object = new_list(&self.surface, before).ok_or_else(no_options)?;
        let (option, name) = self.find_option(wanted, self.surface.toolkit.lists_only_nearby_options).await?;
        let list = std::mem::replace(&mut self.object, option);
        self.reread().await?;
        // Qt's lists and a browser's own take no request to scroll, but their arrow keys move the highlight.
        let is_browser_s_menu =
            self.surface.toolkit.is_browser && self.node()?.role == Role::MenuItem && self.popup_count() > 0;
        let is_hidden = self.node()?.visible.is_none() && !self.surface.toolkit.lists_only_nearby_options;
        if self.node()?.is_enabled() && (is_browser_s_menu || (is_hidden && !self.is_in_page()?)) {
            self.highlight_in(&list).await?;
            if self.popup_count() > 0 {
                return self.take_highlighted(&list).await.map(|()| name);
            }
            self.await_until(ELEMENT_LIMIT.get() / 3, |element| Ok(element.node()?.visible.is_some()))
                .await?;
        }
        self.click_row().await?;
        Ok(name)
    }

    /// Presses Return once the open list's highlight is on the option that this element is. A busy app can miss the
    /// keys that move the highlight, or put it back, and Return would then choose another option.
    async fn take_highlighted(&mut self, list: &Object) -> Result<()> {
        let is_highlighted =
            |element: &Self| element.node().map(|it| it.has(State::Focused) || it.has(State::Selected));
        for is_last_look in [false, false, true] {
            self.reread().await?;
            if self.await_until(ELEMENT_LIMIT.get() / 3, is_highlighted).await? {
                // The open list keeps this key to itself.
                return self.press("Return").await;
            }
            if is_last_look || self.popup_count() == 0 {
                break;
            }
            self.highlight_in(list).await?;
        }
        Err(unready("the list's highlight did not reach that option", "Try again, or use coordinates."))
    }

    /// Moves an open list's highlight to the option that this element is. The keys pass over disabled options.
    async fn highlight_in(&self, list: &Object) -> Result<()> {
        let list = self.scene.read_inside(&self.surface, list).await?.ok_or_else(gone)?;
        let enabled: Vec<_> =
            options_of(&list).into_iter().filter(|option| option.node.is_enabled()).collect();
        let presses =
            enabled.iter().position(|option| option.node.object == self.object).ok_or_else(gone)? as u32;
        let most = *limits::KEY_REPEAT.end();
        self.press("Home").await?;
        for done in (0..presses).step_by(most as usize) {
            self.press_repeatedly("Down", (presses - done).min(most)).await?;
        }
        Ok(())
    }

    fn popup_count(&self) -> usize {
        self.window().map_or(0, |id| self.scene.popups_of(id).len()) + self.menu_surfaces()
    }

    async fn click_row(&mut self) -> Result<()> {
        if !self.node()?.is_enabled() {
            return Err(disabled_option());
        }
        Box::pin(self.click_with_pointer(&Press::default())).await.map(drop)
    }

    pub(super) fn options_in_view_now(&self) -> Vec<Object> {
        options_in_view(&self.surface).iter().map(|option| option.node.object.clone()).collect()
    }

    /// Closes the list that we have opened. `before` has the options that were in view without it. Escape is
    /// pressed only while a list is sure to be open, since it would otherwise close the dialog around it.
    pub(super) async fn close_list(&mut self, before: &[Object]) -> Result<()> {
        let is_open = |element: &Self| {
            let has_popup = element.popup_count() > 0;
            let has_options = new_list(&element.surface, before).is_some();
            // A page can hide the select from the tree while its list is open.
            let is_expanded = element.node().map_or(has_options, |select| select.has(State::Expanded));
            is_expanded || (has_popup && has_options)
        };
        if is_open(self) {
            self.press("Escape").await?;
            self.await_until(ELEMENT_LIMIT.get(), |element| Ok(!is_open(element))).await?;
        }
        Ok(())
    }

    /// Returns the options of the open list. While an option is being chosen, `self.object` is that list.
    async fn options(&self) -> Result<Vec<(Object, String)>> {
        let list = self.read_inside().await?;
        Ok(options_of(&list).into_iter().map(|option| (option.node.object.clone(), option.name)).collect())
    }

    /// Returns the options once they include `wanted`, or once two reads agree. A list that is read while the app
    /// makes it anew lacks some or all of its options.
    async fn settled_options(&self, wanted: &str) -> Result<Vec<(Object, String)>> {
        let (mut options, mut poller) = (self.options().await?, Poller::new(ELEMENT_LIMIT.get()));
        while !options.iter().any(|(_, name)| name == wanted) && poller.pause(&self.scene).await? {
            let before = std::mem::replace(&mut options, self.options().await?);
            if options == before && !options.is_empty() {
                break;
            }
        }
        Ok(options)
    }

    async fn find_option(&self, wanted: &str, by_pages: bool) -> Result<(Object, String)> {
        let mut names = Vec::new();
        if let Some(found) = self.page_to(wanted, &mut names, by_pages).await? {
            return Ok(found);
        }
        let name = pick(&names, wanted, |name| name)?.clone();
        self.page_to(&name, &mut names, by_pages).await?.ok_or_else(gone)
    }

    /// Looks for `wanted` in the open list, and adds the options that it passes to `names`. GTK 4 exposes
    /// only the options near the focus, so with `by_pages` this pages through the list with keys.
    async fn page_to(
        &self,
        wanted: &str,
        names: &mut Vec<String>,
        by_pages: bool,
    ) -> Result<Option<(Object, String)>> {
        let pages = if by_pages { MOST_PAGES } else { 0 };
        let (mut keys, mut unchanged) =
            (std::iter::once("Home").chain(std::iter::repeat("Page_Down")).take(pages), 0);
        let mut options = self.settled_options(wanted).await?;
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

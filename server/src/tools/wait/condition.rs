//! Waiting for an element, a text or a window.

use std::time::Duration;

use agent_bridge_protocol::ErrorKind;
use tokio::time::Instant;

use super::{Until, Wait, WaitResult};
use crate::base::failure::{Category, Code, Failure, Result};
use crate::base::naming;
use crate::elements::atspi::describe::TEXT_CHARS;
use crate::elements::atspi::text;
use crate::elements::lookup::{self, WindowTrees};
use crate::elements::model::{Node, Object, Reach, State, Surface};
use crate::elements::outline::OutlineEntry;
use crate::elements::{Poller, Scene};

const TAIL_CHARS: usize = 120;

/// What one check found out about the element or window that is waited for.
enum SubjectState {
    Absent(String),
    /// The subject could not be read, as in a frozen app. This meets no condition, not even `gone`.
    Unknown(String),
    Present {
        seen: String,
        has_state: bool,
        text: String,
    },
}

pub async fn wait_until_met(
    wait: &Wait,
    until: Until,
    mut scene: Scene,
    limit: Duration,
) -> Result<WaitResult> {
    // With no window named, a wait for something to appear follows the focus, since it may appear in a new
    // window. Other waits stay on the first window, so that a change of focus cannot satisfy them.
    let follows_focus = until == Until::Appears || !wait.target.scope.is_empty();
    let pinned = if follows_focus { None } else { Some(wait.target.scope.windows(&scene).await?) };
    let (mut poller, rest) = (Poller::new(limit), wait.stable_time(until));
    let mut resting: Option<(String, Instant)> = None;
    loop {
        let looked_at = Instant::now();
        let check = ConditionCheck { wait, until, scene: &scene };
        let (is_met, seen, text) = match check.subject_state(pinned.as_deref()).await? {
            SubjectState::Absent(seen) => (until == Until::Gone, seen, None),
            SubjectState::Unknown(seen) => (false, seen, None),
            SubjectState::Present { seen, has_state, text } => {
                let has_text = wait.text.as_deref().is_none_or(|wanted| naming::contains(&text, wanted));
                (if until == Until::Gone { !has_text } else { has_text && has_state }, seen, Some(text))
            }
        };
        if resting.as_ref().map(|(text, _)| text) != text.as_ref() {
            resting = text.map(|text| (text, Instant::now()));
        }
        let rest_left = resting
            .as_ref()
            .map_or(rest, |(_, since)| rest.saturating_sub(looked_at.saturating_duration_since(*since)));
        let is_over = is_met && rest_left.is_zero();
        if is_over || !poller.pause_at_most(&scene, if is_met { rest_left } else { Duration::MAX }).await? {
            return Ok(WaitResult { is_met: is_over, seen });
        }
        scene.refresh().await?;
    }
}

struct ConditionCheck<'a> {
    wait: &'a Wait,
    until: Until,
    scene: &'a Scene,
}

impl ConditionCheck<'_> {
    async fn subject_state(&self, pinned: Option<&[Option<u32>]>) -> Result<SubjectState> {
        self.try_subject_state(pinned).await.or_else(|failure: Failure| match () {
            _ if failure.category == Category::TargetNotFound => Ok(SubjectState::Absent(failure.message)),
            _ if failure.is(ErrorKind::NotResponding) || failure.code == Code::NO_TREE => {
                Ok(SubjectState::Unknown(failure.message))
            }
            _ if failure.code == Code::WINDOW_AMBIGUOUS
                && self.is_about_presence()
                && !self.needs_text()
                && self.wait.target.is_empty() =>
            {
                Ok(SubjectState::Present { seen: failure.message, has_state: true, text: String::new() })
            }
            _ => Err(failure),
        })
    }

    fn is_about_presence(&self) -> bool {
        matches!(self.until, Until::Appears | Until::Gone)
    }

    fn needs_text(&self) -> bool {
        self.wait.text.is_some() || self.until == Until::Stable
    }

    async fn try_subject_state(&self, pinned: Option<&[Option<u32>]>) -> Result<SubjectState> {
        let (target, scene) = (&self.wait.target, self.scene);
        let Some(query) = target.query() else { return self.of_object(target.follow(scene).await?).await };
        let windows = match pinned {
            Some(windows) => windows.to_vec(),
            None => target.scope.windows(scene).await?,
        };
        if target.is_empty() {
            return self.of_windows(&windows).await;
        }
        let reading = WindowTrees::of(scene, &windows, Reach::Visible).await?;
        if let Some(cell) = query.cell(scene, &reading).await? {
            return self.of_object(cell).await;
        }
        match &query.matches(scene, reading.entries(false))[..] {
            _ if reading.lacks_a_page() => {
                Ok(SubjectState::Unknown("the browser has no page in its tree".to_owned()))
            }
            [] if reading.is_cut() || !reading.notes.is_empty() => {
                Ok(SubjectState::Unknown("no such element in what could be read".to_owned()))
            }
            [] => Ok(SubjectState::Absent(format!(
                "no such element in {}",
                crate::tools::tree::heading(&reading.surfaces[0])
            ))),
            [only] => self.of_entry(only).await,
            [first, ..] if self.is_about_presence() && !self.needs_text() => self.of_entry(first).await,
            several => Err(query.ambiguous(scene, several).await),
        }
    }

    async fn of_object(&self, (surface, object): (Surface, Object)) -> Result<SubjectState> {
        match surface.nodes_down_to(&object).and_then(|mut line| line.pop()) {
            Some(node) if node.shows() || !self.is_about_presence() => {
                self.of_entry(&OutlineEntry::of(node, surface.id())).await
            }
            _ => Ok(SubjectState::Absent("the element is not showing".to_owned())),
        }
    }

    async fn of_entry(&self, entry: &OutlineEntry<'_>) -> Result<SubjectState> {
        let node = entry.node;
        let has_state = match self.until {
            Until::Enabled | Until::Disabled => node.is_enabled() == (self.until == Until::Enabled),
            Until::Checked | Until::Unchecked => node.is_checked() == (self.until == Until::Checked),
            Until::Focused => node.holds_focus(),
            Until::Selected => node.has(State::Selected),
            Until::Expanded => node.has(State::Expanded),
            _ => true,
        };
        let text = match () {
            _ if !self.needs_text() => String::new(),
            _ if node.cell.is_some() || node.role.word() == "combobox" => {
                node.text.clone().unwrap_or_default()
            }
            _ => text::whole(&self.scene.bus, &node.object, usize::MAX).await?.text,
        };
        let name = lookup::refs_for(self.scene, std::slice::from_ref(entry)).await?.remove(0);
        let seen = entry.mention(name.as_deref());
        let has_tail =
            text.chars().count() > TAIL_CHARS && !node.walk().any(|inner| inner.may_hold_users_text);
        Ok(SubjectState::Present { seen: if has_tail { seen + &tail(&text) } else { seen }, has_state, text })
    }

    async fn of_windows(&self, windows: &[Option<u32>]) -> Result<SubjectState> {
        let window = windows[0]
            .map(|id| self.scene.window(id).ok_or_else(|| agent_bridge_protocol::Error::no_such_window(id)))
            .transpose()?;
        let has_keys = window.map_or(self.scene.layout.shell_in_front, |window| {
            window.focused && !self.scene.layout.shell_in_front
        });
        let has_state = has_keys || self.until != Until::Focused;
        let mut text = window.map(|window| window.title.clone()).unwrap_or_default();
        let seen = window
            .map_or("shell".to_owned(), |window| format!("window {} {}", window.id, naming::quoted(&text)));
        let title_will_do = self.until != Until::Stable
            && self.wait.text.as_deref().is_none_or(|wanted| naming::contains(&text, wanted));
        if title_will_do {
            return Ok(SubjectState::Present {
                seen: seen + if has_keys { " focused" } else { "" },
                has_state,
                text,
            });
        }
        let mut not_users = text.clone();
        for entry in WindowTrees::of(self.scene, windows, Reach::Visible).await?.entries(false) {
            let part = format!("\n{}\n{}", entry.name, self.content(entry.node).await?);
            text += &part;
            if !entry.node.may_hold_users_text {
                not_users += &part;
            }
        }
        Ok(SubjectState::Present { seen: seen + &tail(&not_users), has_state, text })
    }

    /// Returns a node's whole text. The tree holds only the start of a long text, but a terminal's new output
    /// is at the end.
    async fn content(&self, node: &Node) -> Result<String> {
        let start = node.text.clone().unwrap_or_default();
        if start.chars().count() < TEXT_CHARS as usize {
            return Ok(start);
        }
        Ok(text::own(&self.scene.bus, node).await?.unwrap_or(start))
    }
}

fn tail(text: &str) -> String {
    let text = text.trim_end();
    let start = text.char_indices().rev().take(TAIL_CHARS).last().map_or(0, |(index, _)| index);
    format!(", ending {:?}", &text[start..])
}

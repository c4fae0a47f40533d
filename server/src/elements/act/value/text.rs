//! Replacing a field's text with keys.

use agent_bridge_protocol::{TextMethod, Typing};

use super::moment::Moment;
use super::notation::Decimal;
use super::{SetValueOutcome, Shown, is_editable, read_only};
use crate::base::failure::{Failure, Result};
use crate::elements::Poller;
use crate::elements::act::{ELEMENT_LIMIT, Element, unready};
use crate::elements::atspi::Request;
use crate::elements::model::{Node, Role, State};

impl Element<'_> {
    pub(super) async fn set_text(&mut self, value: &str) -> Result<SetValueOutcome> {
        let is_rich = is_rich(self.node()?);
        let judge = |shown: &Shown| match is_rich {
            true => lines(shown.text()).eq(lines(value)),
            false => means_the_same(shown.text(), value),
        };
        Box::pin(self.edit(value, &judge)).await
    }

    /// Replaces the field's text without committing it. Returns whether the field then shows it.
    pub(in crate::elements::act) async fn fill(&mut self, text: &str) -> Result<bool> {
        let before = self.shown().await?;
        self.enter(text).await?;
        Ok(self.await_entered(text, &before).await?.text() == text)
    }

    /// Sets a toolbar's field that only its pixels tell of. Such a field acts at Return, and drops the edit if it is left.
    pub(super) async fn set_opaque_field(&mut self, value: &str) -> Result<SetValueOutcome> {
        check_is_one_line(value)?;
        self.take_keyboard().await?;
        self.press("ctrl+a").await?;
        self.type_text(value).await?;
        // This removes the completion that the app offers.
        self.press("Delete").await?;
        self.press("Return").await?;
        let mut poller = Poller::new(ELEMENT_LIMIT.get() / 2);
        loop {
            self.reread().await?;
            let was_read = self.scene.recognise_fields(&mut self.surface).await.is_ok();
            let shown = self.node()?.text.clone();
            if shown.as_deref().is_some_and(|shown| means_the_same(shown, value)) {
                return Ok(SetValueOutcome::read("keys", shown, true));
            }
            if !was_read || !poller.pause(&self.scene).await? {
                let note =
                    "only its pixels tell what the field holds, and they were not recognised as that text";
                return Ok(SetValueOutcome {
                    readback: shown.map(Into::into),
                    ..SetValueOutcome::unread("keys", Some(note))
                });
            }
        }
    }

    /// Focuses the field and replaces its text, without committing it.
    pub(super) async fn enter(&mut self, text: &str) -> Result<()> {
        let node = self.node()?;
        if !is_editable(node) {
            return Err(read_only());
        }
        let has_keys = text.contains(['\t', '\n', '\r']);
        if text.contains('\x08') || !takes_lines(node) {
            check_is_one_line(text)?;
        }
        // Typed, a newline could send a message, and an editor would indent lines, close brackets or correct
        // words. A paste does none of that.
        let is_pasted = has_keys || (takes_lines(node) && !self.is_in_page()?);
        self.take_keyboard().await?;
        self.select_all().await?;
        if text.is_empty() {
            return self.press("BackSpace").await;
        }
        if is_pasted {
            return self.paste(text).await;
        }
        self.type_text(text).await
    }

    async fn select_all(&self) -> Result<()> {
        if !self.is_paragraph_of_document()? {
            return self.press("ctrl+a").await;
        }
        let length = self.shown().await?.text().encode_utf16().count();
        match length == 0 || self.request(&self.object, Request::SelectText(0, length)).await? {
            true => Ok(()),
            false => Err(unready("the app would not select the paragraph", "Select it, and use type_text.")),
        }
    }

    /// Whether the field is one paragraph in a word processor, where Ctrl+A would select all of them.
    pub(super) fn is_paragraph_of_document(&self) -> Result<bool> {
        Ok(self.node()?.is_paragraph() && !self.is_in_page()?)
    }

    async fn paste(&self, text: &str) -> Result<()> {
        let method = Some(TextMethod::Clipboard);
        let typing = Typing { text: text.to_owned(), method, window: self.window(), ..Default::default() };
        self.job.sent(self.bridge().type_text(self.job.options(), typing).await).map(drop)
    }

    /// Waits for the text that was just entered to show, and deletes any completion that the app put after it.
    pub(super) async fn await_entered(&self, text: &str, before: &Shown) -> Result<Shown> {
        // The text's start is not enough: a request for the focus can overtake the keys that are still on their way.
        let has_come = |shown: &Shown| {
            let is_only_begun = text.starts_with(shown.text());
            shown.text.is_none() || shown.text() == text || (shown.text != before.text && !is_only_begun)
        };
        let shown = self.await_shown(ELEMENT_LIMIT.get() / 3, &has_come).await?;
        let is_completed = shown.text().len() > text.len()
            && shown.text().to_lowercase().starts_with(&text.to_lowercase())
            && shown.node.role != Role::SpinButton;
        // An address bar's completion can come later than the text.
        let may_complete = self.is_browser_s_own()?;
        if text.is_empty() || takes_lines(&shown.node) || !(is_completed || may_complete) {
            return Ok(shown);
        }
        self.press("Delete").await?;
        self.await_shown(ELEMENT_LIMIT.get() / 6, &|shown| shown.text() == text).await
    }
}

fn check_is_one_line(text: &str) -> Result<()> {
    let message = "this field has one line, and a tab or newline would leave it";
    match text.contains(['\t', '\n', '\r', '\x08']) {
        true => Err(Failure::invalid(message, "Leave those out.")),
        false => Ok(()),
    }
}

pub(super) fn takes_lines(field: &Node) -> bool {
    field.has(State::MultiLine)
        || !["textbox", "password", "spinbutton", "combobox"].contains(&field.role.word())
}

/// Whether the field keeps its text in paragraphs, so that the line breaks between them are its own choice.
fn is_rich(field: &Node) -> bool {
    takes_lines(field) && (!field.children.is_empty() || field.role.word() != "textbox")
}

fn lines(text: &str) -> impl Iterator<Item = String> {
    let plain =
        |line: &str| line.replace('\u{a0}', " ").replace(['\u{feff}', '\u{200b}'], "").trim_end().to_owned();
    text.lines().map(plain).filter(|line| !line.is_empty())
}

/// Whether `shown` is `wanted`, or the same number, date or time written in another way.
pub(super) fn means_the_same(shown: &str, wanted: &str) -> bool {
    let plain = |text: &str| text.replace("\r\n", "\n").replace('\u{a0}', " ");
    plain(shown).trim_end_matches('\n') == plain(wanted).trim_end_matches('\n')
        || Decimal::quantity(wanted).is_some_and(|number| number.is_shown_by(shown))
        || Moment::parse(wanted).is_some_and(|moment| moment.is_shown_by(shown))
}

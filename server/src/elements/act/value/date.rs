//! Setting dates and times, whose parts a control shows in its locale's order.

use agent_bridge_protocol::number;

use super::moment::{Layout, Moment, Part, half_day};
use super::{SetValueOutcome, Shown, invalid, read_only};
use crate::base::failure::{Failure, Result};
use crate::elements::act::{ELEMENT_LIMIT, Element, unready};
use crate::elements::model::{Kind, Node, Object, Role, State};

const UNSEEN_CENTURY: &str = "the field shows two digits of the year, so its century is not known";
/// What the parts are called in English. In other languages they are told apart by their ranges.
const NAMES: [(&str, Part); 8] = [
    ("am/pm", Part::HalfDay),
    ("year", Part::Year),
    ("month", Part::Month),
    ("week", Part::Week),
    ("day", Part::Day),
    ("hour", Part::Hour),
    ("minute", Part::Minute),
    ("second", Part::Second),
];

/// Whether the node is a date or time control with a field for each part, as a page's are.
pub(super) fn has_parts(node: &Node) -> bool {
    node.role == Role::DateEditor && parts_of(node).next().is_some()
}

fn parts_of(control: &Node) -> impl Iterator<Item = &Node> {
    control.walk().skip(1).filter(|node| node.kind() == Kind::Field)
}

fn wrong_form(parts: &[Part]) -> Failure {
    let example = match [Part::Week, Part::Day, Part::Month, Part::Hour].map(|part| parts.contains(&part)) {
        [true, ..] => "2031-W15",
        [_, true, _, true] => "2031-04-09T14:35",
        [_, true, ..] => "2031-04-09",
        [_, _, true, _] => "2031-04",
        _ => "14:35",
    };
    invalid(format!("Give it in ISO form, such as {example}."))
}

/// Reads the number in a part's field. For AM and PM that is 0 and 1, whatever the browser counts from.
fn number_in(shown: &Shown, part: Part, least: f64) -> Option<u32> {
    let from_value = || shown.node.value.filter(|value| *value >= least).map(|value| value as u32);
    match part {
        Part::HalfDay => half_day(shown.text()).or_else(|| from_value()?.checked_sub(1)),
        _ if shown.text().is_empty() => from_value(),
        _ => shown.text().trim().parse().ok(),
    }
}

/// Whether a part's field holds the number, or with None is empty. Chromium reports an empty part as 0.
fn holds(shown: &Shown, part: Part, least: f64, wanted: Option<u32>) -> bool {
    number_in(shown, part, least).filter(|it| *it > 0 || wanted.is_some()) == wanted
}

impl Element<'_> {
    pub(super) fn is_date_part(&self) -> Result<bool> {
        Ok(self.ancestry()?.iter().any(|node| node.role == Role::DateEditor))
    }

    /// Finds out which part each of the control's fields holds.
    async fn identify_parts(&mut self, has_date: bool) -> Result<Vec<(Part, Object)>> {
        let fields: Vec<_> = parts_of(self.node()?).cloned().collect();
        let mut found: Vec<(Part, Object)> = Vec::new();
        for field in fields {
            self.object = field.object.clone();
            let name = field.name.to_lowercase();
            // A browser can add the control's own name after the part's.
            let candidates = match NAMES.iter().find(|(word, _)| name.starts_with(word)) {
                Some((_, part)) => std::slice::from_ref(part),
                None if field.role != Role::SpinButton => &[Part::HalfDay],
                None => match self.greatest_of_part().await? {
                    // Milliseconds stay as they are.
                    999 => continue,
                    1000.. => &[Part::Year][..],
                    59 => &[Part::Minute, Part::Second],
                    52 | 53 => &[Part::Week],
                    28..=31 => &[Part::Day],
                    12 if has_date => &[Part::Month, Part::Hour],
                    11..=24 => &[Part::Hour],
                    2 => &[Part::HalfDay],
                    _ => &[],
                },
            };
            let part = candidates.iter().find(|part| found.iter().all(|(other, _)| other != *part));
            let unknown =
                || unready("a part of this control is of no known kind", "Set each part by its ref.");
            found.push((*part.ok_or_else(unknown)?, field.object));
        }
        Ok(found)
    }

    /// The greatest number that the part takes. Firefox does not tell, but goes to it at the End key.
    async fn greatest_of_part(&mut self) -> Result<u32> {
        if let Some(most) = self.range().await?.most {
            return Ok(most as u32);
        }
        let before = self.shown().await?;
        self.take_keyboard().await?;
        self.press("End").await?;
        let shown = self.await_shown(ELEMENT_LIMIT.get() / 2, &|shown| shown.text != before.text).await?;
        Ok(shown.text().parse().unwrap_or(0))
    }

    pub(super) async fn set_date_parts(&mut self, value: &str) -> Result<SetValueOutcome> {
        if self.node()?.is_read_only() {
            return Err(read_only());
        }
        let moment = Moment::parse(value);
        let has_date = moment.as_ref().is_none_or(|moment| moment.get(Part::Year).is_some());
        let mut fields = self.identify_parts(has_date).await?;
        let parts: Vec<_> = fields.iter().map(|(part, _)| *part).collect();
        if !value.is_empty() && moment.as_ref().is_none_or(|moment| !moment.fits(&parts)) {
            return Err(wrong_form(&parts));
        }
        // The day comes after the year and month, which limit it.
        fields.sort_by_key(|(part, _)| *part as u8);
        let wanted = |part| moment.as_ref().and_then(|moment| moment.shown_as(part, &parts));
        for (part, field) in &fields {
            self.object = field.clone();
            self.type_part(*part, wanted(*part)).await?;
        }
        self.focus_elsewhere().await?;
        let (mut texts, mut is_right) = (Vec::new(), true);
        for (part, field) in &fields {
            self.object = field.clone();
            let least = self.least_of_part().await?;
            let holds_it = |shown: &Shown| holds(shown, *part, least, wanted(*part));
            let judge = |shown: &Shown| !shown.node.has(State::Focused) && holds_it(shown);
            let shown = self.await_shown(ELEMENT_LIMIT.get() / 2, &judge).await?;
            is_right &= holds_it(&shown);
            let text =
                number_in(&shown, *part, least).map_or("empty".to_owned(), |number| number.to_string());
            texts.push(format!("{part:?} {text}"));
        }
        Ok(SetValueOutcome::read(
            "keys",
            if is_right { value.to_owned() } else { texts.join(", ") },
            is_right,
        ))
    }

    async fn least_of_part(&self) -> Result<f64> {
        Ok(self.range().await?.least.unwrap_or(0.0))
    }

    /// Types one part's number into its field, which is `self.object`, or with None clears it.
    async fn type_part(&mut self, part: Part, wanted: Option<u32>) -> Result<()> {
        self.take_keyboard().await?;
        let least = self.least_of_part().await?;
        match (part, wanted) {
            (Part::HalfDay, Some(half)) => return self.choose_half_day(half, least).await,
            (Part::Year, Some(year)) => self.type_text(&format!("{year:04}")).await?,
            (_, Some(number)) => self.type_text(&format!("{number:02}")).await?,
            (_, None) => self.press("BackSpace").await?,
        }
        // A request for the focus can overtake keys, and the next part would then get the last digit.
        let has_come = |shown: &Shown| holds(shown, part, least, wanted);
        self.await_shown(ELEMENT_LIMIT.get() / 3, &has_come).await.map(drop)
    }

    /// Chooses AM or PM. Their letters depend on the language, but an arrow key always changes between them.
    async fn choose_half_day(&self, wanted: u32, least: f64) -> Result<()> {
        let part = Part::HalfDay;
        let mut now = number_in(&self.shown().await?, part, least);
        for _ in 0..2 {
            if now != Some(wanted) {
                self.press("Up").await?;
                // The field is empty for a moment between losing the old word and gaining the new one.
                let has_changed =
                    |shown: &Shown| number_in(shown, part, least).is_some_and(|it| Some(it) != now);
                now = number_in(&self.await_shown(ELEMENT_LIMIT.get() / 2, &has_changed).await?, part, least);
            }
        }
        Ok(())
    }

    /// Sets the one part of a date or time that the caller has named.
    pub(super) async fn set_one_part(&mut self, value: &str) -> Result<SetValueOutcome> {
        let range = self.range().await?;
        let (part, wanted) = match (half_day(value), value.trim().parse::<u32>()) {
            (Some(half), _) if range.most.is_none_or(|most| most <= 2.0) => (Part::HalfDay, half),
            (_, Ok(wanted)) => {
                range.check(wanted.into())?;
                (if wanted > 99 { Part::Year } else { Part::Day }, wanted)
            }
            _ => {
                return Err(invalid(
                    "Give this part's number, or AM or PM; or set the whole control in ISO form.",
                ));
            }
        };
        self.type_part(part, Some(wanted)).await?;
        self.focus_elsewhere().await?;
        let least = self.least_of_part().await?;
        let outcome = self.judged(&|shown| number_in(shown, part, least) == Some(wanted)).await?;
        let is_number = !outcome.is_wrong() && part != Part::HalfDay;
        Ok(SetValueOutcome {
            readback: is_number.then(|| number(wanted.into())).or(outcome.readback),
            note: None,
            ..outcome
        })
    }

    /// Sets a control that shows a date or time as one text with sections, as Qt's do.
    pub(super) async fn set_date_text(&mut self, moment: &Moment) -> Result<SetValueOutcome> {
        let before = self.shown().await?;
        let unknown = || invalid("This field's notation is not known. Give the text as it shows it.");
        let layout = Layout::of(before.text(), true).ok_or_else(unknown)?;
        layout.words_for(moment).ok_or_else(|| wrong_form(&layout.parts()))?;
        // Qt takes two typed digits for a year of this century.
        if layout.hides_century() && moment.get(Part::Year).is_some_and(|year| year / 100 != 20) {
            return Err(invalid(
                "The field shows two digits of the year, so keys cannot change its century.",
            ));
        }
        self.take_keyboard().await?;
        let mut day_first = true;
        if Layout::of(before.text(), false).as_ref() != Some(&layout) {
            // Nothing says which of two small numbers is the day. Only the day takes 28.
            self.type_sections(&["28".to_owned()]).await?;
            let probed =
                self.await_shown(ELEMENT_LIMIT.get() / 3, &|shown| shown.text != before.text).await?;
            day_first = probed.text().trim_start_matches(|it: char| !it.is_ascii_digit()).starts_with("28");
        }
        let layout = Layout::of(before.text(), day_first).ok_or_else(unknown)?;
        let words = layout.words_for(moment).ok_or_else(unknown)?;
        let judge =
            |shown: &Shown| Layout::of(shown.text(), day_first).is_some_and(|layout| layout.shows(moment));
        // A day that the old month lacks is cut short the first time, and taken the second.
        for _ in 0..2 {
            self.type_sections(&words).await?;
            if judge(&self.await_shown(ELEMENT_LIMIT.get() / 6, &judge).await?) {
                break;
            }
        }
        self.leave(&self.fresh().await?).await?;
        let outcome = self.judged(&judge).await?;
        Ok(match layout.hides_century() && !outcome.is_wrong() {
            true => SetValueOutcome { verified: None, note: Some(UNSEEN_CENTURY), ..outcome },
            false => outcome,
        })
    }

    /// Types a word into each section, from the first.
    async fn type_sections(&self, words: &[String]) -> Result<()> {
        for (index, word) in words.iter().enumerate() {
            // Count each section from the start, because a full one may or may not pass the caret on. A section
            // is selected only when Tab or Shift+Tab reaches it.
            self.press("Home").await?;
            self.press_repeatedly("Tab", index.max(1) as u32).await?;
            if index == 0 {
                self.press("shift+Tab").await?;
            }
            self.type_text(word).await?;
        }
        Ok(())
    }
}

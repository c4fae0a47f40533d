//! Setting a spin button, whose text follows the app's locale.

use agent_bridge_protocol::number;

use super::moment::Moment;
use super::notation::{Decimal, DecimalMark, is_close};
use super::{SetValueOutcome, Shown, invalid, is_editable};
use crate::base::failure::Result;
use crate::elements::act::Element;
use crate::elements::atspi::optional;
use crate::elements::model::{Role, State};

/// The least and the greatest number that a control takes, as far as they are known.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub least: Option<f64>,
    pub most: Option<f64>,
}

impl Range {
    pub fn contains(self, value: f64) -> bool {
        self.least.is_none_or(|least| value >= least || is_close(least, value))
            && self.most.is_none_or(|most| value <= most || is_close(most, value))
    }

    pub fn check(self, value: f64) -> Result<()> {
        match (self.least, self.most) {
            _ if self.contains(value) => Ok(()),
            (Some(least), Some(most)) => Err(invalid(format!("Give a number from {least:?} to {most:?}."))),
            (Some(least), None) => Err(invalid(format!("Give a number of at least {least:?}."))),
            (None, most) => Err(invalid(format!("Give a number of at most {:?}.", most.unwrap_or_default()))),
        }
    }
}

impl Element<'_> {
    pub(super) async fn range(&self) -> Result<Range> {
        let bus = &self.scene.bus;
        let (least, most) = tokio::try_join!(
            optional(bus.minimum_value(&self.object)),
            optional(bus.maximum_value(&self.object))
        )?;
        // A page's number field need not have limits, and browsers report a missing one as 0 or as a huge number.
        let zero_is_none = least == most || (self.is_in_page()? && self.node()?.role == Role::SpinButton);
        let known = |limit: &f64| limit.abs() < 1e38 && !(zero_is_none && *limit == 0.0);
        Ok(Range { least: least.filter(known), most: most.filter(known) })
    }

    /// The decimal mark that the app most likely uses.
    pub(super) async fn likely_mark(&self) -> Result<DecimalMark> {
        Ok(DecimalMark::of_locale(&optional(self.scene.bus.locale(&self.object)).await?.unwrap_or_default()))
    }

    pub(super) async fn set_spin_button(&mut self, value: &str) -> Result<SetValueOutcome> {
        let (node, is_in_page) = (self.node()?, self.is_in_page()?);
        if !is_editable(node) || (is_in_page && !node.walk().any(|it| it.has(State::Editable))) {
            return Box::pin(self.step_to(value)).await;
        }
        if let Some(moment) = Moment::parse(value) {
            return self.set_date_text(&moment).await;
        }
        let before = self.shown().await?;
        let shown_mark = before.node.value.and_then(|number| DecimalMark::shown_in(before.text(), number));
        let mark = match shown_mark {
            Some(mark) => mark,
            // A browser's own number field takes a point in every locale.
            None if is_in_page => DecimalMark::Point,
            None => self.likely_mark().await?,
        };
        let range = self.range().await?;
        let Some(wanted) = Decimal::plain(value).or_else(|| as_shown(value, mark)) else {
            // A spin button without a range can hold other things than numbers, and a page's can be empty.
            let takes_text = if is_in_page { value.is_empty() } else { range.least.or(range.most).is_none() };
            return if takes_text {
                self.set_text(value).await
            } else {
                Err(invalid("Give a number, such as 2.5."))
            };
        };
        range.check(wanted.value())?;
        let mut outcome = self.type_number(&wanted, mark, &before).await?;
        if outcome.is_wrong() && wanted.has_fraction() && shown_mark.is_none() {
            let rounded = self
                .shown()
                .await?
                .node
                .value
                .is_some_and(|now| (now - wanted.value()).abs() < 1.0 && now.fract() != 0.0);
            if !rounded {
                self.reread().await?;
                outcome = self.type_number(&wanted, mark.other(), &before).await?;
            }
        }
        Ok(outcome)
    }

    async fn type_number(
        &mut self,
        wanted: &Decimal,
        mark: DecimalMark,
        before: &Shown,
    ) -> Result<SetValueOutcome> {
        let is_in_page = self.is_in_page()?;
        let judge = |shown: &Shown| {
            let has_text = Decimal::read(shown.text(), mark).as_ref() == Some(wanted);
            match shown.node.value {
                Some(value) if is_close(value, wanted.value()) => {
                    // Chromium can go on reporting the earlier text of a field whose number has changed.
                    let is_text_stale = shown.text == before.text && shown.node.value != before.node.value;
                    has_text || !is_in_page || is_text_stale || wanted.is_shown_by(shown.text())
                }
                // A browser can go on reporting an earlier number, or 0, for a field that shows the new one.
                value if is_in_page => {
                    has_text && (value == before.node.value || value.is_none_or(|it| !it.is_normal()))
                }
                Some(_) => false,
                None => has_text,
            }
        };
        let mut outcome = Box::pin(self.edit(&wanted.written(mark), &judge)).await?;
        if outcome.verified == Some(true) {
            outcome.readback = Some(number(wanted.value()));
        }
        Ok(outcome)
    }
}

/// Reads a number that the agent has written as the app shows it, such as `1,5`.
fn as_shown(value: &str, mark: DecimalMark) -> Option<Decimal> {
    Decimal::read(value, mark).filter(|_| !value.contains(char::is_alphabetic))
}

//! Moving a slider, or a spin button that takes no text, with its arrow keys.

use agent_bridge_protocol::{Click, number};

use super::notation::{Decimal, DecimalMark, is_close};
use super::number::Range;
use super::{SetValueOutcome, Shown, invalid};
use crate::base::failure::Result;
use crate::elements::act::{ELEMENT_LIMIT, Element, Part, unready};
use crate::elements::atspi::Request;
use crate::elements::model::{Role, State};

/// With more presses than this to go, larger steps are tried first.
const FEW_PRESSES: u32 = 30;
const MANY_PRESSES: u32 = 300;
/// How often the size of a step is measured again, for a control whose steps differ.
const MOST_ROUNDS: usize = 24;
/// Roughly how far a slider's track begins from its edge.
const TRACK_INSET: f64 = 12.0;

/// The key that usually raises a value, and the key that usually lowers it.
type Keys = [&'static str; 2];

impl Element<'_> {
    pub(super) async fn step_to(&mut self, value: &str) -> Result<SetValueOutcome> {
        let wanted = Decimal::plain(value).or_else(|| Decimal::read(value, DecimalMark::Comma));
        let wanted = wanted.ok_or_else(|| invalid("Give a number, such as 2.5."))?.value();
        let range = self.range().await?;
        range.check(wanted)?;
        if is_close(self.number().await?, wanted) {
            return Ok(SetValueOutcome::read("none", number(wanted), true));
        }
        let node = self.node()?;
        let is_upright = node.role == Role::SpinButton || node.has(State::Vertical);
        let arrows = if is_upright { ["Up", "Down"] } else { ["Right", "Left"] };
        let windows = self.scene.toplevels().len();
        if !self.focus_on_request().await? {
            self.click_track(wanted, range).await?;
        }
        let mut step = self.approach(wanted, arrows, FEW_PRESSES).await?;
        let is_far = |now: f64, step: f64| ((wanted - now) / step).abs() > FEW_PRESSES.into();
        if let Some(size) = step
            && is_far(self.number().await?, size)
        {
            self.approach(wanted, ["Page_Up", "Page_Down"], MANY_PRESSES).await?;
            step = self.approach(wanted, arrows, MANY_PRESSES).await?.or(step);
        }
        if let Some(step) = step
            && !is_close(self.number().await?, wanted)
        {
            self.step_from_beside(wanted, arrows, step, range).await?;
        }
        // Some pages take the value only when the control is left.
        if self.is_in_page()? && !self.has_more_windows_than(windows).await? && self.focus_elsewhere().await?
        {
            self.await_shown(ELEMENT_LIMIT.get() / 3, &|shown| !shown.node.has(State::Focused)).await?;
        }
        let now = self.number().await?;
        Ok(SetValueOutcome::read(
            "keys",
            number(if is_close(now, wanted) { wanted } else { now }),
            is_close(now, wanted),
        ))
    }

    async fn number(&self) -> Result<f64> {
        Ok(self.fresh().await?.value.filter(|value| value.is_finite()).unwrap_or_default())
    }

    /// Gives the control the focus by a click. That moves a slider, so the click is about where `wanted` is.
    async fn click_track(&mut self, wanted: f64, range: Range) -> Result<()> {
        let mut aim = Box::pin(self.aim(Part::Anywhere)).await?;
        let node = self.node()?;
        let track = node.visible.filter(|area| Some(*area) == node.bounds && node.has(State::Horizontal));
        if let (Some(at), Some(track), Some(least), Some(most)) =
            (&mut aim.at, track, range.least, range.most)
        {
            let length = (f64::from(track.width) - 2.0 * TRACK_INSET).max(0.0);
            at.x = f64::from(track.x)
                + TRACK_INSET.min(f64::from(track.width) / 2.0)
                + length * (wanted - least) / (most - least);
        }
        self.job.sent(self.bridge().click(self.job.options(), aim, Click { button: 1, count: 1 }).await)?;
        match self.await_focus().await? {
            true => Ok(()),
            false => Err(unready("the control does not take the keyboard", "Use drag.")),
        }
    }

    /// Presses `keys` until the value is as near to `wanted` as they can bring it, or would need more than
    /// `most_presses` at once. Returns how much the first key adds, if that was measured.
    async fn approach(&self, wanted: f64, keys: Keys, most_presses: u32) -> Result<Option<f64>> {
        let (mut now, mut step, mut is_sure) = (self.number().await?, None, false);
        for _ in 0..MOST_ROUNDS {
            let presses = match step {
                _ if is_close(now, wanted) => break,
                Some(step) if is_sure => f64::round((wanted - now) / step),
                Some(step) => f64::signum((wanted - now) / step),
                None => (wanted - now).signum(),
            };
            if presses == 0.0 || presses.abs() > most_presses.into() {
                break;
            }
            let expected = step.filter(|_| presses.abs() > 1.0).map(|step| now + presses * step);
            let (mut presses, mut next) = (presses, self.press_steps(keys, presses, now, expected).await?);
            // At the end of an inverted slider, only the other key does anything.
            if next == now && step.is_none() {
                (presses, next) = (-presses, self.press_steps(keys, -presses, now, None).await?);
            }
            if next == now {
                break;
            }
            is_sure = expected.is_none_or(|expected| (next - expected).abs() <= (next - now).abs() * 1e-3);
            if expected.is_none() {
                step = Some((next - now) / presses);
            }
            now = next;
        }
        Ok(step)
    }

    /// Presses the first key `presses` times, or the second if that is negative. Returns the value once it is
    /// the `expected` one, or without that, once it differs from `before`.
    async fn press_steps(
        &self,
        keys: Keys,
        presses: f64,
        mut before: f64,
        expected: Option<f64>,
    ) -> Result<f64> {
        self.press_repeatedly(keys[usize::from(presses < 0.0)], presses.abs() as u32).await?;
        let start = before;
        loop {
            let has_moved = |shown: &Shown| shown.node.value.is_some_and(|value| value != before);
            let now =
                self.await_shown(ELEMENT_LIMIT.get() / 3, &has_moved).await?.node.value.unwrap_or(before);
            let has_arrived = |expected: f64| (now - start).abs() >= (expected - start).abs() * (1.0 - 1e-4);
            if now == before || expected.is_none_or(has_arrived) {
                return Ok(now);
            }
            before = now;
        }
    }

    /// Reaches a value that lies between the keys' steps, or too many of them away. The app is asked to move the
    /// control to one step beside it, and a real key then takes the last step, so that the app hears of an edit.
    async fn step_from_beside(&self, wanted: f64, keys: Keys, step: f64, range: Range) -> Result<()> {
        let presses = if range.contains(wanted - step) { 1.0 } else { -1.0 };
        let (before, beside) = (self.number().await?, wanted - presses * step);
        self.request(&self.object, Request::SetNumber(beside)).await?;
        let is_beside = |shown: &Shown| shown.node.value.is_some_and(|value| value != before);
        let now = self.await_shown(ELEMENT_LIMIT.get() / 3, &is_beside).await?.node.value.unwrap_or(before);
        if now != before {
            self.press_steps(keys, presses, now, None).await?;
        }
        Ok(())
    }
}

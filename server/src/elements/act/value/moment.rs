//! Dates and times: as callers give them, in ISO 8601, and as apps show them. Pure.

use std::ops::Range;

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Year,
    Month,
    Week,
    Day,
    Hour,
    Minute,
    Second,
    /// 0 before noon, and 1 from noon on.
    HalfDay,
}

/// A date, a time of day or both, as the parts that were given.
#[derive(Clone, Debug, PartialEq)]
pub struct Moment(Vec<(Part, u32)>);

impl Moment {
    /// Reads `2031-04-09`, `14:35`, `14:35:20`, a date and a time joined by `T`, `2031-04` or `2031-W15`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (date, time) =
            text.split_once(['T', ' ']).unwrap_or(if text.contains(':') { ("", text) } else { (text, "") });
        let number = |part, digits: &str, length: usize, least, most| {
            let is_plain = digits.len() == length && digits.bytes().all(|digit| digit.is_ascii_digit());
            digits
                .parse()
                .ok()
                .filter(|value| is_plain && (least..=most).contains(value))
                .map(|value| (part, value))
        };
        let year = |digits| number(Part::Year, digits, 4, 1, 9999);
        let mut parts = match date.split('-').collect::<Vec<_>>()[..] {
            [""] if !time.is_empty() => Vec::new(),
            [digits, week] if week.starts_with('W') => {
                vec![year(digits)?, number(Part::Week, &week[1..], 2, 1, 53)?]
            }
            [digits, month] => vec![year(digits)?, number(Part::Month, month, 2, 1, 12)?],
            [digits, month, day] => {
                let (year, month) = (year(digits)?, number(Part::Month, month, 2, 1, 12)?);
                vec![year, month, number(Part::Day, day, 2, 1, days_in(year.1, month.1))?]
            }
            _ => return None,
        };
        match time.split(':').collect::<Vec<_>>()[..] {
            [""] => {}
            [hour, minute, ref second @ ..] if second.len() <= 1 => {
                parts.push(number(Part::Hour, hour, hour.len().clamp(1, 2), 0, 23)?);
                parts.push(number(Part::Minute, minute, 2, 0, 59)?);
                for second in second {
                    parts.push(number(Part::Second, second, 2, 0, 59)?);
                }
            }
            _ => return None,
        }
        Some(Self(parts))
    }

    pub fn get(&self, wanted: Part) -> Option<u32> {
        let given = |wanted| self.0.iter().find(|(part, _)| *part == wanted).map(|(_, value)| *value);
        match wanted {
            Part::HalfDay => given(Part::Hour).map(|hour| hour / 12),
            Part::Second => given(Part::Second).or(given(Part::Hour).and(Some(0))),
            _ => given(wanted),
        }
    }

    /// The number that a control with these `parts` shows for one of them.
    pub fn shown_as(&self, part: Part, parts: &[Part]) -> Option<u32> {
        let is_of_twelve = part == Part::Hour && parts.contains(&Part::HalfDay);
        self.get(part).map(|value| if is_of_twelve { (value + 11) % 12 + 1 } else { value })
    }

    /// Whether a control with these parts holds all that was given, and needs nothing more.
    pub fn fits(&self, parts: &[Part]) -> bool {
        parts.iter().all(|part| self.get(*part).is_some())
            && self.0.iter().all(|(part, value)| parts.contains(part) || (*part, *value) == (Part::Second, 0))
    }

    /// Whether `text` is this moment in some locale's way of writing it.
    pub fn is_shown_by(&self, text: &str) -> bool {
        [true, false]
            .iter()
            .any(|day_first| Layout::of(text, *day_first).is_some_and(|layout| layout.shows(self)))
    }

    /// The number that a spreadsheet holds for it, which counts days from 1899-12-30.
    pub fn serial_number(&self) -> Option<f64> {
        let of = |part| self.get(part).unwrap_or(0);
        let time = f64::from(of(Part::Hour) * 3600 + of(Part::Minute) * 60 + of(Part::Second)) / 86_400.0;
        let Some(year) = self.get(Part::Year) else { return Some(time) };
        let months = (1900..year).flat_map(|year| (1..=12).map(move |month| (year, month)));
        let months = months.chain((1..of(Part::Month)).map(|month| (year, month)));
        let days = months.map(|(year, month)| days_in(year, month)).sum::<u32>() + self.get(Part::Day)? + 1;
        (year >= 1900).then_some(f64::from(days) + time)
    }
}

fn days_in(year: u32, month: u32) -> u32 {
    match month {
        2 => {
            28 + u32::from(year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400)))
        }
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// Reads AM as 0 and PM as 1.
pub fn half_day(word: &str) -> Option<u32> {
    ["am", "pm"]
        .iter()
        .position(|half| word.trim().replace('.', "").eq_ignore_ascii_case(half))
        .map(|it| it as u32)
}

fn month(word: &str) -> Option<u32> {
    let is_it = |name: &&str| word.len() >= 3 && name.to_lowercase().starts_with(&word.to_lowercase());
    MONTHS.iter().position(is_it).map(|index| index as u32 + 1)
}

/// Where each part is in a text that shows a date or time, such as `4/9/31 2:35 PM`.
#[derive(Debug, PartialEq)]
pub struct Layout {
    text: String,
    runs: Vec<(Part, Range<usize>)>,
}

impl Layout {
    /// `day_first` settles the order of day and month where the text does not.
    pub fn of(text: &str, day_first: bool) -> Option<Self> {
        let (mut runs, mut date, mut time) =
            (Vec::new(), Vec::new(), [Part::Hour, Part::Minute, Part::Second].into_iter());
        for run in runs_of(text) {
            let word = &text[run.clone()];
            if word.starts_with(|first: char| first.is_ascii_digit()) {
                match text[..run.start].ends_with(':') || text[run.end..].starts_with(':') {
                    true => runs.push((time.next()?, run)),
                    false => date.push(run),
                }
            } else if half_day(word).is_some() {
                runs.push((Part::HalfDay, run));
            } else if month(word).is_some() {
                runs.push((Part::Month, run));
            }
        }
        let is_large = |run: &Range<usize>| text[run.clone()].parse::<u32>().is_ok_and(|value| value > 12);
        let has_month = runs.iter().any(|(part, _)| *part == Part::Month);
        let order: &[Part] = match &date[..] {
            [] if !runs.is_empty() => &[],
            [year, _] if has_month && year.len() == 4 => &[Part::Year, Part::Day],
            [_, _] if has_month => &[Part::Day, Part::Year],
            [year, _, _] if year.len() == 4 => &[Part::Year, Part::Month, Part::Day],
            [first, second, _]
                if is_large(first)
                    || (!is_large(second) && (day_first || text[first.end..].starts_with('.'))) =>
            {
                &[Part::Day, Part::Month, Part::Year]
            }
            [_, _, _] => &[Part::Month, Part::Day, Part::Year],
            _ => return None,
        };
        runs.extend(order.iter().copied().zip(date));
        runs.sort_by_key(|(_, run)| run.start);
        Some(Self { text: text.to_owned(), runs })
    }

    pub fn parts(&self) -> Vec<Part> {
        self.runs.iter().map(|(part, _)| *part).collect()
    }

    /// Whether the year has only two digits.
    pub fn hides_century(&self) -> bool {
        self.runs.iter().any(|(part, run)| *part == Part::Year && run.len() <= 2)
    }

    pub fn shows(&self, moment: &Moment) -> bool {
        let parts = self.parts();
        let is_right = |(part, run): &(Part, Range<usize>)| {
            let word = &self.text[run.clone()];
            let shown = word.parse().ok().or_else(|| half_day(word)).or_else(|| month(word));
            shown.is_some() && shown == self.number_for(*part, moment, &parts)
        };
        moment.fits(&parts) && self.runs.iter().all(is_right)
    }

    fn number_for(&self, part: Part, moment: &Moment, parts: &[Part]) -> Option<u32> {
        let value = moment.shown_as(part, parts)?;
        Some(if part == Part::Year && self.hides_century() { value % 100 } else { value })
    }

    /// Writes each part of `moment` as this layout shows it, in order. None if the two have different parts.
    pub fn words_for(&self, moment: &Moment) -> Option<Vec<String>> {
        let parts = self.parts();
        let word = |(part, run): &(Part, Range<usize>)| {
            let value = self.number_for(*part, moment, &parts)?;
            Some(match part {
                Part::HalfDay => ["AM", "PM"][value as usize].to_owned(),
                Part::Month if month(&self.text[run.clone()]).is_some() => {
                    let name = MONTHS[value as usize - 1];
                    if run.len() == 3 { &name[..3] } else { name }.to_owned()
                }
                _ => format!("{value:02}"),
            })
        };
        self.runs.iter().map(word).collect::<Option<_>>().filter(|_| moment.fits(&parts))
    }
}

/// Finds each run of digits, and each run of letters.
fn runs_of(text: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, character) in text.char_indices().filter(|(_, character)| character.is_alphanumeric()) {
        let end = index + character.len_utf8();
        let is_digit = |at: usize| text.as_bytes()[at].is_ascii_digit();
        match runs.last_mut().filter(|run| run.end == index && is_digit(run.start) == is_digit(index)) {
            Some(run) => run.end = end,
            None => runs.push(index..end),
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moment(text: &str) -> Moment {
        Moment::parse(text).unwrap()
    }

    #[test]
    fn only_real_moments_in_iso_form_are_read() {
        for text in ["2032-02-29", "9:05", "23:59:59", "2031-04-09T14:35", "2031-04", "2031-W15"] {
            assert!(Moment::parse(text).is_some(), "{text}");
        }
        for text in [
            "",
            "T",
            "12",
            "-5",
            "2031-02-29",
            "31-04-09",
            "24:00",
            "1:2",
            "4/9/2031",
            "2031-é",
            "1:00:00:00",
        ] {
            assert_eq!(Moment::parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_moment_is_known_in_other_notations() {
        for (iso, text) in [
            ("16:00", "4:00 PM"),
            ("00:30", "12:30:00 am"),
            ("2031-04-09", "09.04.2031"),
            ("2031-04-09", "Wednesday, April 9, 2031"),
            ("2031-04-19T14:35", "4/19/31 2:35 PM"),
        ] {
            assert!(moment(iso).is_shown_by(text), "{text}");
        }
        for (iso, text) in
            [("16:00", "4:00"), ("16:00", "4:00 AM"), ("2031-04-09", "04.09.2031"), ("16:00", "")]
        {
            assert!(!moment(iso).is_shown_by(text), "{text}");
        }
    }

    #[test]
    fn a_moment_is_written_in_a_control_s_layout() {
        let words = |text, iso| Layout::of(text, false)?.words_for(&moment(iso)).map(|words| words.join(" "));
        assert_eq!(words("31 Dec 1999", "2031-04-09").unwrap(), "09 Apr 2031");
        assert_eq!(words("1/1/00 12:00 AM", "2031-04-09T14:35").unwrap(), "04 09 31 02 35 PM");
        assert_eq!(words("00:00", "2031-04-09"), None);
        assert_eq!(moment("2031-04-09T12:00").serial_number(), Some(47_947.5));
    }
}

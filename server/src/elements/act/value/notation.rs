//! Reads and writes numbers as different locales do. Pure.

/// The languages that write 2.5 as "2,5".
const COMMA_LANGUAGES: [&str; 43] = [
    "af", "az", "be", "bg", "bs", "ca", "cs", "da", "de", "el", "es", "et", "eu", "fi", "fr", "gl", "hr",
    "hu", "hy", "id", "is", "it", "ka", "kk", "lt", "lv", "mk", "nb", "nl", "nn", "pl", "pt", "ro", "ru",
    "sk", "sl", "sq", "sr", "sv", "tr", "uk", "uz", "vi",
];
/// The longest currency or unit that an app may put beside a number.
const MOST_UNIT_CHARS: usize = 12;

/// What stands between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    /// Guesses the mark from a locale's name, such as `de_DE.UTF-8`. Regions and apps' own settings can differ.
    pub fn of_locale(locale: &str) -> Self {
        let language = locale.split(['_', '-', '.']).next().unwrap_or_default();
        if COMMA_LANGUAGES.contains(&language) { Self::Comma } else { Self::Point }
    }

    /// Finds the mark from a field's text and the number that it stands for. None if either mark would do.
    pub fn shown_in(text: &str, value: f64) -> Option<Self> {
        let fits = |mark| Decimal::read(text, mark).is_some_and(|number| is_close(number.value(), value));
        match (fits(Self::Point), fits(Self::Comma)) {
            (true, false) => Some(Self::Point),
            (false, true) => Some(Self::Comma),
            _ => None,
        }
    }

    pub fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    fn character(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }
}

/// A number as its digits, so that a long one loses none of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Decimal {
    is_negative: bool,
    /// Has no leading zeros.
    whole: String,
    /// Has no trailing zeros.
    fraction: String,
}

impl Decimal {
    fn new(is_negative: bool, whole: &str, fraction: &str) -> Option<Self> {
        let digits = || whole.chars().chain(fraction.chars());
        (digits().next().is_some() && digits().all(|digit| digit.is_ascii_digit())).then(|| Self {
            is_negative: is_negative && digits().any(|digit| digit != '0'),
            whole: whole.trim_start_matches('0').to_owned(),
            fraction: fraction.trim_end_matches('0').to_owned(),
        })
    }

    /// Reads a number as JSON writes it, which is how callers give one in every locale.
    pub fn plain(text: &str) -> Option<Self> {
        let text = text.trim();
        let value = text.parse::<f64>().ok().filter(|value| value.is_finite())?;
        let text = if text.contains(['e', 'E']) { value.to_string() } else { text.to_owned() };
        let digits = text.trim_start_matches(['-', '+']);
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        Self::new(value < 0.0, whole, fraction)
    }

    /// Like `plain`, but None for a code such as `007` or `+4930123`, whose exact characters matter.
    pub fn quantity(text: &str) -> Option<Self> {
        let has_leading_zero = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        Self::plain(text)
            .filter(|_| !has_leading_zero && !text.starts_with('+') && !text.contains(['e', 'E']))
    }

    /// Reads a number as an app shows it: with this mark, and perhaps with grouped digits and a unit.
    pub fn read(text: &str, mark: DecimalMark) -> Option<Self> {
        let start = text.find(|character: char| character.is_ascii_digit())?;
        let start = start - usize::from(text[..start].ends_with(mark.character()));
        let end = text.rfind(|character: char| character.is_ascii_digit())? + 1;
        let (before, after) = (&text[..start], &text[end..]);
        // Accountants write a negative number in brackets, or with its sign last.
        if before.chars().count() + after.chars().count() > MOST_UNIT_CHARS || after.contains([')', '-']) {
            return None;
        }
        let digits = text[start..end].replace(|it: char| it.is_whitespace() || "'’".contains(it), "");
        let (whole, fraction) = digits.split_once(mark.character()).unwrap_or((&digits, ""));
        let groups: Vec<_> = whole.split(mark.other().character()).collect();
        let is_grouped_well = match groups[..] {
            [first, .., last] => (1..=3).contains(&first.len()) && first != "0" && last.len() == 3,
            _ => true,
        };
        Self::new(before.contains(['-', '−']), &groups.concat(), fraction).filter(|_| is_grouped_well)
    }

    /// Whether `text` is this number in some locale's notation.
    pub fn is_shown_by(&self, text: &str) -> bool {
        [DecimalMark::Point, DecimalMark::Comma]
            .iter()
            .any(|mark| Self::read(text, *mark).as_ref() == Some(self))
    }

    pub fn hundredfold(&self) -> Self {
        let fraction = format!("{:0<2}", self.fraction);
        let whole = format!("{}{}", self.whole, &fraction[..2]).trim_start_matches('0').to_owned();
        Self { is_negative: self.is_negative, whole, fraction: fraction[2..].to_owned() }
    }

    pub fn has_fraction(&self) -> bool {
        !self.fraction.is_empty()
    }

    pub fn written(&self, mark: DecimalMark) -> String {
        let sign = if self.is_negative { "-" } else { "" };
        let whole = if self.whole.is_empty() { "0" } else { &self.whole };
        match self.has_fraction() {
            true => format!("{sign}{whole}{}{}", mark.character(), self.fraction),
            false => format!("{sign}{whole}"),
        }
    }

    pub fn value(&self) -> f64 {
        self.written(DecimalMark::Point).parse().unwrap_or(f64::NAN)
    }
}

/// Compares with a tolerance, because browsers report a value in single precision.
pub fn is_close(one: f64, other: f64) -> bool {
    (one - other).abs() <= other.abs() * 1e-7 + 1e-9
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    fn shows(text: &str, number: &str) -> bool {
        Decimal::quantity(number).is_some_and(|number| number.is_shown_by(text))
    }

    #[test]
    fn a_reformatted_number_is_the_same_number() {
        for text in ["1,234.50", "1.234,5", "1 234,50 €", "$1,234.5", "1'234.50 kg"] {
            assert!(shows(text, "1234.5"), "{text}");
        }
        assert!(shows("−0,50", "-0.5") && shows(".5", "0.5") && shows("0.00", "-0"));
        assert!(shows("4111 1111 1111 1111 111", "4111111111111111111"));
    }

    #[test]
    fn another_number_is_not() {
        let pairs =
            [("15", "1.5"), ("1,5", "15"), ("1.500,00", "1.5"), ("0,500", "500"), ("(5)", "5"), ("-5", "5")];
        for (text, number) in
            pairs.into_iter().chain([("7", "007"), ("1.2.3", "123"), ("", "0"), ("5 of 6", "5")])
        {
            assert!(!shows(text, number), "{text}");
        }
        assert!(!shows("4111111111111111112", "4111111111111111111"));
    }

    #[test]
    fn the_mark_is_found_and_written() {
        let found = [("2,50", 2.5), ("0,00", 0.0), ("1,500", 1500.0), ("3", 3.0)];
        assert_eq!(
            found.map(|(text, value)| DecimalMark::shown_in(text, value)),
            [Some(Comma), Some(Comma), Some(Point), None]
        );
        assert_eq!(
            ["de_DE.UTF-8", "pt-BR", "en_GB", "C"].map(DecimalMark::of_locale),
            [Comma, Comma, Point, Point]
        );
        assert_eq!(Decimal::plain("-25e-2").unwrap().written(Comma), "-0,25");
        assert_eq!(["inf", "NaN", "1,5", ""].map(Decimal::plain), [None, None, None, None]);
    }
}

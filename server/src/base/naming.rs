//! Finding a thing by the name that a person would use: an exact match wins, then a unique partial one.

use serde_json::Value;

use super::failure::Failure;

pub const CANDIDATES_SHOWN: usize = 20;
const CHARS_SHOWN: usize = 80;

pub enum Match<'a, T> {
    One(&'a T),
    Several(Vec<&'a T>),
    None,
}

pub fn find<'a, T>(
    things: impl Iterator<Item = &'a T> + Clone,
    wanted: &str,
    partial: bool,
    names: impl Fn(&'a T) -> Vec<&'a String>,
) -> Match<'a, T> {
    let tests: [&dyn Fn(&str) -> bool; 3] =
        [&|name| name == wanted, &|name| is_whole(name, wanted), &|name| partial && contains(name, wanted)];
    for test in tests.into_iter().filter(|_| !wanted.is_empty()) {
        let matches: Vec<_> =
            things.clone().filter(|thing| names(thing).into_iter().any(|name| test(name))).collect();
        match matches[..] {
            [] => {}
            [only] => return Match::One(only),
            _ => return Match::Several(matches),
        }
    }
    Match::None
}

pub fn is_whole(name: &str, wanted: &str) -> bool {
    bare(name) == bare(wanted)
}

/// As a person would type it: in one letter case, with plain quotes, spaces and dots.
fn plain(text: &str) -> String {
    text.to_lowercase()
        .replace(['’', '‘'], "'")
        .replace(['“', '”'], "\"")
        .replace('…', "...")
        .replace(char::is_whitespace, " ")
}

/// Without the dots of a menu item or the colon of a label, unless that is all of it.
fn bare(name: &str) -> String {
    let name = plain(name);
    Some(name.trim_end_matches("...").trim_end_matches([':', ' ']))
        .filter(|rest| !rest.is_empty())
        .unwrap_or(&name)
        .to_owned()
}

/// The few names that are most like the wanted one.
pub fn nearest<'a, T>(
    things: impl Iterator<Item = &'a T>,
    wanted: &str,
    name: impl Fn(&T) -> &str,
) -> Vec<&'a T> {
    const LEAST_LIKENESS: f64 = 0.75;
    const MOST: usize = 5;
    let wanted = plain(&shortened(wanted));
    let scored = things.map(|thing| (strsim::jaro_winkler(&plain(&shortened(name(thing))), &wanted), thing));
    let mut alike: Vec<_> = scored.filter(|(likeness, _)| *likeness >= LEAST_LIKENESS).collect();
    alike.sort_by(|one, other| other.0.total_cmp(&one.0));
    alike.into_iter().take(MOST).map(|(_, thing)| thing).collect()
}

/// In any letter case. Nothing contains the empty text.
pub fn contains(text: &str, part: &str) -> bool {
    !part.is_empty() && plain(text).contains(&plain(part))
}

pub fn shortened(text: &str) -> String {
    text.chars().take(CHARS_SHOWN).collect()
}

pub fn quoted(text: &str) -> String {
    format!("{:?}", shortened(text))
}

pub fn candidates<T>(things: impl IntoIterator<Item = T>, describe: impl Fn(T) -> Value) -> Value {
    things.into_iter().take(CANDIDATES_SHOWN).map(describe).collect()
}

/// Refuses an unknown name, and offers the nearest known one.
pub fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Failure {
    let name: String = name.chars().take(64).collect();
    let known: Vec<_> = known.collect();
    let likeness = |candidate: &str| strsim::jaro_winkler(&name.to_lowercase(), candidate);
    let hint = match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) => format!("Did you mean {nearest}? The {what}s are {}.", known.join(", ")),
        None => format!("It takes no {what}s."),
    };
    Failure::invalid(format!("unknown {what} {name:?}"), hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_as_a_person_would_type_it() {
        let names = ["Cells...", "Merge Cells", "Don’t Save", "Save As…", "Save a Copy As", "...", ""]
            .map(String::from);
        let found = |wanted| match find(names.iter(), wanted, true, |name| vec![name]) {
            Match::One(name) => name.as_str(),
            _ => "?",
        };
        assert_eq!(
            ["cells", "Don't Save", "Save As...", "…"].map(found),
            ["Cells...", "Don’t Save", "Save As…", "..."]
        );
    }
}

//! Finding a thing by the name that a person would use: an exact match wins, then a unique partial one.

use serde_json::Value;

pub const CANDIDATES_SHOWN: usize = 20;
const CHARS_SHOWN: usize = 80;

pub enum Found<'a, T> {
    One(&'a T),
    Several(Vec<&'a T>),
    None,
}

pub fn find<'a, T>(
    things: impl Iterator<Item = &'a T> + Clone,
    wanted: &str,
    partial: bool,
    names: impl Fn(&'a T) -> Vec<&'a String>,
) -> Found<'a, T> {
    let tests: [&dyn Fn(&str) -> bool; 3] =
        [&|name| name == wanted, &|name| name.to_lowercase() == wanted.to_lowercase(), &|name| {
            partial && contains(name, wanted)
        }];
    for test in tests.into_iter().filter(|_| !wanted.is_empty()) {
        let matches: Vec<_> =
            things.clone().filter(|thing| names(thing).into_iter().any(|name| test(name))).collect();
        match matches[..] {
            [] => {}
            [only] => return Found::One(only),
            _ => return Found::Several(matches),
        }
    }
    Found::None
}

/// In any letter case. Nothing contains the empty text.
pub fn contains(text: &str, part: &str) -> bool {
    !part.is_empty() && text.to_lowercase().contains(&part.to_lowercase())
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

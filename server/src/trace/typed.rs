//! What has been typed during a trace, so that a later name or title that repeats it can be recognised.
//!
//! Command-line calls share it through the desktop's runtime folder. It holds single characters in no order,
//! and hashes; but a short secret can be guessed from those, so it must never go into the trace's folder.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use agent_bridge_protocol::limits;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::store::Stored;

/// The length of the pieces of text that are remembered. Shorter pieces occur everywhere by chance, so they
/// count only as whole words.
const PIECE_CHARS: usize = 4;
/// How many characters of a word are hashed. A longer word is recognised by its start.
const WORD_CHARS: usize = 12;
const MOST_HASHES: usize = 20_000;
const MOST_TEXTS: usize = 256;
const TEXT_BYTES: usize = 256 << 10;

#[derive(Default, Serialize, Deserialize)]
pub struct TypingHistory {
    pub trace: PathBuf,
    /// How many of the trace's lines this history covers.
    pub lines: usize,
    /// Something was typed that is not in this history, so any name may repeat it.
    pub has_gaps: bool,
    /// A dead key or AltGr was pressed, so any letter outside ASCII may have been typed.
    pub has_composed: bool,
    /// The characters that were pressed as keys, or typed in texts shorter than `PIECE_CHARS`.
    characters: BTreeSet<char>,
    words: BTreeSet<u64>,
    pieces: BTreeSet<u64>,
    texts: Vec<Text>,
}

/// A whole text, and the parameter that stands for it.
#[derive(Serialize, Deserialize)]
struct Text {
    bytes: usize,
    hash: u64,
    parameter: String,
}

impl Stored for TypingHistory {
    const KIND: &str = "typed";
    const PREFIX: char = 't';
    const MOST: usize = 8;
}

fn hash(text: &str) -> u64 {
    Sha256::digest(text).iter().take(8).fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

fn hash_of(characters: &[char]) -> u64 {
    hash(&String::from_iter(characters))
}

/// Splits text into lower-case words. `a.b` gives `a.b`, `a` and `b`, since a secret may or may not include
/// punctuation.
fn words(text: &str) -> impl Iterator<Item = Vec<char>> {
    let all = text.split_whitespace().chain(text.split(|it: char| !it.is_alphanumeric()));
    all.filter(|word| !word.is_empty()).map(|word| word.to_lowercase().chars().collect())
}

impl TypingHistory {
    pub fn add_character(&mut self, character: char) {
        self.characters.extend(character.to_lowercase());
    }

    pub fn add_text(&mut self, text: &str) {
        self.has_gaps |= text.len() > TEXT_BYTES;
        if self.has_gaps {
            return;
        }
        // A tab or a newline moves to another field, so each part between them counts as a text of its own.
        for entry in text.split(char::is_control).map(str::trim) {
            if entry.chars().count() < PIECE_CHARS {
                entry.chars().for_each(|character| self.add_character(character));
            }
        }
        for word in words(text) {
            if word.len() >= PIECE_CHARS || word.iter().any(|it| it.is_numeric()) {
                self.words.insert(hash_of(&word[..word.len().min(WORD_CHARS)]));
            }
            self.pieces.extend(word.windows(PIECE_CHARS).map(hash_of));
        }
        if self.words.len() + self.pieces.len() > MOST_HASHES {
            (self.has_gaps, self.words, self.pieces) = (true, BTreeSet::new(), BTreeSet::new());
        }
    }

    /// Lets a name that holds all of `text` use the same parameter.
    pub fn add_parameter(&mut self, text: &str, parameter: &str) {
        // Skip short texts, which could be guessed from the rest of a name that contains them.
        if (PIECE_CHARS..=limits::TITLE_CHARS).contains(&text.chars().count()) {
            self.texts.push(Text { bytes: text.len(), hash: hash(text), parameter: parameter.to_owned() });
            self.texts.drain(..self.texts.len().saturating_sub(MOST_TEXTS));
        }
    }

    /// The longest typed text that stands in `name` as whole words, and its parameter.
    pub fn find_text(&self, name: &str) -> Option<(Range<usize>, &str)> {
        let is_edge = |index: usize| {
            !(name[..index].ends_with(char::is_alphanumeric)
                && name[index..].starts_with(char::is_alphanumeric))
        };
        let starts: Vec<_> =
            name.char_indices().map(|(index, _)| index).filter(|index| is_edge(*index)).collect();
        let find = |text: &Text| {
            let mut places = starts.iter().map(|start| *start..start + text.bytes);
            places.find(|place| {
                name.get(place.clone()).is_some_and(|part| is_edge(place.end) && hash(part) == text.hash)
            })
        };
        let found = self.texts.iter().filter_map(|text| Some((find(text)?, &*text.parameter)));
        found.max_by_key(|(place, _)| place.len())
    }

    /// Whether a word of `name` holds something that was typed, or is a part of it.
    pub fn is_repeated_in(&self, name: &str) -> bool {
        words(name).any(|word| self.has_gaps || self.is_repeated_in_word(&word))
    }

    fn is_repeated_in_word(&self, word: &[char]) -> bool {
        let was_pressed = |characters: &[char]| {
            characters.iter().all(|it| self.characters.contains(it) || (self.has_composed && !it.is_ascii()))
        };
        let is_typed_word = |characters: &[char]| self.words.contains(&hash_of(characters));
        if word.len() < PIECE_CHARS {
            return was_pressed(word) || is_typed_word(word);
        }
        // Check numbers separately, so that a typed 42 is found in a name such as room42.
        word.split(|it| !it.is_numeric()).any(|number| !number.is_empty() && was_pressed(number))
            || word.windows(PIECE_CHARS).any(was_pressed)
            || word.windows(PIECE_CHARS).all(|piece| self.pieces.contains(&hash_of(piece)))
            || (PIECE_CHARS..=WORD_CHARS).any(|length| word.windows(length).any(is_typed_word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_known_to_repeat_a_text_a_part_of_one_or_keys() {
        for (text, repeats, others) in [
            ("hunter2", &["Hunter2.txt", "hunt…", "my_hunter22"][..], &["Save", "Hunters", "Row 2"][..]),
            ("my code is 471\n", &["471", "Barcodes"], &["My Files", "Row 4"]),
            ("42", &["42 - Editor", "room42"], &["Row 41", "Save"]),
            ("ab\t€", &["ab", "€ due"], &["About", "Tab"]),
            ("密码是芝麻开门", &["是芝麻开…"], &["打开"]),
        ] {
            let mut typed = TypingHistory::default();
            typed.add_text(text);
            repeats.iter().for_each(|name| assert!(typed.is_repeated_in(name), "{name}"));
            others.iter().for_each(|name| assert!(!typed.is_repeated_in(name), "{name}"));
        }
    }

    #[test]
    fn after_more_than_it_can_hold_every_name_may_repeat_something() {
        let mut typed = TypingHistory::default();
        typed.add_text(&String::from_iter((0..MOST_HASHES).map(|number| format!("{number} "))));
        assert!(typed.is_repeated_in("Save") && typed.words.is_empty());
    }
}

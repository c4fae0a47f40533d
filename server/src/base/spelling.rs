//! Reduces text to what a person reads in it, so that two spellings of one name compare equal.

use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization;

/// The text as it looks: composed, without characters that do not show, and with each gap as one space.
pub fn as_shown(text: &str) -> String {
    let spaced = text.chars().map(|letter| if letter.is_whitespace() { ' ' } else { letter });
    let mut letters: Vec<_> = match text.is_ascii() {
        true => spaced.filter(|letter| !letter.is_control()).collect(),
        false => spaced.filter(|letter| !is_invisible(*letter)).nfc().collect(),
    };
    letters.dedup_by(|one, other| *one == ' ' && *other == ' ');
    letters.into_iter().collect()
}

/// The text as a person would type it: in one letter case, with plain letters, quotes, dashes and dots.
pub fn as_typed(text: &str) -> String {
    if text.is_ascii() {
        return as_shown(text).to_ascii_lowercase();
    }
    let mut plain = String::new();
    for letter in text.chars() {
        match letter {
            // These have plain forms too, but 10² is not 102.
            '²' | '³' | '¹' | '\u{2070}'..='\u{209f}' => plain.push(letter),
            _ => plain.extend(std::iter::once(letter).nfkd().map(plain_punctuation)),
        }
    }
    // Going through upper case makes ß equal to SS, and a final sigma equal to the other one.
    let folded: String = plain.nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect();
    as_shown(&folded)
}

/// Like `as_typed`, but without a menu item's dots, a label's colon or a font's icons, unless that is all of it.
pub fn bare(name: &str) -> String {
    let name = as_typed(name);
    let is_around = |letter| letter == ' ' || get_general_category(letter) == GeneralCategory::PrivateUse;
    let rest = name.trim_matches(is_around).trim_end_matches("...").trim_end_matches([':', ' ']);
    if rest.is_empty() { name.trim() } else { rest }.to_owned()
}

/// A name without what a tooltip adds to it: further lines, and a shortcut such as "(Ctrl+S)".
pub fn headline(name: &str) -> &str {
    const MODIFIERS: [&str; 5] = ["Ctrl+", "Strg+", "Alt+", "Shift+", "Super+"];
    let line = name.trim().lines().next().unwrap_or_default();
    match line.rsplit_once(" (") {
        Some((rest, keys)) if keys.ends_with(')') && MODIFIERS.iter().any(|key| keys.contains(key)) => rest,
        _ => line,
    }
}

fn plain_punctuation(letter: char) -> char {
    match letter {
        '‘' | '’' | '‚' | 'ʼ' => '\'',
        '“' | '”' | '„' => '"',
        '\u{2010}'..='\u{2015}' | '−' => '-',
        _ => letter,
    }
}

/// Soft hyphens, direction marks, joiners, variation selectors, fillers and the mark of an embedded object.
fn is_invisible(letter: char) -> bool {
    matches!(get_general_category(letter), GeneralCategory::Format | GeneralCategory::Control)
        || matches!(
            letter,
            '\u{34f}'
                | '\u{115f}'..='\u{1160}'
                | '\u{17b4}'..='\u{17b5}'
                | '\u{180b}'..='\u{180f}'
                | '\u{3164}'
                | '\u{fe00}'..='\u{fe0f}'
                | '\u{ffa0}'
                | '\u{fffc}'
                | '\u{e0100}'..='\u{e01ef}'
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_that_read_alike_are_equal() {
        for (shown, typed) in [
            ("Cafe\u{301}", "CAFÉ"),
            ("\u{1112}\u{1161}\u{11ab}", "한"),
            ("e\u{200d}\u{301}", "é"),
            ("Down\u{ad}load\u{200b}", "Download"),
            ("Delete “\u{2068}a.txt\u{2069}”?", "Delete \"a.txt\"?"),
            ("10\u{202f}000 \u{200e} items\n left", "10 000 items left"),
            ("❤\u{fe0f} Like", "❤ Like"),
            ("Proﬁle ＡＢ", "Profile AB"),
            ("STRASSE", "Straße"),
            ("ΟΔΟΣ", "οδος"),
            ("Wi\u{2011}Fi", "Wi-Fi"),
            ("\u{f0c7} Save As…", " save as "),
            ("Nom\u{a0}:", "Nom"),
        ] {
            assert_eq!(bare(shown), bare(typed));
        }
    }

    #[test]
    fn spellings_that_read_differently_stay_apart() {
        for (one, other) in
            [("Résumé", "Resume"), ("10²", "102"), ("a b", "ab"), ("\u{f0c7}", "\u{f0c8}"), ("...", ":")]
        {
            assert_ne!(bare(one), bare(other));
        }
    }
}

//! The syntax of key chords such as `ctrl+shift+t`. The plugin looks the names up in XKB.

use crate::{Error, ErrorKind, Result, limits};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    Character(char),
    /// An XKB keysym name, in any letter case.
    Name(String),
}

/// Each XKB name, with what else people and other tools call that key.
const ALIASES: &[(&str, &[&str])] = &[
    ("Control_L", &["ctrl", "control", "ctl", "ctrlleft", "controlleft", "lctrl"]),
    ("Control_R", &["ctrlright", "controlright", "rctrl"]),
    ("Shift_L", &["shift", "shiftleft", "lshift"]),
    ("Shift_R", &["shiftright", "rshift"]),
    ("Alt_L", &["alt", "option", "opt", "mod1", "altleft", "lalt"]),
    ("Alt_R", &["altright", "ralt"]),
    ("ISO_Level3_Shift", &["altgr", "altgraph"]),
    ("Super_L", &["super", "meta", "win", "windows", "mod4", "cmd", "command", "metaleft"]),
    ("Super_R", &["metaright"]),
    ("Return", &["enter", "ret"]),
    ("KP_Enter", &["numpadenter"]),
    ("Escape", &["esc"]),
    ("space", &["spacebar"]),
    ("BackSpace", &["back_space", "bksp"]),
    ("Delete", &["del"]),
    ("Insert", &["ins"]),
    ("Prior", &["pgup", "pageup"]),
    ("Next", &["pgdn", "pgdown", "pagedown"]),
    ("Up", &["arrowup"]),
    ("Down", &["arrowdown"]),
    ("Left", &["arrowleft"]),
    ("Right", &["arrowright"]),
    ("Caps_Lock", &["capslock", "caps"]),
    ("Num_Lock", &["numlock"]),
    ("Scroll_Lock", &["scrolllock"]),
    ("Print", &["printscreen", "prtsc", "prtscr"]),
    ("Menu", &["contextmenu", "apps"]),
    ("grave", &["backtick", "backquote"]),
    ("minus", &["dash"]),
    ("equal", &["equals"]),
    ("period", &["dot"]),
];

const MODIFIERS: &[&str] = &[
    "Control_L",
    "Control_R",
    "Shift_L",
    "Shift_R",
    "Alt_L",
    "Alt_R",
    "ISO_Level3_Shift",
    "Super_L",
    "Super_R",
];

impl Key {
    fn parse(word: &str) -> Self {
        let mut characters = word.chars();
        match (characters.next(), characters.next()) {
            (Some('\n' | '\r'), None) => Self::Name("Return".into()),
            (Some('\t'), None) => Self::Name("Tab".into()),
            (Some(only), None) => Self::Character(only),
            _ => {
                let lowercase = word.to_ascii_lowercase();
                let alias = ALIASES.iter().find(|(_, aliases)| aliases.contains(&lowercase.as_str()));
                Self::Name(alias.map_or(word, |(name, _)| name).to_owned())
            }
        }
    }

    fn is_modifier(&self) -> bool {
        matches!(self, Self::Name(name) if MODIFIERS.iter().any(|known| known.eq_ignore_ascii_case(name)))
    }
}

pub fn unknown_key(what: &str) -> Error {
    Error::new(
        ErrorKind::UnknownKey,
        format!("{what:?} is not a key"),
        "Give a character or an XKB keysym name (Return, Tab, Escape, F5, Page_Down, KP_Enter), \
         joined to ctrl, shift, alt or super by +. For text, use type_text.",
    )
}

/// Splits a chord into its keys, in the order in which they go down.
pub fn parse_chord(chord: &str) -> Result<Vec<Key>> {
    limits::check_size("key", chord.len(), limits::CHORD_BYTES, "bytes")?;
    if chord.chars().count() == 1 {
        return Ok(vec![Key::parse(chord)]);
    }
    let mut keys = Vec::new();
    let mut rest = chord.trim();
    loop {
        // A word's first character is never a separator, which makes `ctrl++` work.
        let first = rest.chars().next().ok_or_else(|| unknown_key(chord))?.len_utf8();
        let end = rest[first..].find('+').map_or(rest.len(), |index| first + index);
        keys.push(Key::parse(rest[..end].trim_end()));
        match rest.get(end + 1..) {
            Some(after) => rest = after.trim_start(),
            None => break,
        }
    }
    limits::check_size("key", keys.len(), limits::CHORD_KEYS, "keys")?;
    if keys.len() > 1 {
        // Lower-case a chord's letters. Shortcuts such as Ctrl+S are written with capitals, but do not mean
        // Shift.
        for key in &mut keys {
            if let Key::Character(character) = key {
                *character = character.to_lowercase().next().unwrap_or(*character);
            }
        }
    }
    Ok(keys)
}

/// Reads the modifiers of a pointer action. One entry may hold several, as in `ctrl+shift`.
pub fn parse_modifiers(entries: &[String]) -> Result<Vec<Key>> {
    limits::check_size("modifiers", entries.len(), limits::CHORD_KEYS, "entries")?;
    let mut keys = Vec::new();
    for entry in entries {
        limits::check_size("modifiers", entry.len(), limits::CHORD_BYTES, "bytes")?;
        for word in entry.split(['+', ',', ' ']).filter(|word| !word.is_empty()) {
            let key = Key::parse(word);
            if !key.is_modifier() {
                let hint = "Modifiers are ctrl, shift, alt, altgr and super.";
                return Err(Error::new(ErrorKind::UnknownKey, format!("{word:?} is not a modifier"), hint));
            }
            keys.push(key);
        }
    }
    Ok(keys)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn spelled(chord: &str) -> Vec<String> {
        let spell = |key| match key {
            Key::Character(character) => character.to_string(),
            Key::Name(name) => name,
        };
        parse_chord(chord).unwrap().into_iter().map(spell).collect()
    }

    #[test]
    fn plus_is_a_key_as_well_as_the_separator() {
        assert_eq!(spelled("+"), ["+"]);
        assert_eq!(spelled("ctrl++"), ["Control_L", "+"]);
        assert_eq!(spelled(" Ctrl + Shift + + "), ["Control_L", "Shift_L", "+"]);
    }

    #[test]
    fn a_capital_means_shift_only_by_itself() {
        assert_eq!(spelled("Ctrl+A"), ["Control_L", "a"]);
        assert_eq!(spelled("A"), ["A"]);
    }

    #[test]
    fn aliases_ignore_letter_case() {
        assert_eq!(spelled("CMD+PgDn+arrowUP+ENTER"), ["Super_L", "Next", "Up", "Return"]);
    }

    #[test]
    fn incomplete_chords_are_refused() {
        for chord in ["", "  ", "ctrl+", "ctrl+a+"] {
            assert_eq!(parse_chord(chord).unwrap_err().kind, ErrorKind::UnknownKey, "{chord:?}");
        }
    }

    #[test]
    fn only_modifiers_modify() {
        assert_eq!(parse_modifiers(&["ctrl+Shift".into(), "alt".into()]).unwrap().len(), 3);
        assert_eq!(parse_modifiers(&["a".into()]).unwrap_err().kind, ErrorKind::UnknownKey);
    }

    proptest! {
        #[test]
        fn any_text_is_refused_or_gives_a_bounded_chord(chord in "[+ a-cé🚀]{0,24}|\\PC{0,12}") {
            if let Ok(keys) = parse_chord(&chord) {
                prop_assert!((1..=limits::CHORD_KEYS).contains(&keys.len()));
            }
        }
    }
}

//! Decides which chords a trace may show: shortcuts, and keys that type nothing. Any other key may be part of
//! a secret.

use agent_bridge_protocol::keys::{Key, parse_chord};

/// While one of these is down, other keys type nothing. The right Alt key is left out, because it is AltGr in
/// many layouts.
const SHORTCUT_MODIFIERS: [&str; 5] = ["Control_L", "Control_R", "Alt_L", "Super_L", "Super_R"];
const ALT_GR: [&str; 2] = ["Alt_R", "ISO_Level3_Shift"];
const SILENT_KEYS: &str = "Shift_L Shift_R Return KP_Enter Tab ISO_Left_Tab Escape BackSpace Delete Insert \
    Home End Prior Next Page_Up Page_Down Up Down Left Right Caps_Lock Num_Lock Scroll_Lock Print Pause Menu";

fn is_among<'a>(key: &Key, names: impl IntoIterator<Item = &'a str>) -> bool {
    matches!(key, Key::Name(name) if names.into_iter().any(|known| known.eq_ignore_ascii_case(name)))
}

fn is_silent(key: &Key) -> bool {
    let is_function_key = (1..=35).any(|number| is_among(key, [&*format!("F{number}")]));
    is_function_key || is_among(key, SILENT_KEYS.split(' ').chain(SHORTCUT_MODIFIERS).chain(ALT_GR))
}

/// Whether the chord is safe to show. `was_pressed` means that the press succeeded, so every name in it is a
/// real key. Otherwise a name could be any word, even a password.
pub fn types_nothing(chord: &str, was_pressed: bool) -> bool {
    let Ok(keys) = parse_chord(chord) else { return false };
    let shortcut_start = keys.iter().position(|key| is_among(key, SHORTCUT_MODIFIERS)).unwrap_or(keys.len());
    keys.iter().enumerate().all(|(index, key)| {
        let is_media_key = matches!(key, Key::Name(name) if name.starts_with("XF86"));
        is_silent(key)
            || (was_pressed && is_media_key)
            || (index > shortcut_start && (was_pressed || matches!(key, Key::Character(_))))
    })
}

/// Whether the chord has AltGr, with which a key types a character that only the keyboard layout knows.
pub fn has_alt_gr(chord: &str) -> bool {
    parse_chord(chord).is_ok_and(|keys| keys.iter().any(|key| is_among(key, ALT_GR)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_shortcuts_and_silent_keys_may_show() {
        let typing = "a 4 + KP_4 KP_Add shift+a shift+4 space eacute U20AC 0x34 dead_acute altgr+q ralt+e a+ctrl \
            a+b Tab+a F hunter2 ctrl+";
        for chord in typing.split(' ').chain([" "]) {
            assert!(!types_nothing(chord, true), "{chord}");
        }
        for chord in
            "ctrl+s Ctrl+Shift+T alt+4 super shift Return enter shift+Tab pgdn left F5 altgr".split(' ')
        {
            assert!(types_nothing(chord, true) && types_nothing(chord, false), "{chord}");
        }
    }

    #[test]
    fn another_name_shows_only_once_the_desktop_has_known_it() {
        for chord in ["ctrl+plus", "XF86AudioMute"] {
            assert!(types_nothing(chord, true) && !types_nothing(chord, false), "{chord}");
        }
    }
}

//! Recognises the stop shortcut even while an agent holds further modifiers. Mutter's own key binding would miss it
//! then.

use xkbcommon::xkb;

/// XKB's real modifiers, by their names in an accelerator.
const MODIFIERS: [(&str, u32); 6] = [
    ("shift", 1),
    ("control", 1 << 2),
    ("ctrl", 1 << 2),
    ("primary", 1 << 2),
    ("alt", 1 << 3),
    ("super", 1 << 6),
];

/// `accelerator` is as GSettings has it: `<Control><Super>Escape`.
pub fn matches(accelerator: &str, keysym: u32, modifiers: u32) -> bool {
    let (names, key) = accelerator.rsplit_once('>').unwrap_or(("", accelerator));
    let is_held = |name: &str| {
        MODIFIERS.iter().any(|(known, bit)| name.eq_ignore_ascii_case(known) && modifiers & bit != 0)
    };
    xkb::keysym_get_name(keysym.into()).eq_ignore_ascii_case(key)
        && names.split(['<', '>']).filter(|name| !name.is_empty()).all(is_held)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn further_modifiers_do_not_hide_the_shortcut_but_missing_ones_do() {
        let (escape, shortcut) = (xkb::Keysym::Escape.raw(), "<Control><Super>Escape");
        assert_eq!([68, 69, 4].map(|held| matches(shortcut, escape, held)), [true, true, false]);
        assert!(matches("<Alt>q", 'Q'.into(), 9) && matches("Pause", xkb::Keysym::Pause.raw(), 1));
        assert!(!matches(shortcut, 'a'.into(), 68) && !matches("", escape, 0));
    }
}

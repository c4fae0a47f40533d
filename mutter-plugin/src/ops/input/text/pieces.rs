//! Cuts a text into runs of characters and the keys between them.

use agent_bridge_protocol::{Error, ErrorKind, Result};
use xkbcommon::xkb::Keysym;

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Run(&'a str),
    /// A real key, and how many characters of the text it stands for.
    Key(Keysym, u32),
}

pub fn split(text: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let (piece, length) = match rest.as_bytes() {
            [] => return None,
            [b'\r', b'\n', ..] => (Piece::Key(Keysym::Return, 2), 2),
            [b'\r' | b'\n', ..] => (Piece::Key(Keysym::Return, 1), 1),
            [b'\t', ..] => (Piece::Key(Keysym::Tab, 1), 1),
            [b'\x08', ..] => (Piece::Key(Keysym::BackSpace, 1), 1),
            _ => {
                let end = rest.find(is_key).unwrap_or(rest.len());
                (Piece::Run(&rest[..end]), end)
            }
        };
        rest = &rest[length..];
        Some(piece)
    })
}

pub fn is_key(character: char) -> bool {
    matches!(character, '\r' | '\n' | '\t' | '\x08')
}

/// Refuses the text if any character is `refused`. The error gives its place, never the character,
/// which may be part of a password.
pub fn refuse_any(text: &str, refused: impl Fn(char) -> bool, reason: &str, hint: &str) -> Result<()> {
    let mut places =
        text.chars().enumerate().filter(|&(_, character)| !is_key(character) && refused(character));
    let Some((first, _)) = places.next() else { return Ok(()) };
    let others = match places.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    Err(Error::new(
        ErrorKind::Untypeable,
        format!("character {}{others} of the text: {reason}", first + 1),
        hint,
    ))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_line_ending_is_one_return() {
        let pieces: Vec<_> = split("é\r\n\n\rb\t").collect();
        let enter = |count| Piece::Key(Keysym::Return, count);
        assert_eq!(
            pieces,
            [Piece::Run("é"), enter(2), enter(1), enter(1), Piece::Run("b"), Piece::Key(Keysym::Tab, 1)]
        );
    }

    proptest! {
        #[test]
        fn the_pieces_account_for_every_character(text in "[a🚀\r\n\t\x08]{0,40}") {
            let count = |piece| match piece { Piece::Run(run) => run.chars().count(), Piece::Key(_, count) => count as usize };
            prop_assert_eq!(split(&text).map(count).sum::<usize>(), text.chars().count());
        }
    }
}

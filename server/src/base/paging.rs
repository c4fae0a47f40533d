//! Cutting long lists and texts into parts that fit one reply.

use agent_bridge_protocol::limits;
use serde_json::Value;

/// Leaves room for late changes.
const TEXT_BUDGET: usize = limits::RESULT_BYTES - 2_500;

/// As many of `items`, from `offset` on, as fit one reply, and a note if some are left.
pub fn page(items: impl Iterator<Item = Value>, offset: usize) -> (Vec<Value>, Option<String>) {
    let (mut shown, mut bytes) = (Vec::new(), 0);
    for item in items.skip(offset) {
        bytes += item.to_string().len() + 1;
        if bytes > TEXT_BUDGET && !shown.is_empty() {
            let note = format!("the list is cut; get the rest with offset: {}", offset + shown.len());
            return (shown, Some(note));
        }
        shown.push(item);
    }
    (shown, None)
}

/// The start of `text` that takes at most `budget` bytes in JSON.
pub fn fitting(text: &str, budget: usize) -> &str {
    let mut size = 0;
    let is_over = |character: char| {
        size += match character {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            ..' ' => 6,
            _ => character.len_utf8(),
        };
        size > budget
    };
    &text[..text.find(is_over).unwrap_or(text.len())]
}

/// The part of `text` from the byte `offset` on that fits `budget`, and the byte after it.
pub fn text_page(text: &str, offset: usize, budget: usize) -> (&str, usize) {
    let start = text.floor_char_boundary(offset);
    let part = fitting(&text[start..], budget);
    (part, start + part.len())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn cut_text_fits_its_budget_once_escaped() {
        let text = "é\"\u{1}\n".repeat(50);
        assert!((95..=102).contains(&json!(fitting(&text, 100)).to_string().len()));
    }

    #[test]
    fn a_long_list_is_cut_within_the_budget_and_continues_where_it_stopped() {
        let items = || (0..100).map(|index| json!([index, "x".repeat(400)]));
        let (first, note) = page(items(), 0);
        assert!(json!(first).to_string().len() <= TEXT_BUDGET + 1);
        assert!(note.unwrap().ends_with(&format!("offset: {}", first.len())));
        assert_eq!(page(items(), first.len()).0[0][0], first.len());
        assert_eq!(page(items(), 99).1, None);
    }
}

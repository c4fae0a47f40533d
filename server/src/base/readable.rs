//! Replies as lines for a person. Text from the screen is quoted, so it can neither pose as another
//! line nor steer the terminal.

use serde_json::{Map, Value};

pub fn render(data: &Map<String, Value>) -> String {
    let mut text = String::new();
    for (key, value) in data.iter().filter(|(_, value)| !value.is_null()) {
        match value {
            Value::Array(items)
                if items.iter().any(Value::is_object)
                    || ["notes", "changes", "late_changes", "regressions", "next", "would_change"]
                        .contains(&key.as_str()) =>
            {
                text += &format!("{key}:\n");
                items.iter().for_each(|item| text += &list_item(item));
            }
            // Its screen text is already quoted.
            Value::String(lines) if key == "outline" => text += &format!("{key}:\n{lines}\n"),
            // It is ours, and is there to be copied.
            Value::String(lines) if key == "config" => text += &format!("{key}:\n{}\n", lines.trim_end()),
            _ => text += &format!("{key}: {}\n", unbracketed(value)),
        }
    }
    text
}

/// A step's outline goes below it, where it can be read.
fn list_item(item: &Value) -> String {
    let mut rest = item.clone();
    let outline = rest.as_object_mut().and_then(|fields| fields.shift_remove("outline")).unwrap_or_default();
    let lines = outline.as_str().unwrap_or_default().lines().map(|line| format!("    {line}\n"));
    format!("  {}\n{}", unbracketed(&rest), lines.collect::<String>())
}

/// For text that stands alone on its line.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|it| if it.is_control() { it.escape_default().to_string() } else { it.to_string() })
        .collect()
}

fn unbracketed(value: &Value) -> String {
    match value {
        Value::String(text) => printable(text),
        Value::Object(fields) => {
            let shown = fields.iter().filter(|(_, value)| !value.is_null());
            shown.map(|(key, value)| format!("{key}={}", inline(value))).collect::<Vec<_>>().join(" ")
        }
        _ => inline(value),
    }
}

fn inline(value: &Value) -> String {
    let is_word =
        |text: &str| !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || "-_./+".contains(it));
    match value {
        Value::String(text) if is_word(text) => text.clone(),
        Value::String(text) => format!("{text:?}"),
        Value::Object(_) => format!("({})", unbracketed(value)),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        _ => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_hostile_title_stays_on_its_line() {
        let data =
            json!({ "count": 1, "gone": null, "windows": [{ "id": 3, "title": "a\n  id=4 \u{1b}[2J" }] });
        assert_eq!(
            super::render(data.as_object().unwrap()),
            "count: 1\nwindows:\n  id=3 title=\"a\\n  id=4 \\u{1b}[2J\"\n"
        );
    }
}

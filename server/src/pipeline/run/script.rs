//! The script language of `run`: `ctrl+s, wait(250ms), send("name"), Return`. Pure.
//!
//! No error quotes the script, which may hold a password.

use agent_bridge_protocol::{limits, tools};
use serde_json::{Value, json};

use super::MOST_STEPS;
use crate::base::failure::{Failure, Result};
use crate::base::text;

/// The size limit of a script: room for the longest typeable text with every character escaped, and as much
/// again.
const SCRIPT_BYTES: usize = 4 * limits::TEXT_BYTES;

const GRAMMAR: &str = "Actions are separated by commas: a key or chord, hold(KEY), release(KEY), send(\"text\"), \
    wait(250ms), click(REF), lclick, rclick, mclick, dblclick or move(x,y), drag(x0,y0,x1,y1), scroll(x,y,dy). \
    Text goes only inside send, and the comma key is called comma.";

/// Parses a script into tools and their arguments. If `window` is given, points are relative to it.
pub fn parse(script: &str, window: Option<&str>) -> Result<Vec<(&'static str, Value)>> {
    limits::check_size("script", script.len(), SCRIPT_BYTES, "bytes")?;
    let script = text::without_mark(script).trim();
    limits::check_size("the run", split(script).count(), MOST_STEPS, "steps")?;
    let parse_one = |(index, text): (usize, &str)| {
        action(text.trim(), window).map_err(|fault| {
            Failure::invalid(format!("action {index} {fault}"), GRAMMAR).with("action_index", index)
        })
    };
    split(script).enumerate().map(parse_one).collect()
}

/// Splits a script into actions, at the commas that are outside parentheses and quotes.
fn split(script: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(script);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = end_of_action(text);
        rest = text.get(end + 1..);
        Some(&text[..end])
    })
}

fn end_of_action(text: &str) -> usize {
    let (mut in_parentheses, mut in_quotes, mut is_escaped) = (false, false, false);
    for (index, character) in text.char_indices() {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' if in_quotes => is_escaped = true,
            '"' if in_parentheses => in_quotes = !in_quotes,
            _ if in_quotes => {}
            // A parenthesis opens arguments only after a verb. Elsewhere it is a key, as in ctrl+(.
            '(' => in_parentheses |= text[..index].trim_end().ends_with(char::is_alphabetic),
            ')' => in_parentheses = false,
            ',' if !in_parentheses => return index,
            _ => {}
        }
    }
    text.len()
}

type Parsed<T> = std::result::Result<T, &'static str>;

fn action(text: &str, window: Option<&str>) -> Parsed<(&'static str, Value)> {
    let Some((verb, rest)) =
        text.split_once('(').filter(|(verb, _)| verb.trim_end().ends_with(char::is_alphabetic))
    else {
        return key(text).map(|key| (tools::PRESS_KEY, json!({ "key": key })));
    };
    let inside = rest.strip_suffix(')').ok_or("does not end with its closing parenthesis")?.trim();
    let space = window.map(|_| "window");
    let click = |button: &str, count: u32| {
        numbers(inside).map(|[x, y]| {
            (
                tools::CLICK,
                json!({ "x": x, "y": y, "button": button, "count": count, "window": window, "space": space }),
            )
        })
    };
    match verb.trim().to_lowercase().as_str() {
        "hold" => key(inside).map(|key| (tools::PRESS_KEY, json!({ "key": key, "pressed": true }))),
        "release" => key(inside).map(|key| (tools::PRESS_KEY, json!({ "key": key, "pressed": false }))),
        "send" => unquoted(inside).map(|text| (tools::TYPE_TEXT, json!({ "text": text }))),
        "wait" => milliseconds(inside).map(|ms| (tools::WAIT, json!({ "ms": ms }))),
        "click" if inside.starts_with('"') => unquoted(inside).map(|name| (tools::CLICK_ELEMENT, json!({ "name": name }))),
        "click" if !inside.contains(',') => {
            let number: u64 = inside.trim_start_matches(['e', 'E']).parse().map_err(|_| "needs a ref such as e12")?;
            Ok((tools::CLICK_ELEMENT, json!({ "ref": format!("e{number}") })))
        }
        "click" | "lclick" => click("left", 1),
        "rclick" => click("right", 1),
        "mclick" => click("middle", 1),
        "dblclick" => click("left", 2),
        "move" => numbers(inside).map(|[x, y]| (tools::POINTER_MOVE, json!({ "x": x, "y": y, "window": window, "space": space }))),
        "drag" => numbers(inside).map(|[x0, y0, x1, y1]| {
            (tools::DRAG, json!({ "from_x": x0, "from_y": y0, "to_x": x1, "to_y": y1, "window": window, "space": space }))
        }),
        "scroll" => numbers(inside).map(|[x, y, dy]| (tools::SCROLL, json!({ "x": x, "y": y, "dy": dy, "window": window, "space": space }))),
        _ => Err("has an unknown verb"),
    }
}

fn key(text: &str) -> Parsed<&str> {
    match text {
        "" => Err("is empty"),
        _ if text.split('+').any(|name| name.trim().contains(char::is_whitespace)) => {
            Err("is neither a key nor a verb")
        }
        _ => Ok(text),
    }
}

fn numbers<const COUNT: usize>(inside: &str) -> Parsed<[f64; COUNT]> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let numbers: Option<Vec<_>> = inside.splitn(COUNT, ',').map(number).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or("does not have the numbers that its verb needs")
}

fn milliseconds(inside: &str) -> Parsed<f64> {
    let lower = inside.to_lowercase();
    let (digits, unit) = match (lower.strip_suffix("ms"), lower.strip_suffix('s')) {
        (Some(digits), _) => (digits, 1.0),
        (_, Some(digits)) => (digits, 1_000.0),
        _ => (lower.as_str(), 1.0),
    };
    let time =
        numbers(digits).ok().filter(|[time]| *time >= 0.0).ok_or("needs a time such as 250ms or 1.5s")?;
    // Wait at least 1 ms, because the wait tool takes zero to mean its default.
    Ok((time[0] * unit).round().max(1.0))
}

fn unquoted(inside: &str) -> Parsed<String> {
    const FAULT: &str = "needs one text in double quotes";
    let (mut characters, mut text) = (inside.strip_prefix('"').ok_or(FAULT)?.chars(), String::new());
    loop {
        text.push(match characters.next().ok_or(FAULT)? {
            '"' => return characters.next().is_none().then_some(text).ok_or(FAULT),
            '\\' => match characters.next() {
                Some(plain @ ('"' | '\\')) => plain,
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                _ => return Err("has an escape other than \\\" \\\\ \\n \\r \\t"),
            },
            plain => plain,
        });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn verbs_ignore_case_and_keys_stay_keys() {
        let steps = parse("Ctrl+(, HOLD(ctrl),\n wait(1.5s), Wait(0), click(E12), ctrl++", None).unwrap();
        let expected = [
            ("press_key", json!({ "key": "Ctrl+(" })),
            ("press_key", json!({ "key": "ctrl", "pressed": true })),
            ("wait", json!({ "ms": 1500.0 })),
            ("wait", json!({ "ms": 1.0 })),
            ("click_element", json!({ "ref": "e12" })),
            ("press_key", json!({ "key": "ctrl++" })),
        ];
        assert_eq!(steps, expected);
    }

    #[test]
    fn a_fault_names_its_action_and_quotes_nothing() {
        for bad in [
            "",
            "my secret",
            "send(secret)",
            "send(\"secret)",
            "send(\"a\" \"secret\")",
            "send(\"\\q\")",
            "lclick(1)",
            "wait(-1)",
            "move(nan,1)",
            "secret(1)",
        ] {
            let failure = parse(&format!("Return, {bad}"), None).unwrap_err();
            assert!(
                failure.details.to_json()["action_index"] == 1 && !failure.message.contains("secret"),
                "{bad}"
            );
        }
    }

    #[test]
    fn size_and_steps_are_limited_before_any_action_is_parsed() {
        let refusal = |script: String| parse(&script, None).unwrap_err().message;
        assert_eq!(refusal("?(".repeat(SCRIPT_BYTES)), format!("script has {} bytes", 2 * SCRIPT_BYTES));
        assert_eq!(refusal(format!("nonsense(){}", ",a".repeat(1_000_000))), "the run has 1000001 steps");
        assert_eq!(parse(&["a"; MOST_STEPS].join(","), None).unwrap().len(), MOST_STEPS);
    }

    #[test]
    fn the_longest_text_fits_a_script_even_when_all_of_it_is_escaped() {
        let steps = parse(&format!("ctrl+a, send(\"{}\")", "\\n".repeat(limits::TEXT_BYTES)), None).unwrap();
        assert_eq!(steps[1].1["text"].as_str().unwrap().len(), limits::TEXT_BYTES);
    }

    proptest! {
        #[test]
        fn any_text_survives_send(text in "[\\\\\",()a\\n é]*") {
            let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
            let steps = parse(&format!("a, send(\"{escaped}\"), b"), None).unwrap();
            prop_assert_eq!((steps.len(), &steps[1].1["text"]), (3, &json!(text)));
        }
    }
}

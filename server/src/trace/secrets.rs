//! Keeps typed text out of a trace, both where it was given and where the screen echoes it.

use serde_json::Value;

use crate::tools::Arguments;

const WITHHELD: &str = "(withheld)";
/// An echo is known by its start, since replies cut long texts. Shorter texts are everywhere by chance.
const ECHO_CHARS: std::ops::RangeInclusive<usize> = 4..=12;
const MOST_SECRETS: usize = 256;

/// What this process has typed, with each text's parameter.
#[derive(Default)]
pub struct Secrets(Vec<(String, String)>);

impl Secrets {
    /// Replaces what a tool types or copies with a parameter named after the line, and so any other
    /// argument that repeats an earlier text.
    pub fn parametrize(&mut self, given: &mut Arguments, line: usize, types: bool) {
        for (key, value) in given.iter_mut() {
            let Value::String(text) = value else { continue };
            if types && ["text", "base64"].contains(&key.as_str()) {
                let parameter = format!("${{{key}{line}}}");
                self.0.push((std::mem::replace(text, parameter.clone()), parameter));
            } else if ["name", "to_name", "text", "window", "title"].contains(&key.as_str()) {
                let is_repeated = |(typed, _): &&(String, String)| {
                    typed.trim().len() >= *ECHO_CHARS.start() && text.contains(typed.trim())
                };
                if let Some((typed, parameter)) =
                    self.0.iter().filter(is_repeated).max_by_key(|(typed, _)| typed.len())
                {
                    // With a Return after it, the parameter's value would not fit here.
                    let parameter =
                        if typed.trim() == typed { parameter.clone() } else { format!("${{{key}{line}}}") };
                    *text = text.replace(typed.trim(), &parameter);
                }
            }
        }
        self.0.drain(..self.0.len().saturating_sub(MOST_SECRETS));
    }

    fn is_echo(&self, text: &str) -> bool {
        let mut runs = self
            .0
            .iter()
            .flat_map(|(typed, _)| typed.split(|it: char| it.is_control() || "\"\\".contains(it)).take(64));
        runs.any(|run| {
            let start: String = run.trim().chars().take(*ECHO_CHARS.end()).collect();
            ECHO_CHARS.contains(&start.chars().count()) && text.contains(&start)
        })
    }

    /// Takes out the values of fields, and any other text that repeats what was typed.
    pub fn scrub(&self, result: &mut Value) {
        match result {
            Value::Object(fields) => {
                fields.retain(|key, _| !["readback", "text"].contains(&key.as_str()));
                let is_ours = |key: &str| {
                    ["effect", "code", "category", "method", "clicked_via", "set_via"].contains(&key)
                };
                fields.iter_mut().filter(|(key, _)| !is_ours(key)).for_each(|(_, value)| self.scrub(value));
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub(item)),
            Value::String(text) => {
                *text = text.lines().map(|line| self.scrubbed(line)).collect::<Vec<_>>().join("\n")
            }
            _ => {}
        }
    }

    fn scrubbed(&self, line: &str) -> String {
        let value_starts =
            [" = \"", ": \"", ": …\"", " ending \""].iter().filter_map(|mark| line.find(mark)).min();
        let kept = value_starts.map_or(line.to_owned(), |start| format!("{} {WITHHELD}", &line[..start]));
        if self.is_echo(&kept) { WITHHELD.to_owned() } else { kept }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tools::arguments;

    #[test]
    fn typed_text_leaves_arguments_values_and_echoes() {
        let mut secrets = Secrets::default();
        let (mut typing, mut click) =
            (arguments(json!({ "text": "hunter2" })), arguments(json!({ "name": "hunter2.txt" })));
        secrets.parametrize(&mut typing, 3, true);
        secrets.parametrize(&mut click, 4, false);
        assert_eq!([&typing["text"], &click["name"]], ["${text3}", "${text3}.txt"]);
        let mut result = json!({ "readback": "x", "changes": ["e1 textbox \"A\": \"\" -> \"x\"", "new text \"Hi hunter2\"", "e2 switch: off -> on"] });
        secrets.scrub(&mut result);
        assert_eq!(
            result,
            json!({ "changes": ["e1 textbox \"A\" (withheld)", "(withheld)", "e2 switch: off -> on"] })
        );
    }
}

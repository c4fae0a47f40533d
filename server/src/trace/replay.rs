//! Runs a trace, or a macro in the same form, again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{LINES, VERSION};
use crate::failure::{Failure, Result};
use crate::json_file;
use crate::tools::{self, Arguments, Call, Origin, Plan, Reply};

const KEYS: [&str; 9] = ["tool", "arguments", "v", "result", "error", "time", "ms", "picture", "comment"];
const FORM: &str =
    r#"Each line is one JSON object, such as {"tool": "press_key", "arguments": {"key": "Return"}}."#;

#[derive(clap::Args)]
pub struct Replay {
    /// A trace's folder, a file of JSON Lines, or - for stdin
    file: PathBuf,
    /// The text for ${NAME}
    #[arg(long = "param", value_name = "NAME=TEXT")]
    parameters: Vec<String>,
    /// Read parameters from a JSON object, which suits secret text
    #[arg(long, value_name = "FILE")]
    params_file: Option<PathBuf>,
}

struct Parameters {
    values: BTreeMap<String, String>,
    used: BTreeSet<String>,
}

impl Replay {
    pub async fn run(self, call: &Call) -> Result<Reply> {
        replay(&self.file, self.parameters()?, "run", call).await
    }

    fn parameters(&self) -> Result<Arguments> {
        let mut values = Arguments::new();
        if let Some(path) = &self.params_file {
            let unreadable = |why| {
                Failure::invalid(format!("cannot read {path:?}: {why}"), "Give one JSON object of texts.")
            };
            values = json_file::read(path).map_err(unreadable)?;
        }
        for given in &self.parameters {
            let (name, text) = given
                .split_once('=')
                .ok_or_else(|| Failure::invalid("a --param has no =", "Give --param NAME=TEXT."))?;
            values.insert(name.to_owned(), text.into());
        }
        Ok(values)
    }
}

/// `tool` is what the policy knows the whole by.
pub async fn replay(file: &Path, values: Arguments, tool: &str, call: &Call) -> Result<Reply> {
    let path = if file.is_dir() { file.join(LINES) } else { file.to_owned() };
    let text = json_file::read_text(&path)
        .map_err(|why| Failure::invalid(format!("cannot read {path:?}: {why}"), FORM))?;
    let (plan, skipped) = load(&text, values)?;
    let note = (!skipped.is_empty())
        .then(|| format!("lines {skipped:?} had failed when they were traced, and were left out"));
    Ok(plan.run(tool, call).await?.notes(note))
}

/// The plan, and the lines that are left out of it.
pub fn load(text: &str, values: Arguments) -> Result<(Plan, Vec<usize>)> {
    let as_text = |(name, value): (String, Value)| {
        (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    };
    let mut parameters =
        Parameters { values: values.into_iter().map(as_text).collect(), used: BTreeSet::new() };
    let (mut plan, mut skipped) = (Plan::default(), Vec::new());
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        // Files that were joined can have a BOM on any line.
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() || line.starts_with('#') || line.starts_with("//") {
            continue;
        }
        let origin = Origin::Line(number);
        match parse(line, &mut parameters).map_err(|failure| origin.mark(failure))? {
            Some((tool, arguments)) => plan.add(origin, &tool, arguments)?,
            None => skipped.push(number),
        }
    }
    if plan.len() == 0 {
        return Err(Failure::invalid("the file has no action to run", FORM));
    }
    match parameters.values.keys().find(|name| !parameters.used.contains(*name)) {
        Some(unused) => Err(tools::unknown("parameter", unused, parameters.used.iter().map(String::as_str))),
        None => Ok((plan, skipped)),
    }
}

/// None for an action that had failed.
fn parse(line: &str, parameters: &mut Parameters) -> Result<Option<(String, Arguments)>> {
    let fault = |message: &str| Failure::invalid(message, FORM);
    let mut fields: Arguments = serde_json::from_str(line)
        .map_err(|error| fault(&format!("it is not a JSON object, at column {}", error.column())))?;
    if let Some(key) = fields.keys().find(|key| !KEYS.contains(&key.as_str())) {
        return Err(tools::unknown("key", key, KEYS.into_iter()));
    }
    if fields.get("v").is_some_and(|version| version.as_u64().is_none_or(|version| version > VERSION)) {
        return Err(Failure::invalid(
            "its version is unknown",
            "Use the release that wrote it, or a newer one.",
        ));
    }
    if fields.contains_key("error") {
        return Ok(None);
    }
    let mut arguments = fields.shift_remove("arguments").unwrap_or_default();
    parameters.fill_in(&mut arguments)?;
    match (fields.shift_remove("tool"), arguments) {
        (Some(Value::String(tool)), arguments @ (Value::Object(_) | Value::Null)) => {
            Ok(Some((tool, tools::arguments(arguments))))
        }
        _ => Err(fault("it needs a tool's name, and its arguments as an object")),
    }
}

/// So that text which looks like a parameter is replayed as it was.
pub fn escape_parameters(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.replace("${", "$${"),
        Value::Array(items) => items.iter_mut().for_each(escape_parameters),
        _ => {}
    }
}

impl Parameters {
    fn fill_in(&mut self, value: &mut Value) -> Result<()> {
        match value {
            Value::String(text) => *text = self.expanded(text)?,
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.fill_in(item))?,
            Value::Object(fields) => fields.values_mut().try_for_each(|field| self.fill_in(field))?,
            _ => {}
        }
        Ok(())
    }

    fn expanded(&mut self, mut rest: &str) -> Result<String> {
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                (text, rest) = (text + before + "${", after);
                continue;
            }
            let hint = "Write a parameter as ${name}, and a plain ${ as $${.";
            let (name, after) =
                after.split_once('}').ok_or_else(|| Failure::invalid("a ${ is not closed", hint))?;
            let missing = || {
                Failure::invalid(
                    format!("the parameter {name:?} has no value"),
                    format!("Give --param {}=TEXT.", name.escape_debug()),
                )
            };
            (text, rest) = (text + before + self.values.get(name).ok_or_else(missing)?, after);
            self.used.insert(name.to_owned());
        }
        Ok(text + rest)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parameters(pairs: &[(&str, &str)]) -> Parameters {
        Parameters {
            values: pairs.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect(),
            used: BTreeSet::new(),
        }
    }

    #[test]
    fn a_value_is_not_expanded_again() {
        assert_eq!(parameters(&[("a", "${b}")]).expanded("<${a}> $${a} $5").unwrap(), "<${b}> ${a} $5");
    }

    #[test]
    fn a_bad_line_is_named_whatever_the_line_endings() {
        for ending in ["\n", "\r\n", "\r"] {
            let text = ["\u{feff}{\"tool\":\"wait\"}", "", "# note", "{\"tool\":\"wait\",}"].join(ending);
            assert_eq!(load(&text, Arguments::new()).err().unwrap().details["line"], 4);
        }
    }

    proptest! {
        #[test]
        fn traced_text_replays_as_it_was(text in "[${}a]*") {
            let mut value = Value::from(text.as_str());
            escape_parameters(&mut value);
            parameters(&[]).fill_in(&mut value).unwrap();
            prop_assert_eq!(value, text);
        }
    }
}

//! Runs a trace, or a macro in the same form, again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use agent_bridge_protocol::{limits, tools};
use serde_json::Value;

use super::run::{Origin, Plan};
use crate::base::failure::{Failure, Result};
use crate::base::reply::Reply;
use crate::base::{Arguments, json, json_object, naming, text};
use crate::tools::{Call, ToolList};
use crate::trace::{LINES, VERSION};

const KEYS: [&str; 9] = ["tool", "arguments", "v", "result", "error", "time", "ms", "picture", "comment"];
/// The size limit of the file, and also of all the text that parameters put into it.
const FILE_MIB: u64 = 64;
/// The most steps in a file. This is more than can run within the longest deadline.
const MOST_STEPS: usize = 100_000;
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

#[derive(Default)]
struct Parameters {
    values: BTreeMap<String, String>,
    used: BTreeSet<String>,
    /// The names of the parameters that have no value, in the order of their first use.
    missing: Vec<String>,
    bytes_filled_in: usize,
}

impl Replay {
    pub async fn run(self, call: &Call) -> Result<Reply> {
        replay(&self.file, self.parameters()?, tools::RUN, call).await
    }

    fn parameters(&self) -> Result<Arguments> {
        let mut values = Arguments::new();
        if let Some(path) = &self.params_file {
            let unreadable = |why| {
                Failure::invalid(format!("cannot read {path:?}: {why}"), "Give one JSON object of texts.")
            };
            values = json::read_object(path).map_err(unreadable)?;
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

/// Runs the steps in `file`. The policy judges the whole replay under the name `tool`.
pub async fn replay(file: &Path, values: Arguments, tool: &str, call: &Call) -> Result<Reply> {
    let path = if file.is_dir() { file.join(LINES) } else { file.to_owned() };
    let text = text::read(&path, FILE_MIB)
        .map_err(|why| Failure::invalid(format!("cannot read {path:?}: {why}"), FORM))?;
    let (plan, skipped) = load(&text, values, call.server.tools)?;
    let note = (!skipped.is_empty())
        .then(|| format!("lines {skipped:?} had failed when they were traced, and were left out"));
    Ok(plan.run(tool, call).await?.notes(note))
}

/// Parses a trace or macro. Returns its plan, and the numbers of the lines that are skipped because their
/// actions had failed.
pub fn load(text: &str, values: Arguments, tools: &'static ToolList) -> Result<(Plan, Vec<usize>)> {
    let mut parameters = Parameters::new(values)?;
    let (mut plan, mut skipped, mut first_incomplete) = (Plan::new(tools), Vec::new(), None);
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        // Files that were joined can have a BOM on any line.
        let line = text::without_mark(line).trim();
        if line.is_empty() || line.starts_with('#') || line.starts_with("//") {
            continue;
        }
        let origin = Origin::Line(number);
        match parse(line, &mut parameters).map_err(|failure| origin.mark(failure))? {
            // Once a parameter is missing, the rest of the file is read only to find the other missing ones.
            _ if !parameters.missing.is_empty() => first_incomplete = first_incomplete.or(Some(origin)),
            Some((tool, arguments)) => plan.add(origin, &tool, arguments)?,
            None => skipped.push(number),
        }
        limits::check_size("the file", plan.len() + skipped.len(), MOST_STEPS, "steps")?;
    }
    if let Some(origin) = first_incomplete {
        return Err(origin.mark(parameters.refuse_missing()));
    }
    if plan.len() == 0 {
        return Err(Failure::invalid("the file has no action to run", FORM));
    }
    match parameters.values.keys().find(|name| !parameters.used.contains(*name)) {
        Some(unused) => Err(naming::unknown("parameter", unused, parameters.used.iter().map(String::as_str))),
        None => Ok((plan, skipped)),
    }
}

/// Parses one line into a tool's name and arguments. Returns None if the action failed when it was traced.
fn parse(line: &str, parameters: &mut Parameters) -> Result<Option<(String, Arguments)>> {
    let fault = |message: &str| Failure::invalid(message, FORM);
    let mut fields = match json::parse(line.as_bytes()) {
        Ok(Value::Object(fields)) => fields,
        Ok(_) => return Err(fault("it is not a JSON object")),
        Err(json::Error::Syntax(error)) => {
            return Err(fault(&format!("it is not a JSON object, at column {}", error.column())));
        }
        Err(error) => return Err(fault(&error.to_string())),
    };
    if let Some(key) = fields.keys().find(|key| !KEYS.contains(&key.as_str())) {
        return Err(naming::unknown("key", key, KEYS.into_iter()));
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
            Ok(Some((tool, json_object(arguments))))
        }
        _ => Err(fault("it needs a tool's name, and its arguments as an object")),
    }
}

impl Parameters {
    fn new(given: Arguments) -> Result<Self> {
        let as_text = |(name, value): (String, Value)| {
            let text = match value {
                Value::String(text) => Some(text),
                Value::Bool(truth) => Some(truth.to_string()),
                value => json::number_text(&value),
            };
            let no_text = || {
                let hint = r#"Give it as a string, a number, true or false. An empty text is ""."#;
                Failure::invalid(format!("the parameter {name:?} is null, a list or an object"), hint)
            };
            Ok((name.clone(), text.ok_or_else(no_text)?))
        };
        Ok(Self { values: given.into_iter().map(as_text).collect::<Result<_>>()?, ..Self::default() })
    }

    fn refuse_missing(&self) -> Failure {
        let names = &self.missing;
        let message = match &names[..] {
            [only] => format!("the parameter {only:?} has no value"),
            _ => format!("{} parameters have no value: {}", names.len(), names.join(", ")),
        };
        let flags: Vec<_> =
            names.iter().map(|name| format!("--param {}=TEXT", name.escape_debug())).collect();
        Failure::invalid(message, format!("Give {}.", flags.join(" ")))
    }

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
            let value = self.values.get(name);
            if self.used.insert(name.to_owned()) && value.is_none() {
                self.missing.push(name.to_owned());
            }
            let value = value.map_or("", String::as_str);
            self.bytes_filled_in += value.len();
            limits::check_size(
                "the parameters' text",
                self.bytes_filled_in,
                (FILE_MIB << 20) as usize,
                "bytes",
            )?;
            limits::check_size("the file", self.used.len(), MOST_STEPS, "parameters")?;
            (text, rest) = (text + before + value, after);
        }
        Ok(text + rest)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::tools::{ToolSpec, keyboard, wait};
    use crate::trace::escape_parameters;

    fn tool_list() -> &'static ToolList {
        Box::leak(Box::new(ToolList(vec![
            ToolSpec::of::<keyboard::TypeText>(),
            ToolSpec::self_gated::<wait::Wait>(),
        ])))
    }

    fn parameters(pairs: &[(&str, &str)]) -> Parameters {
        Parameters {
            values: pairs.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect(),
            ..Parameters::default()
        }
    }

    fn refusal(text: &str, values: &str) -> Failure {
        load(text, json_object(json::parse(values.as_bytes()).unwrap()), tool_list()).err().unwrap()
    }

    #[test]
    fn all_missing_parameters_are_named_at_once() {
        let text = r#"{"tool":"type_text","arguments":{"text":"${who} ${given} ${what}"}}
            {"tool":"wait","arguments":{"ms":"${ms}"}}
            {"tool":"type_text","arguments":{"text":"${who}"}}"#;
        let failure = refusal(text, r#"{"given":1}"#);
        assert_eq!(failure.message, "line 1: 3 parameters have no value: who, what, ms");
        assert_eq!(failure.hint(), "Give --param who=TEXT --param what=TEXT --param ms=TEXT.");
    }

    #[test]
    fn a_parameter_is_text_as_it_was_written_and_null_is_none() {
        let given = json::parse(br#"{"a":12.50,"b":1e3,"c":true}"#).unwrap();
        let mut parameters = Parameters::new(json_object(given)).unwrap();
        assert_eq!(parameters.expanded("${a} ${b} ${c}").unwrap(), "12.50 1e3 true");
        assert!(refusal("", r#"{"a":null}"#).message.contains(r#""a" is null"#));
    }

    #[test]
    fn parameters_cannot_multiply_a_small_file() {
        let text = format!(r#"{{"tool":"type_text","arguments":{{"text":"{}"}}}}"#, "${a}".repeat(1_000));
        let failure = refusal(&text, &format!(r#"{{"a":"{}"}}"#, "b".repeat(1 << 20)));
        assert!(failure.message.contains("the parameters' text has"), "{}", failure.message);
    }

    #[test]
    fn a_value_is_not_expanded_again() {
        assert_eq!(parameters(&[("a", "${b}")]).expanded("<${a}> $${a} $5").unwrap(), "<${b}> ${a} $5");
    }

    #[test]
    fn a_bad_line_is_named_whatever_the_line_endings() {
        for ending in ["\n", "\r\n", "\r"] {
            let text = ["\u{feff}{\"tool\":\"wait\"}", "", "# note", "{\"tool\":\"wait\",}"].join(ending);
            assert_eq!(
                load(&text, Arguments::new(), tool_list()).err().unwrap().details.to_json()["line"],
                4
            );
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

//! A tool as a subcommand: each argument is a flag, and the main ones can also be given as plain words.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use serde_json::Value;

use super::{help, positionals};
use crate::base::failure::{Failure, Result};
use crate::base::{Arguments, json};
use crate::tools::ToolSpec;
use crate::tools::schema::{self, Schema};

const ARGUMENTS_FILE: &str = "args-file";
/// The words that count as the value of a switch such as `--marks`, even if the tool will refuse them. Any
/// other word after a switch is a positional argument.
const TRUTHS: [&str; 8] = ["true", "false", "1", "0", "yes", "no", "on", "off"];

pub fn subcommand(tool: &ToolSpec) -> Command {
    let mut command = help::describe_tool(Command::new(tool.name), tool);
    if tool.name.contains('_') {
        command = command.alias(tool.name.replace('_', "-"));
    }
    let from_file = Arg::new(ARGUMENTS_FILE)
        .long(ARGUMENTS_FILE)
        .value_name("FILE")
        .value_parser(value_parser!(PathBuf))
        .help("Read arguments from a JSON object in FILE, or - for stdin; flags override them");
    let flags = schema::properties(&tool.schema)
        .map(|(name, property)| flag(name, property, schema::is_required(&tool.schema, name)));
    command.args(positionals::of(tool)).args(flags).arg(from_file)
}

/// Makes the flag for one argument. Values stay strings, and are checked and converted later, as they are for
/// MCP.
fn flag(name: &str, property: &Schema, required: bool) -> Arg {
    let description = property.get("description").and_then(Value::as_str).unwrap_or_default();
    let help = format!("{description}{}", if required { " (required)" } else { "" });
    let mut flag = Arg::new(name.to_owned()).long(name.replace('_', "-")).help(help.trim().to_owned());
    if name.contains('_') {
        flag = flag.alias(name.to_owned());
    }
    let value_name = match (schema::choices(property), schema::kind(property)) {
        (Some(choices), _) => {
            let choices = PossibleValuesParser::new(choices.into_iter().map(str::to_owned));
            return flag.value_name(name.to_uppercase()).value_parser(choices).ignore_case(true);
        }
        (_, "boolean") => return flag.value_name("true|false").num_args(0..=1).default_missing_value("true"),
        (_, "object") if schema::properties(property).next().is_some() => {
            schema::properties(property).map(|(field, _)| field).collect::<Vec<_>>().join(",")
        }
        (_, "object") => "JSON".to_owned(),
        (_, "array") => return flag.value_name("ITEM").action(ArgAction::Append),
        (_, "string") => "TEXT".to_owned(),
        (_, kind) => kind.to_uppercase(),
    };
    flag.value_name(value_name).allow_hyphen_values(true)
}

pub fn arguments(tool: &ToolSpec, matches: &ArgMatches) -> Result<Arguments> {
    let mut flags = Arguments::new();
    let mut words = positionals::given(tool, matches);
    for (name, property) in schema::properties(&tool.schema) {
        let values: Vec<_> = matches.get_many::<String>(name).into_iter().flatten().cloned().collect();
        let value = match &values[..] {
            [] => continue,
            // In `screenshot --marks shot.png`, clap takes the file for the switch's value.
            [word]
                if schema::kind(property) == "boolean" && !TRUTHS.contains(&word.to_lowercase().as_str()) =>
            {
                words.push((matches.index_of(name).unwrap_or_default(), word.clone()));
                true.into()
            }
            [only] => only.as_str().into(),
            _ => values.into(),
        };
        flags.insert(name.to_owned(), value);
    }
    words.sort();
    let mut arguments =
        matches.get_one::<PathBuf>(ARGUMENTS_FILE).map(read_arguments).transpose()?.unwrap_or_default();
    arguments.extend(flags);
    positionals::assign(tool, words.into_iter().map(|(_, word)| word), &mut arguments)?;
    Ok(arguments)
}

fn read_arguments(path: &PathBuf) -> Result<Arguments> {
    json::read_object(path).map_err(|why| {
        Failure::invalid(
            format!("cannot read {path:?}: {why}"),
            "Give a file with one JSON object, in UTF-8.",
        )
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::frontends::cli;
    use crate::registry;

    fn read(line: &str) -> Result<Value> {
        let matches =
            cli::command().try_get_matches_from(shlex::split(&format!("bridge {line}")).unwrap()).unwrap();
        let (name, flags) = matches.subcommand().unwrap();
        arguments(registry::find(name)?, flags).map(Value::Object)
    }

    #[test]
    fn plain_words_fill_the_main_arguments_that_no_flag_gave() {
        for (line, expected) in [
            (
                "launch_app 'Text Editor' a.txt b.txt",
                json!({ "app": "Text Editor", "files": ["a.txt", "b.txt"] }),
            ),
            ("click 10 -20 --count 2", json!({ "x": "10", "y": "-20", "count": "2" })),
            ("click_element Save --json", json!({ "name": "Save" })),
            ("click_element e12", json!({ "ref": "e12" })),
            ("set_value E12 e12", json!({ "name": "E12", "text": "e12" })),
            ("set_value --ref e3 hello", json!({ "ref": "e3", "text": "hello" })),
            ("move_window --id 4 10 20", json!({ "id": "4", "x": "10", "y": "20" })),
            ("type_text -- --headless", json!({ "text": "--headless" })),
            ("screenshot --marks a.png", json!({ "marks": true, "save_path": "a.png" })),
            ("press_key --pressed false shift", json!({ "pressed": "false", "key": "shift" })),
        ] {
            assert_eq!(read(line).unwrap(), expected, "{line}");
        }
    }

    #[test]
    fn a_word_with_no_argument_left_for_it_is_refused() {
        for line in
            ["type_text --text a b", "click_element --ref e1 Save", "list_windows --include-popups maybe"]
        {
            assert!(read(line).unwrap_err().message.contains("one word too many"), "{line}");
        }
    }
}

//! A tool as a subcommand: each argument is a flag.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use serde_json::Value;

use crate::failure::{Failure, Result};
use crate::json_file;
use crate::tools::schema::{self, Schema};
use crate::tools::{Arguments, Entry};

const ARGUMENTS_FILE: &str = "args-file";

pub fn subcommand(tool: &Entry) -> Command {
    let summary = tool.description.split_inclusive(". ").next().unwrap_or_default().trim_end();
    let mut command = Command::new(tool.name).about(summary.to_owned()).long_about(tool.description.clone());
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
    command.args(flags).arg(from_file)
}

/// Values stay strings: the registry checks and converts them, as it does for MCP.
fn flag(name: &str, property: &Schema, required: bool) -> Arg {
    let description = property.get("description").and_then(Value::as_str).unwrap_or_default();
    let help = format!("{description}{}", if required { " (required)" } else { "" });
    let mut flag = Arg::new(name.to_owned()).long(name.replace('_', "-")).help(help.trim().to_owned());
    if name.contains('_') {
        flag = flag.alias(name.to_owned());
    }
    let value_name = match (schema::choices(property), schema::kind(property)) {
        (Some(choices), _) => choices.join("|"),
        (_, "boolean") => return flag.value_name("true|false").num_args(0..=1).default_missing_value("true"),
        (_, "object") => schema::properties(property).map(|(field, _)| field).collect::<Vec<_>>().join(","),
        (_, "array") => return flag.value_name("item").action(ArgAction::Append),
        (_, kind) => kind.to_owned(),
    };
    flag.value_name(value_name).allow_hyphen_values(true)
}

pub fn arguments(tool: &Entry, matches: &ArgMatches) -> Result<Arguments> {
    let mut arguments =
        matches.get_one::<PathBuf>(ARGUMENTS_FILE).map(read_arguments).transpose()?.unwrap_or_default();
    for (name, _) in schema::properties(&tool.schema) {
        let mut values: Vec<_> = matches
            .get_many::<String>(name)
            .into_iter()
            .flatten()
            .map(|value| Value::from(value.as_str()))
            .collect();
        match values.len() {
            0 => None,
            1 => arguments.insert(name.to_owned(), values.remove(0)),
            _ => arguments.insert(name.to_owned(), values.into()),
        };
    }
    Ok(arguments)
}

fn read_arguments(path: &PathBuf) -> Result<Arguments> {
    json_file::read(path).map_err(|why| {
        Failure::invalid(
            format!("cannot read {path:?}: {why}"),
            "Give a file with one JSON object, in UTF-8.",
        )
    })
}

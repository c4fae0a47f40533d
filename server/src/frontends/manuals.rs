//! Documents that are made from the registry and the command line's own definition.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::builder::PossibleValue;
use clap::{Arg, Subcommand};
use clap_mangen::roff::{Roff, bold, roman};
use serde_json::Value;

use super::{cli, help};
use crate::registry::REGISTRY;
use crate::tools::schema::{self, Schema};

const PROGRAM: &str = env!("CARGO_PKG_NAME");

#[derive(Subcommand)]
pub enum Manual {
    /// Print a shell's completions
    Completions {
        /// The shell to print them for
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
    /// Print every tool and its arguments, as Markdown
    Reference,
    /// Print a SKILL.md that teaches an agent the command line
    Skill,
}

impl Manual {
    pub fn print(self) -> ExitCode {
        let mut text = Vec::new();
        let made = match self {
            Self::Completions { shell } => {
                clap_complete::generate(shell, &mut cli::command(), PROGRAM, &mut text);
                // For bash, clap_complete spells a name with hyphens in two ways, and so never finds a subcommand.
                text = String::from_utf8_lossy(&text)
                    .replace(&PROGRAM.replace('-', "__subcmd__"), &PROGRAM.replace('-', "__"))
                    .into();
                Ok(())
            }
            Self::Man => man_page(&mut text),
            Self::Reference => text.write_all(reference().as_bytes()),
            Self::Skill => text.write_all(include_bytes!("SKILL.md")),
        };
        match made.and_then(|()| io::stdout().write_all(&text)) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => ExitCode::FAILURE,
            _ => ExitCode::SUCCESS,
        }
    }
}

/// One page for all the commands.
fn man_page(page: &mut Vec<u8>) -> io::Result<()> {
    let man = clap_mangen::Man::new(cli::command());
    man.render_title(page)?;
    man.render_name_section(page)?;
    man.render_synopsis_section(page)?;
    let mut examples = Roff::new();
    examples.control("SH", ["EXAMPLES"]);
    for (words, meaning) in help::EXAMPLES {
        examples.control("TP", []).text([bold(format!("{PROGRAM} {words}"))]).text([roman(meaning)]);
    }
    page.write_all(examples.to_roff().as_bytes())?;
    man.render_options_section(page)?;
    writeln!(page, ".SH COMMANDS\nThe options and limits above go before or after any command.")?;
    cli::command().get_subcommands().try_for_each(|command| man_section(command, "", page))
}

/// Returns an argument as it is written on a command line: `--name TEXT`, or `NAME`.
fn usage(flag: &Arg) -> String {
    let value = flag.get_value_names().and_then(<[_]>::first).map_or(flag.get_id().as_str(), |name| name);
    match flag.get_long() {
        Some(long) if flag.get_action().takes_values() => format!("--{long} {value}"),
        Some(long) => format!("--{long}"),
        None => value.to_uppercase(),
    }
}

fn meaning(flag: &Arg) -> String {
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
    let choices = flag.get_possible_values();
    match choices.iter().map(PossibleValue::get_name).collect::<Vec<_>>().join(", ") {
        choices if choices.is_empty() || !flag.get_action().takes_values() => format!("{help} "),
        choices => format!("{help} [possible values: {choices}]"),
    }
}

fn man_section(command: &clap::Command, parent: &str, page: &mut Vec<u8>) -> io::Result<()> {
    let (name, mut section) = (format!("{parent}{}", command.get_name()), Roff::new());
    let about = command.get_before_help().or(command.get_about()).map(ToString::to_string);
    section.control("SS", [name.as_str()]).text([roman(about.unwrap_or_default())]);
    // Skip the flags that have a help heading. Those are the limits, which the page lists only once.
    let own = command.get_arguments().filter(|flag| !flag.is_hide_set() && flag.get_help_heading().is_none());
    for flag in own {
        section.control("TP", []).text([bold(usage(flag))]).text([roman(meaning(flag))]);
    }
    page.write_all(section.to_roff().as_bytes())?;
    command.get_subcommands().try_for_each(|inner| man_section(inner, &format!("{name} "), page))
}

fn kind(property: &Schema) -> String {
    let range = match ["minimum", "maximum"].map(|bound| property.get(bound)) {
        [Some(least), Some(most)] => format!(", {least} to {most}"),
        _ => String::new(),
    };
    let fields =
        |schema: &Schema| schema::properties(schema).map(|(name, _)| name).collect::<Vec<_>>().join(", ");
    match (schema::choices(property), property.get("items").and_then(Value::as_object)) {
        (Some(choices), _) => choices.join(", "),
        (_, Some(item)) => format!("list of {}", kind(item)),
        _ if schema::kind(property) == "object" => format!("{{{}}}", fields(property)),
        _ => format!("{}{range}", schema::kind(property)),
    }
}

fn reference() -> String {
    let mut text = format!(
        "# Tool reference\n\nMade by `{PROGRAM} reference`. [Tools](tools.md) has the replies and errors.\n"
    );
    for tool in REGISTRY.iter() {
        text += &format!("\n## {}\n\n{}\n", tool.name, tool.description);
        if let Some(set) = tool.opt_in {
            text += &format!("\nIn the opt-in toolset `{}`.\n", set);
        }
        for (index, (name, property)) in schema::properties(&tool.schema).enumerate() {
            if index == 0 {
                text += "\n| Argument | Takes | Meaning |\n|---|---|---|\n";
            }
            let required = if schema::is_required(&tool.schema, name) { " (required)" } else { "" };
            let meaning = property.get("description").and_then(Value::as_str).unwrap_or_default();
            text += &format!("| `{name}`{required} | {} | {meaning} |\n", kind(property));
        }
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_man_page_and_the_completions_describe_every_tool() {
        let letters = |text: &[u8]| {
            text.iter().copied().filter(u8::is_ascii_alphabetic).map(char::from).collect::<String>()
        };
        let (mut man, mut fish) = (Vec::new(), Vec::new());
        super::man_page(&mut man).unwrap();
        clap_complete::generate(clap_complete::Shell::Fish, &mut super::cli::command(), "bridge", &mut fish);
        let (man, fish) = (letters(&man), letters(&fish));
        for tool in super::REGISTRY.iter() {
            let (name, start) = (letters(tool.name.as_bytes()), &letters(tool.description.as_bytes())[..8]);
            assert!(man.contains(&format!("SS{name}{start}")), "{name}");
            assert!(fish.contains(&format!("a{name}d{start}")), "{name}");
        }
    }

    #[test]
    fn the_published_reference_is_the_registry_s() {
        let published = include_str!("../../../docs/reference.md");
        assert!(super::reference() == published, "run: gnome-agent-bridge reference >docs/reference.md");
    }
}

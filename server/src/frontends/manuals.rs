//! Documents that are made from the registry and the command line's own definition.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Subcommand, ValueEnum};
use serde_json::Value;

use super::cli;
use crate::tools::REGISTRY;
use crate::tools::schema::{self, Schema};

const PROGRAM: &str = env!("CARGO_PKG_NAME");

#[derive(Subcommand)]
pub enum Manual {
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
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
    man.render_options_section(page)?;
    writeln!(page, ".SH COMMANDS")?;
    cli::command().get_subcommands().try_for_each(|command| man_section(command, "", page))
}

fn man_section(command: &clap::Command, parent: &str, page: &mut Vec<u8>) -> io::Result<()> {
    use clap_mangen::roff::{Roff, bold, roman};

    let (name, mut section) = (format!("{parent}{}", command.get_name()), Roff::new());
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string);
    section.control("SS", [name.as_str()]).text([roman(about.unwrap_or_default())]);
    for flag in
        command.get_arguments().filter(|flag| !flag.is_hide_set() && flag.get_help_heading().is_none())
    {
        let value =
            flag.get_value_names().and_then(<[_]>::first).filter(|_| flag.get_action().takes_values());
        let usage = [flag.get_long().map(|long| format!("--{long}")), value.map(ToString::to_string)];
        section.control("TP", []).text([bold(usage.into_iter().flatten().collect::<Vec<_>>().join(" "))]);
        section.text([roman(
            flag.get_help().map(ToString::to_string).filter(|help| !help.is_empty()).unwrap_or(" ".into()),
        )]);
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
        if let Some(set) = tool.opt_in.and_then(|set| set.to_possible_value()) {
            text += &format!("\nIn the opt-in toolset `{}`.\n", set.get_name());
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
    fn the_published_reference_is_the_registry_s() {
        let published = include_str!("../../../docs/reference.md");
        assert!(super::reference() == published, "run: gnome-agent-bridge reference >docs/reference.md");
    }
}

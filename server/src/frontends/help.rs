//! What `--help` says, and in which order.

use clap::Command;
use clap::builder::styling::Style;

use crate::registry;
use crate::tools::ToolSpec;

const EVERYDAY: [&str; 10] = [
    "launch_app",
    "list_windows",
    "ui_tree",
    "click_element",
    "set_value",
    "type_text",
    "press_key",
    "read_text",
    "screenshot",
    "run",
];

/// Each is the program's arguments, and what they do.
pub const EXAMPLES: [(&str, &str); 6] = [
    ("launch_app Calculator", "start it, and list its controls"),
    ("type_text '6*7'", "type into the focused window"),
    ("click_element =", "click a control by its name"),
    ("screenshot shot.png", "save a picture of the desktop"),
    ("setup --client claude-code", "give these tools to an MCP client"),
    ("click_element --help", "see one command's arguments"),
];

const HEADING: Style = Style::new().bold().underline();
const LITERAL: Style = Style::new().bold();

/// Sets a tool's help text. The list of commands shows the description's first clause, and the tool's own
/// help shows all of it.
pub fn describe_tool(command: Command, tool: &ToolSpec) -> Command {
    let text = tool.description.as_str();
    let end = [". ", "; ", ": "].iter().filter_map(|mark| text.find(mark)).min().unwrap_or(text.len());
    command
        .about(text[..end].trim_end_matches('.').to_owned())
        .before_help(text.to_owned())
        .help_template("{before-help}{usage-heading} {usage}\n\n{all-args}")
}

/// Groups the commands in `--help`. clap can only put them in one list, and there are more than fifty.
pub fn with_grouped_commands(program: Command) -> Command {
    let is_everyday = |command: &&Command| EVERYDAY.contains(&command.get_name());
    let where_tool = |wanted: fn(Option<&ToolSpec>) -> bool| {
        let commands = program.get_subcommands().filter(|command| !is_everyday(command));
        commands.filter(move |command| wanted(registry::find(command.get_name()).ok()))
    };
    let name = program.get_name();
    let examples = EXAMPLES.map(|(words, meaning)| format!("  {name} {words:<28} # {meaning}\n"));
    let sections = [
        list("Everyday commands", EVERYDAY.iter().filter_map(|name| program.find_subcommand(name))),
        format!("{HEADING}Example:{HEADING:#}\n{}", examples.concat()),
        list("Setup and utilities", where_tool(|tool| tool.is_none())),
        list("More tools", where_tool(|tool| tool.is_some_and(|tool| tool.opt_in.is_none()))),
        list(
            "Tools that an MCP client gets only with --tools",
            where_tool(|tool| tool.is_some_and(|tool| tool.opt_in.is_some())),
        ),
        format!("{HEADING}Options, before or after the command:{HEADING:#}\n"),
    ];
    let template = format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}{{options}}", sections.join("\n"));
    program.help_template(template)
}

fn list<'a>(heading: &str, commands: impl Iterator<Item = &'a Command>) -> String {
    let commands: Vec<_> = commands.collect();
    let width = commands.iter().map(|command| command.get_name().len()).max().unwrap_or_default();
    let line = |command: &Command| {
        let about = command.get_about().map(ToString::to_string).unwrap_or_default();
        format!("  {LITERAL}{:<width$}{LITERAL:#}  {about}\n", command.get_name())
    };
    format!("{HEADING}{heading}:{HEADING:#}\n{}", commands.into_iter().map(line).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frontends::cli;

    #[test]
    fn the_help_leads_with_everyday_commands_and_describes_every_command() {
        let help = cli::command().render_help().to_string();
        let listed: Vec<_> =
            help.lines().filter_map(|line| line.strip_prefix("  ")?.split_once(' ')).collect();
        assert!(listed.iter().map(|(name, _)| name).take(EVERYDAY.len()).eq(&EVERYDAY));
        for command in cli::command().get_subcommands() {
            let lines: Vec<_> = listed.iter().filter(|(name, _)| *name == command.get_name()).collect();
            assert!(matches!(lines[..], [(_, about)] if !about.trim().is_empty()), "{}", command.get_name());
        }
    }

    #[test]
    fn a_tool_s_own_help_begins_with_its_whole_description() {
        for tool in crate::registry::REGISTRY.iter() {
            let help = cli::command().try_get_matches_from(["bridge", tool.name, "--help"]).unwrap_err();
            assert!(help.to_string().starts_with(&tool.description), "{}", tool.name);
        }
    }

    #[test]
    fn every_flag_and_word_of_every_command_is_described() {
        let mut commands = vec![cli::command()];
        while let Some(command) = commands.pop() {
            for flag in command.get_arguments() {
                let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
                assert!(!help.is_empty(), "{} {}", command.get_name(), flag.get_id());
            }
            commands.extend(command.get_subcommands().cloned());
        }
    }

    #[test]
    fn the_examples_parse() {
        for (words, _) in EXAMPLES {
            let parsed =
                cli::command().try_get_matches_from(shlex::split(&format!("bridge {words}")).unwrap());
            assert!(parsed.err().is_none_or(|error| !error.use_stderr()), "{words}");
        }
    }
}

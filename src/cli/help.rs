//! The list of commands in `--help`, grouped by task. clap can only list them in one block.

use clap::Command;

/// That of a small terminal, in columns.
const WIDTH: usize = 80;

/// It reaches the start of a command's description.
const INDENT: &str = "               ";

struct HelpSection {
    heading: &'static str,
    commands: &'static [&'static str],
}

const TASKS: [HelpSection; 6] = [
    HelpSection {
        heading: "Get results",
        commands: &["capture", "wrap", "run"],
    },
    HelpSection {
        heading: "Look",
        commands: &[
            "summary", "list", "families", "show", "diff", "explain", "features", "can-use",
            "runs", "check",
        ],
    },
    HelpSection {
        heading: "Decide",
        commands: &["mark", "merge", "split", "family", "undo", "marks"],
    },
    HelpSection {
        heading: "Investigate",
        commands: &[
            "investigate",
            "diagnose",
            "workaround",
            "reduce",
            "rerun",
            "recheck",
        ],
    },
    HelpSection {
        heading: "Report",
        commands: &["report", "answer", "recipe"],
    },
    HelpSection {
        heading: "Set up",
        commands: &["init", "doctor", "completions", "man"],
    },
];

pub fn with_grouped_commands(program: Command) -> Command {
    let mut listing = String::new();
    for task in &TASKS {
        listing += &format!("{}:\n", task.heading);
        for name in task.commands {
            let about = program.find_subcommand(name).and_then(Command::get_about);
            let about = about.map(ToString::to_string).unwrap_or_default();
            let line = format!("  {name:<11}  {about}");

            let layout = textwrap::Options::new(WIDTH).subsequent_indent(INDENT);
            listing += &textwrap::fill(&line, layout);
            listing.push('\n');
        }
        listing.push('\n');
    }

    program.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}Arguments:\n{{positionals}}\n\nOptions:\n{{options}}{{after-help}}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::CommandFactory;
    use itertools::Itertools;

    #[test]
    fn every_command_belongs_to_one_task() {
        let program = crate::cli::Cli::command();
        let shown = program
            .get_subcommands()
            .filter(|command| !command.is_hide_set());
        let grouped = TASKS.iter().flat_map(|task| task.commands).copied();

        assert_eq!(
            shown.map(Command::get_name).sorted().collect_vec(),
            grouped.sorted().collect_vec()
        );
    }
}

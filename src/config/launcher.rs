//! How a site runs a script on a GPU node, and what we know of the usual schedulers.

use crate::{model::Build, text};
use std::collections::HashMap;

/// The user's command templates.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Launcher {
    /// Runs `{script}`. It has to wait for the job.
    pub command: String,
    /// Cancels `{job}`.
    pub cancel: Option<String>,
    /// Options that keep a job off `{node}`. They go before the script.
    pub other_node: Option<String>,
    /// The path of offtriage on the node, if ours is out of reach there or of another architecture.
    pub offtriage: Option<String>,
}

/// What a launcher of one scheduler needs, unless the user says otherwise.
#[derive(serde::Deserialize)]
struct Scheduler {
    cancel: String,
    other_node: Option<String>,
    /// The options without which it does not wait for its job.
    wait_options: Option<String>,
}

impl Launcher {
    /// The shell line that starts a script, whose path is quoted already.
    pub fn line(&self, script: &str, avoided_node: Option<&str>) -> String {
        let mut line = self.command.clone();
        let option = match (&self.other_node, avoided_node) {
            (Some(template), Some(node)) => template.replace("{node}", &text::quote(node)),
            _ => String::new(),
        };

        // Unless the template gives the option a place, it goes just before the script.
        if line.contains("{other_node}") {
            line = line.replace("{other_node}", &option);
        } else if !option.is_empty()
            && let Some(script) = regex::regex!(r"(?:bash )?\{script\}").find(&self.command)
        {
            line.insert_str(script.start(), &format!("{option} "));
        }
        line.replace("{script}", script)
    }

    /// Advice for a launcher that has ended too soon.
    pub fn how_to_wait(&self) -> Option<String> {
        let (program, scheduler) = self.scheduler()?;
        Some(format!("`{program}` needs {}", scheduler.wait_options?))
    }

    /// The first scheduler that the command names, perhaps after `module load` or the like.
    fn scheduler(&self) -> Option<(String, Scheduler)> {
        let mut known: HashMap<String, Scheduler> =
            toml::from_str(include_str!("schedulers.toml")).expect("a valid built-in file");

        let parsed = Build::parse(&self.command);
        let commands = parsed.commands.iter().filter(|command| {
            command
                .arguments
                .first()
                .is_some_and(|word| word.written != "module")
        });
        let mut words = commands.flat_map(|command| &command.arguments);
        words.find_map(|word| known.remove_entry(text::base_name(&word.written)))
    }

    /// Fills in what the user left out, if the command is that of a scheduler that we know.
    pub(super) fn with_defaults(self) -> Self {
        let Some((program, scheduler)) = self.scheduler() else {
            return self;
        };

        // A queued job can be cancelled only by its id, which `flux run` prints only if asked to.
        let is_verbose = self
            .command
            .split_whitespace()
            .any(|word| word.starts_with("-v") || word == "--verbose");
        let mut command = self.command;
        if program == "flux" && !is_verbose {
            command = command.replacen("flux run ", "flux run -v ", 1);
        }

        Self {
            command,
            cancel: self.cancel.or(Some(scheduler.cancel)),
            other_node: self.other_node.or(scheduler.other_node),
            offtriage: self.offtriage,
        }
    }
}

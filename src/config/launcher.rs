//! How a site runs a script on a GPU node, and what we know of the usual schedulers.

use crate::text;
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

    /// Fills in what the user left out, if the command is that of a scheduler that we know.
    pub(super) fn with_defaults(self) -> Self {
        let mut words = self.command.split_whitespace();
        let first_word = words.find(|word| !word.contains('=')).unwrap_or_default();
        let program = &*text::base_name(first_word).to_owned();
        let mut known: HashMap<String, Scheduler> =
            toml::from_str(include_str!("schedulers.toml")).expect("a valid built-in file");
        let Some(scheduler) = known.remove(program) else {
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

//! The shell lines of a run, and how they are made to work on a copy of the program.

use super::Build;
use crate::text::{self, OrEmpty};
use itertools::Itertools;

/// The shell lines that built and ran the program. `{source}` stands for the source file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Commands {
    pub setup: Vec<String>,
    pub build: Option<String>,
    pub run: Option<String>,
    /// For a captured build that has failed: the command that was to run its program.
    pub run_once_built: Option<String>,
    /// A label for flags other than the usual ones, such as `O0`.
    pub variant: Option<String>,
    /// The time limits that the program's authors give it, in place of the user's.
    pub build_seconds: Option<u64>,
    pub run_seconds: Option<u64>,
}

impl Commands {
    /// Empty if there is no build command.
    pub fn build_line(&self, source_name: &str) -> String {
        self.build.or_empty().replace("{source}", source_name)
    }

    /// Empty if there is no run command.
    pub fn run_line(&self, source_name: &str) -> String {
        self.run.or_empty().replace("{source}", source_name)
    }

    /// Makes a build that names the source by its original path take a copy instead, which is
    /// called `source_name`.
    pub fn use_copy_of(&mut self, source_name: &str) {
        let Some(text) = &mut self.build else {
            return;
        };

        let ending = format!("/{}", text::base_name(source_name));
        let mut build = Build::parse(text);
        let changes_folder = build.changes_folder();
        build.edit_commands(&mut |command| {
            for word in command.arguments.iter_mut().skip(1) {
                let path = word.value();
                let is_the_copy = path.trim_start_matches("./") == source_name;
                let is_one_path =
                    !path.starts_with('-') && !path.contains('=') && !path.contains(" -");
                if path.ends_with(&ending) && is_one_path && !is_the_copy && !changes_folder {
                    word.written = "{source}".into();
                }
            }
        });
        *text = build.to_string();

        if !changes_folder {
            self.run_own_output(&build);
        }
    }

    /// Makes a run command that names the original executable by its path take the one just built.
    fn run_own_output(&mut self, build: &Build) {
        let words = build.arguments().collect_vec();
        let Some([_, output]) = words.array_windows().rfind(|[flag, _]| flag == "-o") else {
            return;
        };
        let Some(text) = &mut self.run else {
            return;
        };
        if output.contains('/') {
            return;
        }

        let mut run = Build::parse(text);
        run.edit_commands(&mut |command| {
            for word in &mut command.arguments {
                let path = word.value();
                if path.starts_with('/') && text::base_name(&path) == output {
                    word.written = text::quote(&format!("./{output}"));
                }
            }
        });
        *text = run.to_string();
    }

    /// All of them, as one would type them.
    pub fn lines(&self, source_name: &str) -> Vec<String> {
        let mut lines = self.setup.clone();
        lines.push(self.build_line(source_name));
        lines.push(self.run_line(source_name));
        lines.retain(|line| !line.is_empty());
        lines
    }
}

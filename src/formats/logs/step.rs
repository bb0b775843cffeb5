//! One command of a log with its output, and the run that it amounts to.

use super::line::{self, StepEnding};
use crate::{
    formats::harness,
    model::{Lang, Run, Stage},
    text,
};
use foldhash::HashMap;
use itertools::Itertools;
use regex::regex;
use std::{collections::VecDeque, path::PathBuf};

/// How many bytes are kept of each end of a step's output.
const KEPT_OF_EACH_END: usize = 32 << 10;

/// One command of a plain log, with its output.
#[derive(Default)]
pub struct LogStep {
    pub line: u32,
    pub stage: Option<Stage>,
    /// What it makes or runs.
    pub target: Option<String>,
    /// Only if a build tool has said that it failed.
    pub ending: Option<StepEnding>,
    command: Option<String>,
    folder: Option<PathBuf>,
    sources: Vec<String>,
    first_lines: Vec<OutputLine>,
    last_lines: VecDeque<OutputLine>,
    first_bytes: usize,
    last_bytes: usize,
    /// The line at which its output last named one of its sources, with no gap since.
    named_until: Option<u32>,
    has_ended_failure: bool,
}

struct OutputLine {
    number: u32,
    text: String,
    /// It is, or goes on from, a line that names one of the step's sources.
    is_named: bool,
}

impl LogStep {
    /// For output that no known command has printed.
    pub fn silent(line: u32) -> Self {
        Self {
            line,
            ..Self::default()
        }
    }

    pub fn for_source(line: u32, file: &str) -> Self {
        Self {
            line,
            sources: vec![file.into()],
            ..Self::default()
        }
    }

    pub fn for_target(line: u32, target: &str) -> Self {
        // CMake names an object after the whole of its source's name.
        let source = target
            .strip_suffix(".o")
            .filter(|name| Lang::of_file(name).is_some());
        let source =
            source.map(|path| path.rsplit_once(".dir/").map_or(path, |(_, inside)| inside));

        Self {
            line,
            target: Some(target.into()),
            sources: Vec::from_iter(source.map(Into::into)),
            ..Self::default()
        }
    }

    pub fn for_command(line: u32, command: &str, folder: Option<PathBuf>) -> Self {
        let mut step = Self {
            line,
            command: Some(command.into()),
            folder,
            ..Self::default()
        };

        if harness::driver_in(command).is_some() {
            step.stage = Some(Stage::Build);
            step.sources = harness::sources_in(command);
            step.target = harness::output_of(command);
        } else if let Some(found) = regex!(r"(?:^|\s)\./([\w./+-]+)").captures(command)
            && !regex!(r"\.(?:sh|py)$|configure").is_match(&found[1])
        {
            step.stage = Some(Stage::Run);
            step.target = Some(found[1].into());
        }
        step
    }

    /// Whether it only announces the step that has the command.
    pub fn awaits_command(&self, next: &Self) -> bool {
        let is_about_the_same = self.ending.is_some()
            || next
                .target
                .as_ref()
                .is_some_and(|target| self.makes(target));
        self.command.is_none() && self.target.is_some() && self.is_quiet() && is_about_the_same
    }

    pub fn is_about(&self, file_name: &str) -> bool {
        let by_object = self.sources.is_empty()
            && self
                .target
                .as_ref()
                .is_some_and(|target| target.ends_with(".o") && stem(target) == stem(file_name));
        by_object
            || self
                .sources
                .iter()
                .any(|source| text::base_name(source) == file_name)
    }

    /// A rule that runs a program is often named after it, as `run_saxpy` is.
    pub fn makes(&self, target: &str) -> bool {
        let wanted = stem(target);
        let is_own = |own: &String| {
            let runs_it = self.stage == Some(Stage::Run)
                && regex!(r"^(?:run|test|check)[_-]").replace(wanted, "") == stem(own);
            own.ends_with(target)
                || target.ends_with(&format!("/{own}"))
                || runs_it
                || (self.stage == Some(Stage::Run) && stem(own) == wanted)
        };

        match &self.target {
            Some(own) => is_own(own),
            None => self.sources.iter().any(|source| stem(source) == wanted),
        }
    }

    pub fn holds_all_its_output(&self) -> bool {
        self.ending.is_some()
    }

    /// As opposed to a script, which may run many programs.
    pub fn is_one_command(&self) -> bool {
        self.stage.is_some() || self.target.is_some()
    }

    /// Whether it is a script in which one failure has ended, and this line is no part of that.
    pub fn is_over_before(&self, line: &str) -> bool {
        self.has_ended_failure && !self.is_one_command() && !line::ends_failure(line)
    }

    pub fn is_quiet(&self) -> bool {
        self.first_lines.is_empty()
    }

    /// Some compilers call a mistake an error although they correct it and go on.
    pub fn says_it_succeeded(&self) -> bool {
        self.stage == Some(Stage::Build)
            && self
                .lines()
                .last()
                .is_some_and(|line| line.text.contains("Compilation successful"))
    }

    pub fn has_named_output(&self) -> bool {
        self.lines().any(|line| {
            line.is_named && regex!(r"(?i-u)\berror\b|\([SU]\)|-[SF]-").is_match(&line.text)
        })
    }

    pub fn add_output(&mut self, number: u32, text: &str, named_file: Option<&str>) {
        let names_own = named_file.is_some_and(|file| self.is_about(file));
        let goes_on = self.named_until.is_some_and(|last| last + 1 == number)
            && !regex!(r"^\S+: (?:fatal )?error|^unresolved|undefined ref").is_match(text);
        let is_named = names_own || goes_on;
        if is_named {
            self.named_until = Some(number);
        }

        self.has_ended_failure |= line::ends_failure(text);
        self.push(OutputLine {
            number,
            text: text.into(),
            is_named,
        });
    }

    /// Takes the lines from this one on that another step has only for want of a better owner.
    pub fn take_unnamed_output(&mut self, other: &mut Self, since: u32) {
        // A link may speak of any source, above all where it compiles for a device.
        let compiles_at_link = |line: &OutputLine| {
            line.number >= since && regex!("lto-wrapper|linker-wrapper").is_match(&line.text)
        };
        let takes_named = self.sources.is_empty()
            && (!other.is_one_command() || other.lines().any(compiles_at_link));
        let is_loose = |line: &OutputLine| line.number >= since && (!line.is_named || takes_named);
        if other.ending.is_some() || !other.lines().any(is_loose) {
            return;
        }

        let (taken, kept): (Vec<_>, Vec<_>) = other.take_lines().into_iter().partition(is_loose);
        for line in kept {
            other.push(line);
        }
        for line in self
            .take_lines()
            .into_iter()
            .chain(taken)
            .sorted_by_key(|line| line.number)
        {
            self.push(line);
        }
    }

    /// `builds` has the commands that made executables. `log_name` stands in if nothing names a
    /// program.
    pub fn to_run(&self, builds: &HashMap<String, String>, log_name: &str) -> Run {
        let mut build = None;
        let mut execution = None;
        if self.stage == Some(Stage::Build) {
            build = self.command.as_deref();
        } else if self.stage == Some(Stage::Run) {
            build = self
                .target
                .as_ref()
                .and_then(|own| builds.get(text::base_name(own)))
                .map(String::as_str);
            execution = self.command.as_deref();
        }

        let sources = build.map_or(self.sources.clone(), harness::sources_in);
        let name = sources
            .first()
            .or(self.target.as_ref())
            .map_or(log_name, String::as_str);
        let mut run = harness::named_run(name.trim_start_matches("./"));
        if let Some(build) = build {
            harness::take_commands(&mut run, build, execution, self.folder.as_deref());
        }

        let seen = &mut run.observation;
        let output = self.lines().map(|line| &line.text).join("\n");
        seen.stage = self
            .stage
            .or((!self.sources.is_empty() && self.ending.is_some()).then_some(Stage::Build));
        if seen.stage == Some(Stage::Build) {
            seen.build_log = output;
        } else {
            seen.stdout = output;
        }

        match &self.ending {
            Some(StepEnding::Status(status)) => seen.exit = Some(*status),
            Some(StepEnding::Signal(signal)) => seen.signal = Some(signal.clone()),
            None => {}
        }
        run
    }

    fn lines(&self) -> impl Iterator<Item = &OutputLine> {
        self.first_lines.iter().chain(&self.last_lines)
    }

    fn take_lines(&mut self) -> Vec<OutputLine> {
        self.first_bytes = 0;
        self.last_bytes = 0;
        self.first_lines
            .drain(..)
            .chain(self.last_lines.drain(..))
            .collect()
    }

    fn push(&mut self, line: OutputLine) {
        if self.first_bytes < KEPT_OF_EACH_END {
            self.first_bytes += line.text.len() + 1;
            return self.first_lines.push(line);
        }

        self.last_bytes += line.text.len() + 1;
        self.last_lines.push_back(line);
        while self.last_bytes > KEPT_OF_EACH_END
            && let Some(dropped) = self.last_lines.pop_front()
        {
            self.last_bytes -= dropped.text.len() + 1;
        }
    }
}

/// A file's name up to its first dot.
fn stem(path: &str) -> &str {
    text::base_name(path).split('.').next().unwrap_or_default()
}

//! Plain logs: the output of a job, of make or Ninja, of Spack or of a CI service.
//!
//! A log is cut into steps, each a command with its output. In a parallel build their lines
//! interleave, so many steps are open at once. A step fails if make or Ninja says so, or if a rule
//! knows one of its lines for a failure.

mod line;
mod step;

use super::{
    file::ResultFile,
    format::{ParseError, Runs},
    harness::{self, HarnessResult},
    names::NameKind,
};
use crate::{
    model::{Outcome, Run, Stage, Toolchain, UNKNOWN, VerdictLine},
    signature::Classifier,
    text, toolchain,
    watch::TextLine,
};
use foldhash::{HashMap, HashSet};
use line::{LogLine, StepEnding};
use std::{collections::VecDeque, path::PathBuf};
use step::{LogStep, ReadLine};

/// More than any build runs at once.
const MOST_OPEN_STEPS: usize = 256;

/// Past this many, the builds of executables are forgotten.
const MOST_REMEMBERED_BUILDS: usize = 20_000;

struct PlainLog<'a, 's> {
    file: &'a ResultFile,
    classifier: Classifier<'a>,
    runs: &'a mut Runs<'s>,
    /// The oldest first.
    steps: VecDeque<LogStep>,
    /// The position of the step that the next line of output is most likely of.
    speaking: usize,
    /// Where make says that it is.
    folder: Option<PathBuf>,
    toolchain: Option<Toolchain>,
    /// The commands that have built executables, by their file names.
    builds: HashMap<String, String>,
    /// The signatures so far, since some tools end by repeating the errors.
    signatures: HashSet<String>,
    /// The levels of make that have named a failure which the make above them has yet to repeat.
    unrepeated_failures: Vec<usize>,
    /// The line at which make last named a failure.
    last_failure_line: u32,
    has_commands: bool,
}

pub fn read(file: &ResultFile, runs: &mut Runs) -> Result<(), ParseError> {
    let mut log = PlainLog::new(file, runs);
    let result = harness::for_each_line(&file.path, |line| log.take(line));

    while let Some(step) = log.steps.pop_front() {
        log.judge(&step);
    }
    result?;
    log.account_for_clean_log()
}

impl<'a, 's> PlainLog<'a, 's> {
    fn new(file: &'a ResultFile, runs: &'a mut Runs<'s>) -> Self {
        Self {
            file,
            classifier: Classifier::new(&file.rules),
            runs,
            steps: VecDeque::from([LogStep::silent(1)]),
            speaking: 0,
            folder: None,
            toolchain: None,
            builds: HashMap::default(),
            signatures: HashSet::default(),
            unrepeated_failures: Vec::new(),
            last_failure_line: 0,
            has_commands: false,
        }
    }

    fn take(&mut self, line: &TextLine) {
        let number = line.number;

        match LogLine::parse(&line.text) {
            LogLine::Command(command) => self.take_command(number, command),
            LogLine::Progress { target } => self.open(LogStep::for_target(number, target)),
            LogLine::NinjaFailure { target } => {
                let mut step = LogStep::for_target(number, target);
                step.ending = Some(StepEnding::Status(1));
                self.open(step);
            }
            LogLine::MakeFailure {
                level,
                target,
                ending,
            } => self.take_make_failure(number, level, target, ending),
            LogLine::Folder(folder) => self.folder = Some(folder.into()),
            LogLine::Chatter => {}
            LogLine::Output(text) => self.take_output(number, text),
        }
    }

    fn take_command(&mut self, number: u32, command: &str) {
        self.has_commands = true;
        let mut step = LogStep::for_command(number, command, self.folder.clone());

        if step.stage == Some(Stage::Build)
            && self.builds.len() < MOST_REMEMBERED_BUILDS
            && let Some(output) = harness::output_of(command)
        {
            self.builds
                .insert(text::base_name(&output).into(), command.into());
        }

        // A verbose build says what it is about to do, and then how.
        if let Some(announced) = self.steps.pop_back_if(|last| last.awaits_command(&step)) {
            step.ending = announced.ending;
            step.target = announced.target;
        }
        self.open(step);
    }

    fn open(&mut self, step: LogStep) {
        if self.steps.len() >= MOST_OPEN_STEPS
            && let Some(oldest) = self.steps.pop_front()
        {
            self.judge(&oldest);
        }

        self.steps.push_back(step);
        self.speaking = self.steps.len() - 1;
    }

    fn take_output(&mut self, number: u32, text: &str) {
        if self.toolchain.is_none() {
            self.toolchain = line::toolchain_in(text);
        }

        // Ninja keeps each command's output together, and so does a compiler with several sources.
        let mut named_file = None;
        if !self.steps[self.speaking].holds_all_its_output() {
            named_file = line::named_source(text);
        }

        let mut failure = None;
        if named_file.is_none() && !self.steps[self.speaking].is_one_command() {
            failure = self.classifier.failure_in_line(text);
        }
        let line = ReadLine {
            number,
            text,
            named_file,
            verdict: VerdictLine::in_text(text),
            failure,
        };

        if let Some(file) = named_file {
            match self.steps.iter().rposition(|step| step.is_about(file)) {
                Some(position) => self.speaking = position,
                None if self.steps[self.speaking].is_one_command() => {}
                None => self.open(LogStep::for_source(number, file)),
            }
        } else if self.steps[self.speaking].is_over_before(&line) {
            self.open(LogStep::silent(number));
        }

        self.steps[self.speaking].add_output(line, &self.file.rules);
    }

    fn take_make_failure(&mut self, number: u32, level: usize, target: &str, ending: StepEnding) {
        let own = self.steps.iter().rposition(|step| step.makes(target));

        // Each make above the one that failed says so too. A rule that runs a program is no such make.
        let runs_program =
            own.is_some_and(|position| self.steps[position].stage == Some(Stage::Run));
        let mut repeated = None;
        if ending == StepEnding::Status(2) && !runs_program {
            repeated = self
                .unrepeated_failures
                .iter()
                .rposition(|&deeper| deeper > level);
        }
        if let Some(position) = repeated {
            self.unrepeated_failures.remove(position);
        }
        if level > 0 && self.unrepeated_failures.len() < MOST_OPEN_STEPS {
            self.unrepeated_failures.push(level);
        }
        if repeated.is_some() {
            return;
        }

        let mut step = own
            .and_then(|position| self.steps.remove(position))
            .unwrap_or_else(|| LogStep::for_target(self.last_failure_line, target));
        step.ending = Some(ending);
        step.target.get_or_insert(target.into());

        // What names no file may have been given to a step that merely started later.
        if !step.has_named_output() {
            let since = step.line.max(self.last_failure_line);
            for other in &mut self.steps {
                step.take_unnamed_output(other, since);
            }
        }

        self.last_failure_line = number;
        step.line = step.line.max(1);
        self.judge(&step);
        self.open(LogStep::silent(number));
    }

    fn judge(&mut self, step: &LogStep) {
        if step.ending.is_none() && (step.is_quiet() || step.says_it_succeeded()) {
            return;
        }

        let run = self.run_of(step);
        let classification = self.classifier.classify(&run);
        let is_new = classification
            .signature()
            .is_none_or(|own| self.signatures.insert(own.id.clone()));
        let is_repeat = !is_new && !step.is_one_command() && !step.has_verdict && self.has_commands;

        let has_verdict =
            classification.signature().is_some() || classification.outcome() == Outcome::Pass;
        if step.ending.is_some() || (has_verdict && !is_repeat) {
            self.runs.add(step.line, &run);
        }
    }

    fn run_of(&self, step: &LogStep) -> Run {
        let mut run = step.to_run(&self.builds, &self.name());
        run.commands.variant = text::non_empty(self.file.subfolder.to_string_lossy());

        let platform = &mut run.platform;
        let told =
            toolchain::from_diagnostics(&run.observation.build_log).or(self.toolchain.clone());
        if let Some(told) = told
            && (platform.compiler == told.compiler
                || platform.compiler == UNKNOWN
                || toolchain::is_wrapper(&platform.compiler))
        {
            platform.compiler = told.compiler;
            platform.version = Some(told.version);
        }
        run
    }

    /// A log with no failure has still been read, which a folder with no results has not.
    fn account_for_clean_log(&mut self) -> Result<(), ParseError> {
        if !self.runs.is_empty() {
            return Ok(());
        }
        if !self.has_commands && self.file.name_kind() != NameKind::Log {
            return Err(ParseError::Unknown);
        }

        let mut run = harness::named_run(&self.name());
        HarnessResult::NotRun.apply(&mut run, "No line of this log reports a failure.");
        self.runs.add(1, &run);
        Ok(())
    }

    fn name(&self) -> String {
        self.file
            .path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }
}

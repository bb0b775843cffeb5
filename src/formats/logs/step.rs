//! One command of a log with its output, and the run that it amounts to.

use super::line::{self, StepEnding};
use crate::{
    formats::harness,
    model::{Lang, Run, Stage, VerdictLine},
    signature::{self, KEPT_OF_EACH_END, Rules, Signature},
    text,
};
use foldhash::HashMap;
use itertools::Itertools;
use regex::regex;
use std::{path::PathBuf, sync::Arc};

/// In bytes. Once a step holds more output, the middle of that is abridged.
const MOST_HELD: usize = 8 * KEPT_OF_EACH_END;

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
    lines: Vec<OutputLine>,
    bytes: usize,
    /// The test that its verdict line names.
    test: Option<String>,
    pub has_verdict: bool,
    /// The last failure that a line of its output has reported.
    fault: Option<Fault>,
    /// The line at which its output last named one of its sources, with no gap since.
    named_until: Option<u32>,
    has_ended_failure: bool,
}

/// A line that reports the failure of a running program.
struct Fault {
    signature: Arc<Signature>,
    /// Ordinary output has come after it, so the program that printed it has ended.
    is_over: bool,
}

/// A line of output, with what it says of a test.
pub struct ReadLine<'l> {
    pub number: u32,
    pub text: &'l str,
    pub named_file: Option<&'l str>,
    pub verdict: VerdictLine,
    pub failure: Option<Arc<Signature>>,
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

    /// Whether this line is of another test than the step's output so far.
    pub fn is_over_before(&self, line: &ReadLine) -> bool {
        // Even one executable may run several tests, if their verdict lines name them.
        if let (Some(own), Some(next)) = (&self.test, line::named_test(line.text)) {
            return own != next;
        }
        if self.is_one_command() {
            return false;
        }

        // A fault stays with a pass that follows it, since both may be of one program.
        if line.verdict.is_present() {
            let fault_is_over = self.fault.as_ref().is_some_and(|fault| fault.is_over);
            return self.has_verdict || (line.verdict.failed && fault_is_over);
        }
        if let (Some(fault), Some(next)) = (&self.fault, &line.failure)
            && (fault.is_over || line::gives_another_reason(&fault.signature, next))
        {
            return true;
        }
        self.has_ended_failure && !line::ends_failure(line.text)
    }

    pub fn is_quiet(&self) -> bool {
        self.lines.is_empty()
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

    pub fn add_output(&mut self, line: ReadLine, rules: &Rules) {
        let ReadLine {
            number,
            text,
            named_file,
            ..
        } = line;
        self.note_verdict_and_fault(line, rules);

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
        if self.bytes > MOST_HELD {
            self.abridge(rules);
        }
    }

    fn note_verdict_and_fault(&mut self, line: ReadLine, rules: &Rules) {
        self.has_verdict |= line.verdict.is_present();

        // A fault that is over may be of an earlier program, which has printed no verdict.
        let has_older_fault = self.fault.as_ref().is_some_and(|fault| fault.is_over);
        if let Some(test) = line::named_test(line.text)
            && !has_older_fault
        {
            self.test.get_or_insert(test.into());
        }

        if let Some(signature) = line.failure {
            self.fault = Some(Fault {
                signature,
                is_over: false,
            });
        } else if let Some(fault) = &mut self.fault
            && !fault.is_over
        {
            fault.is_over = signature::is_ordinary_output(line.text, rules);
        }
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
            .or(self.test.as_ref())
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
        self.lines.iter()
    }

    fn take_lines(&mut self) -> Vec<OutputLine> {
        self.bytes = 0;
        std::mem::take(&mut self.lines)
    }

    fn push(&mut self, line: OutputLine) {
        self.bytes += line.text.len() + 1;
        self.lines.push(line);
    }

    /// The last lines stay apart, since they may yet go to another step. The others become one.
    fn abridge(&mut self, rules: &Rules) {
        let mut earlier = self.take_lines();
        let mut last_bytes = 0;
        let last_count = earlier
            .iter()
            .rev()
            .take_while(|line| {
                last_bytes += line.text.len() + 1;
                last_bytes < KEPT_OF_EACH_END
            })
            .count();
        let last = earlier.split_off(earlier.len() - last_count);

        let text = earlier.iter().map(|line| &line.text).join("\n");
        self.push(OutputLine {
            number: earlier[0].number,
            text: signature::abridge(&text, KEPT_OF_EACH_END, rules).into(),
            is_named: earlier.iter().any(|line| line.is_named),
        });
        for line in last {
            self.push(line);
        }
    }
}

/// A file's name up to its first dot.
fn stem(path: &str) -> &str {
    text::base_name(path).split('.').next().unwrap_or_default()
}

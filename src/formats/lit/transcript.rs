//! What lit prints of one test: its commands, each with its output and its exit status.
//!
//! The layout differs between lit's releases, and between its own shell and an external one.

use crate::{
    formats::harness::{self, StepOutput},
    model::{Observation, Run, Stage},
};
use itertools::Itertools;
use regex::regex;

/// The commands that lit ran for one test, each with its output and its exit status.
#[derive(Default)]
pub struct Transcript {
    steps: Vec<LitStep>,
    exit: Option<i64>,
    timed_out: bool,
    /// What belongs to no step.
    other_output: StepOutput,
    stream: Stream,
    run_line_count: usize,
}

/// One command.
#[derive(Default)]
struct LitStep {
    command: String,
    /// Which of the test's `RUN:` lines it is of.
    run_line: usize,
    stdout: StepOutput,
    stderr: StepOutput,
    status: Option<i64>,
}

/// Where the next line of output goes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stream {
    #[default]
    NoStep,
    Stdout,
    Stderr,
    /// The line only repeats a command.
    Echo,
}

impl Transcript {
    pub fn parse(text: &str) -> Self {
        let mut transcript = Self::default();
        for line in text.lines() {
            if !transcript.take_heading(line) && !transcript.take_command(line) {
                transcript.take_output(line);
            }
        }
        transcript
    }

    /// Returns whether the line is one of lit's own.
    fn take_heading(&mut self, line: &str) -> bool {
        let status = regex!(r"^(?:# )?error: command failed with exit status: (-?\d+)");

        if let Some(code) = line.strip_prefix("Exit Code: ") {
            self.exit = code.trim().parse().ok();
        } else if regex!(r"^Timeout: Reached|^(?:# )?error: command reached timeout").is_match(line)
        {
            self.timed_out = true;
        } else if let Some(found) = status.captures(line) {
            if let Some(step) = self.steps.last_mut() {
                step.status = found[1].parse().ok();
            }
        } else if regex!(r#"^(?:# |\+ : '|\$ ":" ")?RUN: at line \d+"#).is_match(line) {
            self.run_line_count += 1;
            self.stream = Stream::Echo;
        } else if regex!(r"^# (?:\.---)?command stderr").is_match(line) {
            self.stream = Stream::Stderr;
        } else if regex!(r"^# (?:\.---command stdout|command output)").is_match(line) {
            self.stream = Stream::Stdout;
        } else if line == "Script:" || line.starts_with("# .---") {
            self.stream = Stream::Echo;
        } else if line.starts_with("Command Output (") {
            self.stream = Stream::NoStep;
        } else {
            return line == "--"
                || regex!(r"^# `---|^(?:# )?note: command had no output").is_match(line);
        }
        true
    }

    fn take_command(&mut self, line: &str) -> bool {
        let Some(found) = regex!(r#"^(?:# executed command: |\+ |\$ ("))"#).captures(line) else {
            return false;
        };

        // lit's own shell once put every word in quotes.
        let mut command = line[found.get_match().end()..].to_owned();
        if found.get(1).is_some() {
            let words = shlex::split(&format!("\"{command}")).unwrap_or_default();
            command = words.iter().map(|word| crate::text::quote(word)).join(" ");
        }

        self.steps.push(LitStep {
            command,
            run_line: self.run_line_count,
            ..LitStep::default()
        });
        self.stream = Stream::Stdout;
        true
    }

    fn take_output(&mut self, line: &str) {
        let line = line
            .strip_prefix("# |")
            .map_or(line, |boxed| boxed.strip_prefix(' ').unwrap_or(boxed));

        // Newer releases echo a line, and then say which it is.
        if regex!(r" # RUN: at line \d+$").is_match(line) {
            self.run_line_count += 1;
            return;
        }

        match (self.stream, self.steps.last_mut()) {
            (Stream::Echo, _) => {}
            (Stream::Stdout, Some(step)) => step.stdout.push_line(line),
            (Stream::Stderr, Some(step)) => step.stderr.push_line(line),
            _ => self.other_output.push_line(line),
        }
    }

    /// The last build, and the command after it that runs what it has made.
    pub fn give_commands(&self, run: &mut Run) {
        let Some(position) = self.steps.iter().rposition(LitStep::is_build) else {
            return;
        };

        let build = &self.steps[position].command;
        let output = harness::output_of(build);
        let mut later = self.steps[position + 1..]
            .iter()
            .map(|step| step.command.as_str());
        let execution = later.find(|command| {
            output
                .as_ref()
                .is_some_and(|output| command.contains(output))
        });
        harness::take_commands(run, build, execution, None);
    }

    pub fn give_failure(&self, seen: &mut Observation) {
        seen.exit = self.exit.filter(|&status| status != 0).or(Some(1));
        seen.timed_out = self.timed_out;

        // lit stops at the line that fails. Of a pipeline, the first command that fails is the cause.
        let last_line = self.steps.last().map(|step| step.run_line);
        let pipeline = self
            .steps
            .iter()
            .filter(|step| Some(step.run_line) == last_line)
            .collect_vec();
        let Some(step) = pipeline.iter().find(|step| step.status.is_some()) else {
            return self.give_merged_output(&pipeline, seen);
        };

        seen.exit = step.status;
        if step.is_build() {
            seen.stage = Some(Stage::Build);
            seen.build_log =
                harness::both_ends(&format!("{}{}", step.stdout.text(), step.stderr.text()));
            return;
        }

        seen.stage = Some(Stage::Run);
        seen.stdout = harness::both_ends(step.stdout.text());
        seen.stderr = harness::both_ends(step.stderr.text());
        if let Some(build) = self.steps.iter().rfind(|step| step.is_build()) {
            seen.build_log = harness::both_ends(build.stderr.text());
        }
        if step.is_check() && !seen.timed_out {
            harness::call_wrong_answer(seen);
        }
    }

    /// An external shell does not say which command failed, or whose output is whose.
    fn give_merged_output(&self, pipeline: &[&LitStep], seen: &mut Observation) {
        let outputs = pipeline
            .iter()
            .flat_map(|step| [step.stdout.text(), step.stderr.text()]);
        let output = [self.other_output.text()]
            .into_iter()
            .chain(outputs)
            .join("");
        seen.stdout = harness::both_ends(output.trim_start());

        // FileCheck's complaints look like a compiler's.
        if regex!(
            r"error: [\w-]+: (?:expected string not found|excluded string found|is (?:not )?on the)"
        )
        .is_match(&output)
        {
            seen.stage = Some(Stage::Run);
            if seen.exit == Some(1) {
                harness::call_wrong_answer(seen);
            }
        } else if pipeline.iter().any(|step| step.is_build())
            && pipeline
                .iter()
                .all(|step| step.is_build() || step.is_check())
        {
            seen.stage = Some(Stage::Build);
        }
    }
}

impl LitStep {
    fn is_build(&self) -> bool {
        harness::driver_in(&self.command).is_some()
    }

    fn is_check(&self) -> bool {
        regex!(r"(?i)^\S*\b(?:FileCheck[\d-]*|diff|grep|cmp)\b").is_match(&self.command)
    }
}

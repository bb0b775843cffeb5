//! What lit prints of one test: its commands, each with its output and its exit status.
//!
//! The layout differs between lit's releases, and between its own shell and an external one.

use crate::{
    formats::harness,
    model::{Observation, Run, Stage},
};
use itertools::Itertools;
use regex::regex;

const TRUNCATED: &str = "lit has cut the output short: -D output_limit=N keeps more";

/// The commands that lit ran for one test, each with its output and its exit status.
#[derive(Default)]
pub struct Transcript {
    steps: Vec<LitStep>,
    exit: Option<i64>,
    timed_out: bool,
    is_truncated: bool,
    /// What belongs to no step.
    other_output: String,
    stream: Stream,
    run_line_count: usize,
}

/// One command.
#[derive(Default)]
struct LitStep {
    command: String,
    /// Which of the test's `RUN:` lines it is of.
    run_line: usize,
    stdout: String,
    stderr: String,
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
        } else if line.starts_with("# ") && line.contains("---data was truncated") {
            self.note_truncation();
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
            (Stream::Stdout, Some(step)) => push_line(&mut step.stdout, line),
            (Stream::Stderr, Some(step)) => push_line(&mut step.stderr, line),
            _ => push_line(&mut self.other_output, line),
        }
    }

    /// The line at which lit has cut an output is only half a message.
    fn note_truncation(&mut self) {
        let Some(step) = self.steps.last_mut() else {
            return;
        };
        let output = if self.stream == Stream::Stderr {
            &mut step.stderr
        } else {
            &mut step.stdout
        };

        let whole_lines = output
            .trim_end_matches(['\n', '.'])
            .rfind('\n')
            .map_or(0, |newline| newline + 1);
        output.truncate(whole_lines);
        push_line(output, TRUNCATED);
        self.is_truncated = true;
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

    /// What the programs of a passing test have printed where lit was not looking. A test may
    /// expect an error of a command that is meant to fail, or of one whose output it checks.
    pub fn give_unchecked_output(&self, seen: &mut Observation) {
        for pipeline in self.steps.chunk_by(|a, b| a.run_line == b.run_line) {
            if pipeline
                .iter()
                .any(|step| step.is_check() || step.is_meant_to_fail())
            {
                continue;
            }

            for step in pipeline.iter().filter(|step| !step.is_build()) {
                seen.stdout += &step.stdout;
                seen.stderr += &step.stderr;
            }
        }
    }

    pub fn give_failure(&self, seen: &mut Observation) {
        seen.exit = self.exit.filter(|&status| status != 0).or(Some(1));
        seen.timed_out = self.timed_out;
        if self.is_truncated {
            seen.remark = Some(TRUNCATED.into());
        }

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

        // What a command has printed into a pipe shows only where FileCheck quotes it.
        let mut stdout = step.stdout.clone();
        if stdout.is_empty() && !step.is_check() {
            stdout = pipeline
                .iter()
                .map(|later| quoted_input(&later.stderr))
                .collect();
        }

        seen.exit = step.status;
        if step.is_build() {
            seen.stage = Some(Stage::Build);
            seen.build_log = stdout + &step.stderr;
        } else {
            seen.stage = Some(Stage::Run);
            seen.stdout = stdout;
            seen.stderr.clone_from(&step.stderr);
            if let Some(build) = self.steps.iter().rfind(|step| step.is_build()) {
                seen.build_log.clone_from(&build.stderr);
            }
        }

        if step.is_meant_to_fail() && step.status == Some(1) {
            seen.remark = Some(
                "The test expects this command to fail with an error, and it does not.".into(),
            );
            harness::call_wrong_answer(seen);
        } else if step.is_check() && !seen.timed_out {
            harness::call_wrong_answer(seen);
        }
    }

    /// An external shell does not say which command failed, or whose output is whose.
    fn give_merged_output(&self, pipeline: &[&LitStep], seen: &mut Observation) {
        let outputs = pipeline
            .iter()
            .flat_map(|step| [step.stdout.as_str(), step.stderr.as_str()]);
        let output = [self.other_output.as_str()]
            .into_iter()
            .chain(outputs)
            .join("");
        seen.stdout = output.trim_start().into();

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

    /// `not` turns a command's exit status round.
    fn is_meant_to_fail(&self) -> bool {
        regex!(r"^(?:\S*/)?not ").is_match(&self.command)
    }

    fn is_check(&self) -> bool {
        regex!(r"(?i)^\S*\b(?:FileCheck[\d-]*|diff|grep|cmp)\b").is_match(&self.command)
    }
}

fn push_line(output: &mut String, line: &str) {
    *output += line;
    output.push('\n');
}

/// The lines of its input that FileCheck quotes after "Input was:", each with its number.
fn quoted_input(complaint: &str) -> String {
    let Some((_, dump)) = complaint.split_once("<<<<<<") else {
        return String::new();
    };

    let mut input = String::new();
    for found in regex!(r"(?m)^ *\d+: (.*)").captures_iter(dump) {
        push_line(&mut input, found[1].trim_end());
    }
    input
}

//! Runs a series of experiments on one failure, and keeps a record of each.
//!
//! `experiments` uses a lab to find whose fault the failure is, and `workaround` to find a way round it.

mod halving;
mod request;
mod specimen;
pub mod suspects;

pub use halving::halve;
pub use request::{LabProgress, LabRequest, SavedInquiry};
pub use specimen::{FileEdits, Specimen, with_compiler, with_flags, with_variables};

use crate::{
    campaign::{Job, JobResult},
    exec::{StopSignal, Workload},
    model::{ChangeResult, FaultLine, InquiryAnswer, Outcome, Stage, TriedChange, VerdictLine},
    source::Source,
    text::{self, OrEmpty},
    toolchain::{self, CompilerCall, FlagRole},
    trial::{
        Conclusion, CopyState, Obstacle, OriginalFailure, Runner, Trial, TrialChange, TrialHandle,
        Verdict,
    },
};
use anyhow::Result;
use itertools::Itertools;
use regex::regex;
use std::path::Path;

/// A pass is repeated for about this many seconds, so that a race has its chance to show.
const SECONDS_OF_REPEATS: f64 = 1.5;
const FEWEST_REPEATS: usize = 2;
const MOST_REPEATS: usize = 20;

/// Runs the experiments on one failure. None is run twice, even if the work was stopped in between.
pub struct Lab<'a> {
    pub request: &'a LabRequest,
    /// All that has been tried, in order.
    pub record: Vec<TriedChange>,
    /// Once it is known which file of an application is at fault, only that one is varied.
    pub mix: Option<Mix>,
    /// An edited program could not be tested, so the suspects have not been cleared.
    pub has_untested_edit: bool,
    /// The experiments of the same work, before it was stopped.
    earlier: &'a [TriedChange],
    original: OriginalFailure,
    /// The exit status that the same failure has.
    status: Option<i64>,
    /// These come before the runner, so that they are dropped first.
    started_early: Vec<TrialHandle>,
    runner: Runner,
    stop: &'a StopSignal,
    report: &'a mut dyn FnMut(&LabProgress),
}

/// A build in which some compiles are those of a trial, and the others those of a build that works.
#[derive(Clone)]
pub struct Mix {
    /// Positions among the build's calls of a compiler.
    pub varied: Vec<usize>,
    pub working_build: String,
}

impl<'a> Lab<'a> {
    pub fn new(
        request: &'a LabRequest,
        earlier: &'a [TriedChange],
        stop: &'a StopSignal,
        report: &'a mut dyn FnMut(&LabProgress),
    ) -> Self {
        Self {
            request,
            earlier,
            record: Vec::new(),
            mix: None,
            has_untested_edit: false,
            original: request.job.original.clone().unwrap_or_default(),
            status: request.failure.observation.shell_status(),
            started_early: Vec::new(),
            runner: request.context.runner(Workload::Search, None),
            stop,
            report,
        }
    }

    pub fn is_resumed(&self) -> bool {
        !self.earlier.is_empty()
    }

    /// Call it once a trial has shown the failure. Only then does a pass of our copy prove anything.
    pub fn trust_copy(&mut self) {
        self.original.copy = CopyState::Sound;
    }

    /// Lets a trial that will be needed run beside the next one.
    pub fn start_early(&mut self, trial: &Trial) {
        if !self.is_resumed() {
            self.started_early.push(self.runner.submit(trial.clone()));
        }
    }

    /// Runs it once. `change` says how it differs from the failing run.
    pub fn once(&mut self, change: &str, trial: &Trial) -> Result<TriedChange> {
        let tried = self.observe(change, trial)?;
        self.note(&tried);
        Ok(tried)
    }

    /// It passes only if it also passes when it is repeated.
    pub fn repeatedly(&mut self, change: &str, trial: &Trial) -> Result<TriedChange> {
        let mut tried = self.observe(change, trial)?;

        if tried.result == ChangeResult::Passes
            && let Some(command) = &trial.run.commands.run
        {
            let count = (SECONDS_OF_REPEATS / tried.seconds.max(0.01)) as usize;
            let count = count.clamp(FEWEST_REPEATS, MOST_REPEATS);
            let mut repeated = trial.clone();
            let commands = &mut repeated.run.commands;
            commands.run = Some(format!(
                "for attempt in $(seq {count}); do ( {command}\n) || exit; done"
            ));
            commands.run_seconds = commands
                .run_seconds
                .map(|seconds| FEWEST_REPEATS as u64 * seconds);

            let again = self.observe(change, &repeated)?;
            if again.result.fails() {
                tried.result = ChangeResult::SometimesFails;
            } else if again.result == ChangeResult::Passes {
                tried.detail = format!("{} times", count + 1);
            }
        }

        self.note(&tried);
        Ok(tried)
    }

    pub fn passes(&mut self, change: &str, trial: &Trial) -> Result<bool> {
        Ok(self.repeatedly(change, trial)?.result == ChangeResult::Passes)
    }

    /// Runs it as it is, for a row of its own.
    pub fn run_for_row(&mut self, job: &Job) -> Result<()> {
        let handle = self.runner.submit(job.trial.clone());
        let observation = self.runner.wait(&handle, self.stop)?;
        JobResult::of(job, &handle.trial, observation, &self.request.context);
        Ok(())
    }

    fn note(&mut self, tried: &TriedChange) {
        if !self.record.iter().any(|old| old.key == tried.key) {
            self.record.push(tried.clone());
        }
    }

    fn observe(&mut self, change: &str, trial: &Trial) -> Result<TriedChange> {
        let mut trial = trial.clone();
        if let Some(mix) = &self.mix {
            trial.change(TrialChange::Build(mix.apply(trial.build())))?;
        }

        let key = key_of(&trial);
        let mut known = self.record.iter().chain(self.earlier);
        if let Some(known) =
            known.find(|known| known.key == key && known.result != ChangeResult::CouldNotTest)
        {
            return Ok(known.clone());
        }

        (self.report)(&LabProgress {
            program: trial.run.program.name.clone(),
            done: self.record.clone(),
            trying: change.into(),
        });
        let early = self
            .started_early
            .iter()
            .position(|handle| key_of(&handle.trial) == key);
        let handle = match early {
            Some(position) => self.started_early.swap_remove(position),
            None => self.runner.submit(trial),
        };
        let conclusion = self
            .runner
            .finish(&handle, Some(&self.original), self.stop)?;

        let result = self.result_of(&conclusion);
        self.has_untested_edit |= result == ChangeResult::CouldNotTest && handle.trial.is_edited();
        Ok(TriedChange {
            change: change.into(),
            result,
            detail: detail_of(&conclusion, result),
            locations: named_lines(&conclusion, &handle.trial.source),
            seconds: conclusion.run.observation.seconds.unwrap_or_default(),
            own_seconds: own_seconds(&conclusion.run.observation.stdout),
            has_built: result == ChangeResult::Passes || conclusion.run.last_stage() == Stage::Run,
            is_unproven: result == ChangeResult::Passes && conclusion.obstacle.is_some(),
            key,
        })
    }

    fn result_of(&self, conclusion: &Conclusion) -> ChangeResult {
        let run = &conclusion.run;
        let has_not_built = run.last_stage() == Stage::Build && conclusion.signature.is_some();

        // A suite's exit status says which of its subtests fail.
        let ends_alike = conclusion.outcome != Outcome::WrongAnswer
            || VerdictLine::of(run).is_present()
            || self
                .status
                .is_none_or(|status| run.observation.shell_status() == Some(status));

        match conclusion.verdict {
            Verdict::Passed => ChangeResult::Passes,
            Verdict::SameFailure if ends_alike => ChangeResult::SameFailure,
            // An experiment may well take all the work off the GPU.
            _ if conclusion.obstacle == Some(Obstacle::NoSignOfGpu)
                && self.original.copy == CopyState::Sound =>
            {
                ChangeResult::Passes
            }
            Verdict::CouldNotTest => ChangeResult::CouldNotTest,
            _ if has_not_built && !self.original.failed_to_build => ChangeResult::DoesNotBuild,
            _ => ChangeResult::DifferentFailure,
        }
    }
}

impl Mix {
    /// The link is always that of `build`.
    pub fn apply(&self, build: &str) -> String {
        let mut working = CompilerCall::all_in(&self.working_build)
            .into_iter()
            .enumerate();

        CompilerCall::edit_all(build, |call| {
            if let Some((position, working)) = working.next()
                && call.has(FlagRole::CompileOnly)
                && !self.varied.contains(&position)
            {
                *call = working;
            }
        })
    }
}

fn key_of(trial: &Trial) -> String {
    let commands = &trial.run.commands;
    let mut all = format!(
        "{}\0{}\0{}\0{}",
        trial.build(),
        commands.run.or_empty(),
        trial.attempt,
        trial.is_edited()
    )
    .into_bytes();
    all.extend(commands.run_seconds.unwrap_or_default().to_le_bytes());
    for file in trial.source.files() {
        all.extend(&file.bytes);
    }
    text::sha256(all)[..16].into()
}

fn detail_of(conclusion: &Conclusion, result: ChangeResult) -> String {
    let stderr = &conclusion.run.observation.stderr;
    if let Some(error) = toolchain::sanitizer_error(stderr).or(toolchain::race_report(stderr)) {
        return error.into();
    }

    match (&conclusion.obstacle, &conclusion.signature) {
        _ if result == ChangeResult::Passes => String::new(),
        (Some(obstacle), _) => obstacle.sentence(),
        (None, Some(signature)) if result != ChangeResult::SameFailure => signature.title.clone(),
        _ => String::new(),
    }
}

/// The lines of the program's own files that a failure's messages name, other than in warnings.
fn named_lines(conclusion: &Conclusion, source: &Source) -> Vec<FaultLine> {
    let [errors, ..] = conclusion.run.streams();
    if conclusion.signature.is_none() && toolchain::sanitizer_error(errors).is_none() {
        return Vec::new();
    }

    let place = regex!(
        r"(?<file>[\w./+-]+\.\w+)(?::|, line )(?<line>\d+)|line (?<number>\d+) of file (?<path>\S+)"
    );

    let errors = text::clean(errors);
    let mut locations = Vec::new();
    for line in telling_lines(&errors) {
        for found in place.captures_iter(line) {
            let path = found
                .name("file")
                .or(found.name("path"))
                .map_or("", |path| path.as_str());
            let number = found
                .name("line")
                .or(found.name("number"))
                .and_then(|number| number.as_str().parse().ok());
            let file = source
                .files()
                .find(|file| Path::new(path).ends_with(&file.name));
            locations.extend(file.zip(number).map(|(file, number)| file.location(number)));
        }
    }
    locations
        .into_iter()
        .unique()
        .take(InquiryAnswer::MOST_LOCATIONS)
        .collect()
}

/// The lines of a log that may name the place of a fault, with the likeliest first.
fn telling_lines(log: &str) -> Vec<&str> {
    let is_aside = regex!(r"warning:|note:|^In file included|^\s+from |required from");

    let mut lines = Vec::new();
    let mut last_error = None;
    for line in log.lines() {
        if !is_aside.is_match(line) {
            if line.contains("error:") {
                last_error = Some(lines.len());
            }
            lines.push(line);
        } else if line.contains("warning:") {
            last_error = None;
        } else if let Some(position) = last_error
            && line.contains("in expansion of macro")
        {
            // GCC puts the error at the macro's definition. The line to change is the one that uses it.
            lines.insert(position, line);
        }
    }
    lines
}

/// The last time that a program reports of itself, as in `Elapsed time: 1.25 s`.
fn own_seconds(stdout: &str) -> Option<f64> {
    let report = regex!(
        r"(?im)\b(?:elapsed|runtime|time)\b[^\d\n]{0,20}(\d+\.\d+(?:e[-+]?\d+)?) *(?:s\b|sec)"
    );
    report.captures_iter(stdout).last()?[1].parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_in_a_macro_lies_where_the_macro_is_used() {
        let log = "\
config.h:3:1: warning: unused
main.c:5:1: note: in expansion of macro 'QUIET'
config.h:7:9: error: bad clause
config.h:8:9: note: in expansion of macro 'PRAGMA'
main.c:20:5: note: in expansion of macro 'OFFLOAD'";

        let places = telling_lines(log)
            .into_iter()
            .map(|line| line.split(": ").next().unwrap())
            .collect_vec();

        assert_eq!(places, ["main.c:20:5", "config.h:8:9", "config.h:7:9"]);
    }
}

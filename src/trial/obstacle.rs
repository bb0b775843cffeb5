//! The reasons for which a trial says nothing about the compiler.
//!
//! A pass needs positive evidence, and trouble of our own making is never the compiler's.
//! `report/repro.sh` has to stand alone, so it asks the same questions again, and a test holds the
//! two together.

use super::{OriginalFailure, Trial};
use crate::{
    exec::{JobEnding, JobObservation, Limit, StageOutput},
    model::{Build, Outcome, Run, Stage, UNKNOWN, VerdictLine},
    signature::Classification,
    text::{self, OrEmpty},
    toolchain::{self, CompilerCall},
};
use regex::regex;

/// How much of a log's line a reason quotes.
const QUOTED_COLUMNS: usize = 200;

/// What has kept a trial from giving a verdict. A field called `citing` is empty, or has a colon and
/// a line of a log.
#[derive(Clone, Debug, PartialEq, strum::Display)]
pub enum Obstacle {
    #[strum(to_string = "the job never started{citing}")]
    NeverStarted { citing: String },
    #[strum(to_string = "the job was ended before it finished{citing}")]
    Interrupted { citing: String },
    #[strum(to_string = "the launcher gave the same node again")]
    SameNode,
    #[strum(
        to_string = "the node has neither Landlock nor user namespaces, so a program that offtriage has edited could \
                         overwrite your files. None was run. Use another node, or give --unconfined to take that risk"
    )]
    CannotConfine,
    #[strum(to_string = "`{line}` failed{citing}")]
    SetupFailed { line: String, citing: String },
    #[strum(to_string = "no {gpu} is visible on {node}")]
    NoGpu { gpu: String, node: String },
    #[strum(to_string = "there is no run command")]
    NoRunCommand,
    #[strum(to_string = "it was suspended until its time ran out")]
    Suspended,
    #[strum(to_string = "it was killed from outside")]
    Killed,
    #[strum(to_string = "it went past its limit on {0}")]
    OverLimit(Limit),
    /// Its own output says that there is no verdict, or names a set-up problem.
    #[strum(to_string = "{0}")]
    Stated(String),
    #[strum(to_string = "it ran on the host, not on the GPU")]
    RanOnHost,
    #[strum(to_string = "not all of its output could be read, so a failing verdict may be lost")]
    OutputCutOff,
    #[strum(to_string = "its output is too long to be searched for the expected text")]
    OutputTooLong,
    #[strum(
        to_string = "it ran, but only the harness that reported it can tell whether it is right"
    )]
    NeedsHarness,
    #[strum(to_string = "it passed, but neither the program nor a trace shows that the GPU ran it")]
    NoSignOfGpu,
    #[strum(to_string = "it exited well, but did not print its verdict as it did before")]
    NoVerdictLine,
    #[strum(
        to_string = "our copy of it has never shown the failure, so it may lack an input file or a variable"
    )]
    CopyUntried,
    #[strum(to_string = "the stored copy of its source is not as it was saved")]
    CopyDamaged,
    #[strum(to_string = "it fails on {0}, but was not built for that GPU")]
    OtherGpu(String),
    #[strum(to_string = "{0} is missing")]
    FilesMissing(String),
    #[strum(to_string = "the compiler does not take its flags: {0}")]
    UnknownFlag(String),
    #[strum(to_string = "the build lacks a file{citing}")]
    BuildLacksFile { citing: String },
    #[strum(to_string = "the build failed before a compiler refused anything{citing}")]
    BuildSystemFailed { citing: String },
}

impl Obstacle {
    /// For where it is not yet said whether the program builds.
    pub fn sentence(&self) -> String {
        match self {
            Self::NoGpu { .. } | Self::NoRunCommand => format!("it builds, but {self}"),
            _ => self.to_string(),
        }
    }

    /// Whether any other program would meet it too, so that a search has to stop.
    pub fn is_of_node(&self) -> bool {
        matches!(
            self,
            Self::NeverStarted { .. }
                | Self::Interrupted { .. }
                | Self::CannotConfine
                | Self::NoGpu { .. }
        )
    }
}

/// A trial that has ended, with the run that it has become.
pub(super) struct Finished<'a> {
    pub trial: &'a Trial,
    pub observation: &'a JobObservation,
    pub original: Option<&'a OriginalFailure>,
    pub run: Run,
    pub classification: Classification,
    pub is_same_failure: bool,
}

impl Finished<'_> {
    /// Why the trial says nothing about the compiler, if it does not.
    pub fn obstacle(&self) -> Option<Obstacle> {
        // A crash of the compiler needs no GPU and no run command.
        let ending = &self.observation.ending;
        let was_not_run = matches!(ending, JobEnding::NoGpu | JobEnding::NoRunCommand);
        if was_not_run && self.classification.outcome() == Outcome::Ice {
            return None;
        }

        self.obstacle_to_running()
            .or_else(|| self.obstacle_in_result(self.observation.last_stage()?))
    }

    /// Why the absence of the failure does not show that it is gone.
    pub fn doubt_about_fix(&self) -> Option<Obstacle> {
        if self.is_on_avoided_node() {
            return Some(Obstacle::SameNode);
        }
        self.original?.copy.obstacle()
    }

    fn is_on_avoided_node(&self) -> bool {
        let avoided = &self.trial.placement.avoided_node;
        avoided.is_some() && *avoided == self.observation.node.name
    }

    fn obstacle_to_running(&self) -> Option<Obstacle> {
        let platform = &self.run.platform;

        Some(match &self.observation.ending {
            _ if self.is_on_avoided_node() => Obstacle::SameNode,
            JobEnding::NeverStarted { log } => Obstacle::NeverStarted { citing: cited(log) },
            JobEnding::Interrupted { log } => Obstacle::Interrupted { citing: cited(log) },
            JobEnding::CannotConfine => Obstacle::CannotConfine,
            JobEnding::SetupFailed { line, log } => Obstacle::SetupFailed {
                line: line.clone(),
                citing: cited(log),
            },
            JobEnding::NoGpu => Obstacle::NoGpu {
                gpu: platform
                    .gpu
                    .as_deref()
                    .unwrap_or(UNKNOWN)
                    .replace(UNKNOWN, "GPU"),
                node: platform.node.or_empty().into(),
            },
            JobEnding::NoRunCommand => Obstacle::NoRunCommand,
            JobEnding::BuildFailed | JobEnding::Ran => return None,
        })
    }

    fn obstacle_in_result(&self, last_stage: &StageOutput) -> Option<Obstacle> {
        let verdict = VerdictLine::of(&self.run);
        let outcome = self.classification.outcome();

        if last_stage.was_suspended {
            return Some(Obstacle::Suspended);
        }
        if let Some(limit) = last_stage.limit.filter(|&limit| limit != Limit::Time) {
            return Some(Obstacle::OverLimit(limit));
        }
        if last_stage.was_killed() && !verdict.failed && !self.is_same_failure {
            return Some(Obstacle::Killed);
        }

        match &self.classification {
            Classification::NoVerdict(reason) | Classification::Built(reason) => {
                return Some(Obstacle::Stated((*reason).into()));
            }
            Classification::Signed(signature) if outcome == Outcome::Environment => {
                return Some(Obstacle::Stated(signature.title.clone()));
            }
            _ => {}
        }

        // Falling back to the host says nothing about a failure on the GPU, unless it is that failure.
        let is_fallback = outcome == Outcome::HostFallback;
        let stayed_on_host = is_fallback || (verdict.on_host && !self.run.on_host());
        let is_a_result = (is_fallback && self.is_same_failure)
            || (self.original.is_none() && outcome.is_failure());
        if stayed_on_host && !is_a_result {
            return Some(Obstacle::RanOnHost);
        }

        if outcome == Outcome::Pass {
            self.doubt_about_pass(verdict, last_stage)
        } else {
            self.doubt_about_failure(verdict, last_stage)
        }
    }

    fn doubt_about_pass(&self, verdict: VerdictLine, run_stage: &StageOutput) -> Option<Obstacle> {
        let used_the_gpu = verdict.on_device || self.observation.shows_launch;

        if run_stage.was_cut_off {
            Some(Obstacle::OutputCutOff)
        } else if self.original.is_some_and(|original| original.needs_oracle) {
            Some(Obstacle::NeedsHarness)
        } else if !self.run.on_host() && !used_the_gpu {
            Some(Obstacle::NoSignOfGpu)
        } else if self
            .original
            .is_some_and(|original| original.printed_verdict)
            && !verdict.passed
        {
            Some(Obstacle::NoVerdictLine)
        } else {
            self.doubt_about_fix()
        }
    }

    fn doubt_about_failure(
        &self,
        verdict: VerdictLine,
        last_stage: &StageOutput,
    ) -> Option<Obstacle> {
        let program = &self.run.program;
        let failed_by_itself = verdict.failed || !last_stage.is_success();
        let is_judged_by_text = program.expected.is_some() || !program.expectations.is_empty();
        if is_judged_by_text && !failed_by_itself && last_stage.is_abridged {
            return Some(Obstacle::OutputTooLong);
        }
        if self.is_same_failure {
            return None;
        }

        // What a doubtful copy does in place of the failure may be that copy's own fault.
        if let Some(doubt) = self.doubt_about_fix() {
            return Some(doubt);
        }
        if self.run.last_stage() == Stage::Build {
            return self.doubt_about_failed_build();
        }

        // It was built for the GPU that was asked for.
        let platform = &self.trial.run.platform;
        let gpu = self.observation.node.gpu.as_ref()?;
        let is_other_architecture = platform
            .arch
            .as_ref()
            .is_some_and(|arch| !gpu.arch.is_empty() && gpu.arch != *arch);
        let is_wrong_gpu =
            is_other_architecture && !gpu.is(platform.gpu.or_empty(), platform.arch.or_empty());
        is_wrong_gpu.then(|| Obstacle::OtherGpu(gpu.label().into()))
    }

    /// Our copy of a project may lack something that the original build had, or have flags that are for
    /// another compiler.
    fn doubt_about_failed_build(&self) -> Option<Obstacle> {
        // No missing file excuses a compiler's crash.
        let signature = self.classification.signature()?;
        if signature.outcome == Outcome::Ice {
            return None;
        }

        let missing = &self.trial.source.missing;
        if !missing.is_empty() {
            return Some(Obstacle::FilesMissing(text::list(missing)));
        }

        let log = &self.run.observation.build_log;
        if let Some(error) = toolchain::unknown_flag_error(log) {
            return Some(Obstacle::UnknownFlag(text::one_line(error)));
        }

        let lacks_a_file =
            regex!(r"(?i)no such file|file not found|No rule to make target|does not exist");
        if lacks_a_file.is_match(log) {
            return Some(Obstacle::BuildLacksFile { citing: cited(log) });
        }

        let commands = Build::parse(self.trial.build()).commands;
        let has_only_compilers = commands
            .iter()
            .all(|command| CompilerCall::of(command).is_some());
        let is_compilers = has_only_compilers
            || signature.is_of_known_tool()
            || signature.outcome != Outcome::Rejected;
        let is_build_systems =
            regex!(r"(?m)^(?:CMake Error|configure: error|ninja: error|g?make: \*\*\* No)")
                .is_match(log);
        (!is_compilers || is_build_systems)
            .then(|| Obstacle::BuildSystemFailed { citing: cited(log) })
    }
}

/// The log's first complaint or else its last line, after a colon.
fn cited(log: &str) -> String {
    let complaint = regex!(r"(?i)error|cancel|unable|not found|no such");
    let first_complaint = log.lines().find(|line| complaint.is_match(line));
    let last_line = log.lines().rfind(|line| !line.trim().is_empty());

    match first_complaint.or(last_line) {
        Some(line) => format!(": {}", text::clip(&text::one_line(line), QUOTED_COLUMNS)),
        None => String::new(),
    }
}

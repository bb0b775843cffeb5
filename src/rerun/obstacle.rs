//! The reasons for which a job says nothing about the compiler.
//!
//! A pass needs positive evidence, and trouble of our own making is never the compiler's.
//! `report/repro.sh` asks the same questions, so that the two agree.

use super::Job;
use crate::{
    exec::{Ending, JobObservation, Trouble},
    model::{Outcome, Run, Stage, UNKNOWN},
    signature::{Classification, VerdictLine},
    text::{self, OrEmpty, regex},
};

/// A shell's exit statuses for SIGHUP, SIGINT, SIGKILL and SIGTERM.
const KILLED: [i64; 4] = [129, 130, 137, 143];

/// How much of a log's line a reason quotes.
const QUOTED_COLUMNS: usize = 200;

/// A job that has ended, with the run that it has become.
pub struct Finished<'a> {
    pub job: &'a Job,
    pub observation: &'a JobObservation,
    pub run: Run,
    pub classification: Classification,
    pub is_same_failure: bool,
    /// The build exited well, printed no error, and was for the GPU that was asked for.
    pub built_cleanly: bool,
}

impl Finished<'_> {
    /// Why the job says nothing about the compiler, if it does not.
    pub fn obstacle(&self) -> Option<String> {
        // A crash of the compiler needs no GPU and no run command.
        let was_not_run = matches!(
            self.observation.ending,
            Ending::NoGpu | Ending::NoRunCommand
        );
        if was_not_run && self.classification.outcome() == Outcome::Ice {
            return None;
        }

        self.obstacle_to_running()
            .or_else(|| self.obstacle_in_result())
    }

    fn obstacle_to_running(&self) -> Option<String> {
        let JobObservation {
            ending,
            trouble,
            launcher_log,
            setup_log,
            ..
        } = self.observation;
        let platform = &self.run.platform;

        Some(match (trouble, ending) {
            (Some(Trouble::Stuck { seconds }), _) => {
                format!("its set-up did not finish within {seconds} s")
            }
            (Some(Trouble::SameNode), _) => "the launcher gave the same node again".into(),
            (None, Ending::NeverStarted) => citing("the job never started", launcher_log),
            (None, Ending::Interrupted) => {
                citing("the job was ended before it finished", launcher_log)
            }
            (None, Ending::SetupFailed { line }) => citing(&format!("`{line}` failed"), setup_log),
            (None, Ending::NoGpu) => {
                let gpu = platform.gpu.or_empty().replace(UNKNOWN, "GPU");
                format!(
                    "it builds, but no {gpu} is visible on {}",
                    platform.node.or_empty()
                )
            }
            (None, Ending::NoRunCommand) => "it builds, but there is no run command".into(),
            (None, Ending::BuildFailed | Ending::Ran) => return None,
        })
    }

    fn obstacle_in_result(&self) -> Option<String> {
        let run = &self.run;
        let verdict = VerdictLine::of(run);
        let outcome = self.classification.outcome();

        if self.observation.last_stage().was_suspended {
            return Some("it was suspended until its time ran out".into());
        }

        let was_killed = run
            .observation
            .exit
            .is_some_and(|status| KILLED.contains(&status));
        if was_killed && !verdict.failed && !self.is_same_failure {
            return Some(citing(
                "it was killed from outside",
                &self.observation.launcher_log,
            ));
        }

        match &self.classification {
            Classification::NoVerdict(reason) | Classification::Built(reason) => {
                return Some((*reason).into());
            }
            Classification::Signed(signature) if outcome == Outcome::Environment => {
                return Some(signature.title.clone());
            }
            _ => {}
        }

        // Falling back to the host is a result only where it is the finding itself.
        let is_fallback = outcome == Outcome::HostFallback;
        let stayed_on_host = is_fallback || (verdict.on_host && !run.on_host());
        if stayed_on_host && !(is_fallback && self.is_same_failure) {
            return Some("it ran on the host, not on the GPU".into());
        }

        if outcome == Outcome::Pass {
            self.doubt_about_pass(verdict).map(Into::into)
        } else {
            self.doubt_about_failure(verdict)
        }
    }

    fn doubt_about_pass(&self, verdict: VerdictLine) -> Option<&'static str> {
        let used_the_gpu = verdict.on_device || self.observation.trace_shows_launch;
        let original = &self.job.original;

        if !self.observation.run.was_read_whole {
            Some("not all of its output could be read, so a failing verdict may be lost")
        } else if original.needs_oracle {
            Some("it ran, but only the harness that reported it can tell whether it is right")
        } else if !self.run.on_host() && !used_the_gpu {
            Some("it passed, but neither the program nor a trace shows that the GPU ran it")
        } else if original.printed_verdict && !verdict.passed {
            Some("it exited well, but did not print its verdict as it did before")
        } else {
            None
        }
    }

    fn doubt_about_failure(&self, verdict: VerdictLine) -> Option<String> {
        let Self { job, run, .. } = self;

        let failed_by_itself = verdict.failed || run.observation.exit != Some(0);
        let is_judged_by_text =
            run.program.expected.is_some() || !run.program.expectations.is_empty();
        if is_judged_by_text && !failed_by_itself && self.observation.run.is_abridged {
            return Some("its output is too long to be searched for the expected text".into());
        }
        if self.is_same_failure {
            return None;
        }

        if run.last_stage() == Stage::Build {
            return self.doubt_about_failed_build();
        }

        // It was built for the GPU that was asked for.
        let platform = &job.run.platform;
        let gpu = self.observation.node.gpu.as_ref()?;
        let is_other_architecture = platform
            .arch
            .as_ref()
            .is_some_and(|arch| !gpu.arch.is_empty() && gpu.arch != *arch);
        let is_wrong_gpu =
            is_other_architecture && !gpu.is(platform.gpu.or_empty(), platform.arch.or_empty());
        is_wrong_gpu.then(|| {
            format!(
                "it fails on {}, but was not built for that GPU",
                gpu.label()
            )
        })
    }

    /// Our copy of a project may lack something that the original build had.
    fn doubt_about_failed_build(&self) -> Option<String> {
        let missing = &self.job.source.missing;
        if !missing.is_empty() {
            return Some(format!("{} is missing", text::list(missing)));
        }

        let log = &self.run.observation.build_log;
        let lacks_a_file =
            regex!(r"(?i)no such file|file not found|No rule to make target|does not exist");
        if lacks_a_file.is_match(log) {
            return Some(citing("the build lacks a file", log));
        }

        let signature = self.classification.signature()?;
        let is_compilers = signature.is_of_known_tool() || signature.outcome != Outcome::Rejected;
        let is_build_systems =
            regex!(r"(?m)^(?:CMake Error|configure: error|ninja: error|g?make: \*\*\* No)")
                .is_match(log);
        (!is_compilers || is_build_systems)
            .then(|| citing("the build failed before a compiler refused anything", log))
    }
}

/// A reason, followed by the log's first complaint or else its last line.
fn citing(reason: &str, log: &str) -> String {
    let complaint = regex!(r"(?i)error|cancel|unable|not found|no such");
    let first_complaint = log.lines().find(|line| complaint.is_match(line));
    let last_line = log.lines().rfind(|line| !line.trim().is_empty());

    match first_complaint.or(last_line) {
        Some(line) => format!(
            "{reason}: {}",
            text::clip(&text::one_line(line), QUOTED_COLUMNS)
        ),
        None => reason.into(),
    }
}

//! Turns what a trial has shown into a verdict and a row. It does no I/O.
//!
//! A trial that says nothing about the compiler is "could not test". It is never a pass, and never
//! a failure.

use super::{Obstacle, OriginalFailure, Trial, obstacle::Finished};
use crate::{
    exec::{JobEnding, JobObservation, Limit, StageOutput},
    model::{Oracle, Outcome, Run, Stage, string_enum},
    signature::{Classification, Classifier, Rules, Signature},
    text::{OrEmpty, non_empty},
    toolchain,
};
use std::sync::Arc;

string_enum! {
    /// What a trial says about the failure that it was planned from. With no such failure, any
    /// failure is a different one.
    pub enum Verdict {
        SameFailure,
        DifferentFailure,
        Passed,
        CouldNotTest,
    }
}

/// What a trial means.
#[derive(Clone, Debug)]
pub struct Conclusion {
    pub verdict: Verdict,
    /// Its row, with the labels of what really ran.
    pub run: Run,
    /// That of its row.
    pub outcome: Outcome,
    /// What it printed amounts to this, whatever the verdict.
    pub signature: Option<Arc<Signature>>,
    /// Why it could not be tested. With `Passed`, why no more is known than that it builds now.
    pub obstacle: Option<Obstacle>,
}

/// `original` is None for a program that is not known to have failed.
pub fn conclude(
    trial: &Trial,
    observation: &JobObservation,
    original: Option<&OriginalFailure>,
    rules: &Rules,
) -> Conclusion {
    let mut classifier = Classifier::new(rules);
    let mut run = observed_run(trial, observation);

    // A build that exits well may have crashed all the same, and then the run says nothing.
    let build = build_alone(&run);
    let of_build = classifier.classify(&build);
    if of_build.outcome() == Outcome::Ice {
        run = build;
    }
    run.observation.oracle = stated_outcome(&run, original, &mut classifier).map(Oracle::Exact);

    let classification = classifier.classify(&run);
    let signature = classification.signature();
    let is_same = |original: &OriginalFailure| {
        signature.is_some_and(|signature| original.is_shown_by(&run, signature))
    };
    let finished = Finished {
        trial,
        observation,
        original,
        is_same_failure: original.is_some_and(is_same),
        run,
        classification,
    };

    let has_built = matches!(
        observation.ending,
        JobEnding::Ran | JobEnding::NoRunCommand | JobEnding::NoGpu
    );
    let Some(obstacle) = finished.obstacle() else {
        return finished.tested();
    };

    // A failure of the build is gone once the program builds, whatever kept it from running.
    let built_cleanly = has_built && matches!(of_build, Classification::Built(_));
    if built_cleanly && original.is_some_and(|original| original.failed_to_build) {
        return match finished.doubt_about_fix() {
            None => finished.built(obstacle),
            Some(doubt) => finished.untested(doubt, Outcome::Environment),
        };
    }

    // A row with no verdict still says that the program builds, which a damaged copy cannot show.
    let shows_that_it_builds = has_built
        && finished.classification.signature().is_none()
        && obstacle != Obstacle::CopyDamaged;
    if shows_that_it_builds {
        return finished.untested(obstacle, Outcome::NoVerdict);
    }
    finished.untested(obstacle, Outcome::Environment)
}

/// The facts, under the labels that were asked for.
pub fn observed_run(trial: &Trial, observation: &JobObservation) -> Run {
    let node = &observation.node;
    let mut run = trial.run.clone();

    let platform = &mut run.platform;
    platform.node.clone_from(&node.name);
    platform.banner.clone_from(&node.banner);
    platform.system.clone_from(&node.system);
    platform.device = node.gpu.as_ref().and_then(|gpu| non_empty(&gpu.name));
    platform.driver = node.gpu.as_ref().and_then(|gpu| non_empty(&gpu.driver));

    let seen = &mut run.observation;
    seen.stage = Some(Stage::Build);
    seen.time = Some(format!("{:.0}", jiff::Timestamp::now()));
    if let Some(last) = observation.last_stage() {
        seen.exit = last.exit;
        seen.signal.clone_from(&last.signal);
        seen.timed_out = last.limit == Some(Limit::Time);
        seen.seconds = Some(last.seconds);
    }

    if let JobEnding::SetupFailed { log, .. } = &observation.ending {
        seen.build_log.clone_from(log);
    }
    if let Some(build) = &observation.build {
        seen.build_log.clone_from(&build.stderr);
    }
    if let Some(StageOutput { stdout, stderr, .. }) = &observation.run {
        seen.stage = Some(Stage::Run);
        seen.stdout.clone_from(stdout);
        seen.stderr.clone_from(stderr);
    }
    run
}

/// The run as if it had ended with its build.
fn build_alone(run: &Run) -> Run {
    let mut build = run.clone();
    let seen = &mut build.observation;
    if seen.stage == Some(Stage::Run) {
        seen.stage = Some(Stage::Build);
        seen.exit = Some(0);
        seen.signal = None;
        seen.timed_out = false;
        seen.stdout.clear();
        seen.stderr.clear();
    }
    build
}

/// The outcome, where the run's own words and exit status do not tell it.
fn stated_outcome(
    run: &Run,
    original: Option<&OriginalFailure>,
    classifier: &mut Classifier,
) -> Option<Outcome> {
    let seen = &run.observation;
    let exited_well = seen.exit == Some(0);
    let wrong_output = original.and_then(|original| original.wrong_output.as_deref());
    if exited_well && wrong_output == Some(seen.stdout.trim()) {
        return Some(Outcome::WrongAnswer);
    }

    let expectations = &run.program.expectations;
    if expectations.is_empty() || run.last_stage() != Stage::Run || seen.timed_out {
        return None;
    }

    let mut answers = expectations
        .iter()
        .map(|expectation| expectation.is_met_by(seen));
    if answers.clone().any(|is_met| is_met == Some(true)) {
        // A missing library must not pass for the abort that was expected.
        (classifier.classify(run).outcome() != Outcome::Environment).then_some(Outcome::Pass)
    } else if answers.any(|is_met| is_met.is_none()) {
        Some(Outcome::NoVerdict)
    } else {
        exited_well.then_some(Outcome::WrongAnswer)
    }
}

impl Finished<'_> {
    /// Its row says only that it builds, which is never taken for a pass on a GPU.
    fn built(mut self, why_not_run: Obstacle) -> Conclusion {
        self.run = build_alone(&self.run);
        Conclusion {
            verdict: Verdict::Passed,
            ..self.untested(why_not_run, Outcome::NoVerdict)
        }
    }

    /// The row states its own outcome, so that no later reading takes it for a result.
    fn untested(mut self, obstacle: Obstacle, outcome: Outcome) -> Conclusion {
        self.run.observation.oracle = Some(Oracle::Exact(outcome));
        self.run.observation.remark = Some(obstacle.sentence());

        // That it builds is a fact about the release that really ran.
        if outcome == Outcome::NoVerdict {
            self.correct_toolchain();
        }
        Conclusion {
            verdict: Verdict::CouldNotTest,
            outcome,
            signature: self.classification.signature().cloned(),
            obstacle: Some(obstacle),
            run: self.run,
        }
    }

    /// The run goes into the cell of what really ran.
    fn tested(mut self) -> Conclusion {
        self.correct_toolchain();
        self.correct_gpu();

        let signature = self.classification.signature().cloned();
        let verdict = match signature {
            None => Verdict::Passed,
            Some(_) if self.is_same_failure => Verdict::SameFailure,
            Some(_) => Verdict::DifferentFailure,
        };
        Conclusion {
            verdict,
            outcome: self.classification.outcome(),
            signature,
            obstacle: None,
            run: self.run,
        }
    }

    fn correct_toolchain(&mut self) {
        let platform = &mut self.run.platform;
        let real = toolchain::really_used(&toolchain::of(platform), platform.banner.or_empty());
        platform.compiler = real.compiler;
        platform.version = non_empty(real.version);
    }

    fn correct_gpu(&mut self) {
        // A build that fails has never met the GPU.
        let has_run = self.run.last_stage() == Stage::Run;
        let platform = &mut self.run.platform;

        if has_run
            && let Some(gpu) = &self.observation.node.gpu
            && !gpu.is(platform.gpu.or_empty(), platform.arch.or_empty())
        {
            platform.gpu = Some(gpu.label().into());
            platform.arch = non_empty(&gpu.arch);
        }
    }
}

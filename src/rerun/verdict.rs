//! Turns what a job has shown into a row and a verdict.
//!
//! A job that says nothing about the compiler is "could not test". It is never a pass, and never a
//! failure.

use super::{Job, obstacle::Finished};
use crate::{
    campaign::Context,
    exec::{Ending, JobObservation},
    formats,
    model::{Environment, Oracle, Outcome, Run, Stage, string_enum},
    signature::{Classification, Classifier},
    text::{OrEmpty, non_empty},
    toolchain,
};
use std::path::{Path, PathBuf};

string_enum! {
    pub enum Verdict {
        SameFailure,
        DifferentFailure,
        Passed,
        CouldNotTest,
    }
}

#[derive(Clone, Debug)]
pub struct JobResult {
    pub verdict: Verdict,
    /// The labels of what really ran.
    pub toolchain: String,
    pub target: String,
    pub outcome: Outcome,
    /// The other failure, why it could not be tested, or how the cell differs from the one asked
    /// for. It may be empty.
    pub reason: String,
    pub node: Option<String>,
    /// The file that has its row, or why the row could not be saved. None if it is to have no row.
    pub saved: Option<Result<PathBuf, String>>,
}

impl JobResult {
    pub(super) fn untested(job: &Job, reason: String) -> Self {
        Self {
            verdict: Verdict::CouldNotTest,
            toolchain: toolchain::of(&job.run.platform).to_string(),
            target: job.target_label.clone(),
            outcome: Outcome::Environment,
            reason,
            node: None,
            saved: None,
        }
    }

    pub fn cell(&self) -> String {
        format!("{}, {}", self.toolchain, self.target)
    }

    pub fn saved_file(&self) -> Option<&PathBuf> {
        self.saved.as_ref()?.as_ref().ok()
    }

    pub fn why_not_saved(&self) -> Option<&String> {
        self.saved.as_ref()?.as_ref().err()
    }
}

pub fn conclude(job: &Job, observation: &JobObservation, context: &Context) -> JobResult {
    let mut run = observed_run(job, observation);
    // A build that exits well may have crashed all the same, and then the run says nothing.
    let build = build_alone(&run, observation);
    let of_build = Classifier::new(&context.rules).classify(&build);
    if of_build.outcome() == Outcome::Ice {
        run = build;
    }
    run.observation.oracle = stated_outcome(job, &run, context).map(Oracle::Exact);

    let classification = Classifier::new(&context.rules).classify(&run);
    let is_same_failure = classification
        .signature()
        .is_some_and(|signature| job.same_signatures.contains(&signature.id));
    let mut finished = Finished {
        job,
        observation,
        run,
        classification,
        is_same_failure,
        built_cleanly: matches!(of_build, Classification::Built(_)),
    };

    let mut result = match finished.obstacle() {
        Some(reason) if finished.disproves_build_failure() => finished.built(reason),
        Some(reason) => finished.untested(reason),
        None => finished.tested(),
    };
    result.node.clone_from(&observation.node.name);
    if let Some(folder) = job.rows_folder(context) {
        result.saved = Some(finished.save_row(&folder, context));
    }
    result
}

/// The run as if it had ended with its build.
fn build_alone(run: &Run, observation: &JobObservation) -> Run {
    let mut build = run.clone();
    if observation.has_run() {
        let seen = &mut build.observation;
        seen.stage = Some(Stage::Build);
        seen.exit = Some(0);
        seen.timed_out = false;
        seen.stdout.clear();
        seen.stderr.clear();
    }
    build
}

/// The outcome, where the run's own words and exit status do not tell it.
fn stated_outcome(job: &Job, run: &Run, context: &Context) -> Option<Outcome> {
    let seen = &run.observation;
    let exited_well = seen.exit == Some(0);
    if exited_well && job.original.wrong_output.as_deref() == Some(seen.stdout.trim()) {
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
        let by_itself = Classifier::new(&context.rules).classify(run).outcome();
        (by_itself != Outcome::Environment).then_some(Outcome::Pass)
    } else if answers.any(|is_met| is_met.is_none()) {
        Some(Outcome::NoVerdict)
    } else {
        exited_well.then_some(Outcome::WrongAnswer)
    }
}

/// The facts, under the labels that were asked for.
pub(super) fn observed_run(job: &Job, observation: &JobObservation) -> Run {
    let JobObservation {
        node,
        build,
        run: execution,
        ..
    } = observation;
    let mut run = job.run.clone();

    let platform = &mut run.platform;
    platform.node.clone_from(&node.name);
    platform.banner.clone_from(&node.banner);
    platform.system.clone_from(&node.system);
    platform.device = node.gpu.as_ref().and_then(|gpu| non_empty(&gpu.name));
    platform.driver = node.gpu.as_ref().and_then(|gpu| non_empty(&gpu.driver));

    let seen = &mut run.observation;
    let last = observation.last_stage();
    seen.stage = Some(if observation.has_run() {
        Stage::Run
    } else {
        Stage::Build
    });
    seen.timed_out = last.timed_out;
    seen.seconds = last.result.map(|result| result.seconds);
    if !last.timed_out {
        seen.exit = last.result.map(|result| result.status);
    }

    if matches!(
        observation.ending,
        Ending::NeverStarted | Ending::Interrupted | Ending::SetupFailed { .. }
    ) {
        seen.build_log.clone_from(&observation.setup_log);
    }
    seen.build_log += &build.stderr;
    seen.stdout.clone_from(&execution.stdout);
    seen.stderr.clone_from(&execution.stderr);

    // Any rerun is in another build folder than the original run was.
    seen.environment.get_or_insert(Environment::OtherFolder);
    seen.time = Some(format!("{:.0}", jiff::Timestamp::now()));
    run
}

impl Finished<'_> {
    fn has_built(&self) -> bool {
        matches!(
            self.observation.ending,
            Ending::Ran | Ending::NoRunCommand | Ending::NoGpu
        )
    }

    /// A failure of the build is gone once the program builds, whatever kept it from running.
    fn disproves_build_failure(&self) -> bool {
        self.job.original.failed_to_build
            && self.built_cleanly
            && self.has_built()
            && self.observation.trouble.is_none()
    }

    /// Its row says only that it builds, which is never taken for a pass on a GPU.
    fn built(&mut self, why_not_run: String) -> JobResult {
        self.run = build_alone(&self.run, self.observation);
        let seen = &mut self.run.observation;
        seen.oracle = Some(Oracle::Exact(Outcome::NoVerdict));
        seen.remark = non_empty(&why_not_run);

        let why_not_run = why_not_run.trim_start_matches("it builds, but ");
        let mut result = JobResult {
            verdict: Verdict::Passed,
            outcome: Outcome::NoVerdict,
            ..JobResult::untested(
                self.job,
                format!("it builds now; nothing more is known, as {why_not_run}"),
            )
        };

        let asked = result.cell();
        self.correct_toolchain(&mut result);
        if result.cell() != asked {
            result.reason += &format!("; asked for {asked}, but this is what ran");
        }
        result
    }

    /// The row states its own outcome, so that no later reading takes it for a result.
    fn untested(&mut self, reason: String) -> JobResult {
        let outcome = if self.has_built() && self.classification.signature().is_none() {
            Outcome::NoVerdict
        } else {
            Outcome::Environment
        };

        self.run.observation.oracle = Some(Oracle::Exact(outcome));
        self.run.observation.remark = non_empty(&reason);

        // That it builds is a fact about the release that really ran.
        let mut result = JobResult {
            outcome,
            ..JobResult::untested(self.job, reason)
        };
        if outcome == Outcome::NoVerdict {
            self.correct_toolchain(&mut result);
        }
        result
    }

    fn tested(&mut self) -> JobResult {
        let job = self.job;
        let mut result = JobResult::untested(job, String::new());
        result.outcome = self.classification.outcome();

        let mut remarks = Vec::new();
        result.verdict = match self.classification.signature() {
            None => Verdict::Passed,
            Some(_) if self.is_same_failure => {
                self.run.origin.instance_of.clone_from(&job.curated_finding);
                Verdict::SameFailure
            }
            Some(other) => {
                remarks.push(format!("{}: {}", other.outcome, other.title));
                Verdict::DifferentFailure
            }
        };

        // The run goes into the cell of what really ran.
        let asked = result.cell();
        self.correct_toolchain(&mut result);
        self.correct_gpu(&mut result);
        if result.cell() != asked {
            remarks.push(format!("asked for {}, but this is what ran", job.label()));
        }

        remarks.extend_from_slice(&job.caveats);
        result.reason = remarks.join("; ");
        result
    }

    fn correct_toolchain(&mut self, result: &mut JobResult) {
        let platform = &mut self.run.platform;
        let real = toolchain::really_used(&toolchain::of(platform), platform.banner.or_empty());

        result.toolchain = real.to_string();
        platform.compiler = real.compiler;
        platform.version = non_empty(real.version);
    }

    fn correct_gpu(&mut self, result: &mut JobResult) {
        // A build that fails has never met the GPU.
        let has_run = self.run.last_stage() == Stage::Run;
        let platform = &mut self.run.platform;

        if has_run
            && let Some(gpu) = &self.observation.node.gpu
            && !gpu.is(platform.gpu.or_empty(), platform.arch.or_empty())
        {
            result.target = gpu.label().into();
            platform.gpu = Some(gpu.label().into());
            platform.arch = non_empty(&gpu.arch);
        }
    }

    /// The row points to its source if that is a file, and otherwise holds it.
    fn save_row(mut self, folder: &Path, context: &Context) -> Result<PathBuf, String> {
        let source = &self.job.source;
        let program = &mut self.run.program;
        if let Some(path) = source
            .path
            .as_ref()
            .and_then(|path| path.canonicalize().ok())
        {
            let relative = pathdiff::diff_paths(&path, folder).unwrap_or(path);
            program.source = Some(relative.display().to_string());

            if source.has_layout {
                let root = relative
                    .ancestors()
                    .nth(Path::new(&source.main.name).iter().count())
                    .unwrap_or(Path::new(""));
                program.files = source
                    .others
                    .iter()
                    .map(|file| root.join(&file.name).display().to_string())
                    .collect();
                program.build_root = Some(root.display().to_string());
            }
        } else {
            program.source = Some(source.main.name.clone());
            program.source_text = Some(source.main.text().into());
        }

        let row = formats::to_row(&self.run);
        context
            .state
            .append(folder, &row)
            .map_err(|error| format!("its row was NOT saved: {error:#}"))
    }
}

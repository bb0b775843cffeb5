//! Turns what a job has shown into a row and a verdict.
//!
//! A job that says nothing about the compiler is "could not test". It is never a pass, and never a
//! failure.

use super::Job;
use crate::{
    campaign::Context,
    exec::{Ending, JobObservation, Trouble},
    formats,
    model::{Environment, Oracle, Outcome, Run, Stage, UNKNOWN, string_enum},
    signature::{Classification, Classifier, VerdictLine},
    text::{self, OrEmpty, non_empty, regex},
    toolchain,
};
use std::path::{Path, PathBuf};

/// A shell's exit statuses for SIGKILL and SIGTERM.
const KILLED: [i64; 2] = [137, 143];

/// How much of a log's line a reason quotes.
const QUOTED_COLUMNS: usize = 200;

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
    let run = observed_run(job, observation);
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
    };

    let mut result = match finished.obstacle() {
        Some(reason) => finished.untested(reason),
        None => finished.tested(),
    };
    result.node.clone_from(&observation.node.name);
    if let Some(folder) = &job.rows_folder {
        result.saved = Some(finished.save_row(folder, context));
    }
    result
}

/// The facts, under the labels that were asked for.
fn observed_run(job: &Job, observation: &JobObservation) -> Run {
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
    let has_run = execution.result.is_some();
    let last = if has_run { execution } else { build };
    seen.stage = Some(if has_run { Stage::Run } else { Stage::Build });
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

/// A job that has ended, with the run that it has become.
struct Finished<'a> {
    job: &'a Job,
    observation: &'a JobObservation,
    run: Run,
    classification: Classification,
    is_same_failure: bool,
}

impl Finished<'_> {
    /// Why the job says nothing about the compiler, if it does not.
    fn obstacle(&self) -> Option<String> {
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
        let Self { job, run, .. } = self;
        let verdict = VerdictLine::of(run);
        let outcome = self.classification.outcome();

        let was_killed = run
            .observation
            .exit
            .is_some_and(|status| KILLED.contains(&status));
        if was_killed && !verdict.is_present() && !self.is_same_failure {
            return Some(citing(
                "it was killed from outside",
                &self.observation.launcher_log,
            ));
        }
        match &self.classification {
            Classification::NoVerdict(reason) => return Some((*reason).into()),
            Classification::Signed(signature) if outcome == Outcome::Environment => {
                return Some(signature.title.clone());
            }
            _ => {}
        }

        let missing = &job.source.missing;
        if run.last_stage() == Stage::Build && !self.is_same_failure && !missing.is_empty() {
            return Some(format!("{} is missing", text::list(missing)));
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
            None
        }
    }

    fn doubt_about_pass(&self, verdict: VerdictLine) -> Option<&'static str> {
        let used_the_gpu = verdict.on_device || self.observation.trace_shows_launch;

        if self.job.needs_oracle {
            Some(
                "it ran, but only the harness that reported it can tell whether the result is right",
            )
        } else if !self.run.on_host() && !used_the_gpu {
            Some("it passed, but neither the program nor a trace shows that the GPU ran it")
        } else {
            None
        }
    }

    /// The row states its own outcome, so that no later reading takes it for a result.
    fn untested(&mut self, reason: String) -> JobResult {
        let has_built = matches!(
            self.observation.ending,
            Ending::Ran | Ending::NoRunCommand | Ending::NoGpu
        );
        let outcome = if has_built && self.classification.signature().is_none() {
            Outcome::NoVerdict
        } else {
            Outcome::Environment
        };

        self.run.observation.oracle = Some(Oracle::Exact(outcome));
        self.run.observation.remark = non_empty(&reason);
        JobResult {
            outcome,
            ..JobResult::untested(self.job, reason)
        }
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

/// A reason, followed by the log's first complaint or else its last line.
fn citing(reason: &str, log: &str) -> String {
    let complaint = regex!(r"(?i)error|cancel|unable|not found");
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

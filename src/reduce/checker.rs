//! Says whether a candidate is still the same failure of a valid program, by the trials that it
//! chooses for it.

use super::{
    ReduceRequest,
    candidate::Candidate,
    edits::FailingStage,
    guards::{self, Guard},
    journal::{BlamedLine, CandidateResult, ResultLog},
};
use crate::{
    exec::{StopSignal, Workload},
    model::{Outcome, Run, Stage, VerdictLine},
    signature::{Kind, Signature},
    text::{self},
    trial::{Conclusion, OriginalFailure, Runner, Trial, TrialChange, TrialHandle, Verdict},
};
use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use regex::regex;
use std::{collections::VecDeque, sync::Arc};

/// A candidate may take this many times as long as the original, and a few seconds more.
const PATIENCE: f64 = 5.0;
const GRACE_SECONDS: f64 = 2.0;

/// All that it takes to try the candidates of one reduction.
pub struct CandidateChecker {
    runner: Runner,
    pub stop: StopSignal,
    /// The original's. It has no run command if it is the build that fails.
    pub trial: Trial,
    pub original: OriginalFailure,
    /// How the original fails here.
    pub signature: Arc<Signature>,
    pub needs_verdict_line: bool,
    pub journal: ResultLog,
    pub workers: usize,
    guards: Vec<Guard>,
    /// What the guards that the original does not meet have found wrong with it.
    pub doubts: Vec<String>,
    repeat: usize,
}

/// One candidate, on its way through its trials.
struct Examination<'c> {
    candidate: &'c Candidate,
    digest: String,
    /// The first of these is under way.
    checks: VecDeque<TrialKind<'c>>,
    handle: Option<TrialHandle>,
    blamed: Vec<BlamedLine>,
    result: Option<CandidateResult>,
}

#[derive(Clone, Copy)]
enum TrialKind<'c> {
    /// It fails as the original does, in this run or in a later one.
    Fails {
        attempt: usize,
    },
    Meets(&'c Guard),
}

impl CandidateChecker {
    /// It fails if the original does not fail here, or not every time. `verbatim` has its very bytes.
    pub fn new(request: &ReduceRequest, verbatim: &Candidate, stop: &StopSignal) -> Result<Self> {
        let runner = request
            .context
            .runner(Workload::Search, request.options.workers);
        let repeat = request.options.repeat;
        let mut original = request.job.original.clone().unwrap_or_default();
        let mut trial = request.job.trial.clone();
        if original.failed_to_build {
            trial.change(TrialChange::BuildOnly)?;
        }

        let first = first_failure(&runner, request, &trial, &original, stop)?;
        let signature = first.signature.expect("a failure has a signature");
        trial
            .run
            .platform
            .banner
            .clone_from(&first.run.platform.banner);
        let needs_verdict_line =
            signature.kind == Kind::Symptom && VerdictLine::of(&first.run).is_present();
        original.see_here(first.run, signature.clone());

        let mut checker = Self {
            runner,
            stop: stop.clone(),
            trial,
            original,
            signature,
            needs_verdict_line,
            journal: ResultLog::default(),
            workers: request.context.workers(request.options.workers),
            guards: Vec::new(),
            doubts: Vec::new(),
            repeat,
        };
        checker.try_confined(verbatim)?;

        let chosen = guards::choose(request, &checker, verbatim)?;
        checker.guards = chosen.guards;
        checker.doubts = chosen.doubts;
        let folder = request.context.private_folder().join("reductions");
        checker.journal = ResultLog::open(folder.join(checker.fingerprint(request, verbatim)));
        Ok(checker)
    }

    /// The original has to fail a second time, and now on a candidate's terms.
    fn try_confined(&mut self, verbatim: &Candidate) -> Result<()> {
        let Some(run) = self.failing_run(self.trial_for(verbatim)?, 0)? else {
            ensure!(
                self.failing_run(self.trial.clone(), self.repeat)?.is_none(),
                "it fails in this way only while it may write outside its own folder or use more than {} GiB, and no candidate may. \
                 Make it write into its working folder, or raise rerun.memory_gib",
                self.trial.limits.memory_gib
            );
            bail!(
                "it is flaky: it failed once, and then it did not. With --repeat N, each candidate gets N runs in which to fail"
            );
        };

        // Many candidates loop for ever, so they get little more time than the original needed.
        let seen = run.observation;
        if let Some(seconds) = seen.seconds
            && seen.stage == Some(Stage::Run)
            && !seen.timed_out
        {
            self.trial.run.commands.run_seconds = Some((seconds * PATIENCE + GRACE_SECONDS) as u64);
        }
        Ok(())
    }

    /// Verdicts hold for as long as this stays the same.
    fn fingerprint(&self, request: &ReduceRequest, original: &Candidate) -> String {
        let script = request
            .options
            .test
            .as_ref()
            .and_then(|path| std::fs::read(path).ok());
        let run = &self.trial.run;
        let failure = (&self.signature.id, &run.platform.banner, &run.commands.run);
        let terms = (self.conditions(), script, self.repeat);
        text::sha256(format!("{failure:?} {terms:?} {}", original.digest()))
    }

    pub fn failing_stage(&self) -> FailingStage {
        match self.trial.run.commands.run {
            Some(_) => FailingStage::Run,
            None => FailingStage::Build,
        }
    }

    pub fn fails_to_link(&self) -> bool {
        self.signature.outcome == Outcome::LinkError
    }

    pub fn conditions(&self) -> Vec<String> {
        self.guards.iter().map(Guard::describe).collect()
    }

    pub fn trial_for(&self, candidate: &Candidate) -> Result<Trial> {
        self.trial.with([
            TrialChange::Files(Arc::new(candidate.source())),
            TrialChange::Build(candidate.build.clone()),
        ])
    }

    /// Only a program that runs on a GPU is worth a place in an allocation.
    pub fn submit(&self, trial: Trial) -> TrialHandle {
        submit(&self.runner, trial)
    }

    /// It fails for trouble that every other candidate would meet too.
    pub fn finish(&self, handle: &TrialHandle, original: &OriginalFailure) -> Result<Conclusion> {
        let conclusion = self.runner.finish(handle, Some(original), &self.stop)?;
        match &conclusion.obstacle {
            Some(obstacle) if obstacle.is_of_node() => bail!("{obstacle}"),
            _ => Ok(conclusion),
        }
    }

    /// Tries the candidates side by side. Gives their results in order, up to the first that is the
    /// same failure. No candidate is tried twice.
    pub fn results(&self, candidates: &[&Candidate]) -> Result<Vec<CandidateResult>> {
        let mut examinations = candidates
            .iter()
            .map(|candidate| self.examination(candidate))
            .collect_vec();

        loop {
            for examination in &mut examinations {
                self.advance(examination)?;
            }

            let known = examinations
                .iter()
                .map_while(|examination| examination.result.clone());
            let results = known
                .take_while_inclusive(|result| *result == CandidateResult::Other)
                .collect_vec();
            if results.len() == candidates.len()
                || results
                    .last()
                    .is_some_and(|last| *last != CandidateResult::Other)
            {
                return Ok(results);
            }

            self.stop.check()?;
            self.runner.next_finished();
        }
    }

    fn examination<'c>(&'c self, candidate: &'c Candidate) -> Examination<'c> {
        let mut checks: VecDeque<TrialKind> = self.guards.iter().map(TrialKind::Meets).collect();

        // A run through a launcher costs more than all the guards do.
        let fails = TrialKind::Fails { attempt: 0 };
        if needs_launcher(&self.trial) {
            checks.push_back(fails);
        } else {
            checks.push_front(fails);
        }

        let digest = candidate.digest();
        Examination {
            result: self.journal.verdict(&digest),
            candidate,
            digest,
            checks,
            handle: None,
            blamed: Vec::new(),
        }
    }

    /// Takes it as far as it can go without waiting.
    fn advance(&self, examination: &mut Examination) -> Result<()> {
        while examination.result.is_none() {
            let Some(&check) = examination.checks.front() else {
                let blamed = std::mem::take(&mut examination.blamed);
                self.decide(examination, CandidateResult::Same(blamed));
                break;
            };

            let Some(handle) = examination
                .handle
                .take_if(|handle| handle.job.observation().is_some())
            else {
                if examination.handle.is_some() {
                    break;
                }
                match self.trial_of(check, examination.candidate) {
                    Ok(trial) => examination.handle = Some(self.submit(trial)),
                    Err(_) => self.decide(examination, CandidateResult::Other),
                }
                continue;
            };

            examination.checks.pop_front();
            if !self.take_result(check, &handle, examination)? {
                self.decide(examination, CandidateResult::Other);
            }
        }
        Ok(())
    }

    /// It fails if a guard does not apply to the candidate's build.
    fn trial_of(&self, check: TrialKind, candidate: &Candidate) -> Result<Trial> {
        match check {
            TrialKind::Fails { attempt } => Ok(self.trial_for(candidate)?.with_attempt(attempt)),
            TrialKind::Meets(guard) => guard.trial(self, candidate),
        }
    }

    /// Returns whether the candidate is still in the running.
    fn take_result(
        &self,
        check: TrialKind,
        handle: &TrialHandle,
        examination: &mut Examination,
    ) -> Result<bool> {
        let attempt = match check {
            TrialKind::Meets(guard) => return guard.is_met(self, handle),
            TrialKind::Fails { attempt } => attempt,
        };

        let conclusion = self.finish(handle, &self.original)?;
        if conclusion.verdict == Verdict::SameFailure {
            examination.blamed = blamed_lines(&conclusion.run.output(), examination.candidate);
            return Ok(true);
        }

        let attempt = attempt + 1;
        examination.checks.push_front(TrialKind::Fails { attempt });
        Ok(attempt < self.repeat && self.may_fail_next_time(&conclusion))
    }

    fn decide(&self, examination: &mut Examination, result: CandidateResult) {
        tracing::debug!(
            candidate = &examination.digest[..8],
            tokens = examination.candidate.token_count(),
            ?result
        );
        self.journal
            .note(examination.digest.clone(), result.clone());
        examination.result = Some(result);
    }

    /// A program that has to run, and does not even build, needs no second chance.
    fn may_fail_next_time(&self, conclusion: &Conclusion) -> bool {
        self.failing_stage() == FailingStage::Build || conclusion.run.last_stage() == Stage::Run
    }

    /// The run that is to be the result's row. It is a fresh one.
    pub fn confirm(&self, best: &Candidate) -> Result<Run> {
        match self.failing_run(self.trial_for(best)?, self.repeat)? {
            Some(run) => Ok(run),
            None => {
                self.journal.discard();
                bail!(
                    "the reduced program failed before, and now it does not, so it is flaky. Try again with --repeat N"
                )
            }
        }
    }

    /// For each candidate, its run if it passes every time.
    pub fn passing_runs(&self, candidates: &[&Candidate]) -> Result<Vec<Option<Run>>> {
        let mut handles = Vec::new();
        for (candidate, attempt) in itertools::iproduct!(candidates, 0..self.repeat) {
            handles.push(self.submit(self.trial_for(candidate)?.with_attempt(attempt)));
        }

        let mut runs = Vec::new();
        for attempts in handles.chunks(self.repeat) {
            let mut conclusions: Vec<Conclusion> = attempts
                .iter()
                .map(|handle| self.finish(handle, &self.original))
                .try_collect()?;
            let passes = conclusions
                .iter()
                .all(|conclusion| conclusion.verdict == Verdict::Passed);
            runs.push(conclusions.pop().filter(|_| passes).map(|last| last.run));
        }
        Ok(runs)
    }

    fn failing_run(&self, trial: Trial, first_attempt: usize) -> Result<Option<Run>> {
        for attempt in first_attempt..first_attempt + self.repeat {
            let handle = self.submit(trial.clone().with_attempt(attempt));
            let conclusion = self.finish(&handle, &self.original)?;
            if conclusion.verdict == Verdict::SameFailure {
                return Ok(Some(conclusion.run));
            }
            if !self.may_fail_next_time(&conclusion) {
                break;
            }
        }
        Ok(None)
    }
}

fn needs_launcher(trial: &Trial) -> bool {
    trial.launcher.is_some() && trial.run.commands.run.is_some() && !trial.run.on_host()
}

fn submit(runner: &Runner, mut trial: Trial) -> TrialHandle {
    if !needs_launcher(&trial) {
        trial.launcher = None;
    }
    runner.submit(trial)
}

fn first_failure(
    runner: &Runner,
    request: &ReduceRequest,
    trial: &Trial,
    original: &OriginalFailure,
    stop: &StopSignal,
) -> Result<Conclusion> {
    ensure!(
        !original.needs_oracle,
        "only its harness can tell that it fails, so no candidate could be judged. Make it print a verdict line, or give its row `expected`"
    );

    let mut seen = String::new();
    for attempt in 0..request.options.repeat {
        let handle = submit(runner, trial.clone().with_attempt(attempt));
        let conclusion = runner.finish(&handle, Some(original), stop)?;
        seen = match (&conclusion.obstacle, &conclusion.signature) {
            _ if conclusion.verdict == Verdict::SameFailure => return Ok(conclusion),
            (Some(_), _) if conclusion.verdict == Verdict::Passed => "it builds".into(),
            (Some(obstacle), _) => obstacle.sentence(),
            (None, Some(other)) => format!("it gives another failure ({other})"),
            (None, None) => "it passes".into(),
        };
    }

    bail!(
        "{} does not show the failure here: {seen}. Choose a cell that this node or its launcher can run, with --toolchain and --target. \
         If it is flaky, give --repeat N",
        request.job.label()
    )
}

/// The lines that the log names with its first error, such as the uses of a template or of a macro.
/// The error's own line comes first.
fn blamed_lines(log: &str, candidate: &Candidate) -> Vec<BlamedLine> {
    let is_error = |line: &&str| regex!(r"(?i)\berror\b[^:]*:").is_match(line);
    let mut lines: Vec<&str> = log.lines().collect();

    if let Some(error) = lines.iter().position(is_error) {
        let next_error = lines[error + 1..].iter().position(is_error);
        lines.truncate(next_error.map_or(lines.len(), |later| error + 1 + later));

        // GCC tells how it came to an error before it, and so also how it came to the next one.
        let last_note = lines.iter().rposition(|line| line.contains("note:"));
        if next_error.is_some() {
            lines.truncate(last_note.unwrap_or(error).max(error) + 1);
        }

        let last_warning = lines[..error]
            .iter()
            .rposition(|line| line.contains("warning:"));
        lines.drain(..last_warning.map_or(0, |warning| warning + 1));
    }
    lines.sort_by_key(|line| !is_error(line));

    let mut blamed = Vec::new();
    for line in lines {
        for found in regex!(r"(?<file>[\w.+-]+):(?<line>\d+)").captures_iter(line) {
            let mut names = candidate.files.iter().map(|printed| &printed.file.name);
            if let Some(file) = names.position(|name| text::base_name(name) == &found["file"])
                && let Ok(line) = found["line"].parse()
            {
                blamed.push(BlamedLine { file, line });
            }
        }
    }
    blamed
}

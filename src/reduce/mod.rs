//! Reduces a failing program to a few lines that fail in the same way.
//!
//! `edits` proposes changes, `search` tries them, and `checker` says whether a candidate still is the
//! same failure of a valid program.

mod candidate;
mod checker;
mod commands;
mod controls;
mod edits;
mod guards;
mod journal;
mod passes;
mod save;
mod search;
#[cfg(test)]
mod tests;

use crate::{
    campaign::{Context, FindingDetail, Job},
    exec::{self, StopSignal},
    findings::Cell,
    source::Source,
    trial::Obstacle,
};
use anyhow::{Result, bail, ensure};
use candidate::Candidate;
use checker::CandidateChecker;
use search::Search;
use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

/// All that a reduction starts from.
#[derive(Clone)]
pub struct ReduceRequest {
    /// The plain rerun of the failure.
    pub job: Job,
    /// Reruns of the same program where it passes. One of them may serve as the reference.
    pub passing: Vec<Job>,
    pub context: Arc<Context>,
    pub options: ReduceOptions,
}

/// What the user has chosen for a reduction.
#[derive(Clone)]
pub struct ReduceOptions {
    pub budget: Duration,
    /// Without it, the settings say how many candidates are tried at once.
    pub workers: Option<usize>,
    /// How often a program is run before it counts as not failing.
    pub repeat: usize,
    /// A shell line that succeeds as long as the program is right.
    pub reference: Option<String>,
    /// A script that has to succeed for each candidate.
    pub test: Option<PathBuf>,
}

/// How far a reduction has got.
#[derive(Clone, Debug, Default)]
pub struct ReduceProgress {
    /// Such as `removing statements`.
    pub activity: &'static str,
    pub original_tokens: usize,
    pub tokens: usize,
    pub tries: usize,
    pub seconds: u64,
    /// The smallest so far.
    pub source: Source,
    pub build: String,
}

/// The result of a reduction.
#[derive(Clone, Debug)]
pub struct Reduction {
    /// The name that its rows have.
    pub program: String,
    pub progress: ReduceProgress,
    /// No edit is left to try. Otherwise it was stopped, or its time ran out.
    pub is_complete: bool,
    /// What each step had to satisfy, besides failing in the same way.
    pub conditions: Vec<String>,
    /// What has been found wrong with the original itself.
    pub doubts: Vec<String>,
    /// Single changes with which it passes.
    pub controls: Vec<String>,
    /// The file that has its rows.
    pub rows: PathBuf,
}

impl Default for ReduceOptions {
    fn default() -> Self {
        Self {
            budget: Duration::from_mins(Self::USUAL_MINUTES),
            workers: None,
            repeat: 1,
            reference: None,
            test: None,
        }
    }
}

impl ReduceOptions {
    pub const USUAL_MINUTES: u64 = 30;
}

impl ReduceRequest {
    /// `cell` is one of the finding's failing matrix.
    pub fn new(detail: &FindingDetail, cell: &Cell, options: ReduceOptions) -> Result<Self> {
        let matrix = detail.failing_matrix();
        ensure!(
            cell.reproduces,
            "{} does not show this finding",
            matrix.label(cell)
        );

        let mut job = detail.job_in(cell)?;
        job.insist_on_our_copy()?;

        let passes = |other: &&Cell| {
            other.column == cell.column && other.state == crate::model::CellState::Correct
        };
        let mut passing: Vec<Job> = matrix
            .cells
            .iter()
            .filter(passes)
            .filter_map(|other| detail.job_in(other).ok())
            .collect();
        let has_run = !job.is_of_failed_build();
        passing
            .retain(|other| has_run && other.trial.run.program.name == job.trial.run.program.name);

        Ok(Self {
            job,
            passing,
            context: detail.context.clone(),
            options,
        })
    }

    /// It fails if the candidates could harm the user on this node. It asks the node.
    pub fn ensure_confinement(&self) -> Result<()> {
        ensure!(
            self.context.options.allows_unconfined || exec::can_confine(),
            "{}",
            Obstacle::CannotConfine
        );
        Ok(())
    }

    /// The jobs whose commands it may run, for the user to approve.
    pub fn jobs(&self) -> Vec<Job> {
        let mut own = self.job.clone();
        let caveat = "they run many times, on changed copies of the program and with other flags";
        own.caveats.push(caveat.into());
        [&[own], &self.passing[..]].concat()
    }
}

/// Raising `stop` ends it early, and the smallest program so far is the result.
pub fn reduce(
    request: &ReduceRequest,
    stop: &StopSignal,
    report: &mut dyn FnMut(&ReduceProgress),
) -> Result<Reduction> {
    let started = Instant::now();
    let verbatim = Candidate::verbatim(&request.job.trial);
    report(&ReduceProgress {
        activity: "checking the original",
        ..ReduceProgress::of(&verbatim)
    });

    // Checking the original gets a minute however short the budget, since nothing works without it.
    let budget = request.options.budget;
    let first_stop = stop.until(started + budget.max(Duration::from_mins(1)));
    let checked = CandidateChecker::new(request, &verbatim, &first_stop)
        .and_then(|checker| Search::new(checker, verbatim, started, report));
    let mut search = match checked {
        Err(_) if first_stop.is_raised() && !stop.is_raised() => {
            bail!("the time ran out while the original was being checked: give more with --minutes")
        }
        checked => checked?,
    };

    // The result has to be run once more, and the time for that is part of the budget.
    let in_time = stop.until(started + budget.saturating_sub(search.time_of_a_try));
    search.checker.stop = in_time.clone();
    let is_complete = search.run()?;

    // Use a fresh stop signal, so that after Ctrl-C we can still run the best candidate once more
    // and save it.
    let best = search.take_result();
    let mut checker = search.checker;
    checker.stop = StopSignal::default();
    let failing_run = checker.confirm(&best)?;

    checker.stop = in_time;
    let controls = controls::find(&checker, &best, controls::MOST)?;

    let saved = save::rows(request, &best, failing_run, &controls)?;
    if is_complete {
        checker.journal.discard();
    }

    let mut progress = search.progress;
    progress.seconds = started.elapsed().as_secs();
    Ok(Reduction {
        program: saved.program,
        progress,
        is_complete,
        conditions: checker.conditions(),
        doubts: checker.doubts.clone(),
        controls: controls
            .into_iter()
            .map(|control| control.description)
            .collect(),
        rows: saved.file,
    })
}

impl ReduceProgress {
    fn of(candidate: &Candidate) -> Self {
        let tokens = candidate.token_count();
        Self {
            original_tokens: tokens,
            tokens,
            source: candidate.source(),
            build: candidate.build.clone(),
            ..Self::default()
        }
    }
}

/// Makes a few of the edits that each pass has for a text, and prints what they leave.
#[cfg(any(test, feature = "fuzzing"))]
pub fn try_edits(file_name: &str, text: &str) {
    use crate::source::{self, Dialect, SourceFile, Tree};

    const EDITS_OF_A_PASS: usize = 3;

    let file = SourceFile::new(file_name, text);
    let tokens = file.tokens(Dialect::of(file_name, None, ""));
    let reading = edits::Parsed::of(&tokens, edits::FailingStage::Build);

    for pass in passes::PASSES
        .iter()
        .chain(&passes::COARSE)
        .chain([&passes::SLICES])
    {
        for edit in (pass.list)(&reading).iter().take(EDITS_OF_A_PASS) {
            let edited = reading.apply(&[edit]);
            source::print(&Tree::parse(&edited));
            file.edited(&source::edits_between(&file, &tokens, &edited));
        }
    }
}

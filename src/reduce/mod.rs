//! Reduces a failing program to a few lines that fail in the same way.
//!
//! `syntax` reads the program, `edits` proposes changes, `search` tries them, and `judge` says
//! whether a candidate still is the same failure of a valid program.

mod bench;
mod candidate;
mod commands;
mod controls;
mod edits;
mod guards;
mod journal;
mod judge;
mod passes;
mod save;
mod search;
mod syntax;
#[cfg(test)]
mod tests;

use crate::{
    campaign::{Context, FindingDetail},
    exec::{StopSignal, node},
    findings::Cell,
    rerun::{self, Job, RerunKind},
    source::Source,
};
use anyhow::{Context as _, Result, ensure};
use bench::Bench;
use candidate::Candidate;
use judge::Judge;
use search::Search;
use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

/// All that a reduction starts from.
#[derive(Clone)]
pub struct Request {
    /// The plain rerun of the failure.
    pub job: Job,
    /// Reruns of the same program where it passes. One of them may serve as the reference.
    pub passing: Vec<Job>,
    pub context: Arc<Context>,
    pub options: Options,
}

#[derive(Clone)]
pub struct Options {
    pub budget: Duration,
    pub workers: usize,
    /// How often a program is run before it counts as not failing.
    pub repeat: usize,
    /// A shell line that succeeds as long as the program is right.
    pub reference: Option<String>,
    /// A script that has to succeed for each candidate.
    pub test: Option<PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub struct Progress {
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

#[derive(Clone, Debug)]
pub struct Reduction {
    /// The name that its rows have.
    pub program: String,
    pub progress: Progress,
    /// No edit is left to try. Otherwise it was stopped, or its time ran out.
    pub is_complete: bool,
    /// What each step had to satisfy, besides failing in the same way.
    pub conditions: Vec<String>,
    /// Single changes with which it passes.
    pub controls: Vec<String>,
    /// The file that has its rows.
    pub rows: PathBuf,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            budget: Duration::from_mins(Self::USUAL_MINUTES),
            workers: node::polite_thread_count(),
            repeat: 1,
            reference: None,
            test: None,
        }
    }
}

impl Options {
    pub const USUAL_MINUTES: u64 = 30;
}

impl Request {
    /// `cell` is one of the finding's failing matrix.
    pub fn new(detail: &FindingDetail, cell: &Cell, options: Options) -> Result<Self> {
        let matrix = detail.failing_matrix();
        ensure!(
            cell.reproduces,
            "{} does not show this finding",
            matrix.label(cell)
        );

        let job_in = |cell| {
            rerun::plan(detail, cell, RerunKind::Cell)?
                .pop()
                .context("it has no run")
        };
        let mut job = job_in(cell)?;
        job.insist_on_our_copy()?;

        let passes = |other: &&Cell| {
            other.column == cell.column && other.state == crate::model::CellState::Correct
        };
        let mut passing: Vec<Job> = matrix
            .cells
            .iter()
            .filter(passes)
            .filter_map(|other| job_in(other).ok())
            .collect();
        passing.retain(|other| {
            other.run.program.name == job.run.program.name && !job.original.failed_to_build
        });

        Ok(Self {
            job,
            passing,
            context: detail.context.clone(),
            options,
        })
    }

    /// The jobs whose commands it may run, for the user to approve.
    pub fn jobs(&self) -> Vec<Job> {
        let mut own = self.job.clone();
        own.caveats.push(
            "they run many times, on changed copies of the program and with other flags".into(),
        );
        [own]
            .into_iter()
            .chain(self.passing.iter().cloned())
            .collect()
    }
}

/// Raising `stop` ends it early, and the smallest program so far is the result.
pub fn reduce(
    request: &Request,
    stop: &StopSignal,
    report: &mut dyn FnMut(&Progress),
) -> Result<Reduction> {
    let started = Instant::now();
    let original = Candidate::original(&request.job);
    report(&Progress {
        activity: "checking the original",
        ..Progress::of(&original)
    });

    let bench = Bench::new(request, stop)?;
    let judge = Judge::new(request, bench, &original)?;
    let mut search = Search::new(judge, original, request, started, report)?;
    let is_complete = search.run()?;

    // What follows is short, and without it the work would be lost.
    let Search {
        mut judge,
        best,
        mut progress,
        ..
    } = search;
    judge.bench.stop = StopSignal::default();
    let failing_run = judge.confirm(&best)?;
    let controls = if stop.is_raised() {
        Vec::new()
    } else {
        controls::find(&judge, &best, controls::MOST)?
    };

    let saved = save::rows(request, &best, failing_run, &controls)?;
    if is_complete {
        judge.journal.discard();
    }

    progress.seconds = started.elapsed().as_secs();
    Ok(Reduction {
        program: saved.program,
        progress,
        is_complete,
        conditions: judge.conditions(),
        controls: controls
            .into_iter()
            .map(|control| control.description)
            .collect(),
        rows: saved.file,
    })
}

impl Progress {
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
    const EDITS_OF_A_PASS: usize = 3;

    let dialect = candidate::dialect_of(file_name, "").expect("the name of a source");
    let tokens = syntax::lex(file_name, text, dialect);
    let reading = edits::Reading::of(&tokens, edits::Care::Build);

    for pass in passes::PASSES.iter().chain([&passes::UNUSED]) {
        for edit in (pass.list)(&reading).iter().take(EDITS_OF_A_PASS) {
            syntax::print(&syntax::Tree::parse(&reading.apply(&[edit])));
        }
    }
}

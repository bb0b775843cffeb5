//! Puts many programs through every toolchain and target, into a results folder that stands alone.
//!
//! Everything is built on this node. A program for a target with a launcher is then run in one of a
//! few allocations, where `remote` does the work.

mod plan;
mod programs;
pub mod remote;
mod trial;

pub use plan::{Plan, Request};

use crate::{
    campaign::Context,
    capture::RowsFile,
    exec::{self, StopSignal},
    model::{Outcome, Run},
    signature::Classifier,
};
use anyhow::Result;
use plan::Place;
use std::sync::{Arc, Mutex, PoisonError};
use trial::Trial;

/// How far a batch is.
#[derive(Clone, Default)]
pub struct Progress {
    pub done: usize,
    pub failed: usize,
    /// Built, and waiting for an allocation.
    pub waiting: usize,
    pub total: usize,
}

/// Takes the rows of finished trials.
struct Recorder<'a> {
    rows: RowsFile,
    context: &'a Context,
    progress: Mutex<Progress>,
    on_progress: &'a (dyn Fn(&Progress) + Sync),
}

/// Returns what could not be run, and why. It fails if the stop signal is raised.
pub fn run(
    plan: &Plan,
    context: &Arc<Context>,
    stop: &StopSignal,
    on_progress: &(dyn Fn(&Progress) + Sync),
) -> Result<Vec<String>> {
    let work = context.state.path.join("work");
    context.state.create(&work)?;
    let scratch = tempfile::Builder::new().prefix("run-").tempdir_in(&work)?;

    let recorder = Recorder {
        rows: RowsFile::open(&plan.results, "run")?,
        context,
        progress: Mutex::new(Progress {
            total: plan.trials.len(),
            ..Progress::default()
        }),
        on_progress,
    };

    let outcomes = exec::in_parallel(&plan.trials, plan.threads, |planned| {
        let cell = &plan.cells[planned.cell];
        let mut trial = Trial::prepare(planned, cell, plan.limits, scratch.path())?;

        trial.build(&cell.variables, stop)?;
        if cell.place == Place::Launcher && trial.can_run() {
            recorder.change(|progress| progress.waiting += 1);
            return Ok(Some(trial));
        }

        if trial.can_run() {
            trial.execute(&cell.variables, cell.gpu.as_ref(), &context.rules, stop)?;
        }
        recorder.record(&trial.finish())?;
        Ok(None)
    });

    let waiting: Vec<Option<Trial>> = outcomes.into_iter().collect::<Result<_>>()?;
    remote::run_in_allocations(
        waiting.into_iter().flatten().collect(),
        plan,
        &recorder,
        scratch.path(),
        stop,
    )
}

impl Recorder<'_> {
    fn record(&self, run: &Run) -> Result<()> {
        self.rows.append(run)?;

        let outcome = Classifier::new(&self.context.rules).classify(run).outcome();
        self.change(|progress| {
            progress.done += 1;
            progress.failed += usize::from(outcome.is_failure() || outcome == Outcome::Environment);
        });
        Ok(())
    }

    fn change(&self, change: impl FnOnce(&mut Progress)) {
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut progress);
        (self.on_progress)(&progress);
    }
}

//! One finding with the text of its runs and its sources.
//!
//! Pages, recipes, reruns and reports are all made from a `FindingDetail`. It is a snapshot, so
//! they need neither the index nor the disk.

mod commands;
mod controls;
mod load;
mod loaded_run;
mod messages;
mod onset;
mod withholding;

pub use controls::{Control, ControlOutcome};
pub use loaded_run::LoadedRun;
pub use withholding::WITHHELD;

use super::Context;
use crate::{
    findings::{Cell, EntryState, Finding, FindingSummary, Matrix, RunRole},
    index::Side,
    marks::MarkAction,
    model::{Environment, Outcome, Variation, reduced_from},
    source::Source,
    text,
};
use anyhow::{Result, anyhow};
use foldhash::HashMap;
use itertools::Itertools;
use std::sync::Arc;

/// One finding, with the text of its runs and its sources.
#[derive(Clone)]
pub struct FindingDetail {
    pub context: Arc<Context>,
    pub summary: FindingSummary,
    pub runs: Vec<LoadedRun>,
    /// The program that stands for the finding: the one in focus, or else a reduced one, or
    /// else the one that the diagnosis speaks of, or else the smallest.
    pub representative: String,
    /// What else differs between its last pass and its first failure, such as "the node (a1, then b7)".
    pub changes_at_onset: Vec<String>,
    /// What could not be read.
    pub problems: Vec<String>,
    /// Both by program name. A size is `u64::MAX` where the source was not found.
    sizes: HashMap<String, u64>,
    sources: HashMap<String, Result<Source, String>>,
}

/// One program's run in the baseline, and its run now.
pub struct RunPair<'d> {
    pub then: &'d LoadedRun,
    pub now: &'d LoadedRun,
}

impl FindingDetail {
    pub fn finding(&self) -> &Finding {
        &self.summary.finding
    }

    pub fn matrix(&self) -> &Matrix {
        &self.summary.matrix
    }

    /// The matrix that has the finding's failures. For a finding that only the baseline has, that
    /// is the baseline's.
    pub fn failing_matrix(&self) -> &Matrix {
        self.matrix_of(self.finding().side)
    }

    fn matrix_of(&self, side: Side) -> &Matrix {
        match (side, &self.summary.baseline_matrix) {
            (Side::Baseline, Some(baseline)) => baseline,
            _ => self.matrix(),
        }
    }

    /// The runs of the finding's own programs in a cell of that side's matrix, the most telling
    /// first.
    pub fn runs_in(&self, cell: &Cell, side: Side) -> Vec<&LoadedRun> {
        let matrix = self.matrix_of(side);

        // A curated finding's matrix shows one program, whatever other instances it has.
        let is_in_matrix =
            |run: &&LoadedRun| !self.finding().is_curated() || run.program() == self.representative;
        self.runs
            .iter()
            .filter(|run| run.role.is_own() && run.reference.side == side)
            .filter(|run| run.is_in(matrix, cell))
            .filter(is_in_matrix)
            .sorted_by_key(|run| self.rank(run))
            .collect()
    }

    /// The run that stands for a cell of the failing matrix.
    pub fn run_for(&self, cell: &Cell) -> Option<&LoadedRun> {
        self.runs_in(cell, self.finding().side).first().copied()
    }

    /// The cell of the failing matrix to look at first. The representative program fails there, and
    /// it needs no GPU if it fails without one too.
    pub fn leading_cell(&self) -> Option<&Cell> {
        let matrix = self.failing_matrix();
        let shows_representative = |cell: &&Cell| {
            self.run_for(cell)
                .is_some_and(|run| run.program() == self.representative)
        };

        let mut cell = matrix.choose(None, None).ok()?;
        if !shows_representative(&cell)
            && let Some(run) = self.representative_run()
        {
            cell = matrix
                .cells
                .iter()
                .find(|own| run.is_in(matrix, own))
                .unwrap_or(cell);
        }

        Some(matrix.simplest_cell(cell))
            .filter(shows_representative)
            .or(Some(cell))
    }

    /// A failing run of the representative program, on a GPU if there is one.
    pub fn representative_run(&self) -> Option<&LoadedRun> {
        self.runs
            .iter()
            .filter(|run| run.role.is_own() && run.program() == self.representative)
            .min_by_key(|loaded| (loaded.role, loaded.run.on_host(), self.rank(loaded)))
    }

    /// The same detail with the unreduced program standing for the finding, if a reduced one does now.
    pub fn about_original(&self) -> Option<Self> {
        let representative = self.failure_of_original()?.program().into();
        Some(Self {
            representative,
            ..self.clone()
        })
    }

    fn failure_of_original(&self) -> Option<&LoadedRun> {
        let original = reduced_from(&self.representative)?;
        self.failures().find(|loaded| loaded.program() == original)
    }

    /// For the compiler and target of a cell. A pair that differs is preferred.
    pub fn then_and_now(&self, cell: &Cell) -> Option<RunPair<'_>> {
        let matrix = self.matrix();
        let baseline = self.summary.baseline_matrix.as_ref()?;
        let old_runs = self.runs_in(baseline.counterpart(matrix, cell)?, Side::Baseline);
        let new_runs = self.runs_in(matrix.counterpart(matrix, cell)?, Side::Current);

        itertools::iproduct!(new_runs, old_runs)
            .map(|(now, then)| RunPair { then, now })
            .filter(|pair| pair.now.program() == pair.then.program())
            .min_by_key(|pair| pair.now.signature() == pair.then.signature())
    }

    /// The runs that show the finding.
    pub fn failures(&self) -> impl Iterator<Item = &LoadedRun> {
        self.runs
            .iter()
            .filter(|run| run.role == RunRole::Reproduces)
    }

    pub fn experiments(&self) -> impl Iterator<Item = &LoadedRun> {
        // The row of an inquiry is no run. What it has is in the finding's proposal.
        let rows = self.current_runs(RunRole::Experiment);
        rows.filter(|loaded| Variation::of(&loaded.run) != Some(Variation::Inquiry))
    }

    /// A person's, or else its curators', or else the best that was found.
    pub fn stated_workaround(&self) -> Option<String> {
        let finding = self.finding();
        let standing = self
            .summary
            .history
            .iter()
            .filter(|item| item.state == EntryState::Standing);
        let mut answers = standing.filter(|item| matches!(&item.entry.action, MarkAction::Answer { question } if question == "workaround"));

        let by_person = answers
            .next_back()
            .and_then(|item| text::non_empty(&item.entry.note));
        let by_curators = finding
            .curated
            .as_ref()
            .and_then(|curated| text::non_empty(&curated.workaround));
        by_person.or(by_curators).or(finding
            .workarounds()
            .first()
            .map(|best| best.summary.clone()))
    }

    pub fn source(&self, program: &str) -> Result<&Source> {
        match self.sources.get(program) {
            Some(Ok(source)) => Ok(source),
            Some(Err(problem)) => Err(anyhow!("{problem}")),
            None => Err(self.unreadable()),
        }
    }

    fn current_runs(&self, role: RunRole) -> impl Iterator<Item = &LoadedRun> {
        self.runs
            .iter()
            .filter(move |run| run.role == role && run.reference.side == Side::Current)
    }

    fn unreadable(&self) -> anyhow::Error {
        match self.problems.first() {
            Some(problem) => anyhow!("{problem}"),
            None => anyhow!("no run of this program could be read"),
        }
    }

    fn rank<'r>(&self, loaded: &'r LoadedRun) -> RunRank<'r> {
        RunRank {
            is_not_sample: !loaded.is_sample,
            role: loaded.role,
            ending: match loaded.explanation.classification.outcome() {
                Outcome::Pass => EndingRank::Pass,
                Outcome::Environment => EndingRank::SetupProblem,
                Outcome::NoVerdict => EndingRank::NoVerdict,
                _ => EndingRank::Failure,
            },
            is_other_program: loaded.program() != self.representative,
            source_size: self.sizes.get(loaded.program()).copied(),
            is_rerun: loaded.run.origin.is_rerun,
            environment: loaded.run.observation.environment.as_ref(),
        }
    }
}

/// How telling a run is. The fields are compared in this order, and less is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RunRank<'r> {
    is_not_sample: bool,
    role: RunRole,
    ending: EndingRank,
    is_other_program: bool,
    source_size: Option<u64>,
    is_rerun: bool,
    environment: Option<&'r Environment>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum EndingRank {
    Failure,
    Pass,
    SetupProblem,
    NoVerdict,
}

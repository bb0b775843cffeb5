//! A program's controls: copies with one change, which show what the failure depends on.

use super::{FindingDetail, LoadedRun};
use crate::{
    findings::RunRole,
    model::{CellState, CuratedControl, Outcome},
    signature::Classification,
    source::Source,
};
use itertools::Itertools;
use serde::Serialize;
use std::collections::BTreeMap;

/// A control of a program, with what it did in each cell.
pub struct Control<'d> {
    pub name: String,
    pub description: String,
    pub source: Option<Source>,
    /// In the order of the matrix.
    pub results: Vec<ControlOutcome>,
    pub runs: Vec<&'d LoadedRun>,
}

/// What a control did in one cell.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct ControlOutcome {
    /// The label of a cell, or of a whole row.
    pub cell: String,
    pub outcome: Outcome,
}

impl FindingDetail {
    pub fn controls(&self, program: &str) -> Vec<Control<'_>> {
        if let Some(curated) = self.finding().curated_for(program) {
            let convert = |control| curated_control(control, curated.outcome);
            return curated.controls.iter().map(convert).collect();
        }

        self.current_runs(RunRole::Control)
            .filter(|loaded| loaded.run.program.control_of.as_deref() == Some(program))
            .into_group_map_by(|loaded| loaded.program())
            .into_iter()
            .sorted_by_key(|(name, _)| *name)
            .map(|(name, runs)| self.control(name, runs))
            .collect()
    }

    fn control<'d>(&self, name: &str, runs: Vec<&'d LoadedRun>) -> Control<'d> {
        let matrix = self.matrix();
        let results = itertools::iproduct!(&matrix.cells, &runs)
            .filter(|(cell, run)| run.is_in(matrix, cell))
            .map(|(_, run)| ControlOutcome {
                cell: run.label(),
                outcome: control_outcome(run, self.finding().outcome),
            })
            .unique()
            .collect();

        Control {
            name: name.into(),
            description: runs
                .iter()
                .find_map(|own| own.run.observation.remark.clone())
                .unwrap_or_default(),
            source: self.source(name).ok().cloned(),
            results,
            runs,
        }
    }
}

/// Where it is the build that fails, a control passes by building.
fn control_outcome(control: &LoadedRun, failure: Outcome) -> Outcome {
    match control.explanation.classification {
        Classification::Built(_) if failure.is_of_build() => Outcome::Pass,
        _ => control.outcome(),
    }
}

/// Curators say only whether a control fails. If it does, it gets the finding's own outcome.
fn curated_control(control: &CuratedControl, failure: Outcome) -> Control<'_> {
    let mut results = Vec::new();
    for result in &control.results {
        let outcome = match result.state {
            CellState::Correct => Outcome::Pass,
            CellState::Fails | CellState::FailsDifferently => failure,
            CellState::Unknown | CellState::NotApplicable => Outcome::NoVerdict,
        };
        results.push(ControlOutcome {
            cell: result.toolchain.to_string(),
            outcome,
        });
    }

    let source_text = control.source_text.as_ref();
    Control {
        name: control.name.clone(),
        description: control.description.clone(),
        source: source_text.map(|text| Source::of_text(&control.name, text)),
        results,
        runs: Vec::new(),
    }
}

impl Control<'_> {
    pub fn cells_by_outcome(&self) -> BTreeMap<Outcome, Vec<&str>> {
        let mut cells: BTreeMap<Outcome, Vec<&str>> = BTreeMap::new();
        for result in &self.results {
            cells.entry(result.outcome).or_default().push(&result.cell);
        }
        cells
    }
}

//! The distinct things that a finding's programs print, each with the cells that show it.

use super::{FindingDetail, LoadedRun};
use crate::{
    findings::{Cell, RunRole},
    model::CellState,
};

/// One distinct thing that a finding's programs print, with the cells that show it.
pub struct CellMessage<'d> {
    /// Whether it is this finding's own failure, another one, or a set-up problem.
    pub state: CellState,
    pub example: &'d LoadedRun,
    pub cells: Vec<String>,
}

impl FindingDetail {
    /// This finding's own come first.
    pub fn messages(&self) -> Vec<CellMessage<'_>> {
        let matrix = self.failing_matrix();
        let mut messages: Vec<CellMessage> = Vec::new();

        for cell in &matrix.cells {
            let label = matrix.label(cell);
            for run in self.runs_in(cell, self.finding().side) {
                let Some(state) = state_of_message(run, cell) else {
                    continue;
                };

                // One program's other failure must not stand under the cells of another's.
                let is_same = |known: &&mut CellMessage| {
                    let is_shared = state != CellState::FailsDifferently
                        || known.example.program() == run.program();
                    known.state == state && known.example.fails_like(run) && is_shared
                };
                match messages.iter_mut().find(is_same) {
                    Some(known) if known.cells.contains(&label) => {}
                    Some(known) => known.cells.push(label.clone()),
                    None => messages.push(CellMessage {
                        state,
                        example: run,
                        cells: vec![label.clone()],
                    }),
                }
            }
        }

        messages.sort_by_key(|message| message.state);
        messages
    }
}

/// None if the run has no message to show.
fn state_of_message(loaded: &LoadedRun, cell: &Cell) -> Option<CellState> {
    let signature = loaded.signature()?;

    // The curators' runs speak through their cell's sample.
    if loaded.is_sample && loaded.role != RunRole::Reproduces {
        return Some(cell.state).filter(|&state| state != CellState::Correct);
    }
    if loaded.run.origin.is_curated && !loaded.is_sample {
        return None;
    }

    if loaded.role == RunRole::Reproduces {
        Some(CellState::Fails)
    } else if signature.outcome.is_failure() {
        Some(CellState::FailsDifferently)
    } else {
        Some(CellState::Unknown)
    }
}

//! The overview of the campaign, with a cursor on its grid.

use crate::{
    findings::{GridPosition, Overview},
    tui::{action::Action, movement},
};

/// The overlay that shows the campaign as a whole.
pub struct OverviewPane {
    pub overview: Overview,
    pub cursor: GridPosition,
}

impl OverviewPane {
    /// The cursor starts on the first cell that has runs.
    pub fn new(overview: Overview) -> Self {
        let first = overview.cells.iter().find(|cell| cell.counts.total() > 0);
        let cursor = first.map(|cell| cell.position).unwrap_or_default();
        Self { overview, cursor }
    }

    /// Takes the keys that move about in it.
    pub fn act(&mut self, action: Action) {
        let rows = self.overview.toolchains.len();
        let columns = self.overview.columns.len();
        if let Some(moved) = movement::in_grid(action, self.cursor, rows, columns) {
            self.cursor = moved;
        }
    }
}

//! The pane that shows one finding. It asks for its content, which is made in the background.

use super::{Pager, Tab};
use crate::{
    campaign::FindingDetail,
    findings::{Cell, Focus},
    model::Toolchain,
    tui::{
        action::Action,
        movement::{self, Direction},
    },
    view,
    view::{Page, Size},
};
use anyhow::{Context, Result};
use std::sync::Arc;

/// How many lines of a program show above the one that the compiler blames.
const ABOVE_BLAMED_LINE: usize = 5;

/// The pane that shows one finding.
#[derive(Default)]
pub struct DetailPane {
    /// What the pane should show, what it last asked for, and what it does show.
    pub wanted: DetailRequest,
    asked: DetailRequest,
    pub shown: DetailRequest,
    pub loaded: Option<Arc<FindingDetail>>,
    pub reader: Pager,
}

/// What the detail pane wants to show.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DetailRequest {
    pub finding_id: Option<String>,
    pub focus: Focus,
    pub tab: Tab,
    /// None until the user has moved in the matrix.
    cell: Option<CellLabels>,
    /// It goes up when the campaign has changed.
    pub generation: u64,
}

/// A cell by its labels, since rows and columns come and go.
#[derive(Clone, Debug, PartialEq)]
struct CellLabels {
    toolchain: Toolchain,
    target: String,
}

/// The page that has been made for a request of the detail pane.
pub struct DetailContent {
    pub request: DetailRequest,
    /// None if the finding is gone.
    pub detail: Option<Arc<FindingDetail>>,
    pub page: Page,
}

impl DetailPane {
    /// What has to be loaded to show this finding, unless that has been asked for already.
    pub fn request_for(&mut self, finding_id: Option<&str>) -> Option<DetailRequest> {
        if self.wanted.finding_id.as_deref() != finding_id {
            self.wanted.finding_id = finding_id.map(String::from);
            self.wanted.focus = Focus::default();
            self.wanted.cell = None;
        }

        // The matrix is drawn from what is loaded, so its cursor moves without a request.
        if !self.shows_text() {
            self.asked.cell.clone_from(&self.wanted.cell);
        }

        if self.asked == self.wanted {
            return None;
        }
        self.asked = self.wanted.clone();
        Some(self.wanted.clone())
    }

    pub fn receive(&mut self, content: DetailContent) {
        let request = content.request;

        if !self.shown.is_for_same_tab(&request) {
            self.reader = Pager::default();
            if request.tab == Tab::Program
                && let Some(blamed) = content.page.lines.iter().position(|line| line.is_stop)
            {
                self.reader.top = blamed.saturating_sub(ABOVE_BLAMED_LINE);
            }
        } else if self.wanted.cell.is_none() && self.wanted.is_for_same_runs(&request) {
            // The cursor stays on its cell when a newer failing one arrives.
            self.wanted.cell = self.cell().and_then(|cell| self.labels(cell));
        }

        self.reader.page = content.page;
        self.loaded = content.detail;
        self.shown = request;
    }

    /// Returns whether the action was a movement within the tab.
    pub fn act(&mut self, action: Action, size: Size) -> bool {
        if !self.shows_text() {
            let Some(labels) = self.cell_after(action) else {
                return false;
            };
            self.wanted.cell = Some(labels);
            return true;
        }

        // Without a search, "next" means the next finding to review.
        if Direction::of(action).is_some() && self.reader.search.is_none() {
            return false;
        }
        self.reader.act(action, size)
    }

    /// Whether its tab is text to scroll, and not the matrix.
    pub fn shows_text(&self) -> bool {
        self.wanted.tab != Tab::Matrix
    }

    /// Whether the pane shows the finding, program and tab that it should.
    pub fn is_current(&self) -> bool {
        self.shown.is_for_same_tab(&self.wanted)
    }

    /// The finding under the list's cursor. Another finding's content never passes for it.
    pub fn current(&self) -> Result<&Arc<FindingDetail>> {
        let loaded = if self.is_current() {
            self.loaded.as_ref()
        } else {
            None
        };
        loaded.context("No finding is selected.")
    }

    /// The cell under the cursor.
    pub fn cell(&self) -> Option<&Cell> {
        let detail = self.loaded.as_ref()?;
        if self.wanted.finding_id == self.shown.finding_id {
            self.wanted.cell_of(detail)
        } else {
            DetailRequest::default().cell_of(detail)
        }
    }

    /// The cell under the cursor, in the matrix that has the finding's failures.
    pub fn failing_cell(&self) -> Result<&Cell> {
        let detail = self.current()?;
        let cell = self.cell().context("This finding has no cells.")?;
        Ok(detail.failing_matrix().at(cell.position()))
    }

    fn cell_after(&self, action: Action) -> Option<CellLabels> {
        let detail = self.loaded.as_ref()?;
        let matrix = detail.matrix();
        let baseline = detail.summary.baseline_matrix.as_ref();
        let rows = view::shown_rows(matrix, baseline);

        let position = view::shown_position(matrix, baseline, self.cell()?);
        let mut moved = movement::in_grid(action, position, rows.len(), matrix.columns.len())?;
        // A range of releases stands for its newest.
        moved.row = rows[moved.row].end - 1;
        self.labels(matrix.at(moved))
    }

    fn labels(&self, cell: &Cell) -> Option<CellLabels> {
        let matrix = self.loaded.as_ref()?.matrix();
        Some(CellLabels {
            toolchain: matrix.toolchain(cell).clone(),
            target: matrix.target_label(cell).into(),
        })
    }
}

impl DetailRequest {
    pub fn is_for_same_runs(&self, other: &Self) -> bool {
        self.finding_id == other.finding_id && self.focus == other.focus
    }

    fn is_for_same_tab(&self, other: &Self) -> bool {
        self.is_for_same_runs(other) && self.tab == other.tab
    }

    /// The cell that the user has moved to, or else the one that leads.
    pub fn cell_of<'d>(&self, detail: &'d FindingDetail) -> Option<&'d Cell> {
        let matrix = detail.matrix();
        if let Some(labels) = &self.cell {
            let named = matrix.cells.iter().find(|cell| {
                *matrix.toolchain(cell) == labels.toolchain
                    && matrix.target_label(cell) == labels.target
            });
            if named.is_some() {
                return named;
            }
        }

        Some(matrix.at(detail.leading_cell()?.position()))
    }
}

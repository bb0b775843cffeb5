//! A finding's matrix as a grid of symbols, with what each cell was in the baseline.

use super::{Grid, Line, Role};
use crate::{
    findings::{Cell, GridPosition, Matrix},
    model::{CellState, Toolchain},
};
use itertools::Itertools;
use std::ops::Range;

/// A cell with this many runs has no room to say how many of them failed.
const TOO_MANY_TO_COUNT: usize = 100;

/// The sign that stands for a cell's state in a matrix.
pub struct CellSymbol {
    pub role: Role,
    pub text: &'static str,
}

impl CellSymbol {
    /// For a cell that is unknown, although its build works.
    pub const BUILDS: Self = Self {
        role: Role::Accent,
        text: "○",
    };
    pub fn of(state: CellState) -> Self {
        let symbol = |role, text| Self { role, text };
        match state {
            CellState::Fails => symbol(Role::Fails, "✗"),
            CellState::FailsDifferently => symbol(Role::Differs, "≠"),
            CellState::Correct => symbol(Role::Correct, "✓"),
            CellState::Unknown => symbol(Role::Unknown, "?"),
            CellState::NotApplicable => symbol(Role::Dim, "·"),
        }
    }
}

/// A row of a matrix as the screen, `show` and the page all have it.
pub(super) struct ShownRow {
    pub label: String,
    /// The row of the matrix whose cells it shows.
    pub row: usize,
    /// Only the baseline has run its release.
    pub is_past: bool,
    pub cells: Vec<Line>,
}

/// The meaning of each symbol that the matrix shows.
pub fn legend(matrix: &Matrix, baseline: Option<&Matrix>) -> Line {
    let rows = labelled_rows(matrix, baseline);
    let shown = rows.iter().flat_map(|row| &row.cells).join("");

    let meanings = [
        (CellSymbol::of(CellState::Fails), "fails"),
        (
            CellSymbol::of(CellState::FailsDifferently),
            "fails another way",
        ),
        (CellSymbol::of(CellState::Correct), "correct"),
        (CellSymbol::BUILDS, "builds"),
        (CellSymbol::of(CellState::Unknown), "unknown"),
        (CellSymbol::of(CellState::NotApplicable), "n/a"),
    ];

    let mut line = Line::default();
    for (symbol, meaning) in meanings {
        if shown.contains(symbol.text) {
            line.push(symbol.role, symbol.text);
            line.push(Role::Dim, format!(" {meaning}  "));
        }
    }
    if shown.contains('→') {
        line.push(Role::Dim, "was→is");
    }
    line
}

pub fn matrix_grid(matrix: &Matrix, baseline: Option<&Matrix>) -> Grid {
    let rows = labelled_rows(matrix, baseline);
    let labels = rows.iter().map(|row| row.label.clone()).collect_vec();
    let cells = rows.into_iter().flat_map(|row| row.cells).collect();

    Grid::new(&labels, &matrix.columns, cells)
}

pub(super) fn labelled_rows(matrix: &Matrix, baseline: Option<&Matrix>) -> Vec<ShownRow> {
    let mut shown = Vec::new();

    for rows in shown_rows(matrix, baseline) {
        let row = rows.end - 1;
        let toolchain = &matrix.toolchains[row];

        // A release that another has replaced shows as it was, and not as a row of missing runs.
        let is_past = baseline.is_some_and(|baseline| is_replaced(toolchain, matrix, baseline));
        let label = if is_past {
            format!("{toolchain} (was)")
        } else if rows.len() > 1 {
            format!("{} to {}", matrix.toolchains[rows.start], toolchain.version)
        } else {
            toolchain.to_string()
        };

        let mut cells = Vec::new();
        for cell in matrix.row(row) {
            let old_state = baseline.and_then(|baseline| state_in_baseline(cell, matrix, baseline));
            if is_past {
                let symbol = CellSymbol::of(old_state.unwrap_or(cell.state));
                cells.push(Line::new(Role::Dim, symbol.text));
            } else {
                cells.push(cell_line(cell, old_state));
            }
        }

        shown.push(ShownRow {
            label,
            row,
            is_past,
            cells,
        });
    }
    shown
}

/// A toolchain that applies nowhere, such as a C compiler for a Fortran program, gets no row.
pub fn shown_rows(matrix: &Matrix, baseline: Option<&Matrix>) -> Vec<Range<usize>> {
    // With a baseline no rows are folded, since their cells may have been different there.
    let mut ranges = match baseline {
        Some(_) => (0..matrix.toolchains.len())
            .map(|row| row..row + 1)
            .collect(),
        None => matrix.row_ranges(),
    };

    let applies = |rows: &Range<usize>| {
        matrix.row(rows.start).iter().any(|cell| {
            let old_state = baseline.and_then(|baseline| state_in_baseline(cell, matrix, baseline));
            cell.state != CellState::NotApplicable || old_state.is_some()
        })
    };
    if ranges.iter().any(applies) {
        ranges.retain(applies);
    }
    ranges
}

/// Where a cell is in `matrix_grid`.
pub fn shown_position(matrix: &Matrix, baseline: Option<&Matrix>, cell: &Cell) -> GridPosition {
    let row = shown_rows(matrix, baseline).partition_point(|rows| rows.end <= cell.row);
    GridPosition {
        row,
        column: cell.column,
    }
}

/// Whether the baseline ran this release, and this campaign runs only others of its compiler.
fn is_replaced(toolchain: &Toolchain, matrix: &Matrix, baseline: &Matrix) -> bool {
    tested_toolchains(baseline).any(|tested| tested == toolchain)
        && tested_toolchains(matrix).all(|tested| tested != toolchain)
        && tested_toolchains(matrix).any(|tested| tested.compiler == toolchain.compiler)
}

fn tested_toolchains(matrix: &Matrix) -> impl Iterator<Item = &Toolchain> {
    let rows = matrix.toolchains.iter().enumerate();
    rows.filter(|(row, _)| matrix.row(*row).iter().any(|cell| cell.decided > 0))
        .map(|(_, toolchain)| toolchain)
}

/// A cell without runs is compared only with the same release.
fn state_in_baseline(cell: &Cell, matrix: &Matrix, baseline: &Matrix) -> Option<CellState> {
    let old = baseline.counterpart(matrix, cell)?;
    let is_comparable = cell.decided > 0 || baseline.toolchain(old) == matrix.toolchain(cell);
    is_comparable.then_some(old.state)
}

fn cell_line(cell: &Cell, old_state: Option<CellState>) -> Line {
    let mut line = Line::default();
    let mut state = cell.state;

    if let Some(old_state) = old_state
        && old_state != state
    {
        line.push(Role::Dim, format!("{}→", CellSymbol::of(old_state).text));

        // It ran in the baseline, so it does apply.
        if state == CellState::NotApplicable {
            state = CellState::Unknown;
        }
    }

    let symbol = if cell.only_builds() {
        CellSymbol::BUILDS
    } else {
        CellSymbol::of(state)
    };
    line.push(symbol.role, symbol.text);
    if cell.state == CellState::Unknown && cell.failed > 0 && cell.decided < TOO_MANY_TO_COUNT {
        line.push(Role::Unknown, format!("{}/{}", cell.failed, cell.decided));
    }
    line
}

//! The review page's tables, in one shape that the template draws.

use crate::{
    findings::{Matrix, Overview},
    view::{self, Line, Role, matrix::labelled_rows},
};
use serde::Serialize;

/// A table of the review page, in the shape that its template draws.
#[derive(Default, Serialize)]
pub struct GridView {
    /// An optional row above the headings.
    pub spans: Vec<ColumnGroup>,
    pub headings: Vec<String>,
    pub rows: Vec<RowView>,
}

/// A heading over several columns.
#[derive(Serialize)]
pub struct ColumnGroup {
    pub text: String,
    pub columns: usize,
}

/// A row of a table. One with no cells opens a group of rows.
#[derive(Default, Serialize)]
pub struct RowView {
    pub label: String,
    /// The place on the page that the label leads to.
    pub anchor: Option<String>,
    pub cells: Vec<CellView>,
}

/// A cell of a table.
#[derive(Serialize)]
pub struct CellView {
    pub text: String,
    pub role: Role,
    /// What the symbol means.
    pub tip: String,
    /// The place on the page that it leads to.
    pub anchor: Option<String>,
}

impl CellView {
    pub fn new(line: &Line, tip: impl Into<String>) -> Self {
        let mut roles = line.spans().iter().map(|span| span.role);

        Self {
            text: line.to_string(),
            role: roles.find(|&role| role != Role::Dim).unwrap_or(Role::Dim),
            tip: tip.into(),
            anchor: None,
        }
    }
}

pub fn matrix_view(matrix: &Matrix, baseline: Option<&Matrix>) -> GridView {
    let mut grid = GridView {
        headings: matrix
            .columns
            .iter()
            .map(|column| column.label.clone())
            .collect(),
        ..GridView::default()
    };

    for shown in labelled_rows(matrix, baseline) {
        let mut cells = Vec::new();
        for (line, cell) in shown.cells.iter().zip(matrix.row(shown.row)) {
            let tip = if shown.is_past {
                "in the baseline".into()
            } else {
                cell.summary()
            };
            cells.push(CellView::new(line, tip));
        }

        grid.rows.push(RowView {
            label: shown.label,
            anchor: None,
            cells,
        });
    }
    grid
}

pub fn overview_view(overview: &Overview) -> GridView {
    let mut grid = GridView {
        headings: overview
            .columns
            .iter()
            .map(|column| column.label.clone())
            .collect(),
        ..GridView::default()
    };

    for (toolchain, row) in overview
        .toolchains
        .iter()
        .zip(overview.cells.chunks(overview.columns.len().max(1)))
    {
        let cells = row.iter().map(|cell| {
            CellView::new(
                &Line::new(Role::Plain, view::overview_cell_in_words(cell)),
                "",
            )
        });
        grid.rows.push(RowView {
            label: toolchain.to_string(),
            anchor: None,
            cells: cells.collect(),
        });
    }
    grid
}

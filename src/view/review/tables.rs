//! The review page's tables, in one shape that the template draws.

use crate::{
    diagnosis::{FeaturePlace, FeatureRow, FeatureTable},
    findings::{Matrix, Overview},
    model::Lang,
    view::{self, Line, Role, matrix::CellSymbol},
};
use itertools::Itertools;
use serde::Serialize;

/// A table of the review page, in the shape that its template draws.
#[derive(Default, Serialize)]
pub struct GridView {
    title: String,
    /// An optional row above the headings.
    spans: Vec<ColumnGroup>,
    headings: Vec<String>,
    rows: Vec<RowView>,
}

#[derive(Serialize)]
struct ColumnGroup {
    text: String,
    columns: usize,
}

/// A row with no cells opens a group of rows.
#[derive(Serialize)]
struct RowView {
    label: String,
    cells: Vec<CellView>,
}

#[derive(Serialize)]
struct CellView {
    text: String,
    role: Role,
    /// What the symbol means.
    tip: String,
    /// The id of a finding to link to.
    finding: Option<String>,
}

impl CellView {
    fn new(line: &Line, tip: impl Into<String>) -> Self {
        let mut roles = line.spans().iter().map(|span| span.role);
        Self {
            text: line.to_string(),
            role: roles.find(|&role| role != Role::Dim).unwrap_or(Role::Dim),
            tip: tip.into(),
            finding: None,
        }
    }
}

pub fn matrix_view(matrix: &Matrix) -> GridView {
    let mut grid = GridView {
        headings: matrix
            .columns
            .iter()
            .map(|column| column.label.clone())
            .collect(),
        ..GridView::default()
    };

    for (row, toolchain) in matrix.toolchains.iter().enumerate() {
        let cells = matrix.row(row).iter().map(|cell| {
            let symbol = if cell.only_builds() {
                CellSymbol::BUILDS
            } else {
                CellSymbol::of(cell.state)
            };
            CellView::new(&Line::new(symbol.role, symbol.text), cell.summary())
        });
        grid.rows.push(RowView {
            label: toolchain.to_string(),
            cells: cells.collect(),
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
            cells: cells.collect(),
        });
    }
    grid
}

/// One for each language, with every toolchain and target across.
pub fn feature_grids(table: &FeatureTable) -> Vec<GridView> {
    table
        .langs
        .iter()
        .map(|&lang| feature_grid(table, lang))
        .filter(|grid| !grid.rows.is_empty())
        .collect()
}

fn feature_grid(table: &FeatureTable, lang: Option<Lang>) -> GridView {
    let rows = table
        .rows
        .iter()
        .filter(|row| row.langs().contains(&lang))
        .collect_vec();
    let all_places = rows
        .iter()
        .flat_map(|row| &row.cells)
        .map(|cell| cell.place);
    let places = all_places
        .filter(|place| place.lang == lang)
        .unique()
        .sorted()
        .collect_vec();

    let span = |alike: &[FeaturePlace]| ColumnGroup {
        text: table.toolchains[alike[0].toolchain].to_string(),
        columns: alike.len(),
    };
    let mut grid = GridView {
        title: view::lang_name(lang).into(),
        spans: places
            .chunk_by(|a, b| a.toolchain == b.toolchain)
            .map(span)
            .collect(),
        headings: places
            .iter()
            .map(|place| table.targets[place.target].clone())
            .collect(),
        rows: Vec::new(),
    };

    for group in rows.chunk_by(|a, b| a.specification() == b.specification()) {
        grid.rows.push(RowView {
            label: group[0].specification(),
            cells: Vec::new(),
        });
        for row in group {
            let cells = places.iter().map(|&place| feature_cell(row, place));
            grid.rows.push(RowView {
                label: row.name.clone(),
                cells: cells.collect(),
            });
        }
    }
    grid
}

fn feature_cell(row: &FeatureRow, place: FeaturePlace) -> CellView {
    let cell = row.at(place);
    CellView {
        finding: cell
            .and_then(|cell| cell.findings().next())
            .map(|finding| finding.id.clone()),
        ..CellView::new(
            &view::feature_cell(cell),
            cell.map_or("", |cell| cell.state.in_words()),
        )
    }
}

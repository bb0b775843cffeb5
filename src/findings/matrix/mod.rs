//! A finding's matrix: toolchains down, targets across, and what the runs say in each cell.

mod axes;
mod cells;
mod sentence;
mod trend;

pub(super) use axes::{Axes, Layouts};
pub(super) use cells::{RunCounts, build};

use crate::{
    index::Conditions,
    model::{CellState, Environment, RunTime, Target, Toolchain, UnknownReason, compare_releases},
    text::{self, OrEmpty},
};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use std::{cmp::Ordering, ops::Range};

/// A finding's table of toolchains and targets.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    pub toolchains: Vec<Toolchain>,
    pub columns: Vec<Column>,
    /// Row by row.
    pub cells: Vec<Cell>,
    /// How many programs the cells are about.
    pub program_count: usize,
}

/// A column of a matrix: one target, with its heading.
#[derive(Clone, Debug)]
pub struct Column {
    pub target: Target,
    /// It names the mode only where the GPU has several.
    pub label: String,
}

/// A row and a column, both from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GridPosition {
    pub row: usize,
    pub column: usize,
}

/// What the runs of one toolchain on one target say about a finding.
#[derive(Clone, Debug)]
pub struct Cell {
    pub row: usize,
    pub column: usize,
    pub state: CellState,
    pub reason: Option<UnknownReason>,
    /// It passed here until then, and has failed in every run since.
    pub fails_since: Option<RunTime>,
    /// Of the `decided` runs, which have a verdict, those that fail as the state says.
    pub failed: usize,
    pub decided: usize,
    /// Some run here shows this finding, even if others disagree.
    pub reproduces: bool,
    pub programs: ProgramCounts,
    /// The letters of the environments that its curators ran it in.
    pub curated_environments: String,
}

/// A finding's programs, by what they do in one cell.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ProgramCounts {
    pub failing: usize,
    pub failing_differently: usize,
    pub passing: usize,
    /// Their failure was in the build, which works here.
    pub building: usize,
}

impl ProgramCounts {
    pub fn total(self) -> usize {
        self.failing + self.failing_differently + self.passing + self.building
    }
}

/// Narrows a finding to one program, and perhaps to one variant of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Focus {
    pub program: Option<String>,
    /// The variant's label, which is empty for the usual flags.
    pub variant: Option<String>,
}

impl Focus {
    pub fn on(program: Option<String>) -> Self {
        Self {
            program,
            variant: None,
        }
    }

    pub(super) fn has_variant_of(&self, conditions: &Conditions) -> bool {
        let label = conditions.attributes.variant.or_empty();
        self.variant.as_ref().is_none_or(|wanted| wanted == label)
    }
}

impl Matrix {
    /// If the same toolchain fails with offloading off too, that cell needs no GPU.
    pub fn simplest_cell<'m>(&'m self, cell: &'m Cell) -> &'m Cell {
        let mut row = self.row(cell.row).iter();
        let on_host =
            row.find(|other| self.target(other).is_host() && other.state == CellState::Fails);
        on_host.unwrap_or(cell)
    }
    pub fn at(&self, position: GridPosition) -> &Cell {
        &self.row(position.row)[position.column]
    }

    pub fn row(&self, row: usize) -> &[Cell] {
        let width = self.columns.len();
        &self.cells[row * width..(row + 1) * width]
    }

    /// The rows as they are shown. In a tall matrix, a compiler's neighbouring releases share a row
    /// if all their cells are alike.
    pub fn row_ranges(&self) -> Vec<Range<usize>> {
        const MOST_UNFOLDED_ROWS: usize = 20;

        let is_alike = |a: &Cell, b: &Cell| {
            a.state == b.state
                && a.reason == b.reason
                && a.reproduces == b.reproduces
                && !(a.state == CellState::Unknown && a.failed > 0)
        };
        let continues = |row: usize| {
            let is_same_compiler =
                self.toolchains[row - 1].compiler == self.toolchains[row].compiler;
            is_same_compiler
                && self
                    .row(row - 1)
                    .iter()
                    .zip(self.row(row))
                    .all(|(a, b)| is_alike(a, b))
        };

        let mut ranges: Vec<Range<usize>> = Vec::new();
        for row in 0..self.toolchains.len() {
            match ranges.last_mut() {
                Some(last) if self.toolchains.len() > MOST_UNFOLDED_ROWS && continues(row) => {
                    last.end += 1
                }
                _ => ranges.push(row..row + 1),
            }
        }
        ranges
    }

    pub fn toolchain(&self, cell: &Cell) -> &Toolchain {
        &self.toolchains[cell.row]
    }

    pub fn target(&self, cell: &Cell) -> &Target {
        &self.columns[cell.column].target
    }

    pub fn target_label(&self, cell: &Cell) -> &str {
        &self.columns[cell.column].label
    }

    /// Such as `GCC 12.2.0, H100`.
    pub fn label(&self, cell: &Cell) -> String {
        format!("{}, {}", self.toolchain(cell), self.target_label(cell))
    }

    /// The cell to compare with a cell of another campaign's matrix. That is the same one if it has
    /// run here, and otherwise that of the compiler's newest release that has.
    pub fn counterpart(&self, other: &Self, others_cell: &Cell) -> Option<&Cell> {
        let toolchain = other.toolchain(others_cell);
        let column = self
            .columns
            .iter()
            .position(|own| own.label == other.target_label(others_cell))?;

        let in_column = self.cells.iter().skip(column).step_by(self.columns.len());
        in_column
            .filter(|cell| cell.decided > 0)
            .filter(|cell| self.toolchain(cell).compiler == toolchain.compiler)
            .max_by_key(|cell| (self.toolchain(cell) == toolchain, cell.row))
    }

    /// The most telling cell among those that fit the labels. `toolchain` may be just a compiler.
    pub fn choose(&self, toolchain: Option<&str>, target: Option<&str>) -> Result<&Cell> {
        let fits_row = |own: &Toolchain| fits(toolchain, &[&own.to_string(), &own.compiler]);
        let fits_column = |own: &Column| {
            fits(
                target,
                &[&own.label, &own.target.gpu, &own.target.to_string()],
            )
        };
        ensure!(
            self.toolchains.iter().any(fits_row),
            "no toolchain is called {:?}; there are {}",
            toolchain.unwrap_or_default(),
            self.toolchains.iter().join(", ")
        );

        // Where nothing else decides, the target on which the finding shows is the one to try.
        let failing_columns: Vec<usize> = self
            .cells
            .iter()
            .filter(|cell| cell.reproduces)
            .map(|cell| cell.column)
            .sorted()
            .dedup()
            .collect();
        let is_elsewhere = |cell: &Cell| failing_columns.binary_search(&cell.column).is_err();

        let best = self
            .cells
            .iter()
            .filter(|cell| fits_row(self.toolchain(cell)))
            .filter(|cell| fits_column(&self.columns[cell.column]))
            .min_by(|a, b| {
                self.compare_by_interest(a, b)
                    .then(is_elsewhere(a).cmp(&is_elsewhere(b)))
            });
        best.with_context(|| {
            let known = self.columns.iter().map(|column| &column.label).join(", ");
            format!(
                "no target is called {:?}; there are {known}",
                target.unwrap_or_default()
            )
        })
    }

    /// A failure on a GPU comes first, and of those the one with the newest release.
    fn compare_by_interest(&self, a: &Cell, b: &Cell) -> Ordering {
        let fails_on_host = |cell: &Cell| cell.reproduces && self.target(cell).is_host();
        let toolchain_a = self.toolchain(a);
        let toolchain_b = self.toolchain(b);

        b.reproduces
            .cmp(&a.reproduces)
            .then(fails_on_host(a).cmp(&fails_on_host(b)))
            .then(a.state.cmp(&b.state))
            .then_with(|| toolchain_a.compiler.cmp(&toolchain_b.compiler))
            .then_with(|| compare_releases(&toolchain_b.version, &toolchain_a.version))
    }
}

/// Whether a label that a person typed, if any, is one of these names.
fn fits(wanted: Option<&str>, names: &[&str]) -> bool {
    let Some(wanted) = wanted.map(text::one_line) else {
        return true;
    };
    names
        .iter()
        .any(|name| text::one_line(name).eq_ignore_ascii_case(&wanted))
}

impl Cell {
    pub fn position(&self) -> GridPosition {
        GridPosition {
            row: self.row,
            column: self.column,
        }
    }

    pub fn only_builds(&self) -> bool {
        self.reason == Some(UnknownReason::Builds)
    }

    pub fn is_not_run(&self) -> bool {
        self.reason == Some(UnknownReason::NotRun)
    }

    /// Such as "fails in 4 of 4 runs" or "unknown (not run)".
    pub fn summary(&self) -> String {
        let mut runs = text::count(self.decided, "run");
        if !self.curated_environments.is_empty() {
            let letters = self.curated_environments.chars().map(String::from);
            let environments = letters
                .filter_map(|letter| Environment::from_word(&letter))
                .collect_vec();
            runs += &format!(
                " ({})",
                environments.iter().map(Environment::in_words).join(", ")
            );
        }
        let failed = format!("in {} of {runs}", text::thousands(self.failed));
        let reason = self.reason.unwrap_or(UnknownReason::NoVerdict);

        match self.state {
            CellState::Fails => match self.fails_since {
                Some(time) => format!("fails since {time:#}, {failed}"),
                None => format!("fails {failed}"),
            },
            CellState::FailsDifferently => format!("fails another way {failed}"),
            CellState::Correct => format!("correct in {runs}"),
            CellState::NotApplicable => "n/a".into(),
            CellState::Unknown if self.only_builds() => "builds, but has no verdict".into(),
            CellState::Unknown if self.failed > 0 => format!("{reason}: fails {failed}"),
            CellState::Unknown => format!("unknown ({reason})"),
        }
    }
}

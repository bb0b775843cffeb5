//! Says in one sentence where a finding fails and where it passes.

use super::{Cell, Matrix};
use crate::{model::CellState, text};
use indexmap::IndexMap;
use itertools::Itertools;

/// More targets than this are counted rather than named.
const MOST_NAMED_TARGETS: usize = 3;

/// This many releases in a row, or more, are given as a range.
const SHORTEST_RANGE: usize = 3;

#[derive(Clone, Copy)]
struct Verb {
    singular: &'static str,
    plural: &'static str,
}

const FAIL: Verb = Verb {
    singular: "fails",
    plural: "fail",
};
const SOMETIMES_FAIL: Verb = Verb {
    singular: "sometimes fails",
    plural: "sometimes fail",
};
const FAIL_DIFFERENTLY: Verb = Verb {
    singular: "fails another way",
    plural: "fail another way",
};
const PASS: Verb = Verb {
    singular: "passes",
    plural: "pass",
};

impl Matrix {
    pub fn sentence(&self) -> String {
        let failing = self.cells_where(|cell| cell.state == CellState::Fails);
        let flaky = self.cells_where(|cell| cell.state != CellState::Fails && cell.reproduces);
        let showing = [&failing[..], &flaky].concat();
        if showing.is_empty() {
            return "No run shows it now.".into();
        }

        let mut clauses = Vec::new();
        for cells in self.split_for_truth(&failing) {
            clauses.push(self.clause_with_targets(&cells, FAIL));
        }
        for cells in self.split_for_truth(&flaky) {
            clauses.push(self.clause_with_targets(&cells, SOMETIMES_FAIL));
        }

        let differing = self.other_rows(CellState::FailsDifferently, &showing);
        let mut passing = self.other_rows(CellState::Correct, &showing);
        passing.retain(|row| !differing.contains(row));
        if !passing.is_empty() {
            clauses.push(self.clause(&passing, PASS));
        }
        if !differing.is_empty() {
            clauses.push(self.clause(&differing, FAIL_DIFFERENTLY));
        }

        clauses.join("; ") + "."
    }

    fn cells_where(&self, is_wanted: impl Fn(&Cell) -> bool) -> Vec<&Cell> {
        self.cells.iter().filter(|cell| is_wanted(cell)).collect()
    }

    /// The rows that never show the finding and have a cell in this state.
    ///
    /// A result on the host is worth a mention only if the finding shows there too.
    fn other_rows(&self, state: CellState, showing: &[&Cell]) -> Vec<usize> {
        let cells = self.cells_where(|cell| {
            let is_comparable =
                !self.target(cell).is_host() || showing.iter().any(|own| own.column == cell.column);
            cell.state == state && is_comparable && showing.iter().all(|own| own.row != cell.row)
        });
        rows_of(&cells)
    }

    /// One clause for all the cells would say that each of their rows fails in each of their
    /// columns. Where a cell has shown otherwise, rows with other columns get another clause.
    fn split_for_truth<'m>(&self, cells: &[&'m Cell]) -> Vec<Vec<&'m Cell>> {
        let is_among = |other: &Cell| cells.iter().any(|cell| cell.position() == other.position());
        let would_overstate = itertools::iproduct!(rows_of(cells), columns_of(cells))
            .map(|(row, column)| &self.row(row)[column])
            .any(|claimed| claimed.decided > 0 && !is_among(claimed));

        let mut by_columns = IndexMap::<Vec<usize>, Vec<&Cell>>::new();
        for row in cells.chunk_by(|a, b| a.row == b.row) {
            let key = if would_overstate {
                columns_of(row)
            } else {
                Vec::new()
            };
            by_columns.entry(key).or_default().extend(row);
        }
        by_columns.into_values().collect()
    }

    /// Such as "GCC 12.2.0 fails on H100, not on host".
    fn clause_with_targets(&self, cells: &[&Cell], verb: Verb) -> String {
        let rows = rows_of(cells);
        let columns = columns_of(cells);
        let tried = self.cells_where(|cell| cell.decided > 0 && rows.contains(&cell.row));

        let place = if columns.len() > 2 && columns == columns_of(&tried) {
            format!("all {} targets tried", columns.len())
        } else if columns.len() > MOST_NAMED_TARGETS {
            text::count(columns.len(), "target")
        } else {
            self.name_columns(&columns)
        };
        let mut clause = format!("{} on {place}", self.clause(&rows, verb));

        let mut passing = columns_of(&tried);
        passing.retain(|&column| {
            let mut in_column = tried.iter().filter(|cell| cell.column == column);
            in_column.all(|cell| cell.state == CellState::Correct)
        });
        if !passing.is_empty() {
            clause += &format!(", not on {}", self.name_columns(&passing));
        }
        clause
    }

    /// Such as "GCC 11.3.0 and 12.2.0 fail".
    fn clause(&self, rows: &[usize], verb: Verb) -> String {
        let compiler = |row: &usize| &self.toolchains[*row].compiler;
        let subject = rows
            .chunk_by(|a, b| compiler(a) == compiler(b))
            .map(|releases| self.name_releases(releases))
            .join(", ");

        let verb = if rows.len() == 1 {
            verb.singular
        } else {
            verb.plural
        };
        format!("{subject} {verb}")
    }

    /// The rows are of one compiler.
    fn name_releases(&self, rows: &[usize]) -> String {
        let first = &self.toolchains[rows[0]];
        let versions = rows
            .iter()
            .map(|&row| &self.toolchains[row].version)
            .collect_vec();
        let has_no_gap = rows.array_windows().all(|[a, b]| a + 1 == *b);

        if rows.len() >= SHORTEST_RANGE && has_no_gap {
            return format!("{first} to {}", versions[versions.len() - 1]);
        }
        format!("{} {}", first.compiler, text::list(&versions))
            .trim_end()
            .into()
    }

    fn name_columns(&self, columns: &[usize]) -> String {
        let labels = columns.iter().map(|&column| &self.columns[column].label);
        text::list(&labels.collect_vec())
    }
}

fn rows_of(cells: &[&Cell]) -> Vec<usize> {
    cells.iter().map(|cell| cell.row).dedup().collect()
}

fn columns_of(cells: &[&Cell]) -> Vec<usize> {
    cells
        .iter()
        .map(|cell| cell.column)
        .sorted()
        .dedup()
        .collect()
}

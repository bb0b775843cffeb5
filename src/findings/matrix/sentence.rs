//! Says in one sentence where a finding fails and where it passes.

use super::{Cell, Matrix};
use crate::{
    model::{CellState, UnknownReason},
    text,
};
use indexmap::IndexMap;
use itertools::Itertools;
use std::cmp::Reverse;

/// More targets than this are counted rather than named.
const MOST_NAMED_TARGETS: usize = 3;

/// This many releases in a row, or more, are given as a range.
const SHORTEST_RANGE: usize = 3;

/// What is said of some rows: a verb, and the counts that follow it.
#[derive(PartialEq, Eq, Hash)]
struct Saying {
    verb: Verb,
    counts: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Verb {
    Fail,
    SometimesFail,
    NoLongerFail,
    FailDifferently,
    Pass,
    Build,
    OnlyBuild,
}

impl Verb {
    /// Its form after a subject that stands for this many things.
    fn form(self, count: usize) -> String {
        let ending = if count == 1 { "s" } else { "" };
        match self {
            Self::Fail => format!("fail{ending}"),
            Self::SometimesFail => format!("sometimes fail{ending}"),
            Self::NoLongerFail => format!("no longer fail{ending}"),
            Self::FailDifferently => format!("fail{ending} another way"),
            Self::Pass if count == 1 => "passes".into(),
            Self::Pass => "pass".into(),
            Self::Build => format!("build{ending} it"),
            Self::OnlyBuild => format!("only build{ending}"),
        }
    }
}

impl Matrix {
    pub fn sentence(&self) -> String {
        let failing = self.cells_where(|cell| cell.state == CellState::Fails);
        let passes_now = |cell: &Cell| matches!(cell.reason, Some(UnknownReason::PassesSince(_)));
        let flaky = self.cells_where(|cell| {
            cell.state != CellState::Fails && cell.reproduces && !passes_now(cell)
        });
        let mended = self.cells_where(passes_now);
        let showing = [&failing[..], &flaky, &mended].concat();
        if showing.is_empty() {
            return "No run shows it now.".into();
        }

        let mut clauses = Vec::new();
        for cells in self.split_for_truth(&failing) {
            clauses.push(self.clause_with_targets(&cells, Verb::Fail));
        }
        for cells in self.split_for_truth(&flaky) {
            clauses.push(self.clause_with_targets(&cells, Verb::SometimesFail));
        }

        for cells in self.split_for_truth(&mended) {
            clauses.push(self.clause_with_targets(&cells, Verb::NoLongerFail));
        }
        clauses.extend(self.clauses_on_other_rows(&showing));
        clauses.join("; ") + "."
    }

    /// Rows of which the same can be said share a clause. Those that pass come first.
    fn clauses_on_other_rows(&self, showing: &[&Cell]) -> Vec<String> {
        let mut rows_by_saying = IndexMap::<Saying, Vec<usize>>::new();
        let failing_columns = columns_of(showing);
        let shows = |cell: &Cell| cell.reproduces || cell.state == CellState::Fails;
        for row in 0..self.toolchains.len() {
            if !self.row(row).iter().any(shows)
                && let Some(cell) = self.worst_comparable_cell(row, &failing_columns)
            {
                rows_by_saying
                    .entry(self.saying(cell))
                    .or_default()
                    .push(row);
            }
        }
        rows_by_saying.sort_by_key(|saying, _| saying.verb == Verb::FailDifferently);

        let clause = |(saying, rows): (&Saying, &Vec<usize>)| {
            self.clause(rows, saying.verb) + &saying.counts
        };
        rows_by_saying.iter().map(clause).collect()
    }

    /// A few programs must not speak for all, so it has counts unless all do the same.
    fn saying(&self, cell: &Cell) -> Saying {
        let programs = cell.programs;
        let all = self.program_count;
        let working = programs.passing + programs.building;
        let differing = programs.failing_differently;

        let verb = if cell.state == CellState::FailsDifferently && working == 0 {
            Verb::FailDifferently
        } else if programs.passing == 0 && programs.building > 0 {
            Verb::Build
        } else {
            Verb::Pass
        };

        let mut others = Vec::new();
        if verb == Verb::Pass && programs.building > 0 {
            others.push(counted(programs.building, Verb::OnlyBuild));
        }
        if working > 0 && differing > 0 {
            others.push(counted(differing, Verb::FailDifferently));
        }

        let counts = if !others.is_empty() {
            let count = match verb {
                Verb::Pass => programs.passing,
                _ => programs.building,
            };
            format!(
                " with {count} of {all} programs, while {}",
                text::list(&others)
            )
        } else if (1..all).contains(&programs.total()) {
            format!(" ({} of {all} programs tried)", programs.total())
        } else {
            String::new()
        };
        Saying { verb, counts }
    }

    fn cells_where(&self, is_wanted: impl Fn(&Cell) -> bool) -> Vec<&Cell> {
        self.cells.iter().filter(|cell| is_wanted(cell)).collect()
    }

    /// The cell that speaks for a row in which the finding never shows.
    ///
    /// A result on the host is worth a mention only if the finding shows there too.
    fn worst_comparable_cell(&self, row: usize, failing_columns: &[usize]) -> Option<&Cell> {
        let is_comparable =
            |cell: &&Cell| !self.target(cell).is_host() || failing_columns.contains(&cell.column);
        let has_result = |cell: &&Cell| {
            matches!(cell.state, CellState::FailsDifferently | CellState::Correct)
                || cell.only_builds()
        };
        let cells = self
            .row(row)
            .iter()
            .filter(is_comparable)
            .filter(has_result);
        cells.min_by_key(|cell| {
            (
                cell.state,
                Reverse(cell.programs.failing_differently),
                Reverse(cell.programs.total()),
            )
        })
    }

    /// One clause for all the cells would say that each of their rows fails in each of their
    /// columns. Where a cell has shown otherwise, rows with other columns get another clause.
    fn split_for_truth<'m>(&self, cells: &[&'m Cell]) -> Vec<Vec<&'m Cell>> {
        // The cells are in the order of the matrix.
        let place = |cell: &Cell| (cell.row, cell.column);
        let is_among = |other: &Cell| {
            cells
                .binary_search_by_key(&place(other), |cell| place(cell))
                .is_ok()
        };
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
        let tried =
            self.cells_where(|cell| cell.decided > 0 && rows.binary_search(&cell.row).is_ok());

        let place = if columns.len() > 2 && columns == columns_of(&tried) {
            format!("all {} targets tried", columns.len())
        } else if columns.len() > MOST_NAMED_TARGETS {
            text::count(columns.len(), "target")
        } else {
            self.name_columns(&columns)
        };
        let mut clause = format!("{} on {place}", self.clause(&rows, verb));

        if cells
            .iter()
            .any(|cell| cell.programs.passing + cell.programs.building > 0)
        {
            clause += &self.failing_programs(cells);
        }

        let mut not_passing = tried.clone();
        not_passing.retain(|cell| cell.state != CellState::Correct);
        let not_passing = columns_of(&not_passing);

        let mut passing = columns_of(&tried);
        passing.retain(|column| not_passing.binary_search(column).is_err());
        if !passing.is_empty() {
            clause += &format!(", not on {}", self.name_columns(&passing));
        }
        clause
    }

    /// Such as " (2 to 5 of 33 programs)".
    fn failing_programs(&self, cells: &[&Cell]) -> String {
        let counts = cells.iter().map(|cell| cell.programs.failing);
        let fewest = counts.clone().min().unwrap_or_default();
        let most = counts.max().unwrap_or_default();

        let all = self.program_count;
        if fewest == most {
            format!(" ({most} of {all} programs)")
        } else {
            format!(" ({fewest} to {most} of {all} programs)")
        }
    }

    /// Such as "GCC 11.3.0 and 12.2.0 fail".
    fn clause(&self, rows: &[usize], verb: Verb) -> String {
        let compiler = |row: &usize| &self.toolchains[*row].compiler;
        let subject = rows
            .chunk_by(|a, b| compiler(a) == compiler(b))
            .map(|releases| self.name_releases(releases))
            .join(", ");

        format!("{subject} {}", verb.form(rows.len()))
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

/// Such as "2 fail another way".
fn counted(count: usize, verb: Verb) -> String {
    format!("{count} {}", verb.form(count))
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

//! What a matrix says, in words.

use super::{Cell, Matrix};
use crate::{
    model::{CellState, Toolchain, compare_releases},
    text,
};
use anyhow::{Result, bail};
use indexmap::IndexMap;
use itertools::Itertools;

/// What one compiler's releases show.
#[derive(Debug, Default, PartialEq)]
pub struct Trend {
    /// The first failing release after one that passes on the same target, and that one.
    pub regressed: Option<(String, String)>,
    /// The first release on which every program passes everywhere that the newest failing release fails.
    pub fixed_in: Option<String>,
}

impl Matrix {
    pub fn at(&self, row: usize, column: usize) -> &Cell {
        &self.cells[row * self.targets.len() + column]
    }

    pub fn toolchain(&self, cell: &Cell) -> &Toolchain {
        &self.toolchains[cell.row]
    }

    pub fn target(&self, cell: &Cell) -> &str {
        &self.targets[cell.column].1
    }

    /// Such as `GCC 12.2.0, H100`.
    pub fn label(&self, cell: &Cell) -> String {
        format!("{}, {}", self.toolchain(cell), self.target(cell))
    }

    /// What another campaign's cell compares with: the same one if it ran here, else the compiler's newest release that did.
    pub fn counterpart(&self, toolchain: &Toolchain, target: &str) -> Option<&Cell> {
        let ran = self.cells.iter().filter(|cell| {
            cell.decided > 0
                && self.target(cell) == target
                && self.toolchain(cell).compiler == toolchain.compiler
        });
        ran.max_by_key(|cell| (self.toolchain(cell) == toolchain, cell.row))
    }

    /// The newest failing cell among those that fit the labels, or else the one that says most. A toolchain may be just a compiler.
    pub fn choose(&self, toolchain: Option<&str>, target: Option<&str>) -> Result<&Cell> {
        let same = |a: &str, b: &str| text::one_line(a).eq_ignore_ascii_case(&text::one_line(b));
        let fits_row = |own: &Toolchain| {
            toolchain
                .is_none_or(|wanted| same(wanted, &own.to_string()) || same(wanted, &own.compiler))
        };
        let fits_column = |column: usize| {
            let (own, label) = &self.targets[column];
            target.is_none_or(|wanted| {
                [label, &own.gpu, &own.to_string()]
                    .iter()
                    .any(|name| same(wanted, name))
            })
        };
        if !self.toolchains.iter().any(fits_row) {
            bail!(
                "no toolchain is called {:?}; there are {}",
                toolchain.unwrap_or(""),
                self.toolchains.iter().join(", ")
            );
        }
        let fitting = self
            .cells
            .iter()
            .filter(|cell| fits_row(self.toolchain(cell)) && fits_column(cell.column));
        let worth = |cell: &Cell| {
            (
                !cell.shows_it,
                cell.shows_it && self.targets[cell.column].0.is_host(),
                cell.state,
                &self.toolchain(cell).compiler,
            )
        };
        let best = fitting.min_by(|a, b| {
            worth(a).cmp(&worth(b)).then_with(|| {
                compare_releases(&self.toolchain(b).version, &self.toolchain(a).version)
            })
        });
        match best {
            Some(cell) => Ok(cell),
            None => bail!(
                "no target is called {:?}; there are {}",
                target.unwrap_or(""),
                self.targets.iter().map(|(_, label)| label).join(", ")
            ),
        }
    }

    /// Where it fails and where it passes.
    pub fn sentence(&self) -> String {
        let (failing, flaky): (Vec<_>, Vec<_>) = self
            .cells
            .iter()
            .filter(|cell| cell.shows_it || cell.state == CellState::Fails)
            .partition(|cell| cell.state == CellState::Fails);
        let subject = &[&failing[..], &flaky].concat();
        if subject.is_empty() {
            return "No run shows it now.".into();
        }
        let groups = [(failing, "fail"), (flaky, "sometimes fail")]
            .into_iter()
            .flat_map(|(cells, verb)| {
                self.alike(cells)
                    .into_iter()
                    .map(move |cells| self.where_they(&cells, verb))
            });
        let mut sentence = groups.collect_vec().join("; ");
        let rows_where = |state| {
            let on_those_targets = move |cell: &&Cell| {
                cell.state == state
                    && (!self.targets[cell.column].0.is_host()
                        || subject.iter().any(|other| other.column == cell.column))
            };
            self.cells
                .iter()
                .filter(on_those_targets)
                .map(|cell| cell.row)
                .filter(|row| subject.iter().all(|cell| cell.row != *row))
                .dedup()
                .collect_vec()
        };
        let differing = rows_where(CellState::FailsDifferently);
        let passing = rows_where(CellState::Correct)
            .into_iter()
            .filter(|row| !differing.contains(row))
            .collect_vec();
        for (rows, verb, rest) in [(passing, "pass", ""), (differing, "fail", " another way")] {
            if !rows.is_empty() {
                sentence += &format!("; {}{rest}", self.clause(rows.into_iter(), verb));
            }
        }
        sentence + "."
    }

    /// The cells as one group, unless that would claim a failure for a cell that did otherwise.
    fn alike<'m>(&self, cells: Vec<&'m Cell>) -> Vec<Vec<&'m Cell>> {
        let is_among = |row, column| {
            cells
                .iter()
                .any(|cell| (cell.row, cell.column) == (row, column))
        };
        let (rows, columns) = (
            cells.iter().map(|cell| cell.row).dedup(),
            cells.iter().map(|cell| cell.column).unique(),
        );
        let overstates = rows
            .cartesian_product(columns)
            .any(|(row, column)| self.at(row, column).decided > 0 && !is_among(row, column));
        let mut groups = IndexMap::<Vec<usize>, Vec<&Cell>>::new();
        for row in cells.chunk_by(|a, b| a.row == b.row) {
            groups
                .entry(
                    row.iter()
                        .map(|cell| cell.column)
                        .filter(|_| overstates)
                        .collect(),
                )
                .or_default()
                .extend(row);
        }
        groups.into_values().collect()
    }

    /// Such as "GCC 12.2.0 fails on H100, not on host".
    fn where_they(&self, cells: &[&Cell], verb: &str) -> String {
        let targets = |cells: &[&Cell]| {
            cells
                .iter()
                .map(|cell| cell.column)
                .sorted()
                .dedup()
                .map(|column| &self.targets[column].1)
                .collect_vec()
        };
        let is_tried =
            |cell: &&Cell| cell.decided > 0 && cells.iter().any(|other| other.row == cell.row);
        let mut tried = self.cells.iter().filter(is_tried).collect_vec();
        let place = match targets(cells) {
            all if all.len() > 2 && all == targets(&tried) => {
                format!("all {} targets tried", all.len())
            }
            many if many.len() > 3 => text::count(many.len(), "target"),
            few => text::list(&few),
        };
        let always_pass = |column| {
            tried
                .iter()
                .all(|cell| cell.column != column || cell.state == CellState::Correct)
        };
        let passing = (0..self.targets.len())
            .filter(|&column| always_pass(column))
            .collect_vec();
        tried.retain(|cell| passing.contains(&cell.column));
        let elsewhere = if tried.is_empty() {
            String::new()
        } else {
            format!(", not on {}", text::list(&targets(&tried)))
        };
        format!(
            "{} on {place}{elsewhere}",
            self.clause(cells.iter().map(|cell| cell.row), verb)
        )
    }

    /// Such as "GCC 11.3.0 and 12.2.0 fail", or "Clang passes" if that goes for all its releases.
    fn clause(&self, rows: impl Iterator<Item = usize>, verb: &str) -> String {
        let rows = rows.dedup().collect_vec();
        let mut plural = false;
        let names = rows
            .chunk_by(|&a, &b| self.toolchains[a].compiler == self.toolchains[b].compiler)
            .map(|own| {
                let (first, last) = (
                    &self.toolchains[own[0]],
                    &self.toolchains[own[own.len() - 1]],
                );
                let unbroken = own[own.len() - 1] - own[0] + 1 == own.len();
                plural |= own.len() > 1;
                match own.len() {
                    3.. if unbroken => format!("{first} to {}", last.version),
                    _ => format!(
                        "{} {}",
                        first.compiler,
                        text::list(
                            &own.iter()
                                .map(|&row| &self.toolchains[row].version)
                                .collect_vec()
                        )
                    )
                    .trim_end()
                    .into(),
                }
            });
        let names = names.collect_vec();
        let ending = if plural || names.len() > 1 {
            ""
        } else if verb == "pass" {
            "es"
        } else {
            "s"
        };
        format!("{} {verb}{ending}", names.join(", "))
    }

    pub fn trend(&self, compiler: &str) -> Trend {
        let rows = self
            .toolchains
            .iter()
            .positions(|toolchain| toolchain.compiler == compiler && toolchain.has_release())
            .collect_vec();
        let showing = |row: usize| {
            (0..self.targets.len())
                .map(move |column| self.at(row, column))
                .filter(|cell| cell.shows_it)
        };
        let mends = |row: usize, failing: &Cell| {
            let cell = self.at(row, failing.column);
            cell.state == CellState::Correct && cell.programs_passing >= failing.programs_failing
        };
        let version = |row: usize| self.toolchains[row].version.clone();
        let regressed = rows.iter().enumerate().rev().find_map(|(position, &row)| {
            let earlier = rows[..position].iter().rev().copied();
            let works = earlier
                .take_while(|&earlier| showing(earlier).next().is_none())
                .find(|&earlier| showing(row).any(|cell| mends(earlier, cell)))?;
            Some((version(row), version(works)))
        });
        let newest = rows.iter().rposition(|&row| showing(row).next().is_some());
        // A target on which only an older release was seen to fail needs a later pass too.
        let mends_all_by = |last: usize| {
            (0..last).all(|at| {
                showing(rows[at])
                    .all(|cell| rows[at + 1..=last].iter().any(|&later| mends(later, cell)))
            })
        };
        let fixed =
            newest.and_then(|newest| (newest + 1..rows.len()).find(|&last| mends_all_by(last)));
        Trend {
            regressed,
            fixed_in: fixed.map(|last| version(rows[last])),
        }
    }
}

impl Cell {
    /// Such as "4 of 4 runs" or "unknown (not run)".
    pub fn summary(&self) -> String {
        let runs = format!(
            "{} of {}",
            text::thousands(self.failed),
            text::count(self.decided, "run")
        );
        let envs = if self.envs.is_empty() {
            String::new()
        } else {
            format!(" (env {})", self.envs.chars().join(","))
        };
        match (self.state, self.reason) {
            (CellState::Fails, _) => format!("fails in {runs}{envs}"),
            (CellState::FailsDifferently, _) => format!("fails another way in {runs}{envs}"),
            (CellState::Correct, _) => {
                format!("correct in {}{envs}", text::count(self.decided, "run"))
            }
            (CellState::NotApplicable, _) => "n/a".into(),
            (CellState::Unknown, reason) if self.failed > 0 => {
                format!("{}: fails in {runs}{envs}", reason.unwrap_or("unknown"))
            }
            (CellState::Unknown, reason) => format!("unknown ({})", reason.unwrap_or("no verdict")),
        }
    }
}

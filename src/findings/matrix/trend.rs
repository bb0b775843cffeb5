//! Reads from one compiler's rows whether a finding is a regression, and whether it is fixed.

use super::{Cell, Matrix};
use crate::model::{CellState, ParsedRelease, Toolchain, release_order};
use itertools::Itertools;

/// How a finding has come and gone over one compiler's releases.
#[derive(Debug, Default, PartialEq)]
pub struct Trend {
    pub regression: Option<ReleaseGap>,
    /// The first release by which every failure has been followed by a pass on the same target.
    pub fixed_in: Option<String>,
}

/// A release that fails, and an earlier one that passes on the same target.
#[derive(Debug, PartialEq)]
pub struct ReleaseGap {
    pub fails: String,
    pub works: String,
}

/// One release's row.
struct ReleaseRow<'m> {
    version: &'m str,
    order: ParsedRelease,
    cells: &'m [Cell],
}

impl Matrix {
    pub fn trend(&self, compiler: &str) -> Trend {
        let releases = self
            .toolchains
            .iter()
            .enumerate()
            .filter(|(_, toolchain)| toolchain.compiler == compiler)
            .map(|(row, toolchain)| ReleaseRow {
                version: &toolchain.version,
                order: release_order(&toolchain.version),
                cells: self.row(row),
            })
            .collect_vec();

        Trend {
            regression: newest_regression(&releases),
            fixed_in: fixing_release(&releases).map(Into::into),
        }
    }

    /// What a trend's working releases are known to do.
    pub fn word_for_working(&self, compiler: &str) -> &'static str {
        let mut own = self
            .cells
            .iter()
            .filter(|cell| self.toolchain(cell).compiler == compiler);
        if own.any(|cell| cell.programs.building > 0) {
            "builds"
        } else {
            "passes"
        }
    }
}

impl ReleaseRow<'_> {
    fn failures(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|cell| cell.reproduces)
    }

    fn fails(&self) -> bool {
        self.failures().next().is_some()
    }

    /// Whether it works on the target of another release's failure, with as many programs.
    fn passes_in_place_of(&self, failing: &Cell) -> bool {
        let cell = &self.cells[failing.column];
        let works = cell.state == CellState::Correct || cell.only_builds();
        works && cell.programs.passing + cell.programs.building >= failing.programs.failing
    }
}

fn newest_regression(releases: &[ReleaseRow]) -> Option<ReleaseGap> {
    for (position, failing) in releases.iter().enumerate().rev() {
        if !failing.fails() {
            continue;
        }

        let earlier = releases[..position].iter().rev();
        for working in earlier.take_while(|release| !release.fails()) {
            // A failure of a branch or a commit is never taken for an old one.
            let is_earlier =
                working.order.is_numbered() || failing.order.is_later_than(&working.order);
            let has_worked = failing
                .failures()
                .any(|cell| working.passes_in_place_of(cell));
            if is_earlier && has_worked && Toolchain::is_release(failing.version) {
                return Some(ReleaseGap {
                    fails: failing.version.into(),
                    works: working.version.into(),
                });
            }
        }
    }

    None
}

/// The first release by which each failure has a pass after it. That includes a target on which
/// only an old release was seen to fail.
fn fixing_release<'m>(releases: &[ReleaseRow<'m>]) -> Option<&'m str> {
    let mut fixing = None;

    // The newest come first, since they are the likeliest to have no pass.
    for (position, failing) in releases.iter().enumerate().rev() {
        for cell in failing.failures() {
            let mends = |&later: &usize| {
                releases[later].passes_in_place_of(cell)
                    && releases[later].order.is_later_than(&failing.order)
            };
            let first_pass = (position + 1..releases.len()).find(mends)?;
            fixing = fixing.max(Some(first_pass));
        }
    }
    Some(releases[fixing?].version)
}

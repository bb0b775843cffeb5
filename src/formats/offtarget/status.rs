//! A curated finding's status for each compiler, worked out from its cells as upstream's pages do.

use crate::model::{CellState, CuratedCell, CuratedStatus, Status};
use itertools::Itertools;

/// The status of each compiler that shows the issue or, if none does, that is said to be affected.
///
/// `cells` are in row order. `disposition` is what the curators have decided, if anything.
pub fn statuses(
    cells: &[CuratedCell],
    affected: &[String],
    disposition: Option<&str>,
) -> Vec<CuratedStatus> {
    let failing = cells.iter().filter(|cell| cell.state == CellState::Fails);
    let mut compilers = failing.map(|cell| &cell.toolchain.compiler).collect_vec();
    if compilers.is_empty() {
        compilers.extend(affected);
    }

    let mut statuses = Vec::new();
    for compiler in compilers.into_iter().unique() {
        let mut status = status_from_cells(compiler, cells);
        if let Some(disposition) = disposition {
            apply_disposition(&mut status, disposition);
        }
        statuses.push(status);
    }
    statuses
}

fn status_from_cells(compiler: &str, cells: &[CuratedCell]) -> CuratedStatus {
    let own = cells
        .iter()
        .filter(|cell| cell.toolchain.compiler == compiler)
        .collect_vec();
    let releases = own
        .chunk_by(|a, b| a.toolchain == b.toolchain)
        .collect_vec();

    let fails = |cell: &&&CuratedCell| cell.state == CellState::Fails;
    let Some(newest_failing) = releases
        .iter()
        .rposition(|row| row.iter().any(|cell| fails(&cell)))
    else {
        let has_run = own
            .iter()
            .any(|cell| matches!(cell.state, CellState::Correct | CellState::FailsDifferently));
        if has_run {
            return open(compiler, "Not reproduced in current runs");
        }
        return open(compiler, "Not yet run");
    };

    // Only the targets on which that release fails tell whether a later one is better.
    let targets = releases[newest_failing]
        .iter()
        .filter(fails)
        .map(|cell| &cell.target)
        .collect_vec();
    let states_there = |row: &[&CuratedCell]| {
        let there = row.iter().filter(|cell| targets.contains(&&cell.target));
        there.map(|cell| cell.state).collect_vec()
    };
    let later = &releases[newest_failing + 1..];

    for row in later {
        if states_there(row).contains(&CellState::FailsDifferently) {
            let release = &row[0].toolchain.version;
            return open(compiler, &format!("Changed in {release}"));
        }
    }
    for row in later {
        let states = states_there(row);
        if states.iter().all(|&state| state == CellState::Correct) {
            return fixed(compiler, &row[0].toolchain.version);
        }
    }
    open(compiler, "Open")
}

fn open(compiler: &str, words: &str) -> CuratedStatus {
    CuratedStatus {
        compiler: compiler.into(),
        status: Status::Open,
        words: words.into(),
        fixed_in: None,
    }
}

fn fixed(compiler: &str, release: &str) -> CuratedStatus {
    CuratedStatus {
        compiler: compiler.into(),
        status: Status::Fixed,
        words: format!("Fixed in {release}"),
        fixed_in: Some(release.into()),
    }
}

/// A disposition is a word such as `not-a-bug`, and then the reason.
fn apply_disposition(status: &mut CuratedStatus, disposition: &str) {
    let (word, why) = disposition.split_once(' ').unwrap_or((disposition, ""));
    let word = word.trim_end_matches([':', ',', ';']);

    if word == "mixed" {
        status.status = Status::Open;
        status.words = format!("Mixed evidence: {why}");
    } else {
        status.status = Status::Ignored;
        status.words = format!("{}: {why}", word.replace('-', " "));
    }
}

//! A finding's cells and status, worked out from its check rows exactly as upstream's pages do.

use super::{
    cases::{Case, Class},
    catalog::Catalog,
    outcome,
};
use crate::{
    formats::json::Fields,
    model::{CellState, DeclaredCell, DeclaredStatus, Status},
    text::{self, regex},
};
use itertools::Itertools;
use serde_json::Value;

pub const UNREADABLE: &str = "some evidence could not be read";

/// What the rows of one case are compared with.
pub struct Judge<'c> {
    case: &'c Case,
    pub affected: Vec<String>,
    /// The signatures of the affected toolchains' rows that show the symptom.
    known: Vec<(&'static str, String)>,
}

impl<'c> Judge<'c> {
    pub fn new(catalog: &Catalog, case: &'c Case, rows: &[&Value]) -> Self {
        let named = case.fields.texts("affected");
        let mut affected = named
            .iter()
            .map(|entry| catalog.base_of(entry.split('@').next().unwrap_or(entry)))
            .collect_vec();
        for id in catalog.bases() {
            if affected.contains(&catalog.toolchain(id).text("regression_of")) {
                affected.push(id.into());
            }
        }
        let showing = rows.iter().filter(|row| {
            affected.contains(&row.text("tc")) && case.classify(row) == Class::Reproduced
        });
        Self {
            case,
            known: showing
                .map(|row| signature(&row.text("obs")))
                .unique()
                .collect(),
            affected,
        }
    }

    /// The state of one toolchain on one target, from its rows there.
    pub fn state(&self, id: &str, rows: &[&Value]) -> (CellState, Option<&'static str>) {
        let classes = rows
            .iter()
            .map(|row| (self.case.classify(row), *row))
            .collect_vec();
        let decided = classes
            .iter()
            .filter(|(class, _)| !matches!(class, Class::NotApplicable | Class::HarnessError))
            .collect_vec();
        let distinct = decided
            .iter()
            .map(|(class, _)| *class)
            .unique()
            .collect_vec();
        let unknown = |reason| (CellState::Unknown, Some(reason));
        match distinct[..] {
            [] if rows.is_empty() => unknown("not run"),
            [] if classes
                .iter()
                .all(|(class, _)| *class == Class::NotApplicable) =>
            {
                (CellState::NotApplicable, None)
            }
            [] => unknown("no result"),
            _ if distinct.contains(&Class::Unreadable) => unknown(UNREADABLE),
            [Class::Pass] => (CellState::Correct, None),
            [Class::Other] => (CellState::FailsDifferently, None),
            [_] if self.affected.iter().any(|affected| affected == id) => (CellState::Fails, None),
            [_] if self.known.is_empty() => {
                unknown("fails, but no run of an affected compiler to compare with")
            }
            [_] if self.known.contains(&signature(&decided[0].1.text("obs"))) => {
                (CellState::Fails, None)
            }
            [_] => (CellState::FailsDifferently, None),
            _ => {
                // `d` repeats `a`, so they count as one environment.
                let by_env = decided
                    .iter()
                    .map(|(class, row)| (row.text("env").replace('d', "a"), *class))
                    .into_group_map();
                let unsteady = distinct.contains(&Class::Reproduced)
                    && by_env.values().any(|classes| !classes.iter().all_equal());
                unknown(if unsteady {
                    "varies between runs"
                } else {
                    "varies between environments"
                })
            }
        }
    }
}

/// Upstream's own signature. It is too coarse to group by, and only serves to reproduce its pages.
fn signature(obs: &str) -> (&'static str, String) {
    let (stage, body) = obs.split_once('\n').unwrap_or((obs, ""));
    let mut lines = body.lines().filter(|line| !line.trim().is_empty());
    let squeeze = |line: &str| {
        text::one_line(line)
            .to_lowercase()
            .chars()
            .take(120)
            .collect()
    };
    let normalise = |line: Option<&str>| {
        let kept = line
            .unwrap_or("")
            .split_whitespace()
            .filter(|word| !regex!(r"(?i)/|\w\.(?:c|f|f90)\b").is_match(word))
            .join(" ");
        squeeze(&regex!(r"[-+]?\d+").replace_all(&kept, ""))
    };
    if stage.starts_with("COMPILE_FAIL") {
        let class = match outcome::failed_build(body) {
            "ice" => "ice",
            _ if regex!(r"(?i)undefined (?:symbol|reference)|\bld:|ld\.lld:|lld:|nvlink")
                .is_match(body) =>
            {
                "link"
            }
            _ => "reject",
        };
        let decides = |line: &&str| {
            regex!("(?i)error|-S-|-F-|fatal|internal|undefined|abort").is_match(line)
                && !regex!(r"\d+ inform,").is_match(line)
        };
        (
            class,
            normalise(lines.clone().find(decides).or(lines.next())),
        )
    } else if stage.contains("_TIMEOUT") {
        (
            if stage.starts_with("RUN") {
                "run timeout"
            } else {
                "compile timeout"
            },
            String::new(),
        )
    } else if stage.starts_with("RUN_FAIL") && stage.contains("signal=") {
        ("crash", normalise(lines.next()))
    } else {
        (
            "wrong",
            squeeze(lines.rfind(|line| line.contains('=')).unwrap_or("")),
        )
    }
}

/// The status of each compiler that shows the issue or, failing that, that is said to. `cells` are in row order.
pub fn statuses(cells: &[DeclaredCell], affected: &[String]) -> Vec<DeclaredStatus> {
    let showing = cells
        .iter()
        .filter(|cell| cell.state == CellState::Fails)
        .map(|cell| &cell.toolchain.compiler)
        .unique()
        .collect_vec();
    let compilers = if showing.is_empty() {
        affected.iter().unique().collect()
    } else {
        showing
    };
    let status = |compiler: &String| {
        let own = cells
            .iter()
            .filter(|cell| cell.toolchain.compiler == *compiler)
            .collect_vec();
        let releases = own
            .chunk_by(|a, b| a.toolchain == b.toolchain)
            .collect_vec();
        let entry = |status, words: String, fixed_in: &str| DeclaredStatus {
            compiler: compiler.clone(),
            status,
            words,
            fixed_in: fixed_in.into(),
        };
        let Some(newest) = releases
            .iter()
            .rposition(|row| row.iter().any(|cell| cell.state == CellState::Fails))
        else {
            let ran = own
                .iter()
                .any(|cell| matches!(cell.state, CellState::Correct | CellState::FailsDifferently));
            return entry(
                Status::Open,
                if ran {
                    "Not reproduced in current runs"
                } else {
                    "Not yet run"
                }
                .into(),
                "",
            );
        };
        let failing = releases[newest]
            .iter()
            .filter(|cell| cell.state == CellState::Fails)
            .map(|cell| &cell.target)
            .collect_vec();
        let later = releases[newest + 1..].iter().map(|row| {
            (
                &row[0].toolchain.version,
                row.iter()
                    .filter(|cell| failing.contains(&&cell.target))
                    .collect_vec(),
            )
        });
        let later = later.collect_vec();
        if let Some((release, _)) = later.iter().find(|(_, there)| {
            there
                .iter()
                .any(|cell| cell.state == CellState::FailsDifferently)
        }) {
            entry(Status::Open, format!("Changed in {release}"), "")
        } else if let Some((release, _)) = later
            .iter()
            .find(|(_, there)| there.iter().all(|cell| cell.state == CellState::Correct))
        {
            entry(Status::Fixed, format!("Fixed in {release}"), release)
        } else {
            entry(Status::Open, "Open".into(), "")
        }
    };
    compilers.into_iter().map(status).collect()
}

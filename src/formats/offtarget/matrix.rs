//! The state of a curated finding's cell, worked out from its check rows exactly as upstream's
//! pages do.

use super::{
    cases::{CheckCase, Class},
    catalog::Catalog,
    outcome::UpstreamOutcome,
    pattern::Obs,
};
use crate::{
    formats::json::Fields,
    model::{CellState, UnknownReason},
    text,
};
use itertools::Itertools;
use regex::regex;
use serde_json::Value;

pub const UNREADABLE: &str = "some evidence could not be read";

/// How many characters of a message upstream compares.
const COMPARED_LENGTH: usize = 120;

/// What the rows of one case are compared with.
pub struct CaseMatrix<'c> {
    case: &'c CheckCase,
    affected: Vec<String>,
    /// The signatures of the affected toolchains' rows that show the symptom.
    known_signatures: Vec<UpstreamSignature>,
}

/// The state that OffTarget's check rows give one cell.
pub struct CheckedCell {
    pub state: CellState,
    pub reason: Option<UnknownReason>,
}

impl CheckedCell {
    pub fn known(state: CellState) -> Self {
        Self {
            state,
            reason: None,
        }
    }

    pub fn unknown(reason: &'static str) -> Self {
        Self {
            state: CellState::Unknown,
            reason: Some(UnknownReason::Curated(reason)),
        }
    }
}

/// The ids of the toolchains that a case names, and of the later releases that stand in for them.
pub fn affected_toolchains(catalog: &Catalog, case: &CheckCase) -> Vec<String> {
    let mut affected = Vec::new();
    for named in case.fields.texts("affected") {
        let id = named.split('@').next().unwrap_or(&named);
        affected.push(catalog.base_of(id));
    }

    for id in catalog.bases() {
        if affected.contains(&catalog.toolchain(id).text("regression_of")) {
            affected.push(id.into());
        }
    }
    affected
}

impl<'c> CaseMatrix<'c> {
    pub fn new(catalog: &Catalog, case: &'c CheckCase, rows: &[&Value]) -> Self {
        let affected = affected_toolchains(catalog, case);
        let known_signatures = rows
            .iter()
            .filter(|row| affected.contains(&row.text("tc")))
            .filter(|row| case.classify(row) == Class::Reproduced)
            .map(|row| UpstreamSignature::of(Obs::of(row)))
            .collect();

        Self {
            case,
            affected,
            known_signatures,
        }
    }

    /// The state of one toolchain on one target, from its rows there.
    pub fn verdict(&self, id: &str, rows: &[&Value]) -> CheckedCell {
        if rows.is_empty() {
            return CheckedCell {
                state: CellState::Unknown,
                reason: Some(UnknownReason::NotRun),
            };
        }

        let class_of = |row: &&Value| self.case.classify(row);
        if rows.iter().all(|row| class_of(row) == Class::NotApplicable) {
            return CheckedCell::known(CellState::NotApplicable);
        }

        let mut decided = rows.to_vec();
        decided.retain(|row| class_of(row).is_decided());
        let classes = decided.iter().map(class_of).unique().collect_vec();
        if classes.contains(&Class::Unreadable) {
            return CheckedCell::unknown(UNREADABLE);
        }

        match classes[..] {
            [] => CheckedCell::unknown("no result"),
            [Class::Pass] => CheckedCell::known(CellState::Correct),
            [Class::Other] => CheckedCell::known(CellState::FailsDifferently),
            [Class::Reproduced] => self.verdict_on_symptom(id, decided[0]),
            _ => {
                let reproduces = classes.contains(&Class::Reproduced);
                if reproduces && self.varies_in_one_environment(&decided) {
                    CheckedCell::unknown("varies between runs")
                } else {
                    CheckedCell::unknown("varies between environments")
                }
            }
        }
    }

    /// A toolchain that is not said to be affected has to fail like one that is.
    fn verdict_on_symptom(&self, id: &str, row: &Value) -> CheckedCell {
        if self.affected.iter().any(|affected| affected == id) {
            CheckedCell::known(CellState::Fails)
        } else if self.known_signatures.is_empty() {
            CheckedCell::unknown("fails, but no run of an affected compiler to compare with")
        } else if self
            .known_signatures
            .contains(&UpstreamSignature::of(Obs::of(row)))
        {
            CheckedCell::known(CellState::Fails)
        } else {
            CheckedCell::known(CellState::FailsDifferently)
        }
    }

    fn varies_in_one_environment(&self, rows: &[&Value]) -> bool {
        // `d` repeats `a`, so they count as one environment.
        let by_environment = rows
            .iter()
            .into_group_map_by(|row| row.text("env").replace('d', "a"));
        by_environment
            .values()
            .any(|rows| !rows.iter().map(|row| self.case.classify(row)).all_equal())
    }
}

/// Upstream's own signature. It is too coarse to group by, and only serves to reproduce its pages.
#[derive(PartialEq)]
enum UpstreamSignature {
    Ice(String),
    Link(String),
    Rejected(String),
    CompileTimeout,
    RunTimeout,
    Crash(String),
    Wrong(String),
}

impl UpstreamSignature {
    fn of(obs: Obs) -> Self {
        let mut lines = obs.output.lines().filter(|line| !line.trim().is_empty());
        let timed_out = obs.ending.contains("_TIMEOUT");

        if obs.ended_with("COMPILE_FAIL") {
            Self::of_failed_build(obs.output)
        } else if timed_out && obs.ended_with("RUN") {
            Self::RunTimeout
        } else if timed_out {
            Self::CompileTimeout
        } else if obs.ended_with("RUN_FAIL") && obs.has_signal() {
            Self::Crash(without_noise(lines.next().unwrap_or_default()))
        } else {
            let last_value = lines.rfind(|line| line.contains('='));
            Self::Wrong(squeeze(last_value.unwrap_or_default()))
        }
    }

    fn of_failed_build(log: &str) -> Self {
        let decides = |line: &&str| {
            regex!("(?i)error|-S-|-F-|fatal|internal|undefined|abort").is_match(line)
                && !regex!(r"\d+ inform,").is_match(line)
        };
        let first_line = log.lines().find(|line| !line.trim().is_empty());
        let message = without_noise(log.lines().find(decides).or(first_line).unwrap_or_default());

        let linker = regex!(r"(?i)undefined (?:symbol|reference)|\bld:|ld\.lld:|lld:|nvlink");
        if UpstreamOutcome::of_failed_build(log) == UpstreamOutcome::Ice {
            Self::Ice(message)
        } else if linker.is_match(log) {
            Self::Link(message)
        } else {
            Self::Rejected(message)
        }
    }
}

/// A line without its paths and numbers.
fn without_noise(line: &str) -> String {
    let path = regex!(r"(?i)/|\w\.(?:c|f|f90)\b");
    let words = line
        .split_whitespace()
        .filter(|word| !path.is_match(word))
        .join(" ");
    let number = regex!(r"(?i)[-+]?(?:0x[0-9a-f]+|\d+(?:\.\d+)?(?:e[-+]?\d+)?)");
    squeeze(&number.replace_all(&words, ""))
}

fn squeeze(line: &str) -> String {
    text::one_line(line)
        .to_lowercase()
        .chars()
        .take(COMPARED_LENGTH)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_and_fractions_do_not_tell_two_faults_apart() {
        let one = without_noise("Fault at 0x7fa3c0 after 1.5e-3 s");
        assert_eq!(one, without_noise("Fault at 0x14beef after 20 s"));
    }
}

//! The campaign as a whole: pass rates by cell, and the findings that stand out.

use super::{
    Change, ChangeCount, Column, Finding, GridPosition, LostResults, Query, Sort, Triage, View,
    count, list, lost_results, matrix::Axes,
};
use crate::{
    index::{CellId, Conditions, Counts, Index, Side},
    model::{Diagnosis, Toolchain},
};
use foldhash::HashMap;
use itertools::Itertools;
use std::{cmp::Reverse, collections::BTreeMap, sync::Arc, time::SystemTime};
use strum::VariantArray;

const LARGEST_SHOWN: usize = 5;

/// The campaign as a whole: its pass rates by cell, and the findings that stand out.
#[derive(Clone, Debug, Default)]
pub struct Overview {
    pub run_count: usize,
    pub toolchains: Vec<Toolchain>,
    pub columns: Vec<Column>,
    /// Row by row.
    pub cells: Vec<OverviewCell>,
    pub largest: Vec<Arc<Finding>>,
    pub regressions: Vec<Regression>,
    pub lost: Vec<LostResults>,
    /// The programs that pass although their harness expects them to fail.
    pub unexpected_passes: Vec<String>,
    /// All the runs of the campaign, and those of its baseline.
    pub counts: Counts,
    pub baseline_counts: Option<Counts>,
    pub left_to_review: usize,
    /// How many findings each view holds.
    pub views: BTreeMap<View, usize>,
    /// How many families have each diagnosis.
    pub diagnoses: BTreeMap<Diagnosis, usize>,
    /// Findings by change. Empty without a baseline.
    pub changes: Vec<ChangeCount>,
    pub last_written: Option<SystemTime>,
}

/// A finding that the baseline did not have, or whose fix no longer holds.
#[derive(Clone, Debug)]
pub struct Regression {
    pub finding: Arc<Finding>,
    /// Those that passed in the baseline. None did if it is a fix that has regressed.
    pub programs: Vec<String>,
    pub is_flaky: bool,
}

/// All the runs of one toolchain on one target, counted.
#[derive(Clone, Debug, Default)]
pub struct OverviewCell {
    pub position: GridPosition,
    pub counts: Counts,
    pub findings: usize,
    /// The largest set-up problem, if such problems take half the cell's runs or more.
    pub spoiled_by: Option<String>,
}

impl Overview {
    pub fn at(&self, position: GridPosition) -> Option<&OverviewCell> {
        self.cells
            .get(position.row * self.columns.len() + position.column)
    }

    pub fn toolchain(&self, cell: &OverviewCell) -> &Toolchain {
        &self.toolchains[cell.position.row]
    }

    pub fn column(&self, cell: &OverviewCell) -> &Column {
        &self.columns[cell.position.column]
    }
}

impl OverviewCell {
    /// Where programs are built and none passes, a pass rate would only mislead.
    pub fn only_builds(&self) -> bool {
        self.counts.built > self.counts.failed && self.counts.passed == 0
    }
    pub fn pass_rate(&self) -> Option<usize> {
        self.counts.pass_rate()
    }
}

pub fn overview(triage: &Triage) -> Overview {
    let index = &triage.index;
    let counts = counts_by_cell(index);

    let used = counts.keys().copied().collect_vec();
    let mut axes = Axes::around(&used, None, index, &triage.layouts);
    axes.toolchains
        .retain(|&id| used.iter().any(|cell| cell.toolchain == id));
    axes.targets
        .retain(|&id| used.iter().any(|cell| cell.target == id));

    let current = triage
        .findings
        .failures()
        .filter(|finding| !finding.is_baseline_only())
        .collect_vec();
    let findings = current.iter().flat_map(|finding| &finding.cells).counts();
    let cells = axes.positions().map(|position| {
        let id = axes.cell_at(position);
        let counts = counts.get(&id).copied().unwrap_or_default();
        OverviewCell {
            position,
            counts,
            findings: findings.get(&id).copied().unwrap_or(0),
            spoiled_by: spoiler(triage, id, counts),
        }
    });

    Overview {
        run_count: triage.files.run_count(),
        toolchains: axes.toolchain_labels(index),
        columns: axes.columns(index),
        cells: cells.collect(),
        largest: largest(&current),
        regressions: regressions(triage),
        lost: lost_results(triage),
        unexpected_passes: unexpected_passes(triage),
        counts: counts_of_side(index, Side::Current),
        baseline_counts: triage
            .has_baseline()
            .then(|| counts_of_side(index, Side::Baseline)),
        views: View::VARIANTS
            .iter()
            .map(|&view| (view, count(triage, view)))
            .collect(),
        left_to_review: super::left_to_review(triage.findings.failures()),
        diagnoses: super::count_families(triage),
        changes: changes(triage),
        last_written: triage.files.last_written(),
    }
}

/// The names of their programs, in order.
pub fn unexpected_passes(triage: &Triage) -> Vec<String> {
    let index = &triage.index;
    let is_wanted = |conditions: &Conditions| {
        conditions.attributes.origin.is_unexpected_pass && conditions.side == Side::Current
    };
    if !index.conditions_in_use().any(is_wanted) {
        return Vec::new();
    }

    let records = index
        .records
        .iter()
        .filter(|record| is_wanted(index.conditions(record)));
    records
        .map(|record| index.programs.name(record.program))
        .sorted()
        .dedup()
        .map(Into::into)
        .collect()
}

fn counts_by_cell(index: &Index) -> HashMap<CellId, Counts> {
    let mut counts = HashMap::<CellId, Counts>::default();
    for conditions in index.conditions_in_use() {
        if conditions.side == Side::Current {
            *counts.entry(conditions.cell).or_default() += index.counts(conditions);
        }
    }
    counts
}

fn counts_of_side(index: &Index, side: Side) -> Counts {
    let mut counts = Counts::default();
    for conditions in index.conditions_in_use() {
        if conditions.side == side {
            counts += index.counts(conditions);
        }
    }
    counts
}

fn regressions(triage: &Triage) -> Vec<Regression> {
    let mut regressions = Vec::new();
    for finding in list(triage, View::Regressions, &Query::default(), Sort::Priority) {
        let programs = triage
            .regressed_programs(&finding)
            .into_iter()
            .map(Into::into)
            .collect();
        let is_flaky = triage.is_flaky(&finding);
        regressions.push(Regression {
            finding,
            programs,
            is_flaky,
        });
    }
    regressions
}

fn largest(findings: &[&Arc<Finding>]) -> Vec<Arc<Finding>> {
    let size = |finding: &Finding| Reverse((finding.program_count, finding.run_count));
    findings
        .iter()
        .copied()
        .k_smallest_by(LARGEST_SHOWN, |a, b| {
            size(a).cmp(&size(b)).then(a.id.cmp(&b.id))
        })
        .cloned()
        .collect()
}

fn spoiler(triage: &Triage, cell: CellId, counts: Counts) -> Option<String> {
    if counts.environment * 2 < counts.total() {
        return None;
    }

    let largest = triage
        .findings
        .all()
        .iter()
        .filter(|problem| View::Setup.holds(problem) && problem.cells.contains(&cell))
        .max_by_key(|problem| (problem.run_count, &problem.title))?;
    Some(largest.title.clone())
}

fn changes(triage: &Triage) -> Vec<ChangeCount> {
    if !triage.has_baseline() {
        return Vec::new();
    }

    let counts = triage
        .findings
        .failures()
        .filter_map(|own| own.change())
        .counts();
    let count_of = |&change| ChangeCount {
        change,
        count: counts.get(&change).copied().unwrap_or(0),
    };
    Change::VARIANTS.iter().map(count_of).collect()
}

//! The overview of a campaign, as `summary` prints it.

use super::{FindingObject, by_change};
use crate::{
    findings::{Change, Finding, LostResults, Overview, Triage, View},
    index::{Counts, Unfinished},
    model::Diagnosis,
    view::overview::last_written,
};
use indexmap::IndexMap;
use serde::Serialize;
use std::{collections::BTreeMap, sync::Arc};

/// The overview of a campaign, as `summary --json` prints it.
#[derive(Serialize)]
pub struct SummaryObject<'a> {
    runs: usize,
    findings: usize,
    /// In families.
    left_to_review: usize,
    problems: usize,
    last_row: Option<String>,
    views: &'a BTreeMap<View, usize>,
    /// Families by diagnosis.
    diagnoses: &'a BTreeMap<Diagnosis, usize>,
    changes: IndexMap<Change, usize>,
    cells: Vec<OverviewCellObject<'a>>,
    largest: Vec<FindingObject<'a>>,
    regressions: Vec<FindingObject<'a>>,
    unexpected_passes: &'a [String],
    lost: &'a [LostResults],
}

#[derive(Serialize)]
struct OverviewCellObject<'a> {
    toolchain: String,
    target: &'a str,
    runs: Counts,
    pass_rate: Option<usize>,
    findings: usize,
    spoiled_by: Option<&'a str>,
}

impl<'a> SummaryObject<'a> {
    pub fn new(triage: &'a Triage, overview: &'a Overview) -> Self {
        let cells_with_runs = overview.cells.iter().filter(|cell| cell.counts.total() > 0);
        let cells = cells_with_runs.map(|cell| OverviewCellObject {
            toolchain: overview.toolchain(cell).to_string(),
            target: &overview.column(cell).label,
            runs: cell.counts,
            pass_rate: cell.pass_rate(),
            findings: cell.findings,
            spoiled_by: cell.spoiled_by.as_deref(),
        });
        let object = |finding: &'a Arc<Finding>| FindingObject::new(triage, finding);

        Self {
            runs: overview.run_count,
            findings: triage.findings.failures().count(),
            left_to_review: overview.left_to_review,
            problems: triage.problems(Unfinished::Report).len(),
            last_row: last_written(overview).map(|time| format!("{time:.0}")),
            unexpected_passes: &overview.unexpected_passes,
            lost: &overview.lost,
            views: &overview.views,
            diagnoses: &overview.diagnoses,
            changes: by_change(&overview.changes),
            cells: cells.collect(),
            largest: overview.largest.iter().map(object).collect(),
            regressions: overview
                .regressions
                .iter()
                .map(|own| object(&own.finding))
                .collect(),
        }
    }
}

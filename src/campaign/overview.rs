//! The campaign as a whole.

use super::{Campaign, Change, Finding, Query, Side, Sort, View, index::Counts};
use crate::model::{Outcome, Target, Toolchain};
use itertools::Itertools;
use std::{sync::Arc, time::SystemTime};
use strum::VariantArray;

#[derive(Clone, Debug, Default)]
pub struct Overview {
    pub runs: usize,
    pub toolchains: Vec<Toolchain>,
    pub targets: Vec<(Target, String)>,
    /// Row by row.
    pub cells: Vec<OverviewCell>,
    pub largest: Vec<Arc<Finding>>,
    pub regressions: Vec<Arc<Finding>>,
    pub views: Vec<(View, usize)>,
    /// Empty without a baseline.
    pub changes: Vec<(Change, usize)>,
    pub last_written: Option<SystemTime>,
}

#[derive(Clone, Debug, Default)]
pub struct OverviewCell {
    pub counts: Counts,
    pub findings: usize,
    /// The largest set-up problem, if such problems take half the cell's runs or more.
    pub spoiled_by: Option<String>,
}

impl OverviewCell {
    /// Of the runs with a verdict, rounded down so that 100 means all.
    pub fn pass_rate(&self) -> Option<usize> {
        (self.counts.passed * 100).checked_div(self.counts.passed + self.counts.failed)
    }
}

impl Campaign {
    pub fn overview(&self) -> Overview {
        let settings = self
            .index
            .settings()
            .filter(|(setting, _)| setting.side == Side::Current)
            .collect_vec();
        let used = settings
            .iter()
            .map(|(setting, _)| (setting.toolchain, setting.target))
            .collect_vec();
        let (mut toolchains, mut targets) = self.axes(used.clone(), None);
        toolchains.retain(|id| used.iter().any(|cell| cell.0 == *id));
        targets.retain(|id| used.iter().any(|cell| cell.1 == *id));
        let current = || self.findings().filter(|finding| !finding.baseline_only);
        let finding_counts = current().flat_map(|finding| &finding.cells).counts();
        let cell = |(&toolchain, &target)| {
            let mut cell = OverviewCell {
                findings: finding_counts
                    .get(&(toolchain, target))
                    .copied()
                    .unwrap_or(0),
                ..OverviewCell::default()
            };
            for (_, counts) in settings
                .iter()
                .filter(|(setting, _)| (setting.toolchain, setting.target) == (toolchain, target))
            {
                let by_outcome = [
                    (Outcome::Pass, counts.passed),
                    (Outcome::Crash, counts.failed),
                    (Outcome::Environment, counts.environment),
                    (Outcome::NoVerdict, counts.no_verdict),
                ];
                by_outcome
                    .into_iter()
                    .for_each(|(outcome, runs)| cell.counts.add(outcome, runs));
            }
            if cell.counts.environment * 2 >= cell.counts.total() {
                let here = self
                    .setup_problems()
                    .filter(|problem| problem.cells.contains(&(toolchain, target)));
                cell.spoiled_by = here
                    .max_by_key(|problem| (problem.runs, &problem.title))
                    .map(|problem| problem.title.clone());
            }
            cell
        };
        let changes = Change::VARIANTS.iter().map(|&change| {
            (
                change,
                self.findings()
                    .filter(|finding| finding.change() == Some(change))
                    .count(),
            )
        });
        Overview {
            runs: self.run_count(),
            cells: toolchains
                .iter()
                .cartesian_product(&targets)
                .map(cell)
                .collect(),
            toolchains: toolchains
                .iter()
                .map(|&id| self.index.toolchain(id).clone())
                .collect(),
            targets: targets
                .iter()
                .map(|&id| (self.index.target(id).clone(), self.index.target_label(id)))
                .collect(),
            largest: current()
                .k_smallest_by_key(5, |finding| {
                    (
                        std::cmp::Reverse((finding.programs, finding.runs)),
                        &finding.id,
                    )
                })
                .cloned()
                .collect(),
            regressions: self.list(View::Regressions, &Query::default(), Sort::Priority),
            views: View::VARIANTS
                .iter()
                .map(|&view| (view, self.count(view)))
                .collect(),
            changes: changes.filter(|_| self.has_baseline).collect(),
            last_written: self.last_written(),
        }
    }
}

//! The views of the inbox, and the orders of the list.

use super::{Change, Finding, Query, Triage, filter, grouping::Grouping};
use crate::{
    index::{CellId, Record, ToolchainId},
    model::{Diagnosis, Legality, Status, string_enum},
};
use foldhash::HashSet;
use indexmap::IndexMap;
use itertools::Itertools;
use std::{cmp::Ordering, sync::Arc};

string_enum! {
    /// A part of the findings that the list can show, such as those still to review.
    #[derive(Default)]
    pub enum View {
        #[default]
        All,
        ToReview,
        Regressions,
        Disputed,
        Ready,
        Reported,
        Fixed,
        Setup,
    }
}

impl View {
    pub fn name(self) -> &'static str {
        match self {
            Self::All => "Findings",
            Self::ToReview => "To review",
            Self::Regressions => "Regressions",
            Self::Disputed => "Disputed",
            Self::Ready => "Ready to report",
            Self::Reported => "Reported",
            Self::Fixed => "Fixed",
            Self::Setup => "Set-up problems",
        }
    }

    pub fn holds(self, finding: &Finding) -> bool {
        if !finding.outcome.is_failure() {
            return self == Self::Setup && !finding.is_baseline_only();
        }

        let status = finding.status;
        match self {
            Self::All => true,
            Self::ToReview => finding.needs_review(),
            Self::Regressions => {
                finding.change() == Some(Change::Regression) || status == Status::Regressed
            }
            Self::Disputed => finding.legality() == Legality::Disputed,
            Self::Ready => {
                finding.is_judged_a_bug()
                    && matches!(status, Status::Open | Status::Regressed)
                    && !finding.is_baseline_only()
            }
            Self::Reported => status == Status::Reported,
            Self::Fixed => status == Status::Fixed || finding.change() == Some(Change::Gone),
            Self::Setup => false,
        }
    }
}

string_enum! {
    /// An order of the list.
    #[derive(Default)]
    pub enum Sort {
        #[default]
        Priority,
        Programs, Change, Diagnosis, Outcome,
        Compiler,
        Mark,
        Title,
    }
}

impl Sort {
    /// Findings that are equal by this order go by priority.
    fn compare(self, a: &Finding, b: &Finding) -> Ordering {
        match self {
            Self::Priority => Ordering::Equal,
            Self::Programs => b.program_count.cmp(&a.program_count),
            Self::Change => a.change().cmp(&b.change()),
            Self::Diagnosis => a.diagnosis().cmp(&b.diagnosis()),
            Self::Outcome => a.outcome.cmp(&b.outcome),
            Self::Compiler => a.compilers.cmp(&b.compilers),
            Self::Mark => a
                .status
                .cmp(&b.status)
                .then(a.legality().cmp(&b.legality())),
            Self::Title => a.title.cmp(&b.title),
        }
    }
}

pub fn list(triage: &Triage, view: View, query: &Query, sort: Sort) -> Vec<Arc<Finding>> {
    let grouping = triage.grouping();
    let in_view = triage
        .findings
        .all()
        .iter()
        .filter(|finding| view.holds(finding));
    let later_releases = LaterReleases::new(grouping);

    let mut ranked = filter::apply(query, grouping, in_view.collect())
        .into_iter()
        .map(|finding| Ranked {
            finding,
            is_mended: later_releases.mend(finding),
        })
        .collect_vec();
    ranked.sort_unstable_by(|a, b| {
        sort.compare(a.finding, b.finding)
            .then_with(|| a.compare_priority(b))
    });

    ranked.into_iter().map(|own| own.finding.clone()).collect()
}

pub fn count(triage: &Triage, view: View) -> usize {
    let all = triage.findings.all().iter();
    all.filter(|finding| view.holds(finding)).count()
}

/// Puts the findings that share a signature together, in the order of their first.
pub fn fold(findings: &[Arc<Finding>]) -> Vec<Vec<Arc<Finding>>> {
    group_by(findings, |finding| {
        finding
            .signatures
            .first()
            .map_or(&finding.id, |first| &first.id)
    })
}

/// Puts the findings with one key together, in the order of their first.
pub(super) fn group_by(
    findings: &[Arc<Finding>],
    key: fn(&Finding) -> &str,
) -> Vec<Vec<Arc<Finding>>> {
    let mut groups = IndexMap::<&str, Vec<_>, foldhash::fast::RandomState>::default();
    for finding in findings {
        groups
            .entry(key(finding))
            .or_default()
            .push(finding.clone());
    }
    groups.into_values().collect()
}

struct Ranked<'t> {
    finding: &'t Arc<Finding>,
    /// A later release passes wherever it fails.
    is_mended: bool,
}

impl Ranked<'_> {
    /// Marks never move a row down, so that rows stay where they are while they are being judged.
    fn compare_priority(&self, other: &Self) -> Ordering {
        let a = self.finding;
        let b = other.finding;
        let is_regressed = |finding: &Finding| finding.status == Status::Regressed;

        // Bugs and the unexplained share the top, where what has changed comes first.
        let urgency = |finding: &Finding| finding.diagnosis().min(finding.proposal.diagnosis);
        let section = |finding: &Finding| urgency(finding).max(Diagnosis::Unexplained);

        is_regressed(b)
            .cmp(&is_regressed(a))
            .then(section(a).cmp(&section(b)))
            .then(a.change().cmp(&b.change()))
            .then(a.proposal.diagnosis.cmp(&b.proposal.diagnosis))
            .then(a.is_host_only.cmp(&b.is_host_only))
            .then(self.is_mended.cmp(&other.is_mended))
            .then(a.is_curated().cmp(&b.is_curated()))
            .then(a.outcome.cmp(&b.outcome))
            .then(b.program_count.cmp(&a.program_count))
            .then_with(|| a.title.cmp(&b.title))
            .then_with(|| a.id.cmp(&b.id))
    }
}

/// Knows the toolchains whose compiler has a later release with runs.
struct LaterReleases<'t> {
    grouping: Grouping<'t>,
    superseded: HashSet<ToolchainId>,
}

impl<'t> LaterReleases<'t> {
    fn new(grouping: Grouping<'t>) -> Self {
        let labels = &grouping.index.labels;
        let in_use = grouping
            .index
            .conditions_in_use()
            .map(|conditions| conditions.cell.toolchain)
            .unique()
            .sorted_by_key(|&id| labels.release(id))
            .collect_vec();

        let mut superseded = HashSet::default();
        for &old in &in_use {
            let mut newest_first = in_use.iter().rev();
            if newest_first.any(|&new| labels.is_later(new, old)) {
                superseded.insert(old);
            }
        }
        Self {
            grouping,
            superseded,
        }
    }

    /// Whether a later release passes wherever the finding fails.
    fn mend(&self, finding: &Finding) -> bool {
        let has_later = |cell: &CellId| self.superseded.contains(&cell.toolchain);
        if finding.is_curated() || !finding.cells.iter().all(has_later) {
            return false;
        }

        let grouping = self.grouping;
        grouping.members(finding).all(|program| {
            let records = grouping.index.telling_records(program);
            let mut failures = records
                .iter()
                .filter(|record| grouping.reproduces(finding, record));
            failures.all(|failure| self.have_a_pass_for(failure, &records))
        })
    }

    fn have_a_pass_for(&self, failure: &Record, records: &[Record]) -> bool {
        let index = self.grouping.index;
        let old = index.conditions(failure);

        let passes = records
            .iter()
            .filter(|record| index.works_in_place_of(record, failure));
        passes.map(|pass| index.conditions(pass)).any(|new| {
            new.cell.target == old.cell.target
                && new.side == old.side
                && index
                    .labels
                    .is_later(new.cell.toolchain, old.cell.toolchain)
        })
    }
}

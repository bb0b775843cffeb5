//! The views of the inbox, and the orders of the list.

use super::{
    Campaign, Change, Finding, Query,
    index::{Record, ToolchainId},
};
use crate::model::{Legality, Status, compare_releases};
use itertools::Itertools;
use std::{cmp::Reverse, collections::HashMap, sync::Arc};

crate::model::string_enum! {
    #[derive(Default)]
    pub enum View { #[default] All, ToReview, Regressions, Disputed, Ready, Reported, Fixed, Setup }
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
            return self == Self::Setup && !finding.baseline_only;
        }
        match self {
            Self::All => true,
            Self::ToReview => finding.needs_review(),
            Self::Regressions => {
                finding.change() == Some(Change::Regression) || finding.status == Status::Regressed
            }
            Self::Disputed => finding.legality() == Legality::Disputed,
            Self::Ready => {
                finding.legality() == Legality::Legal
                    && finding.status <= Status::Open
                    && !finding.baseline_only
            }
            Self::Reported => finding.status == Status::Reported,
            Self::Fixed => finding.status == Status::Fixed,
            Self::Setup => false,
        }
    }
}

crate::model::string_enum! {
    #[derive(Default)]
    pub enum Sort { #[default] Priority, Programs, Change, Outcome, Compiler, Mark, Title }
}

impl Campaign {
    pub fn list(&self, view: View, query: &Query, sort: Sort) -> Vec<Arc<Finding>> {
        let found = self.filter(
            query,
            self.findings
                .iter()
                .filter(|finding| view.holds(finding))
                .collect(),
        );
        let succession = self.succession();
        let mut found = found
            .into_iter()
            .map(|finding| (finding, self.is_mended(finding, &succession)))
            .collect_vec();
        found.sort_unstable_by(|&(a, a_is_mended), &(b, b_is_mended)| {
            let chosen = match sort {
                Sort::Priority => std::cmp::Ordering::Equal,
                Sort::Programs => b.programs.cmp(&a.programs),
                Sort::Change => a.change().cmp(&b.change()),
                Sort::Outcome => a.outcome.cmp(&b.outcome),
                Sort::Compiler => a.compilers.cmp(&b.compilers),
                Sort::Mark => (a.status, a.legality()).cmp(&(b.status, b.legality())),
                Sort::Title => a.title.cmp(&b.title),
            };
            chosen.then_with(|| priority(a, a_is_mended).cmp(&priority(b, b_is_mended)))
        });
        found
            .into_iter()
            .map(|(finding, _)| finding.clone())
            .collect_vec()
    }

    /// For each toolchain, the later releases of its compiler that have runs.
    fn succession(&self) -> HashMap<ToolchainId, Vec<ToolchainId>> {
        let all = self
            .index
            .settings()
            .map(|(setting, _)| (setting.compiler, setting.toolchain))
            .unique()
            .collect_vec();
        let release = |id| &self.index.toolchain(id).version;
        let pairs = all.iter().cartesian_product(&all).filter(|(old, new)| {
            old.0 == new.0
                && self.index.toolchain(old.1).has_release()
                && compare_releases(release(new.1), release(old.1)).is_gt()
        });
        pairs.map(|(old, new)| (old.1, new.1)).into_group_map()
    }

    /// Whether a later release passes wherever it fails.
    fn is_mended(
        &self,
        finding: &Finding,
        succession: &HashMap<ToolchainId, Vec<ToolchainId>>,
    ) -> bool {
        let index = &self.index;
        let has_later_pass = |failure: &Record| {
            let old = index.setting(failure);
            index
                .records_of(failure.program)
                .filter(|record| record.passed())
                .map(|pass| index.setting(pass))
                .any(|new| {
                    (new.target, new.side, new.variant) == (old.target, old.side, old.variant)
                        && succession
                            .get(&old.toolchain)
                            .is_some_and(|later| later.contains(&new.toolchain))
                })
        };
        finding.declared.is_none()
            && finding
                .cells
                .iter()
                .all(|(toolchain, _)| succession.contains_key(toolchain))
            && self
                .members(finding)
                .flat_map(|program| index.records_of(program))
                .filter(|record| record.signature().is_some() && self.fails_so(finding, record))
                .all(has_later_pass)
    }

    pub fn count(&self, view: View) -> usize {
        self.findings
            .iter()
            .filter(|finding| view.holds(finding))
            .count()
    }
}

/// Legality is no part of it, so that rows stay put while they are being judged.
fn priority(finding: &Finding, is_mended: bool) -> impl Ord {
    let standing = (
        finding.host_only,
        finding.status != Status::Regressed,
        finding.change(),
        is_mended,
        finding.declared.is_some(),
    );
    (
        standing,
        finding.outcome,
        Reverse(finding.programs),
        &finding.title,
        &finding.id,
    )
}

/// Findings that share a signature, together, in the order of their first.
pub fn fold(findings: &[Arc<Finding>]) -> Vec<Vec<Arc<Finding>>> {
    let mut groups = indexmap::IndexMap::<&str, Vec<_>>::new();
    for finding in findings {
        groups
            .entry(
                finding
                    .signatures
                    .first()
                    .map_or(&finding.id, |signature| &signature.id),
            )
            .or_default()
            .push(finding.clone());
    }
    groups.into_values().collect()
}

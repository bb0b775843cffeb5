//! The views of the inbox, and the orders of the list.

use super::{Campaign, Change, Finding, Query};
use crate::model::{Legality, Status};
use itertools::Itertools;
use std::{cmp::Reverse, sync::Arc};

crate::model::words! {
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
            Self::Regressions => finding.change() == Some(Change::Regression) || finding.status == Status::Regressed,
            Self::Disputed => finding.legality() == Legality::Disputed,
            Self::Ready => {
                finding.legality() == Legality::Legal && finding.status <= Status::Open && !finding.baseline_only
            }
            Self::Reported => finding.status == Status::Reported,
            Self::Fixed => finding.status == Status::Fixed,
            Self::Setup => false,
        }
    }
}

crate::model::words! {
    #[derive(Default)]
    pub enum Sort { #[default] Priority, Programs, Change, Outcome, Compiler, Mark, Title }
}

impl Campaign {
    pub fn list(&self, view: View, query: &Query, sort: Sort) -> Vec<Arc<Finding>> {
        let mut found = self.filter(query, self.findings.iter().filter(|finding| view.holds(finding)).collect());
        found.sort_unstable_by(|a, b| {
            let chosen = match sort {
                Sort::Priority => std::cmp::Ordering::Equal,
                Sort::Programs => b.programs.cmp(&a.programs),
                Sort::Change => a.change().cmp(&b.change()),
                Sort::Outcome => a.outcome.cmp(&b.outcome),
                Sort::Compiler => a.compilers.cmp(&b.compilers),
                Sort::Mark => (a.status, a.legality()).cmp(&(b.status, b.legality())),
                Sort::Title => a.title.cmp(&b.title),
            };
            chosen.then_with(|| priority(a).cmp(&priority(b)))
        });
        found.into_iter().cloned().collect_vec()
    }

    pub fn count(&self, view: View) -> usize {
        self.findings.iter().filter(|finding| view.holds(finding)).count()
    }
}

/// Legality is no part of it, so that rows stay put while they are being judged.
fn priority(finding: &Finding) -> impl Ord {
    let standing =
        (finding.host_only, finding.status != Status::Regressed, finding.change(), finding.declared.is_some());
    (standing, finding.outcome, Reverse(finding.programs), &finding.title, &finding.id)
}

/// Findings that share a signature, together, in the order of their first.
pub fn fold(findings: &[Arc<Finding>]) -> Vec<Vec<Arc<Finding>>> {
    let mut groups = indexmap::IndexMap::<&str, Vec<_>>::new();
    for finding in findings {
        groups
            .entry(finding.signatures.first().map_or(&finding.id, |signature| &signature.id))
            .or_default()
            .push(finding.clone());
    }
    groups.into_values().collect()
}

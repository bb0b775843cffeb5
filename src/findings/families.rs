//! Findings by family, with what people have changed about the proposed families.

use super::{Family, Finding, Triage};
use crate::model::Diagnosis;
use foldhash::{HashMap, HashSet};
use std::{collections::BTreeMap, sync::Arc};

/// Puts the findings of each family together, in the order of their first.
pub fn by_family(findings: &[Arc<Finding>]) -> Vec<Vec<Arc<Finding>>> {
    super::listing::group_by(findings, Finding::family_id)
}

/// The one that hides least, since people may have judged its findings differently.
pub fn family_diagnosis(members: &[Arc<Finding>]) -> Diagnosis {
    members
        .iter()
        .map(|finding| finding.diagnosis())
        .min()
        .unwrap_or(Diagnosis::Unexplained)
}

/// In the order of their titles.
pub fn family_members(triage: &Triage, family_id: &str) -> Vec<Arc<Finding>> {
    let mut members: Vec<_> = triage
        .findings
        .failures()
        .filter(|own| own.family_id() == family_id)
        .cloned()
        .collect();
    members.sort_by(|a, b| a.title.cmp(&b.title));
    members
}

/// How many of the campaign's families have each diagnosis that occurs.
pub fn count_families(triage: &Triage) -> BTreeMap<Diagnosis, usize> {
    let mut by_family = HashMap::<&str, Diagnosis>::default();
    for finding in triage
        .findings
        .failures()
        .filter(|finding| !finding.is_baseline_only())
    {
        let diagnosis = by_family
            .entry(finding.family_id())
            .or_insert(finding.diagnosis());
        *diagnosis = finding.diagnosis().min(*diagnosis);
    }

    let mut counts = BTreeMap::new();
    for diagnosis in by_family.into_values() {
        *counts.entry(diagnosis).or_default() += 1;
    }
    counts
}

/// The one count of what is left to review: the families in which a finding awaits a decision.
pub fn left_to_review<'f>(findings: impl IntoIterator<Item = &'f Arc<Finding>>) -> usize {
    let mut families = HashSet::default();
    for finding in findings {
        if finding.needs_review() {
            families.insert(finding.family_id());
        }
    }
    families.len()
}

/// A title that a person has given through one finding holds for all of its family.
pub(super) fn apply_titles(findings: &mut [Arc<Finding>]) {
    let mut namings = HashMap::default();
    for finding in findings.iter() {
        if let Some(entry) = &finding.acceptance.naming {
            let latest = namings
                .entry(finding.family_id().to_owned())
                .or_insert(entry.clone());
            if entry.compare_by_time(latest).is_gt() {
                *latest = entry.clone();
            }
        }
    }

    if namings.is_empty() {
        return;
    }

    for finding in findings {
        if let Some(entry) = namings.get(finding.family_id())
            && finding.family_title() != entry.note
        {
            let reason = finding
                .family
                .as_ref()
                .map_or(&finding.proposal.reason, |family| &family.reason);
            let family = Family {
                id: finding.family_id().into(),
                title: entry.note.clone(),
                reason: reason.clone(),
            };

            Arc::make_mut(finding).family = Some(Arc::new(family));
        }
    }
}

//! Whether a person's diagnosis of a finding stands, and what people have said of its family.
//!
//! A diagnosis is about the failures that its author saw. It does not
//! stand once there are others, or once evidence against it has come that its author did not see.

use super::{Landing, ResolvedMarks, coverage::Sight};
use crate::{
    findings::{Finding, grouping::Grouping},
    marks::{Entry, MarkAction},
    model::Diagnosis,
};
use itertools::Itertools;
use std::sync::Arc;

/// What people have said of a finding's diagnosis and of its family.
#[derive(Clone, Debug, Default)]
pub struct Acceptance {
    pub accepted: Option<Diagnosis>,
    /// Where people disagree, the diagnosis of theirs that hides least.
    pub contested: Option<Diagnosis>,
    /// The diagnoses that nothing has replaced, the oldest first.
    pub standing: Vec<Arc<Entry>>,
    /// Why they do not settle the finding.
    pub remark: Option<String>,
    /// The latest entry that gives its family a title.
    pub naming: Option<Arc<Entry>>,
    /// A person has taken it out of its family.
    pub is_detached: bool,
}

pub fn acceptance(marks: &ResolvedMarks, grouping: Grouping, finding: &Finding) -> Acceptance {
    let placements: Vec<&Landing> = finding
        .groups
        .iter()
        .flat_map(|&group| marks.landings_on(group))
        .collect();
    let entries = placements
        .iter()
        .map(|placement| &placement.entry)
        .unique_by(|entry| &entry.id)
        .sorted_by(|a, b| a.compare_by_time(b))
        .collect_vec();

    let is_replaced = |entry: &Entry| entries.iter().any(|later| later.replaces(entry));
    let standing = entries.iter().copied().filter(|entry| !is_replaced(entry));

    let mut acceptance = Acceptance::default();
    for entry in standing {
        match entry.action {
            MarkAction::Diagnosis { .. } => acceptance.standing.push(entry.clone()),
            MarkAction::NameFamily => acceptance.naming = Some(entry.clone()),
            MarkAction::LeaveFamily => acceptance.is_detached = true,
            _ => {}
        }
    }

    let Some(latest) = acceptance.standing.last() else {
        return acceptance;
    };
    let said = format!("{} said {}", latest.user, latest.describe());

    let mut standing = acceptance.standing.iter();
    if let Some(other) = standing.find(|entry| entry.action != latest.action) {
        acceptance.remark = Some(format!(
            "{said}, but {} said {}.",
            other.user,
            other.describe()
        ));
        acceptance.contested = acceptance
            .standing
            .iter()
            .filter_map(|entry| entry.action.diagnosis())
            .min();
        return acceptance;
    }

    let mut landings = placements.clone();
    landings.retain(|landing| {
        acceptance
            .standing
            .iter()
            .any(|entry| entry.id == landing.entry.id)
    });
    match obstacle(marks, grouping, finding, &landings) {
        Some(obstacle) => acceptance.remark = Some(format!("{said}, but {obstacle}.")),
        None => acceptance.accepted = latest.action.diagnosis(),
    }
    acceptance
}

/// What keeps these landings of one diagnosis from settling the finding.
fn obstacle(
    marks: &ResolvedMarks,
    grouping: Grouping,
    finding: &Finding,
    landings: &[&Landing],
) -> Option<String> {
    // Its curators stand for a curated finding's instances.
    if !finding.is_curated() {
        let mut sight = Sight::new(marks, grouping);
        for landing in landings {
            sight.add_anchor(&landing.entry, landing.anchor());
        }

        let programs = || grouping.members(finding);
        let mut unseen = sight
            .unseen(programs().flat_map(|program| grouping.telling_failures(finding, program)));

        // A new build that is named after its commit may sort among those that were left out.
        if unseen.is_none() && !sight.has_releases_of(&finding.cells) {
            unseen =
                sight.unseen(programs().flat_map(|program| grouping.failures(finding, program)));
        }
        if unseen.is_some() {
            return unseen;
        }
    }

    let is_set_aside = landings
        .first()?
        .entry
        .action
        .diagnosis()
        .is_some_and(Diagnosis::is_set_aside);
    let knew_the_objection = landings
        .iter()
        .any(|landing| !landing.anchor().objection.is_empty());
    if is_set_aside && finding.proposal.is_objection && !knew_the_objection {
        return Some("the evidence has turned since".into());
    }
    None
}

//! Which entries concern a finding and whether they still stand, and which concern none.

use crate::{
    findings::{Finding, Triage},
    marks::{Anchor, Entry, Journal, MarkAction},
    model::Legality,
};
use foldhash::HashSet;
use itertools::Itertools;
use std::sync::Arc;

/// An entry of the journal that concerns a finding, with whether it still counts.
#[derive(Clone, Debug)]
pub struct HistoryEntry {
    pub entry: Arc<Entry>,
    pub state: EntryState,
}

/// Whether an entry of the journal still counts, or why it does not.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum EntryState {
    #[strum(to_string = "standing")]
    Standing,
    #[strum(to_string = "undone")]
    Undone,
    #[strum(to_string = "superseded")]
    Superseded,
    #[strum(to_string = "stale: the program has changed")]
    Stale,
    #[strum(to_string = "made on another failure")]
    OnAnotherFailure,
    #[strum(to_string = "finds nothing here")]
    Orphan,
}

/// Oldest first.
pub fn history(triage: &Triage, finding: &Finding) -> Vec<HistoryEntry> {
    let journal = &triage.marks.journal;
    let entries = journal
        .entries
        .iter()
        .filter(|entry| !entry.action.is_undo() && concerns(triage, finding, entry))
        .collect_vec();

    let with_state = |&entry: &&Arc<Entry>| HistoryEntry {
        entry: entry.clone(),
        state: state(entry, finding, &entries, journal),
    };
    entries.iter().map(with_state).collect()
}

/// The anchors by which an entry reaches a finding.
pub fn anchors_on<'e>(triage: &Triage, finding: &Finding, entry: &'e Entry) -> Vec<&'e Anchor> {
    let grouping = triage.grouping();
    let mut anchors = entry.anchors.iter().collect_vec();

    if !entry.action.is_legality() {
        anchors.retain(|anchor| {
            let reached = triage
                .marks
                .groups_of(grouping, entry, anchor, &HashSet::default());
            reached
                .iter()
                .any(|reached| finding.groups.contains(&reached.group))
        });
        return anchors;
    }

    anchors.retain(|anchor| {
        let mut programs = anchor
            .programs
            .iter()
            .filter_map(|program| triage.index.programs.id(&program.name));
        programs.any(|program| grouping.is_member(finding, program))
    });

    // A program may have been judged in several of its findings at once.
    if anchors
        .iter()
        .any(|anchor| finding.has_signature(&anchor.signature))
    {
        anchors.retain(|anchor| finding.has_signature(&anchor.signature));
    }
    anchors
}

fn concerns(triage: &Triage, finding: &Finding, entry: &Entry) -> bool {
    // A split also concerns the finding that the program has left.
    let has_its_signature = entry
        .anchors
        .iter()
        .any(|anchor| finding.has_signature(&anchor.signature));
    if entry.action == MarkAction::Split && finding.program_count > 1 && has_its_signature {
        return true;
    }

    !anchors_on(triage, finding, entry).is_empty()
}

fn state(
    entry: &Arc<Entry>,
    finding: &Finding,
    history: &[&Arc<Entry>],
    journal: &Journal,
) -> EntryState {
    let mut statuses = finding.statuses.iter();
    let stands = entry.action == MarkAction::Merge
        || finding.acceptance.standing.contains(entry)
        || finding.review.standing.contains(entry)
        || statuses.any(|status| status.standing.contains(&entry.id));
    let replaces_it = |later: &&Arc<Entry>| later.replaces(entry) && !journal.is_undone(later);

    if journal.is_undone(entry) {
        EntryState::Undone
    } else if stands {
        EntryState::Standing
    } else if finding.review.stale.contains(entry) {
        EntryState::Stale
    } else if history.iter().any(replaces_it) {
        EntryState::Superseded
    } else if entry.action.is_legality() && !is_withdrawal(entry) {
        EntryState::OnAnotherFailure
    } else {
        EntryState::Standing
    }
}

/// The entries that stand, but find nothing in this campaign.
pub fn orphans(triage: &Triage) -> Vec<Arc<Entry>> {
    let marks = &triage.marks;
    let mut accounted_for = HashSet::default();
    for placement in marks.placements.by_group.values().flatten() {
        accounted_for.insert(&placement.entry.id);
    }
    for finding in triage.findings.all() {
        let judgements = finding.review.standing.iter().chain(&finding.review.stale);
        accounted_for.extend(judgements.map(|entry| &entry.id));
    }
    for entry in marks.journal.live() {
        accounted_for.extend(&entry.supersedes);
    }

    let is_orphan = |entry: &&Arc<Entry>| {
        !is_withdrawal(entry) && !entry.anchors.is_empty() && !accounted_for.contains(&entry.id)
    };
    marks.journal.live().filter(is_orphan).cloned().collect()
}

/// Such an entry only supersedes a judgement, so it never stands for anything itself.
fn is_withdrawal(entry: &Entry) -> bool {
    entry.action
        == MarkAction::Legality {
            value: Legality::Unreviewed,
        }
}

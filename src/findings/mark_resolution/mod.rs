//! Works out what the journal's entries mean for today's findings.
//!
//! An entry names no finding, because ids change with the rules. A legality finds its programs by
//! name. Every other entry finds its groups through its anchors.

mod acceptance;
mod anchors;
mod coverage;
mod history;
mod legality;
mod lookups;
mod status;
mod withheld;

pub use acceptance::{Acceptance, acceptance};
pub use history::{EntryState, HistoryEntry, anchors_on, history, orphans};
pub use legality::{Review, program_legality, review};
pub use lookups::{Lookup, Lookups, RunFacts, SourceKey, lookups_wanted};
pub use status::{CompilerStatus, statuses};
pub use withheld::is_plain_yes;

use super::{grouping::Grouping, groups::GroupId};
use crate::marks::{Anchor, Entry, Journal, MarkAction};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use legality::Judgements;
use std::sync::Arc;
use withheld::Withheld;

/// The journal, with the programs and groups that each of its entries is about today.
#[derive(Default)]
pub struct ResolvedMarks {
    pub journal: Journal,
    /// Of the rules in force.
    pub(super) rules_digest: String,
    pub(super) lookups: Lookups,
    pub withheld: Withheld,
    judgements: Judgements,
    placements: Landings,
}

/// Where the entries that are about findings, rather than programs, have landed.
#[derive(Default, PartialEq)]
struct Landings {
    by_group: HashMap<GroupId, Vec<Landing>>,
    /// Sets of groups that are one finding. The group that the others were merged into is first.
    merged: Vec<Vec<GroupId>>,
}

/// One anchor of an entry, where it has landed.
struct Landing {
    entry: Arc<Entry>,
    /// The anchor's position in the entry.
    position: usize,
    /// The group has another signature than the one that the anchor recorded.
    by_new_rules: bool,
}

/// An entry's id and the number of its anchors are enough to tell it.
impl PartialEq for Landing {
    fn eq(&self, other: &Self) -> bool {
        self.entry.id == other.entry.id
            && self.entry.anchors.len() == other.entry.anchors.len()
            && self.position == other.position
            && self.by_new_rules == other.by_new_rules
    }
}

impl ResolvedMarks {
    fn landings_on(&self, group: GroupId) -> &[Landing] {
        self.placements
            .by_group
            .get(&group)
            .map_or(&[], Vec::as_slice)
    }

    pub(super) fn set_journal(&mut self, journal: Journal) {
        self.judgements = Judgements::new(&journal);
        self.withheld = Withheld::new(&journal);
        self.journal = journal;
    }

    /// The legality entries on any of these programs that have not been taken back.
    pub fn judgements_of<'p>(&self, programs: impl Iterator<Item = &'p str>) -> Vec<Arc<Entry>> {
        programs
            .flat_map(|name| self.judgements.of(name))
            .map(|judgement| &judgement.entry)
            .unique_by(|entry| &entry.id)
            .cloned()
            .collect()
    }

    /// For each group that has been merged, all the groups of its finding.
    pub(super) fn merged_sets_by_group(&self) -> HashMap<GroupId, &[GroupId]> {
        let mut sets = HashMap::default();
        for set in &self.placements.merged {
            for &group in set {
                sets.insert(group, set.as_slice());
            }
        }
        sets
    }

    /// Finds each entry's groups anew. Returns whether any entry has landed elsewhere than before.
    pub(super) fn place(&mut self, grouping: Grouping) -> bool {
        let splits = self
            .journal
            .live()
            .filter(|entry| entry.action == MarkAction::Split)
            .collect_vec();
        let mut placements = Landings::default();

        for entry in self
            .journal
            .live()
            .filter(|entry| !entry.action.is_legality())
        {
            let split_out_since: HashSet<&str> = splits
                .iter()
                .filter(|split| split.replaces(entry))
                .flat_map(|split| split.programs())
                .map(|program| program.name.as_str())
                .collect();

            let mut groups = Vec::new();
            for (position, anchor) in entry.anchors.iter().enumerate() {
                for reached in self.groups_of(grouping, entry, anchor, &split_out_since) {
                    let placement = Landing {
                        entry: entry.clone(),
                        position,
                        by_new_rules: reached.by_new_rules,
                    };
                    placements
                        .by_group
                        .entry(reached.group)
                        .or_default()
                        .push(placement);
                    groups.push(reached.group);
                }
            }
            if entry.action == MarkAction::Merge {
                placements.merge(groups);
            }
        }

        let have_moved = placements != self.placements;
        self.placements = placements;
        have_moved
    }
}

impl Landing {
    fn anchor(&self) -> &Anchor {
        &self.entry.anchors[self.position]
    }
}

impl Landings {
    /// Makes one set of these groups and of every set that one of them is in already.
    fn merge(&mut self, groups: Vec<GroupId>) {
        let Some(&first) = groups.first() else {
            return;
        };

        let overlaps = |set: &mut Vec<GroupId>| set.iter().any(|group| groups.contains(group));
        let joined = self.merged.extract_if(.., overlaps).collect_vec();
        let leader = joined
            .iter()
            .find(|set| set.contains(&first))
            .map_or(first, |set| set[0]);

        let all = itertools::chain!([leader], joined.concat(), groups);
        self.merged.push(all.unique().collect());
    }
}

//! Works out what the journal's entries mean for today's findings.
//!
//! An entry names no finding, because ids change with the rules. A legality finds its programs by
//! name. Every other entry finds its groups through its anchors.

mod acceptance;
mod anchors;
mod history;
mod legality;
mod lookups;
mod status;

pub use acceptance::{Acceptance, acceptance};
pub use history::{EntryState, HistoryEntry, history, orphans};
pub use legality::{Review, program_legality, review};
pub use lookups::{Lookup, Lookups, SourceKey, lookups_wanted};
pub use status::{CompilerStatus, statuses};

use super::{grouping::Grouping, groups::GroupId};
use crate::{
    index::Side,
    marks::{Anchor, Entry, Journal, MarkAction},
};
use anchors::Reached;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use legality::Judgements;
use std::sync::Arc;

/// The journal, with the programs and groups that each of its entries is about today.
#[derive(Default)]
pub struct ResolvedMarks {
    pub journal: Journal,
    /// Of the rules in force.
    pub(super) rules_digest: String,
    pub(super) lookups: Lookups,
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

struct Landing {
    entry: Arc<Entry>,
    compiler: String,
    /// The newest release that failed when the entry was made.
    newest: String,
    /// A change of rules brought it here, and the group has programs that it never covered.
    is_partial: bool,
}

/// Entries never change, so their ids are enough to compare.
impl PartialEq for Landing {
    fn eq(&self, other: &Self) -> bool {
        self.entry.id == other.entry.id
            && self.compiler == other.compiler
            && self.is_partial == other.is_partial
    }
}

impl ResolvedMarks {
    pub(super) fn set_journal(&mut self, journal: Journal) {
        self.judgements = Judgements::new(&journal);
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
            for anchor in &entry.anchors {
                for reached in self.groups_of(grouping, entry, anchor, &split_out_since) {
                    let placement = Landing::new(entry, anchor, reached, grouping);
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
    fn new(entry: &Arc<Entry>, anchor: &Anchor, reached: Reached, grouping: Grouping) -> Self {
        let mut is_partial = false;
        if reached.by_new_rules {
            let programs = entry.programs();
            let covered: HashSet<_> = programs
                .filter_map(|own| grouping.index.programs.id(&own.name))
                .collect();
            let tally = grouping.groups.get(reached.group).side(Side::Current);
            is_partial = !tally.programs.is_subset(&covered);
        }

        Self {
            entry: entry.clone(),
            compiler: anchor.compiler.clone(),
            newest: anchor.newest.clone(),
            is_partial,
        }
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

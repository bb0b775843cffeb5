//! Follows an anchor to the groups that it stands for, whatever the rules now say.
//!
//! Under the rules that made it, an anchor's signature id is enough. Under other rules, the runs of
//! its programs are searched for the line that it recorded, which takes a `Lookup`.

use super::{ResolvedMarks, lookups::RelocationKey};
use crate::{
    findings::{
        grouping::Grouping,
        groups::{GroupId, GroupKey, Split},
    },
    index::{Index, ProgramId, Record},
    marks::{Anchor, Entry, MarkAction},
    toolchain,
};
use foldhash::HashSet;
use itertools::Itertools;
use std::sync::Arc;

/// A group that an anchor leads to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reached {
    pub group: GroupId,
    /// The group has another signature than the one that the anchor recorded.
    pub by_new_rules: bool,
}

impl ResolvedMarks {
    /// The programs in `left_out` no longer count for the anchor.
    pub(super) fn groups_of(
        &self,
        grouping: Grouping,
        entry: &Entry,
        anchor: &Anchor,
        left_out: &HashSet<&str>,
    ) -> Vec<Reached> {
        let Grouping { index, groups } = grouping;
        let directly = |group| Reached {
            group,
            by_new_rules: false,
        };
        if !anchor.curated.is_empty() {
            let curated = groups.curated.named(&anchor.curated);
            let group = curated.and_then(|id| groups.id(GroupKey::Curated(id)));
            return Vec::from_iter(group.map(directly));
        }

        // A split is about its one program, and not about the cause that the program has left.
        let cause_named = |id: &str| match entry.action {
            MarkAction::Split => None,
            _ => groups.id(GroupKey::Cause(index.signature_id(id)?)),
        };
        let mut found = Vec::from_iter(cause_named(&anchor.signature).map(directly));

        // Such a cause holds all the anchor's programs, except those that have been split out.
        let is_current_cause = !found.is_empty() && entry.rules == self.rules_digest;
        if is_current_cause && !groups.has_any_splits() {
            return found;
        }

        for anchored in &anchor.programs {
            if !left_out.contains(anchored.name.as_str())
                && let Some(program) = index.programs.id(&anchored.name)
                && (!is_current_cause || groups.is_split(program))
            {
                found.extend(self.groups_of_program(grouping, entry, anchor, program));
            }
        }

        // With none of its programs here, the anchor's excerpt may still name a cause.
        if found.is_empty() {
            for id in self.signatures_now(index, entry, anchor, None) {
                found.extend(cause_named(&id).map(|group| Reached {
                    group,
                    by_new_rules: true,
                }));
            }
        }
        found.into_iter().unique().collect()
    }

    fn groups_of_program(
        &self,
        Grouping { index, groups }: Grouping,
        entry: &Entry,
        anchor: &Anchor,
        program: ProgramId,
    ) -> Vec<Reached> {
        let wanted = self.signatures_now(index, entry, anchor, Some(program));

        let mut found = Vec::new();
        for record in failures(index, program, anchor) {
            if let Some(signature) = record.signature().map(|id| index.signature(id))
                && wanted.contains(&signature.id)
                && let Some(group) = groups.of(index, &record)
            {
                found.push(Reached {
                    group,
                    by_new_rules: signature.id != anchor.signature,
                });
            }
        }
        found
    }

    /// The programs that people have split out, with their signatures under the rules in force.
    pub(in crate::findings) fn splits(&self, index: &Index) -> Vec<Split> {
        let mut splits = Vec::new();
        let is_split = |entry: &&Arc<Entry>| entry.action == MarkAction::Split;
        for entry in self.journal.live().filter(is_split) {
            for anchor in &entry.anchors {
                for program in &anchor.programs {
                    let id = index.programs.id(&program.name);
                    for signature in self.signatures_now(index, entry, anchor, id) {
                        splits.push(Split {
                            program: program.name.clone(),
                            signature,
                        });
                    }
                }
            }
        }
        splits
    }

    /// The ids that the anchor's failure has under the rules in force, as far as we know yet.
    fn signatures_now(
        &self,
        index: &Index,
        entry: &Entry,
        anchor: &Anchor,
        program: Option<ProgramId>,
    ) -> Vec<String> {
        match self.relocation(index, entry, anchor, program) {
            Some(key) => self
                .lookups
                .relocations
                .get(&key)
                .cloned()
                .unwrap_or_default(),
            None => vec![anchor.signature.clone()],
        }
    }

    /// What has to be looked up for an anchor. None if its own signature id still serves.
    pub(super) fn relocation(
        &self,
        index: &Index,
        entry: &Entry,
        anchor: &Anchor,
        program: Option<ProgramId>,
    ) -> Option<RelocationKey> {
        if entry.rules == self.rules_digest || !anchor.curated.is_empty() {
            return None;
        }

        let signatures = program
            .into_iter()
            .flat_map(|program| failures(index, program, anchor))
            .filter_map(|record| record.signature())
            .unique()
            .collect_vec();
        if signatures
            .iter()
            .any(|&id| index.signature(id).id == anchor.signature)
        {
            return None;
        }

        Some(RelocationKey {
            old_signature: anchor.signature.clone(),
            line: anchor.line.clone(),
            program,
            signature_count: signatures.len(),
        })
    }
}

/// A program's failing runs with the anchor's compiler, without those that repeat others.
pub fn failures(
    index: &Index,
    program: ProgramId,
    anchor: &Anchor,
) -> impl Iterator<Item = Record> {
    index.telling_records(program).into_iter().filter(|record| {
        let conditions = index.conditions(record);
        let compiler = &index.labels.toolchain(conditions.cell.toolchain).compiler;
        record.signature().is_some()
            && !conditions.is_experiment()
            && toolchain::is_same_compiler(&anchor.compiler, compiler)
    })
}

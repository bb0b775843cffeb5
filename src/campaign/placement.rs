//! How journal entries find their groups again, by their anchors, whatever the rules now say.

use super::{
    Campaign, Pick, Side,
    groups::{GroupId, Key},
    index::{ProgramId, Record},
};
use crate::marks::{Action, Anchor, Entry};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use std::sync::Arc;

/// Where the entries that are about findings, rather than programs, have landed.
#[derive(Default, PartialEq)]
pub struct Placement {
    pub placed: HashMap<GroupId, Vec<Placed>>,
    /// Sets of groups that are one finding, each led by the group that the others were merged into.
    pub merged: Vec<Vec<GroupId>>,
}

pub struct Placed {
    pub entry: Arc<Entry>,
    pub compiler: String,
    pub newest: String,
    /// It came here by a change of rules, and the group has programs that it never covered.
    pub partial: bool,
}

impl PartialEq for Placed {
    fn eq(&self, other: &Self) -> bool {
        (&self.entry.id, &self.compiler, self.partial)
            == (&other.entry.id, &other.compiler, other.partial)
    }
}

/// A question that only the text of runs can answer.
pub enum Lookup {
    /// The digest of this run's source.
    Source { program: ProgramId, run: Pick },
    /// Which of these runs still prints the anchor's line? With no runs: what do the rules make of its excerpt?
    Relocation {
        key: RelocationKey,
        anchor: Arc<Anchor>,
        runs: Vec<Pick>,
    },
}

/// An old signature id, its line, a program and how many ways it fails.
type RelocationKey = (String, String, Option<ProgramId>, usize);

/// The answers.
#[derive(Default)]
pub struct Lookups {
    pub sources: HashMap<(ProgramId, Side), Option<String>>,
    /// New signature ids.
    pub relocations: HashMap<RelocationKey, Vec<String>>,
}

impl Lookups {
    pub(super) fn extend(&mut self, more: Self) {
        self.sources.extend(more.sources);
        self.relocations.extend(more.relocations);
    }

    pub(super) fn programs_with_sources(&self) -> impl Iterator<Item = ProgramId> {
        self.sources
            .keys()
            .filter(|(_, side)| *side == Side::Baseline)
            .map(|(program, _)| *program)
    }

    pub(super) fn source_digest(&self, program: ProgramId, side: Side) -> Option<&str> {
        self.sources.get(&(program, side))?.as_deref()
    }

    pub(super) fn was_edited(&self, program: ProgramId) -> bool {
        self.source_digest(program, Side::Current)
            .zip(self.source_digest(program, Side::Baseline))
            .is_some_and(|(now, before)| now != before)
    }
}

impl Campaign {
    pub(super) fn place(&self) -> Placement {
        let mut placement = Placement::default();
        let splits = self
            .journal
            .live()
            .filter(|entry| entry.action == Action::Split)
            .collect_vec();
        for entry in self
            .journal
            .live()
            .filter(|entry| !matches!(entry.action, Action::Legality { .. }))
        {
            let split_since = splits
                .iter()
                .filter(|split| split.supersedes.contains(&entry.id));
            let left: HashSet<&str> = split_since
                .flat_map(|split| split.programs())
                .map(|program| program.name.as_str())
                .collect();
            let mut reached = Vec::new();
            for anchor in &entry.anchors {
                for (group, relocated) in self.groups_of(entry, anchor, &left) {
                    let partial = relocated && {
                        let covered: HashSet<_> = entry
                            .programs()
                            .filter_map(|program| self.index.program_id(&program.name))
                            .collect();
                        !self
                            .groups
                            .get(group)
                            .side(Side::Current)
                            .programs
                            .is_subset(&covered)
                    };
                    let placed = Placed {
                        entry: entry.clone(),
                        compiler: anchor.compiler.clone(),
                        newest: anchor.newest.clone(),
                        partial,
                    };
                    placement.placed.entry(group).or_default().push(placed);
                    reached.push(group);
                }
            }
            if entry.action == Action::Merge && !reached.is_empty() {
                let joined = placement
                    .merged
                    .extract_if(.., |set| set.iter().any(|group| reached.contains(group)))
                    .collect_vec();
                let lead = joined
                    .iter()
                    .find(|set| set.contains(&reached[0]))
                    .map_or(reached[0], |set| set[0]);
                placement.merged.push(
                    [lead]
                        .into_iter()
                        .chain(joined.into_iter().flatten())
                        .chain(reached)
                        .unique()
                        .collect(),
                );
            }
        }
        placement
    }

    /// The groups that an anchor finds, each with whether a change of rules took it there.
    pub(super) fn groups_of(
        &self,
        entry: &Entry,
        anchor: &Anchor,
        left: &HashSet<&str>,
    ) -> Vec<(GroupId, bool)> {
        if !anchor.declared.is_empty() {
            let number = self.groups.declared.get_index_of(&anchor.declared);
            return number
                .and_then(|number| self.groups.id(Key::Declared(number)))
                .map(|group| (group, false))
                .into_iter()
                .collect();
        }
        let cause = |id: &String| {
            self.groups
                .id(Key::Cause(self.index.signature_id(id)?))
                .filter(|_| entry.action != Action::Split)
        };
        let mut found = cause(&anchor.signature)
            .map(|group| (group, false))
            .into_iter()
            .collect_vec();
        let (is_cause, same_rules) = (!found.is_empty(), entry.rules == self.rules_digest);
        if is_cause && same_rules && !self.groups.any_split() {
            return found;
        }
        let programs = anchor
            .programs
            .iter()
            .filter(|program| !left.contains(program.name.as_str()));
        for program in programs.filter_map(|program| self.index.program_id(&program.name)) {
            if is_cause && same_rules && !self.groups.is_split(program) {
                continue;
            }
            let signatures = self.signatures_now(entry, anchor, Some(program));
            for record in self.failures(program, anchor) {
                let id = record
                    .signature()
                    .map(|id| &self.index.signature(id).id)
                    .filter(|id| signatures.contains(id));
                found.extend(id.and_then(|id| {
                    Some((
                        self.groups.of(&self.index, record)?,
                        *id != anchor.signature,
                    ))
                }));
            }
        }
        if found.is_empty() {
            found.extend(
                self.signatures_now(entry, anchor, None)
                    .iter()
                    .filter_map(cause)
                    .map(|group| (group, true)),
            );
        }
        found.into_iter().unique().collect()
    }

    fn failures(&self, program: ProgramId, anchor: &Anchor) -> impl Iterator<Item = &Record> {
        self.index.records_of(program).filter(|record| {
            let setting = self.index.setting(record);
            record.signature().is_some()
                && !setting.is.experiment
                && self
                    .index
                    .toolchain(setting.toolchain)
                    .compiler
                    .eq_ignore_ascii_case(&anchor.compiler)
        })
    }

    /// The ids that the anchor's failure has under the rules in force.
    fn signatures_now(
        &self,
        entry: &Entry,
        anchor: &Anchor,
        program: Option<ProgramId>,
    ) -> Vec<String> {
        match self.relocation(entry, anchor, program) {
            Some(key) => self
                .lookups
                .relocations
                .get(&key)
                .cloned()
                .unwrap_or_default(),
            None => vec![anchor.signature.clone()],
        }
    }

    /// None if the anchor's own signature id still serves.
    fn relocation(
        &self,
        entry: &Entry,
        anchor: &Anchor,
        program: Option<ProgramId>,
    ) -> Option<RelocationKey> {
        if entry.rules == self.rules_digest || !anchor.declared.is_empty() {
            return None;
        }
        let ways = program
            .into_iter()
            .flat_map(|program| self.failures(program, anchor))
            .filter_map(Record::signature)
            .unique()
            .collect_vec();
        let still_there = ways
            .iter()
            .any(|&id| self.index.signature(id).id == anchor.signature);
        (!still_there).then(|| {
            (
                anchor.signature.clone(),
                anchor.line.clone(),
                program,
                ways.len(),
            )
        })
    }

    /// Pairs of program name and signature id.
    pub(super) fn splits(&self) -> Vec<(String, String)> {
        let mut pairs = Vec::new();
        for entry in self
            .journal
            .live()
            .filter(|entry| entry.action == Action::Split)
        {
            for (anchor, program) in entry.anchors.iter().flat_map(|anchor| {
                anchor
                    .programs
                    .iter()
                    .map(move |program| (anchor, &program.name))
            }) {
                let signatures = self.signatures_now(entry, anchor, self.index.program_id(program));
                pairs.extend(
                    signatures
                        .into_iter()
                        .map(|signature| (program.clone(), signature)),
                );
            }
        }
        pairs
    }

    /// What has to be looked up before the findings are right.
    pub fn lookups_wanted(&self) -> Vec<Lookup> {
        let judged = self.judgements.0.iter().filter(|(_, own)| {
            own.iter()
                .flat_map(|judgement| &judgement.sources)
                .any(|was| !was.source_sha256.is_empty())
        });
        let judged = judged
            .filter_map(|(name, _)| self.index.program_id(name))
            .map(|program| (program, Side::Current));
        let healed = self
            .comparison
            .healed()
            .cartesian_product([Side::Current, Side::Baseline]);
        let sources = judged
            .chain(healed)
            .filter(|key| !self.lookups.sources.contains_key(key))
            .unique()
            .filter_map(|(program, side)| {
                let mut own = self
                    .index
                    .records_of(program)
                    .filter(|record| self.index.setting(record).side == side);
                Some(Lookup::Source {
                    program,
                    run: self.pick(own.find(|record| !self.index.setting(record).is.rerun)?),
                })
            });
        let mut wanted = sources.collect_vec();
        for entry in self.journal.live().filter(|entry| {
            !matches!(entry.action, Action::Legality { .. }) && entry.rules != self.rules_digest
        }) {
            for anchor in &entry.anchors {
                let shared = Arc::new(Anchor {
                    programs: Vec::new(),
                    ..anchor.clone()
                });
                let programs = anchor
                    .programs
                    .iter()
                    .filter_map(|program| self.index.program_id(&program.name));
                for program in programs.map(Some).chain([None]) {
                    if let Some(key) = self
                        .relocation(entry, anchor, program)
                        .filter(|key| !self.lookups.relocations.contains_key(key))
                    {
                        let failures = program
                            .into_iter()
                            .flat_map(|program| self.failures(program, anchor));
                        let runs = failures
                            .unique_by(|record| (record.signature(), record.setting))
                            .map(|record| self.pick(record))
                            .collect();
                        wanted.push(Lookup::Relocation {
                            key,
                            anchor: shared.clone(),
                            runs,
                        });
                    }
                }
            }
        }
        wanted
    }

    /// The marks that stand but find nothing in this campaign.
    pub fn orphans(&self) -> Vec<Arc<Entry>> {
        let placed: HashSet<_> = self
            .placement
            .placed
            .values()
            .flatten()
            .map(|placed| &placed.entry.id)
            .collect();
        let reviewed = self
            .findings
            .iter()
            .flat_map(|finding| finding.review.standing.iter().chain(&finding.review.stale));
        let reviewed: HashSet<_> = reviewed.map(|entry| &entry.id).collect();
        let superseded: HashSet<_> = self
            .journal
            .live()
            .flat_map(|entry| &entry.supersedes)
            .collect();
        let withdraws = |entry: &Entry| {
            entry.action
                == Action::Legality {
                    value: crate::model::Legality::Unreviewed,
                }
        };
        let lost = |entry: &&Arc<Entry>| {
            !withdraws(entry)
                && [&placed, &reviewed, &superseded]
                    .iter()
                    .all(|ids| !ids.contains(&entry.id))
        };
        self.journal.live().filter(lost).cloned().collect()
    }
}

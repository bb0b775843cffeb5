//! The questions that only the text of runs can answer, and their answers.
//!
//! The index holds no text, so the campaign fetches these and hands them back as an update.

use super::anchors::failures;
use crate::{
    findings::Triage,
    index::{Index, ProgramId, Record, RunKey, RunRef, Side},
    marks::{Anchor, Entry},
    model::{Status, is_numbered_release},
};
use foldhash::HashMap;
use itertools::Itertools;
use std::sync::Arc;

/// A question that only the text of a run or its source can answer.
pub enum Lookup {
    /// What is the digest of this run's source?
    Source { key: SourceKey, run: Box<RunRef> },
    /// What tells this run from others, and which flags has it?
    RunFacts { key: RunFactsKey, run: Box<RunRef> },
    /// Which of these runs still print the anchor's line? For a key with no program: what do the
    /// rules make of the anchor's excerpt?
    Relocation {
        key: RelocationKey,
        anchor: Arc<Anchor>,
        runs: Vec<RunRef>,
    },
}

/// Names the source of one program, in the campaign or in its baseline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SourceKey {
    program: ProgramId,
    side: Side,
}

/// Names one run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RunFactsKey {
    program: ProgramId,
    run: RunKey,
}

/// What the index does not keep of a run, but a fix depends on.
pub struct RunFacts {
    /// The same run of a later campaign has another.
    pub fingerprint: String,
    /// The flags of its build that bear on the code, in order. None if it has no build command.
    pub flags: Option<Vec<String>>,
}

impl RunFactsKey {
    fn of(index: &Index, record: &Record) -> Self {
        Self {
            program: record.program,
            run: index.key_of(record),
        }
    }
}

/// Names the question of where an anchor leads under rules other than those that made it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RelocationKey {
    pub(super) old_signature: String,
    pub(super) line: String,
    pub program: Option<ProgramId>,
    /// In how many ways the program fails. A further way makes it a new question.
    pub(super) signature_count: usize,
}

/// The answers to lookups.
#[derive(Default)]
pub struct Lookups {
    /// None where the source could not be read.
    pub sources: HashMap<SourceKey, Option<String>>,
    /// None where the run could not be read.
    pub runs: HashMap<RunFactsKey, Option<RunFacts>>,
    /// The ids of the signatures that the rules in force give.
    pub relocations: HashMap<RelocationKey, Vec<String>>,
}

impl Lookups {
    pub(in crate::findings) fn extend(&mut self, more: Self) {
        self.sources.extend(more.sources);
        self.runs.extend(more.runs);
        self.relocations.extend(more.relocations);
    }

    /// Keeps only the sources that `known` has been asked about.
    pub(in crate::findings) fn keep_sources_of(&mut self, known: &Self) {
        self.sources
            .retain(|key, _| known.sources.contains_key(key));
    }

    pub(in crate::findings) fn programs(&self) -> impl Iterator<Item = ProgramId> {
        self.sources
            .keys()
            .map(|key| key.program)
            .chain(self.runs.keys().map(|key| key.program))
    }

    pub(in crate::findings) fn facts_of(
        &self,
        index: &Index,
        record: &Record,
    ) -> Option<&RunFacts> {
        self.runs.get(&RunFactsKey::of(index, record))?.as_ref()
    }

    /// Whether a program's source is known to differ from the baseline's.
    pub(in crate::findings) fn was_edited(&self, program: ProgramId) -> bool {
        let now = self.source_digest(program, Side::Current);
        let before = self.source_digest(program, Side::Baseline);
        now.is_some() && before.is_some() && now != before
    }

    pub(super) fn source_digest(&self, program: ProgramId, side: Side) -> Option<&str> {
        self.sources.get(&SourceKey { program, side })?.as_deref()
    }
}

/// What has yet to be looked up before the findings are right.
pub fn lookups_wanted(triage: &Triage) -> Vec<Lookup> {
    let marks = &triage.marks;
    let mut wanted = sources_wanted(triage);
    wanted.extend(run_facts_wanted(triage));

    for entry in marks.journal.live() {
        if !entry.action.is_legality() && entry.rules != marks.rules_digest {
            for anchor in &entry.anchors {
                wanted.extend(relocations_wanted(triage, entry, anchor));
            }
        }
    }
    wanted
}

/// A judgement goes stale, and a pass is no fix, if the program has been edited.
fn sources_wanted(triage: &Triage) -> Vec<Lookup> {
    let index = &triage.index;
    let both_sides =
        |program| [Side::Current, Side::Baseline].map(|side| SourceKey { program, side });
    let mut keys = Vec::new();
    let is_about_source = |entry: &&Arc<Entry>| {
        entry.action.diagnosis().is_some() || entry.action.status() == Some(Status::Ignored)
    };
    let diagnosed = triage
        .marks
        .journal
        .live()
        .filter(is_about_source)
        .flat_map(|entry| entry.programs())
        .filter(|program| !program.source_sha256.is_empty());

    for name in triage
        .marks
        .judgements
        .programs_with_digest()
        .chain(diagnosed.map(|program| &program.name))
    {
        if let Some(program) = index.programs.id(name) {
            keys.extend(both_sides(program));
        }
    }
    for program in triage
        .comparison
        .iter()
        .flat_map(|comparison| comparison.programs_gone())
    {
        keys.extend(both_sides(program));
    }
    keys.retain(|key| !triage.marks.lookups.sources.contains_key(key));

    let mut wanted = Vec::new();
    for key in keys.into_iter().unique() {
        let original = index.records_of(key.program).find(|record| {
            let conditions = index.conditions(record);
            conditions.side == key.side && !conditions.is_rerun()
        });
        if let Some(record) = original {
            wanted.push(Lookup::Source {
                key,
                run: Box::new(triage.run_ref(&record)),
            });
        }
    }
    wanted
}

/// A pass with other flags is no fix, and a branch may fail again under the same name.
fn run_facts_wanted(triage: &Triage) -> Vec<Lookup> {
    let Triage { index, marks, .. } = triage;
    let mut records = Vec::new();

    for program in triage
        .comparison
        .iter()
        .flat_map(|comparison| comparison.programs_gone())
    {
        records.extend(index.records_of(program));
    }
    for (&group, landings) in &marks.placements.by_group {
        let is_fixed = landings
            .iter()
            .any(|landing| landing.entry.action.status() == Some(Status::Fixed));
        if is_fixed
            && triage
                .grouping()
                .has_unnumbered_release(group, Side::Current)
        {
            let programs = &triage.groups.get(group).side(Side::Current).programs;
            let all = programs
                .iter()
                .flat_map(|&program| index.records_of(program));
            records.extend(all.filter(|record| {
                record.signature().is_some()
                    && !is_numbered_release(&index.toolchain_of(record).version)
            }));
        }
    }

    let mut wanted = Vec::new();
    for record in records.into_iter().unique_by(|record| index.key_of(record)) {
        let key = RunFactsKey::of(index, &record);
        if !marks.lookups.runs.contains_key(&key) {
            wanted.push(Lookup::RunFacts {
                key,
                run: Box::new(triage.run_ref(&record)),
            });
        }
    }
    wanted
}

fn relocations_wanted(triage: &Triage, entry: &Entry, anchor: &Anchor) -> Vec<Lookup> {
    let Triage { index, marks, .. } = triage;
    let without_programs = Arc::new(Anchor {
        programs: Vec::new(),
        ..anchor.clone()
    });
    let programs = anchor
        .programs
        .iter()
        .filter_map(|program| index.programs.id(&program.name));

    let mut wanted = Vec::new();
    for program in programs.map(Some).chain([None]) {
        let Some(key) = marks.relocation(index, entry, anchor, program) else {
            continue;
        };
        if marks.lookups.relocations.contains_key(&key) {
            continue;
        }

        let runs = program
            .into_iter()
            .flat_map(|program| failures(index, program, anchor))
            .unique_by(|record| (record.signature(), record.conditions))
            .map(|record| triage.run_ref(&record));
        wanted.push(Lookup::Relocation {
            key,
            anchor: without_programs.clone(),
            runs: runs.collect(),
        });
    }
    wanted
}

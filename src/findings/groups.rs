//! Sorts failing runs into groups. A finding is one group, or several that a person has merged.

use super::{
    Change,
    curated::{CuratedGroups, CuratedId},
};
use crate::{
    index::{ConditionsId, Index, ProgramId, Record, Side, SignatureId, ToolchainId, id_types},
    model::Outcome,
    signature::Kind,
};
use foldhash::{HashMap, HashSet, fast::RandomState};
use indexmap::IndexMap;
use strum::VariantArray;

id_types!(GroupId);

/// What the runs of a group have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GroupKey {
    /// A cause holds every program that shows it. Set-up problems are grouped so too.
    Cause(SignatureId),
    /// A symptom holds one program with one compiler.
    Symptom {
        signature: SignatureId,
        program: ProgramId,
        compiler: ToolchainId,
    },
    /// A program that a person has split out of a cause.
    SplitOut {
        signature: SignatureId,
        program: ProgramId,
    },
    Curated(CuratedId),
}

impl GroupKey {
    pub fn signature(self) -> Option<SignatureId> {
        match self {
            Self::Cause(signature)
            | Self::Symptom { signature, .. }
            | Self::SplitOut { signature, .. } => Some(signature),
            Self::Curated(_) => None,
        }
    }
}

/// The failing runs that have one key, in the campaign and in its baseline.
#[derive(Default)]
pub struct Group {
    current: Tally,
    baseline: Tally,
    /// Pairs of program and target, counted by how they changed against the baseline.
    pub changes: [usize; Change::VARIANTS.len()],
    /// It has changed since its finding was worked out.
    pub has_changed: bool,
}

/// The programs and the runs that a group has in one campaign.
#[derive(Default)]
pub struct Tally {
    pub programs: HashSet<ProgramId>,
    /// In the order of their arrival. That is mostly the order of their cells, so those sort quickly.
    pub runs: IndexMap<ConditionsId, usize, RandomState>,
}

impl Group {
    pub fn side(&self, side: Side) -> &Tally {
        match side {
            Side::Current => &self.current,
            Side::Baseline => &self.baseline,
        }
    }
}

/// A program that a person has taken out of a signature's finding.
pub struct Split {
    pub program: String,
    /// The signature's own id.
    pub signature: String,
}

/// All the groups of failing runs.
#[derive(Default)]
pub struct Groups {
    all: IndexMap<GroupKey, Group, RandomState>,
    pub curated: CuratedGroups,
    /// The ids of the signatures that each program has been split out of.
    splits: HashMap<ProgramId, Vec<String>>,
}

impl Groups {
    /// None for a run that shows no failure, or that does not count.
    pub fn key_of(&self, index: &Index, record: &Record) -> Option<GroupKey> {
        let signature = record.signature()?;
        let details = index.signature(signature);
        let conditions = index.conditions(record);
        let program = record.program;

        if conditions.is_experiment() {
            return None;
        }
        if details.outcome == Outcome::Environment {
            return Some(GroupKey::Cause(signature));
        }
        if conditions.attributes.origin.is_curated {
            return self
                .curated
                .failing_in(program, conditions.cell)
                .map(GroupKey::Curated);
        }

        let is_split = self
            .splits
            .get(&program)
            .is_some_and(|ids| ids.contains(&details.id));
        if !is_split && let Some(curated) = self.curated.claimed_by(&conditions.attributes.origin) {
            return Some(GroupKey::Curated(curated));
        }

        Some(match details.kind {
            Kind::Symptom => GroupKey::Symptom {
                signature,
                program: index.programs.original_of(program),
                compiler: conditions.compiler,
            },
            Kind::Cause if is_split => GroupKey::SplitOut { signature, program },
            Kind::Cause => GroupKey::Cause(signature),
        })
    }

    pub fn of(&self, index: &Index, record: &Record) -> Option<GroupId> {
        self.id(self.key_of(index, record)?)
    }

    pub fn id(&self, key: GroupKey) -> Option<GroupId> {
        self.all.get_index_of(&key).map(GroupId::new)
    }

    pub fn ids(&self) -> impl Iterator<Item = GroupId> + use<> {
        (0..self.all.len()).map(GroupId::new)
    }

    pub fn key(&self, id: GroupId) -> GroupKey {
        self.all.keys()[id.index()]
    }

    pub fn get(&self, id: GroupId) -> &Group {
        &self.all[id.index()]
    }

    /// The group, noted as changed.
    pub fn change(&mut self, id: GroupId) -> &mut Group {
        let group = &mut self.all[id.index()];
        group.has_changed = true;
        group
    }

    pub fn forget_changes(&mut self) {
        for group in self.all.values_mut() {
            group.has_changed = false;
        }
    }

    pub fn add(&mut self, index: &Index, record: &Record) {
        let Some(key) = self.key_of(index, record) else {
            return;
        };

        let group = self.all.entry(key).or_default();
        group.has_changed = true;
        let tally = match index.conditions(record).side {
            Side::Current => &mut group.current,
            Side::Baseline => &mut group.baseline,
        };
        tally.programs.insert(record.program);
        *tally.runs.entry(record.conditions).or_default() += 1;
    }

    pub fn rebuild(&mut self, index: &Index) {
        // A curated finding is listed even if no run shows it.
        self.all = self
            .curated
            .ids()
            .map(|id| (GroupKey::Curated(id), Group::default()))
            .collect();

        for record in index.records.iter() {
            self.add(index, &record);
        }
    }

    /// Returns whether they differ from the splits so far, in which case `rebuild` has to follow.
    pub fn replace_splits(&mut self, splits: Vec<Split>, index: &mut Index) -> bool {
        let mut by_program = HashMap::<ProgramId, Vec<String>>::default();
        for split in splits {
            let program = index.programs.intern(&split.program);
            by_program.entry(program).or_default().push(split.signature);
        }

        let have_changed = by_program != self.splits;
        self.splits = by_program;
        have_changed
    }

    pub fn is_split(&self, program: ProgramId) -> bool {
        self.splits.contains_key(&program)
    }

    pub fn has_any_splits(&self) -> bool {
        !self.splits.is_empty()
    }
}

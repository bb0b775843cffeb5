//! Failing runs, grouped as the design says. A finding is one group, or several that a person has merged.

use super::{
    Side,
    index::{Index, ProgramId, Record, SettingId, SignatureId, TargetId, ToolchainId, ids},
};
use crate::{
    model::{CellState, Declared, Outcome},
    signature::Kind,
};
use foldhash::{HashMap, HashSet, fast::RandomState};
use indexmap::IndexMap;
use std::sync::Arc;

ids!(GroupId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// By its position among the declared findings.
    Declared(usize),
    /// Over every program. Set-up problems are grouped so too.
    Cause(SignatureId),
    /// With one program and one compiler.
    Symptom(SignatureId, ProgramId, ToolchainId),
    /// A program that a person has split out of a cause.
    SplitOut(SignatureId, ProgramId),
}

impl Key {
    pub fn signature(self) -> Option<SignatureId> {
        match self {
            Self::Declared(_) => None,
            Self::Cause(signature)
            | Self::Symptom(signature, ..)
            | Self::SplitOut(signature, _) => Some(signature),
        }
    }
}

#[derive(Default)]
pub struct Group {
    sides: [Tally; 2],
    /// Programs and targets, by how they changed against the baseline.
    pub changes: [usize; 6],
    /// It has changed since its finding was worked out.
    pub dirty: bool,
}

#[derive(Default)]
pub struct Tally {
    pub programs: HashSet<ProgramId>,
    pub runs: HashMap<SettingId, usize>,
}

impl Group {
    pub fn side(&self, side: Side) -> &Tally {
        &self.sides[side as usize]
    }
}

pub struct DeclaredGroup {
    pub finding: Arc<Declared>,
    pub program: ProgramId,
    pub failing: Vec<(ToolchainId, TargetId)>,
}

#[derive(Default)]
pub struct Groups {
    all: IndexMap<Key, Group, RandomState>,
    pub declared: IndexMap<String, DeclaredGroup, RandomState>,
    declared_by_program: HashMap<ProgramId, usize>,
    /// The signature ids that each program has been split out of.
    splits: HashMap<ProgramId, Vec<String>>,
    any_dirty: bool,
}

impl Groups {
    pub fn key_of(&self, index: &Index, record: &Record) -> Option<Key> {
        let id = record.signature()?;
        let (signature, setting) = (index.signature(id), index.setting(record));
        if setting.is.experiment {
            return None;
        }
        if signature.outcome == Outcome::Environment {
            return Some(Key::Cause(id));
        }
        if setting.is.curated {
            let number = *self.declared_by_program.get(&record.program)?;
            return self.declared[number]
                .failing
                .contains(&(setting.toolchain, setting.target))
                .then_some(Key::Declared(number));
        }
        let is_split = self
            .splits
            .get(&record.program)
            .is_some_and(|signatures| signatures.contains(&signature.id));
        if let Some(number) = self
            .declared
            .get_index_of(&setting.is.instance_of)
            .filter(|_| !is_split)
        {
            return Some(Key::Declared(number));
        }
        Some(match signature.kind {
            Kind::Symptom => Key::Symptom(id, record.program, setting.compiler),
            Kind::Cause if is_split => Key::SplitOut(id, record.program),
            Kind::Cause => Key::Cause(id),
        })
    }

    pub fn of(&self, index: &Index, record: &Record) -> Option<GroupId> {
        self.id(self.key_of(index, record)?)
    }

    pub fn id(&self, key: Key) -> Option<GroupId> {
        self.all.get_index_of(&key).map(GroupId::new)
    }

    pub fn add(&mut self, index: &Index, record: &Record) {
        let Some(key) = self.key_of(index, record) else {
            return;
        };
        let group = self.all.entry(key).or_default();
        let tally = &mut group.sides[index.setting(record).side as usize];
        tally.programs.insert(record.program);
        *tally.runs.entry(record.setting).or_default() += 1;
        (group.dirty, self.any_dirty) = (true, true);
    }

    pub fn rebuild(&mut self, index: &Index) {
        self.all = (0..self.declared.len())
            .map(|number| (Key::Declared(number), Group::default()))
            .collect();
        index
            .records
            .iter()
            .for_each(|record| self.add(index, record));
    }

    /// To be followed by `rebuild`.
    pub fn declare(&mut self, index: &mut Index, findings: &[Arc<Declared>]) {
        self.declared.clear();
        for finding in findings {
            let cells = finding.cells.iter().map(|cell| {
                (
                    cell.state,
                    (
                        index.intern_toolchain(&cell.toolchain),
                        index.intern_target(&cell.target),
                    ),
                )
            });
            let failing = cells
                .filter(|(state, _)| *state == CellState::Fails)
                .map(|(_, cell)| cell)
                .collect();
            self.declared.insert(
                finding.name.clone(),
                DeclaredGroup {
                    finding: finding.clone(),
                    program: index.intern_program(&finding.program.program),
                    failing,
                },
            );
        }
        self.declared_by_program = self
            .declared
            .values()
            .enumerate()
            .map(|(number, group)| (group.program, number))
            .collect();
    }

    /// Takes pairs of program name and signature id. Returns whether `rebuild` has to follow.
    pub fn split(&mut self, index: &mut Index, pairs: Vec<(String, String)>) -> bool {
        let mut splits = HashMap::<_, Vec<_>>::default();
        pairs.into_iter().for_each(|(program, signature)| {
            splits
                .entry(index.intern_program(&program))
                .or_default()
                .push(signature)
        });
        std::mem::replace(&mut self.splits, splits) != self.splits
    }

    pub fn is_split(&self, program: ProgramId) -> bool {
        self.splits.contains_key(&program)
    }

    pub fn any_split(&self) -> bool {
        !self.splits.is_empty()
    }

    pub fn get(&self, id: GroupId) -> &Group {
        &self.all[usize::from(id)]
    }

    pub fn change(&mut self, id: GroupId) -> &mut Group {
        let group = &mut self.all[usize::from(id)];
        (group.dirty, self.any_dirty) = (true, true);
        group
    }

    pub fn key(&self, id: GroupId) -> Key {
        self.all.keys()[id.into()]
    }

    pub fn ids(&self) -> impl Iterator<Item = GroupId> + use<> {
        (0..self.all.len()).map(GroupId::new)
    }

    pub fn is_dirty(&self) -> bool {
        self.any_dirty
    }

    pub fn mark_clean(&mut self) {
        self.all.values_mut().for_each(|group| group.dirty = false);
        self.any_dirty = false;
    }
}

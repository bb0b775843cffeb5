//! The run index: one small record for each run, and where that run's text lies.
//!
//! A million runs have to fit in a login node's share of memory. So a record holds only numbers,
//! which stand for programs, labels and signatures that are stored once. Nothing here does I/O.

mod batch;
mod contributions;
mod files;
mod history;
mod ids;
mod labels;

mod own_wordings;
mod packed;
mod programs;
mod record;
mod records;
mod releases;
mod run_ref;

pub use batch::Batch;
pub use files::{FileState, Files, Unfinished};
pub use history::RUNS_OF_A_KIND;
pub(crate) use ids::id_types;
pub use ids::{
    CellId, ConditionsId, FileId, ProgramId, SignatureId, TargetId, ToolchainId, VariantId,
};
pub use record::{Conditions, Counts, Record, Side, SourceHash};
pub use records::{Records, RunKey};
pub use run_ref::RunRef;

use crate::{
    model::{Outcome, Target, Toolchain},
    signature::Signature,
};
use batch::{BatchConditions, BatchOutcome};
use contributions::{Contributions, ControlLink};
use foldhash::{HashSet, fast::RandomState};
use history::Histories;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use labels::Labels;
use own_wordings::OwnWordings;
use programs::Programs;
use record::{PackedOutcome, RecordLink};
use records::FilePosition;
use std::{mem, sync::Arc};

/// One small record for each run, with the names and signatures that those refer to.
#[derive(Default)]
pub struct Index {
    pub records: Records,
    pub programs: Programs,
    pub labels: Labels,

    variants: IndexSet<Option<String>>,
    conditions: IndexMap<Conditions, Counts, RandomState>,
    /// By the signature's own id.
    signatures: IndexMap<String, Arc<Signature>, RandomState>,
    own_wordings: OwnWordings,
    contributions: Contributions,
    /// The signatures that no file has any more, so that any new wording replaces theirs.
    outdated_titles: HashSet<SignatureId>,
    title_changes: u64,
    programs_with_experiments: HashSet<ProgramId>,
    histories: Histories,
}

impl Index {
    /// Returns the new records.
    pub fn add(&mut self, batch: Batch, side: Side) -> Vec<Record> {
        let mut conditions = Vec::new();
        for new in batch.conditions {
            let contribution = self.contributions.of(batch.file);
            contribution.toolchains.insert(new.toolchain.clone());
            contribution.targets.insert(new.target.clone());
            conditions.push(self.intern_conditions(new, side));
        }

        let mut signatures = Vec::new();
        for signature in batch.signatures {
            let id = self.intern_signature(signature.clone());
            self.contributions
                .of(batch.file)
                .add_wording(id, &signature);
            signatures.push(id);
        }

        let mut added: Vec<Record> = Vec::with_capacity(batch.rows.len());
        let mut name_start = 0;
        for row in batch.rows {
            let name = &batch.names[name_start..row.name_end];
            name_start = row.name_end;

            let last_program = added.last().map(|record| record.program);
            let record = Record {
                program: self.programs.intern_after(name, last_program),

                conditions: conditions[row.conditions],
                verdict: match row.verdict {
                    BatchOutcome::Pass => PackedOutcome::PASS,
                    BatchOutcome::Built => PackedOutcome::BUILT,
                    BatchOutcome::None => PackedOutcome::NONE,
                    BatchOutcome::Signature(position) => signatures[position].into(),
                },
                source_hash: row.source_hash,
                time: row.time,
                position: self.records.len() as u32,
            };
            self.push(
                &record,
                &FilePosition {
                    file: batch.file,
                    position: row.position,
                },
            );
            added.push(record);
        }

        for wording in batch.own_wordings {
            let record = &added[wording.row];
            self.contributions
                .of(batch.file)
                .own_wordings
                .add(record, &wording.signature);
            self.own_wordings.add(record, &wording.signature);
        }

        for control in batch.controls {
            let link = ControlLink {
                control: added[control.row].program,
                controlled: self.programs.intern(&control.controlled),
            };
            if self.contributions.of(batch.file).controls.insert(link) {
                self.programs.link(link);
            }
        }
        added
    }

    /// Drops the runs of these files.
    pub fn remove(&mut self, files: &HashSet<FileId>) {
        self.programs.forget_records();
        self.programs_with_experiments.clear();
        self.histories = Histories::default();
        for counts in self.conditions.values_mut() {
            *counts = Counts::default();
        }

        let old = mem::take(&mut self.records);
        for mut record in old.iter() {
            let place = old.place_of(&record);
            if !files.contains(&place.file) {
                record.position = self.records.len() as u32;
                self.push(&record, &place);
            }
        }

        self.contributions.remove(files);
        self.redo_contributions();
    }

    /// Works out the titles, the labels and the controls again, from the files that are left.
    fn redo_contributions(&mut self) {
        let contributions = mem::take(&mut self.contributions);
        self.outdated_titles = (0..self.signatures.len()).map(SignatureId::new).collect();
        self.programs.forget_links();
        self.own_wordings = OwnWordings::default();

        for contribution in contributions.all() {
            self.own_wordings.add_all(&contribution.own_wordings);
            for signature in contribution.wordings.values() {
                self.intern_signature(signature.clone());
            }
            for &link in &contribution.controls {
                self.programs.link(link);
            }
        }

        let toolchains = contributions
            .all()
            .flat_map(|own| own.toolchains.iter().cloned());
        let targets = contributions
            .all()
            .flat_map(|own| own.targets.iter().cloned());
        self.labels
            .replace_spellings(toolchains.collect(), targets.collect());
        self.contributions = contributions;
    }

    fn push(&mut self, record: &Record, place: &FilePosition) {
        let previous = self
            .programs
            .replace_newest_record(record.program, RecordLink::to(record));

        let outcome = self.outcome(record);
        let (conditions, counts) = self
            .conditions
            .get_index_mut(record.conditions.index())
            .expect("an interned id");
        if conditions.is_experiment() {
            self.programs_with_experiments.insert(record.program);
        }
        if record.passed() {
            self.programs.note_pass(record.program, conditions.compiler);
        }

        counts.add(outcome);
        counts.built += usize::from(record.only_built());
        self.records.push(record, previous, place);
    }

    fn intern_conditions(&mut self, new: BatchConditions, side: Side) -> ConditionsId {
        let toolchain = self.labels.add_toolchain_of_run(&new.toolchain);
        let target = self.labels.add_target_of_run(&new.target);
        let (variant, _) = self.variants.insert_full(new.attributes.variant.clone());

        let entry = self.conditions.entry(Conditions {
            cell: CellId { toolchain, target },
            compiler: self.labels.first_of_compiler(toolchain),
            variant: VariantId::new(variant),
            side,
            attributes: new.attributes,
        });
        let id = ConditionsId::new(entry.index());
        entry.or_default();
        id
    }

    fn intern_signature(&mut self, signature: Arc<Signature>) -> SignatureId {
        let entry = self.signatures.entry(signature.id.clone());
        let id = SignatureId::new(entry.index());
        let known = entry.or_insert_with(|| signature.clone());

        // Of two wordings the first in the alphabet is kept, so the order of rows decides nothing.
        let was_outdated = self.outdated_titles.remove(&id);
        if was_outdated || signature.title < known.title {
            *known = signature;
            self.title_changes += 1;
        }
        id
    }

    /// A number that grows whenever a name, label or title that findings show has changed.
    pub fn naming_revision(&self) -> u64 {
        self.title_changes
            + self.own_wordings.revision
            + self.programs.revision
            + self.labels.revision
    }

    /// A program's records, the last one read first.
    pub fn records_of(&self, program: ProgramId) -> impl Iterator<Item = Record> {
        let newest = self.programs.newest_record(program).follow(&self.records);
        std::iter::successors(newest, |record| {
            self.records.previous(record).follow(&self.records)
        })
    }

    /// A program's records, without most of those that only repeat others. So a year of nights
    /// gives a few. It serves a question about what occurs, but not one about how often or when.
    pub fn telling_records(&self, program: ProgramId) -> Vec<Record> {
        self.histories.telling_records(self, program)
    }

    pub fn key_of(&self, record: &Record) -> RunKey {
        self.records.place_of(record).into()
    }

    pub fn conditions(&self, record: &Record) -> &Conditions {
        self.conditions_by_id(record.conditions)
    }

    pub fn has_experiments(&self, program: ProgramId) -> bool {
        self.programs_with_experiments.contains(&program)
    }

    pub fn toolchain_of(&self, record: &Record) -> &Toolchain {
        self.labels
            .toolchain(self.conditions(record).cell.toolchain)
    }

    pub fn target_of(&self, record: &Record) -> &Target {
        self.labels.target(self.conditions(record).cell.target)
    }

    pub fn conditions_by_id(&self, id: ConditionsId) -> &Conditions {
        let (conditions, _) = self
            .conditions
            .get_index(id.index())
            .expect("an interned id");
        conditions
    }

    /// The conditions that have runs, experiments aside.
    pub fn conditions_in_use(&self) -> impl Iterator<Item = &Conditions> {
        self.conditions
            .iter()
            .filter(|(conditions, counts)| counts.total() > 0 && !conditions.is_experiment())
            .map(|(conditions, _)| conditions)
    }

    pub fn counts(&self, conditions: &Conditions) -> Counts {
        self.conditions[conditions]
    }

    pub fn signature(&self, id: SignatureId) -> &Arc<Signature> {
        &self.signatures[id.index()]
    }

    /// The signature as this program words it.
    pub fn wording(&self, id: SignatureId, program: ProgramId) -> &Arc<Signature> {
        self.own_wordings
            .get(id, program)
            .unwrap_or(self.signature(id))
    }

    pub fn signature_id(&self, id: &str) -> Option<SignatureId> {
        self.signatures.get_index_of(id).map(SignatureId::new)
    }

    pub fn outcome(&self, record: &Record) -> Outcome {
        match record.signature() {
            Some(id) => self.signature(id).outcome,
            None if record.passed() => Outcome::Pass,
            None => Outcome::NoVerdict,
        }
    }

    /// Whether a run shows that a failure of the same program need not happen: it is of the same
    /// variant and source, and it passes or, if the failure was in the build, builds.
    pub fn works_in_place_of(&self, run: &Record, failure: &Record) -> bool {
        let conditions = self.conditions(run);
        let works = run.passed() || (run.only_built() && self.failed_to_build(failure));

        works
            && !conditions.is_experiment()
            && conditions.variant == self.conditions(failure).variant
            && run.source_hash.may_be(failure.source_hash)
    }

    pub fn failed_to_build(&self, record: &Record) -> bool {
        self.conditions(record).attributes.failed_to_build
    }

    /// The columns that a described target stands for. With no mode, those are all the modes of
    /// its GPU that are in use.
    pub fn columns_of(&self, described: &Target) -> Vec<TargetId> {
        if described.mode.is_empty() {
            let modes = self.labels.modes_of(&described.gpu);
            let in_use = modes.filter(|&id| self.is_in_use(id)).collect_vec();
            if !in_use.is_empty() {
                return in_use;
            }
        }

        self.labels.target_id(described).into_iter().collect()
    }

    /// A site's target with the mode that the results give its GPU, if they give just one.
    pub fn column_for(&self, target: Target) -> Target {
        match self.columns_of(&target)[..] {
            [only] => self.labels.target(only).clone(),
            _ => target,
        }
    }

    /// It names the mode only where the GPU has several.
    pub fn target_label(&self, id: TargetId) -> String {
        let target = self.labels.target(id);
        let mut modes = self.labels.modes_of(&target.gpu);
        if modes.any(|other| other != id && self.is_in_use(other)) {
            target.to_string()
        } else {
            target.gpu.clone()
        }
    }

    fn is_in_use(&self, target: TargetId) -> bool {
        self.labels.is_described(target)
            || self
                .conditions_in_use()
                .any(|conditions| conditions.cell.target == target)
    }
}

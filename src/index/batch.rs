//! The runs of one chunk of a file, boiled down to small rows.
//!
//! Parser threads make batches, so that adding one to the index leaves little for the main thread.

use super::{FileId, SourceHash, files::SkippedLines, record::RunAttributes};
use crate::{
    formats::{Novelty, TimeReader},
    model::{Position, Run, RunTime, Target, Toolchain},
    signature::{Classification, Kind, Signature},
    text::OrEmpty,
    toolchain,
};
use foldhash::HashMap;
use std::sync::Arc;

/// The runs of one chunk of a file, in the short form that the index takes.
#[derive(Default)]
pub struct Batch {
    pub file: FileId,
    pub skipped: SkippedLines,
    pub(super) rows: Vec<BatchRow>,
    /// The rows' program names, end to end.
    pub(super) names: String,
    pub(super) conditions: Vec<BatchConditions>,
    pub(super) signatures: Vec<Arc<Signature>>,
    pub(super) controls: Vec<ControlRow>,
    pub(super) own_wordings: Vec<OwnWording>,
    /// Positions in the two lists above, by the bytes of the conditions and by the signature's id.
    known_conditions: HashMap<Vec<u8>, usize>,
    known_signatures: HashMap<String, usize>,
    /// Reused for each row's key into `known_conditions`.
    key: Vec<u8>,
    times: TimeReader,
}

/// One run of a batch.
pub(super) struct BatchRow {
    pub name_end: usize,
    /// A position in the batch's list.
    pub conditions: usize,
    pub verdict: BatchOutcome,
    pub source_hash: SourceHash,
    pub time: Option<RunTime>,
    pub position: Position,
}

/// How one run of a batch ended.
#[derive(Clone, Copy)]
pub(super) enum BatchOutcome {
    Pass,
    Built,
    None,
    /// A position in the batch's list.
    Signature(usize),
}

/// The conditions that some runs of a batch share, before the index has numbered them.
pub(super) struct BatchConditions {
    pub toolchain: Toolchain,
    pub target: Target,
    pub attributes: RunAttributes,
}

/// How a row words its symptom.
pub(super) struct OwnWording {
    pub row: usize,
    pub signature: Arc<Signature>,
}

/// A row whose program is a control.
pub(super) struct ControlRow {
    pub row: usize,
    pub controlled: String,
}

impl Batch {
    pub fn new(file: FileId) -> Self {
        Self {
            file,
            ..Self::default()
        }
    }

    /// Makes room for so many runs.
    pub fn reserve(&mut self, runs: usize) {
        const USUAL_NAME_LENGTH: usize = 24;
        const MOST_RUNS: usize = 4096;

        let runs = runs.min(MOST_RUNS);
        self.rows.reserve(runs);
        self.names.reserve(runs * USUAL_NAME_LENGTH);
    }

    /// `novelty` is how the run differs from the last one that was added.
    pub fn add(
        &mut self,
        run: &Run,
        classification: &Classification,
        position: Position,
        novelty: Novelty,
    ) {
        let program = &run.program;
        if let Some(controlled) = &program.control_of
            && *controlled != program.name
        {
            self.controls.push(ControlRow {
                row: self.rows.len(),
                controlled: controlled.clone(),
            });
        }

        if let Some(signature) = classification.signature()
            && signature.kind == Kind::Symptom
            && signature.has_message()
        {
            self.own_wordings.push(OwnWording {
                row: self.rows.len(),
                signature: signature.clone(),
            });
        }

        self.names.push_str(&program.name);
        let row = BatchRow {
            name_end: self.names.len(),
            conditions: self.intern_conditions(run, classification, novelty),
            verdict: match classification {
                Classification::Pass => BatchOutcome::Pass,
                Classification::Built(_) => BatchOutcome::Built,
                Classification::NoVerdict(_) => BatchOutcome::None,
                Classification::Signed(signature) => {
                    BatchOutcome::Signature(self.intern_signature(signature))
                }
            },
            source_hash: SourceHash::of(program.source_hash.or_empty()),
            time: self.times.read(run.observation.time.or_empty()),
            position,
        };
        self.rows.push(row);
    }

    /// Calls `take` with the program and the signature of each run that has one.
    pub fn for_each_signature(&self, mut take: impl FnMut(&str, &Signature)) {
        let mut name_start = 0;
        for row in &self.rows {
            if let BatchOutcome::Signature(position) = row.verdict {
                take(
                    &self.names[name_start..row.name_end],
                    &self.signatures[position],
                );
            }
            name_start = row.name_end;
        }
    }

    fn intern_signature(&mut self, signature: &Arc<Signature>) -> usize {
        // A wording that comes earlier in the alphabet has to reach the index too.
        if let Some(&known) = self.known_signatures.get(&signature.id)
            && self.signatures[known].title <= signature.title
        {
            return known;
        }

        let position = self.signatures.len();
        self.known_signatures.insert(signature.id.clone(), position);
        self.signatures.push(signature.clone());
        position
    }

    fn intern_conditions(
        &mut self,
        run: &Run,
        classification: &Classification,
        novelty: Novelty,
    ) -> usize {
        let failed_to_build = run.failed_to_build(classification.outcome());
        if novelty < Novelty::Anything
            && let Some(last) = self.rows.last()
            && self.conditions[last.conditions].attributes.failed_to_build == failed_to_build
        {
            return last.conditions;
        }

        write_key(run, &mut self.key);
        self.key.push(failed_to_build.into());
        if let Some(&known) = self.known_conditions.get(&self.key) {
            return known;
        }

        let position = self.conditions.len();
        self.known_conditions.insert(self.key.clone(), position);
        self.conditions.push(BatchConditions {
            toolchain: toolchain::of(&run.platform),
            target: run.platform.target(),
            attributes: RunAttributes {
                variant: run.commands.variant.clone(),
                lang: run.program.lang,
                model: run.program.model,
                origin: run.origin.clone(),
                failed_to_build,
            },
        });
        position
    }
}

/// Writes a run's conditions as bytes. Looking those up allocates nothing.
fn write_key(run: &Run, key: &mut Vec<u8>) {
    let Run {
        platform, origin, ..
    } = run;

    key.clear();
    for text in [
        &platform.compiler,
        platform.version.or_empty(),
        platform.gpu.or_empty(),
        platform.mode.or_empty(),
        run.commands.variant.or_empty(),
        origin.instance_of.or_empty(),
    ] {
        key.extend_from_slice(text.as_bytes());
        key.push(0);
    }

    key.push(run.program.lang.map_or(u8::MAX, |lang| lang as u8));
    key.push(run.program.model.map_or(u8::MAX, |model| model as u8));
    key.push(origin.is_experiment.into());
    key.push(origin.is_curated.into());
    key.push(origin.is_rerun.into());
    key.push(origin.is_unexpected_pass.into());
}

//! Runs, boiled down to small records off the main thread.

use super::FileId;
use crate::{
    model::{Lang, Model, Run, Target, Toolchain},
    signature::{Classification, Signature},
};
use foldhash::{HashMap, HashMapExt};
use std::{hash::BuildHasher, sync::Arc};

#[derive(Default)]
pub struct Batch {
    pub(super) file: FileId,
    pub(super) rows: Vec<Row>,
    /// The rows' program names, end to end.
    pub(super) names: String,
    pub(super) settings: Vec<(Toolchain, Target, Circumstances)>,
    pub(super) signatures: Vec<Arc<Signature>>,
    /// Row numbers, and the programs that those rows control.
    pub(super) controls: Vec<(usize, String)>,
    pub(super) problems: Vec<(u32, String)>,
    pub(super) problem_count: usize,
    pub(super) unknown: (usize, u32),
    pub(super) not_results: Option<&'static str>,
}

pub(super) struct Row {
    pub name_end: usize,
    pub setting: usize,
    pub verdict: Verdict,
    pub version: SourceHash,
    pub line: u32,
    pub offset: u64,
    pub part: u16,
}

#[derive(Clone, Copy)]
pub(super) enum Verdict {
    Pass,
    None,
    Signature(usize),
}

/// What many runs have in common, beyond toolchain and target.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Circumstances {
    pub variant: String,
    pub lang: Option<Lang>,
    pub model: Option<Model>,
    pub instance_of: String,
    pub experiment: bool,
    pub curated: bool,
    pub rerun: bool,
}

/// Tells versions of one program's source apart. It is 0 where the row has no hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct SourceHash(u32);

impl SourceHash {
    pub fn of(hash: &str) -> Self {
        match hash {
            "" => Self(0),
            hash => Self(
                foldhash::quality::FixedState::default().hash_one(hash.to_ascii_lowercase()) as u32
                    | 1,
            ),
        }
    }

    pub fn is_known(self) -> bool {
        self.0 != 0
    }

    pub fn may_be(self, other: Self) -> bool {
        self == other || !self.is_known() || !other.is_known()
    }
}

pub struct BatchBuilder {
    batch: Batch,
    key: Vec<u8>,
    settings: HashMap<Vec<u8>, usize>,
    signatures: HashMap<String, usize>,
}

impl BatchBuilder {
    pub fn new(file: FileId) -> Self {
        Self {
            batch: Batch {
                file,
                ..Batch::default()
            },
            key: Vec::new(),
            settings: HashMap::new(),
            signatures: HashMap::new(),
        }
    }

    /// `offset` and `part` are whatever finds the run again in its file.
    pub fn add(&mut self, run: &Run, judgement: Classification, line: u32, offset: u64, part: u16) {
        let setting = self.setting(run);
        let batch = &mut self.batch;
        let verdict = match judgement {
            Classification::Pass => Verdict::Pass,
            Classification::NoVerdict(_) => Verdict::None,
            Classification::Signed(signature) => {
                Verdict::Signature(match self.signatures.get(&signature.id) {
                    Some(&known) if batch.signatures[known].title <= signature.title => known,
                    _ => {
                        self.signatures
                            .insert(signature.id.clone(), batch.signatures.len());
                        batch.signatures.push(signature);
                        batch.signatures.len() - 1
                    }
                })
            }
        };
        if !run.control_of.is_empty() && run.control_of != run.program {
            batch
                .controls
                .push((batch.rows.len(), run.control_of.clone()));
        }
        batch.names.push_str(&run.program);
        batch.rows.push(Row {
            name_end: batch.names.len(),
            setting,
            verdict,
            version: SourceHash::of(&run.source_hash),
            line,
            offset,
            part,
        });
    }

    fn setting(&mut self, run: &Run) -> usize {
        self.key.clear();
        for text in [
            &run.compiler,
            &run.version,
            &run.gpu,
            &run.mode,
            &run.variant,
            &run.instance_of,
        ] {
            self.key.extend(text.as_bytes());
            self.key.push(0);
        }
        let flags = [
            run.lang.map_or(9, |lang| lang as u8),
            run.model.map_or(9, |model| model as u8),
            run.experiment.into(),
            run.curated.into(),
            run.rerun.into(),
        ];
        self.key.extend(flags);
        if let Some(&known) = self.settings.get(&self.key) {
            return known;
        }
        let Run {
            lang,
            model,
            experiment,
            curated,
            rerun,
            ..
        } = *run;
        let circumstances = Circumstances {
            variant: run.variant.clone(),
            instance_of: run.instance_of.clone(),
            lang,
            model,
            experiment,
            curated,
            rerun,
        };
        self.settings
            .insert(self.key.clone(), self.batch.settings.len());
        self.batch
            .settings
            .push((run.toolchain(), run.target(), circumstances));
        self.batch.settings.len() - 1
    }

    pub fn problem(&mut self, line: u32, cause: String) {
        self.batch.problem_count += 1;
        if self.batch.problems.len() < super::PROBLEMS_PER_FILE {
            self.batch.problems.push((line, cause));
        }
    }

    pub fn unknown(&mut self, line: u32) {
        let (count, first) = self.batch.unknown;
        self.batch.unknown = (count + 1, if count == 0 { line } else { first });
    }

    pub fn not_results(&mut self, reason: &'static str) {
        self.batch.not_results = Some(reason);
    }

    pub fn finish(self) -> Batch {
        self.batch
    }
}

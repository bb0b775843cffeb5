//! What the index keeps of one run.

use super::{CellId, ConditionsId, ProgramId, Records, SignatureId, ToolchainId, VariantId};
use crate::model::{Lang, Model, Origin, Outcome, RunTime};
use std::{hash::BuildHasher, num::NonZeroU32};

/// What the index keeps of one run.
#[derive(Clone, Copy)]
pub struct Record {
    pub program: ProgramId,
    pub conditions: ConditionsId,
    pub source_hash: SourceHash,
    pub time: Option<RunTime>,
    pub(super) verdict: PackedOutcome,
    /// Among all the records.
    pub(super) position: u32,
}

impl Record {
    pub fn signature(&self) -> Option<SignatureId> {
        match self.verdict {
            PackedOutcome::PASS | PackedOutcome::BUILT | PackedOutcome::NONE => None,
            PackedOutcome { packed } => Some(SignatureId::new(
                (packed - PackedOutcome::FIRST_SIGNATURE) as usize,
            )),
        }
    }

    pub fn passed(&self) -> bool {
        self.verdict == PackedOutcome::PASS
    }

    /// Whether it has no verdict, but is known to build.
    pub fn only_built(&self) -> bool {
        self.verdict == PackedOutcome::BUILT
    }
}

/// A pass, a mere build, no verdict, or a signature, as one small number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PackedOutcome {
    pub packed: u32,
}

impl PackedOutcome {
    pub const PASS: Self = Self { packed: 0 };
    pub const BUILT: Self = Self { packed: 1 };
    pub const NONE: Self = Self { packed: 2 };
    const FIRST_SIGNATURE: u32 = 3;
}

impl From<SignatureId> for PackedOutcome {
    fn from(signature: SignatureId) -> Self {
        Self {
            packed: Self::FIRST_SIGNATURE + signature.index() as u32,
        }
    }
}

/// The position of a record, if there is one.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct RecordLink {
    /// One more than the position.
    pub number: u32,
}

impl RecordLink {
    pub const NONE: Self = Self { number: 0 };

    pub fn to(record: &Record) -> Self {
        Self {
            number: record.position + 1,
        }
    }

    pub fn follow(self, records: &Records) -> Option<Record> {
        Some(records.get(self.number.checked_sub(1)? as usize))
    }
}

/// Whether a run belongs to the campaign itself or to its baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Current,
    Baseline,
}

/// All that a run shares with many others: everything but its program and its result.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Conditions {
    pub cell: CellId,
    /// The first toolchain of the same compiler, which stands for that compiler.
    pub compiler: ToolchainId,
    pub variant: VariantId,
    pub side: Side,
    pub attributes: RunAttributes,
}

impl Conditions {
    pub fn is_experiment(&self) -> bool {
        self.attributes.origin.is_experiment
    }

    pub fn is_rerun(&self) -> bool {
        self.attributes.origin.is_rerun
    }
}

/// What a run's conditions say beyond its cell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RunAttributes {
    pub variant: Option<String>,
    pub lang: Option<Lang>,
    pub model: Option<Model>,
    pub origin: Origin,
    /// The run is a failure that a successful build disproves.
    pub failed_to_build: bool,
}

/// A short digest of a row's `source_hash`. It tells the versions of one program apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceHash {
    /// None where the row has no hash.
    digest: Option<NonZeroU32>,
}

impl SourceHash {
    #[inline]
    pub fn of(hash: &str) -> Self {
        if hash.is_empty() {
            return Self::default();
        }

        let digest = foldhash::quality::FixedState::default().hash_one(hash.to_ascii_lowercase());
        Self {
            digest: NonZeroU32::new(digest as u32 | 1),
        }
    }

    pub(super) fn number(self) -> u32 {
        self.digest.map_or(0, NonZeroU32::get)
    }

    pub(super) fn from_number(number: u32) -> Self {
        Self {
            digest: NonZeroU32::new(number),
        }
    }

    pub fn is_known(self) -> bool {
        self.digest.is_some()
    }

    /// Whether nothing shows that these are two versions.
    pub fn may_be(self, other: Self) -> bool {
        self == other || !self.is_known() || !other.is_known()
    }
}

/// Runs by how they ended.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, derive_more::AddAssign)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub environment: usize,
    pub no_verdict: usize,
    /// Those of `no_verdict` that are known to build.
    pub built: usize,
}

impl Counts {
    pub(super) fn add(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Pass => self.passed += 1,
            Outcome::NoVerdict => self.no_verdict += 1,
            Outcome::Environment => self.environment += 1,
            _ => self.failed += 1,
        }
    }

    /// The percentage of the runs with a verdict, rounded down so that 100 means all.
    pub fn pass_rate(self) -> Option<usize> {
        (self.passed * 100).checked_div(self.passed + self.failed)
    }

    pub fn total(&self) -> usize {
        self.passed + self.failed + self.environment + self.no_verdict
    }
}

//! A copy of what the index knows that bears on diagnoses. With it, the slow part of the work needs
//! no hold on the campaign.

use super::WantedRun;
use crate::{
    findings::{Finding, Proposals, Triage},
    index::{
        CellId, ProgramId, Record, RunKey, Side, SourceHash, TargetId, ToolchainId, VariantId,
    },
    model::{Lang, Outcome, Toolchain, Variation},
};
use foldhash::{HashMap, HashSet, fast::RandomState};
use indexmap::IndexMap;
use std::sync::Arc;

/// What a diagnosis is gathered for, which decides how many programs are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Findings,
    /// The feature table needs the source of every program.
    AllPrograms,
}

/// A copy of all that the index knows about the findings and programs that are to be diagnosed.
#[derive(Default)]
pub struct DiagnosisInput {
    pub(super) findings: Vec<FindingRuns>,
    pub(super) programs: IndexMap<ProgramId, ProgramRuns, RandomState>,
    pub(super) toolchains: HashMap<ToolchainId, Toolchain>,
    /// Both in the order of a matrix, and only for `Scope::AllPrograms`. Targets have their labels.
    pub(super) toolchain_order: Vec<ToolchainId>,
    pub(super) targets: IndexMap<TargetId, String>,

    /// What has to be read before the evidence is complete.
    pub questions: Vec<WantedRun>,
    /// The runs whose clues are needed, whether or not they have been read.
    pub(super) wanted: HashSet<RunKey>,
}

impl DiagnosisInput {
    /// The keys of the findings of which some programs were left for later, and that have no
    /// objection yet. One of those programs may have it.
    pub fn undecided_findings(&self, proposals: &Proposals) -> HashSet<String> {
        let cut_short = self.findings.iter().filter(|runs| runs.is_cut_short);
        cut_short
            .map(|runs| runs.finding.key())
            .filter(|&key| !proposals[key].is_objection)
            .map(String::from)
            .collect()
    }
}

/// A finding, with those of its failures that are looked into.
pub(super) struct FindingRuns {
    pub finding: Arc<Finding>,
    pub programs: Vec<ProgramId>,
    /// By the names of their programs. Those of a failure that explains itself are only a sample.
    pub cases: Vec<CaseRuns>,
    /// It has further programs that could change its diagnosis.
    pub is_cut_short: bool,
}

/// One program's failures with one toolchain.
pub(super) struct CaseRuns {
    pub program: ProgramId,
    pub toolchain: ToolchainId,
    /// The first is the one that is read.
    pub failures: Vec<RunResult>,
}

/// A program, with all its runs.
pub(super) struct ProgramRuns {
    pub name: String,
    pub short_name: String,
    pub lang: Option<Lang>,
    pub results: Vec<RunResult>,
    pub has_working_control: bool,
}

/// How one run ended, and under which conditions.
#[derive(Clone)]
pub(super) struct RunResult {
    pub key: RunKey,
    pub cell: CellId,
    pub side: Side,
    pub outcome: Outcome,
    pub variant: VariantId,
    pub source_hash: SourceHash,
    pub experiment: Option<Variation>,
    pub is_on_host: bool,
    pub is_rerun: bool,
    pub has_built: bool,
    pub finding: Option<Arc<Finding>>,
}

impl RunResult {
    pub fn of(record: &Record, triage: &Triage) -> Self {
        let index = &triage.index;
        let conditions = index.conditions(record);
        let outcome = index.outcome(record);

        let mut experiment = None;
        if conditions.is_experiment() {
            let variation = conditions
                .attributes
                .variant
                .as_ref()
                .and_then(|word| word.parse().ok());
            experiment = Some(variation.unwrap_or(Variation::Edited));
        }

        Self {
            key: index.key_of(record),
            cell: conditions.cell,
            side: conditions.side,
            outcome,
            variant: conditions.variant,
            source_hash: record.source_hash,
            experiment,
            is_on_host: index.labels.target(conditions.cell.target).is_host(),
            is_rerun: conditions.is_rerun(),
            finding: triage.finding_of(record).cloned(),
            has_built: record.only_built()
                || (outcome.is_decided() && !index.failed_to_build(record)),
        }
    }

    /// Whether the program passed as it is. A pass in an experiment, such as at `-O0`, does not count.
    pub fn is_pass(&self) -> bool {
        self.outcome == Outcome::Pass && self.experiment.is_none()
    }

    /// Whether the program failed as it is. A failure in an experiment does not count.
    pub fn is_failure(&self) -> bool {
        self.outcome.is_failure() && self.experiment.is_none()
    }
}

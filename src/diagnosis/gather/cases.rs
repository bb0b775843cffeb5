//! Chooses the failures of each finding that are looked into.

use super::Gatherer;
use crate::{
    diagnosis::input::{CaseRuns, FindingRuns, RunResult, Scope},
    findings::Finding,
    index::{ProgramId, Record, ToolchainId},
    model::Outcome,
    parallel,
};
use foldhash::HashMap;
use itertools::Itertools;
use parking_lot::Mutex;
use std::sync::Arc;

/// Some failures explain themselves, whatever their programs are. So many cases of such a finding are
/// enough to find its family.
const SAMPLE: usize = 40;

/// The same, while no source has been found, so that its programs can tell only their names.
const SAMPLE_OF_NAMES: usize = 4;

/// At first, only so many cases of a finding are looked into. One objection among them is enough to
/// keep it in review, and a fuzzer may give it a hundred thousand.
const FIRST_CASES: usize = 300;

/// Gathers the cases of findings.
pub struct CaseGatherer<'a> {
    gatherer: &'a Gatherer<'a>,
    /// A program may have thousands of findings, so its failures are sorted out only once.
    failures: Mutex<HashMap<ProgramId, Arc<[Failure<'a>]>>>,
}

struct Failure<'a> {
    finding_id: &'a str,
    record: Record,
}

impl<'a> CaseGatherer<'a> {
    pub fn new(gatherer: &'a Gatherer<'a>) -> Self {
        Self {
            gatherer,
            failures: Mutex::default(),
        }
    }

    pub fn all_findings(&self) -> Vec<FindingRuns> {
        let findings = self.gatherer.triage.findings.failures().collect_vec();
        parallel::map(&findings, |finding| self.finding(finding))
    }

    fn finding(&self, finding: &Arc<Finding>) -> FindingRuns {
        let triage = self.gatherer.triage;
        let index = &triage.index;
        let sample_size = self.sample_size(finding);
        let compilers = triage.failing_compilers(finding);

        let mut programs = triage.programs_of(finding).collect_vec();
        programs.sort_by_cached_key(|&id| index.programs.name(id));

        let may_cut_short = self.gatherer.scope == Scope::Findings
            && !self.gatherer.undecided.contains(finding.key());
        let mut is_cut_short = false;

        let mut cases = Vec::new();
        for &program in &programs {
            // Its experiments may say where the fault lies.
            if index.has_experiments(program) {
                self.add_cases(finding, program, &mut cases);
                continue;
            }

            let may_object =
                || finding.outcome != Outcome::Ice && self.passes_too(finding, &compilers, program);
            if is_cut_short || (cases.len() >= sample_size && !may_object()) {
                continue;
            }

            is_cut_short = may_cut_short && cases.len() >= FIRST_CASES;
            if !is_cut_short {
                self.add_cases(finding, program, &mut cases);
            }
        }

        FindingRuns {
            finding: finding.clone(),
            programs,
            cases,
            is_cut_short,
        }
    }

    /// A crash is a bug, and what a compiler calls unsupported is not implemented. Of any other
    /// finding, every case may matter.
    fn sample_size(&self, finding: &Finding) -> usize {
        match finding.outcome {
            Outcome::Unsupported if self.gatherer.scope == Scope::AllPrograms => usize::MAX,
            Outcome::Ice | Outcome::Unsupported if self.gatherer.reads_all => SAMPLE,
            Outcome::Ice | Outcome::Unsupported => SAMPLE_OF_NAMES,
            _ => usize::MAX,
        }
    }

    /// Whether a compiler that shows the finding on the program also passes it, with whatever release.
    /// That is all that can speak against a compiler's own word that it lacks something.
    /// `compilers` are those that show the finding on any program.
    fn passes_too(&self, finding: &Finding, compilers: &[ToolchainId], program: ProgramId) -> bool {
        let triage = self.gatherer.triage;
        let may_have_passed = |&compiler| triage.index.programs.may_have_passed(program, compiler);
        if !compilers.iter().any(may_have_passed) {
            return false;
        }

        let mut passing = Vec::new();
        let mut failing = Vec::new();
        for record in triage.index.telling_records(program) {
            let compiler = triage.index.conditions(&record).compiler;
            if record.passed() {
                passing.push(compiler);
            } else if !failing.contains(&compiler) && triage.is_failure_of(finding, &record) {
                failing.push(compiler);
            }
        }
        failing.iter().any(|compiler| passing.contains(compiler))
    }

    /// Adds one case for each toolchain with which the program shows the finding.
    fn add_cases(&self, finding: &Finding, program: ProgramId, cases: &mut Vec<CaseRuns>) {
        let triage = self.gatherer.triage;
        let index = &triage.index;
        let toolchain_of = |record: &Record| index.conditions(record).cell.toolchain;

        let mut failures = self.failures_of(finding, program);
        failures.sort_by_key(toolchain_of);

        for records in failures.chunk_by(|a, b| toolchain_of(a) == toolchain_of(b)) {
            let mut failures = records
                .iter()
                .map(|record| RunResult::of(record, triage))
                .collect_vec();
            let gpu_of = |run: &RunResult| &index.labels.target(run.cell.target).gpu;
            failures.sort_by_key(|run| (run.is_on_host, run.is_rerun, gpu_of(run)));

            cases.push(CaseRuns {
                program,
                toolchain: toolchain_of(&records[0]),
                failures,
            });
        }
    }

    fn failures_of(&self, finding: &Finding, program: ProgramId) -> Vec<Record> {
        let all = self.all_failures(program);
        let start = all.partition_point(|failure| *failure.finding_id < *finding.id);

        let own = all[start..]
            .iter()
            .take_while(|failure| failure.finding_id == finding.id);
        own.map(|failure| failure.record)
            .filter(|record| self.gatherer.triage.is_failure_of(finding, record))
            .collect()
    }

    /// In the order of their findings' ids.
    fn all_failures(&self, program: ProgramId) -> Arc<[Failure<'a>]> {
        if let Some(known) = self.failures.lock().get(&program) {
            return known.clone();
        }

        let mut failures = Vec::new();
        for record in self.gatherer.triage.index.telling_records(program) {
            if let Some(finding) = self.gatherer.triage.finding_of(&record) {
                failures.push(Failure {
                    finding_id: &finding.id,
                    record,
                });
            }
        }
        failures.sort_by_key(|failure| failure.finding_id);

        let failures: Arc<[Failure]> = failures.into();
        self.failures.lock().insert(program, failures.clone());
        failures
    }
}

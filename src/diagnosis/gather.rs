//! Fills a `DiagnosisInput` from the index. Every failure that can bear on a diagnosis is in it.

use super::{
    Evidence, Knowledge, WantedRun,
    evidence::StudiedProgram,
    history::RUNS_OF_A_KIND,
    input::{CaseRuns, DiagnosisInput, FindingRuns, ProgramRuns, RunResult, Scope},
    releases::ReleaseOrder,
    usage::Usage,
};
use crate::{
    findings,
    findings::{Finding, Triage},
    index::{ProgramId, Record, RunKey, ToolchainId},
    model::{Lang, Outcome},
};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use std::sync::Arc;

/// Some failures explain themselves, whatever their programs are. So many cases of such a finding are
/// enough to find its family.
const SAMPLE: usize = 40;

/// The same, while no source has been found, so that its programs can tell only their names.
const SAMPLE_OF_NAMES: usize = 4;

/// A program with more runs than this keeps only so many of each kind. Each of its findings goes
/// through them, and it may have thousands of findings.
const MOST_RESULTS: usize = 400;

struct Gatherer<'a> {
    triage: &'a Triage,
    knowledge: &'a Knowledge,
    evidence: &'a mut Evidence,
    input: DiagnosisInput,
    scope: Scope,
    releases: ReleaseOrder,
    /// Whether the programs that pass are read too.
    reads_all: bool,
    /// The runs whose clues will be needed.
    wanted: HashSet<RunKey>,
    examined: HashMap<ProgramId, ExaminedProgram<'a>>,
}

/// The runs of a program that some finding has a case of.
struct ExaminedProgram<'a> {
    records: Vec<Record>,
    /// In the order of their findings' ids.
    failures: Vec<Failure<'a>>,
}

struct Failure<'a> {
    finding_id: &'a str,
    record: Record,
}

impl<'a> ExaminedProgram<'a> {
    fn new(records: Vec<Record>, triage: &'a Triage) -> Self {
        let mut failures = Vec::new();
        for &record in &records {
            if let Some(finding) = triage.finding_of(&record) {
                failures.push(Failure { finding_id: &finding.id, record });
            }
        }

        failures.sort_by_key(|failure| failure.finding_id);
        Self { records, failures }
    }

    fn failures_of(&self, finding: &Finding) -> impl Iterator<Item = Record> {
        let start = self.failures.partition_point(|failure| *failure.finding_id < *finding.id);
        let from_there = self.failures[start..].iter();
        from_there.take_while(|failure| failure.finding_id == finding.id).map(|failure| failure.record)
    }
}

impl DiagnosisInput {
    pub fn gather(
        triage: &Triage,
        knowledge: &Knowledge,
        evidence: &mut Evidence,
        scope: Scope,
    ) -> Self {
        let reads_all = scope == Scope::AllPrograms || evidence.knows_some_programs;
        let mut gatherer = Gatherer {
            triage,
            scope,
            releases: ReleaseOrder::of(&triage.index),
            reads_all,
            knowledge,
            evidence,
            input: Self::default(),
            wanted: HashSet::default(),

            examined: HashMap::default(),
        };

        for finding in triage.findings.failures() {
            gatherer.add_finding(finding);
        }

        let examined = gatherer
            .input
            .findings
            .iter()
            .flat_map(|finding| &finding.cases);
        for program in examined.map(|case| case.program).unique().collect_vec() {
            gatherer.add_program(program, Depth::Source);
        }

        // Where no source has been found so far, looking for thousands more would be in vain.
        let depth = if reads_all {
            Depth::Source
        } else {
            Depth::Name
        };
        let programs = &triage.index.programs;
        for program in programs.ids() {
            gatherer.add_program(program, depth);
        }
        if scope == Scope::AllPrograms {
            gatherer.input.add_axes(triage);
        }

        let evidence = gatherer.evidence;

        // What the feature table has read stays until the table is made again.
        evidence.serves_table |= scope == Scope::AllPrograms;
        if scope == Scope::AllPrograms || !evidence.serves_table {
            evidence
                .clues
                .retain(|key, _| gatherer.wanted.contains(key));
        }
        gatherer.input
    }

    fn add_axes(&mut self, triage: &Triage) {
        let overview = findings::overview(triage);
        let labels = &triage.index.labels;

        for toolchain in &overview.toolchains {
            self.toolchain_order.extend(labels.toolchain_id(toolchain));
        }
        for column in overview.columns {
            if let Some(id) = labels.target_id(&column.target) {
                self.targets.insert(id, column.label);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Name,
    Source,
}

impl<'a> Gatherer<'a> {
    fn telling_records(&mut self, program: ProgramId) -> Vec<Record> {
        let histories = &mut self.evidence.histories;
        histories.telling_records(&self.triage.index, &self.releases, program)
    }

    fn failures_of(&mut self, finding: &Finding, program: ProgramId) -> Vec<Record> {
        let triage = self.triage;
        let examined = self.examined.entry(program).or_insert_with(|| {
            let histories = &mut self.evidence.histories;
            let records = histories.telling_records(&triage.index, &self.releases, program);
            ExaminedProgram::new(records, triage)
        });

        let failures = examined.failures_of(finding);
        failures.filter(|record| triage.is_failure_of(finding, record)).collect()
    }

    /// A crash is a bug, and what a compiler calls unsupported is not implemented. Of any other
    /// finding, every case is looked into.
    fn sample_size(&self, finding: &Finding) -> usize {
        match finding.outcome {
            Outcome::Unsupported if self.scope == Scope::AllPrograms => usize::MAX,
            Outcome::Ice | Outcome::Unsupported if self.reads_all => SAMPLE,
            Outcome::Ice | Outcome::Unsupported => SAMPLE_OF_NAMES,
            _ => usize::MAX,
        }
    }

    /// Whether a compiler that shows the finding on the program also passes it, with whatever release.
    /// That is all that can speak against a compiler's own word that it lacks something.
    fn passes_too(
        &mut self,
        finding: &Finding,
        compilers: &[ToolchainId],
        program: ProgramId,
    ) -> bool {
        let index = &self.triage.index;
        let may_have_passed = |&compiler| index.programs.may_have_passed(program, compiler);
        if !compilers.iter().any(may_have_passed) {
            return false;
        }

        let mut passing = Vec::new();
        let mut failing = Vec::new();

        for record in self.telling_records(program) {
            let compiler = index.conditions(&record).compiler;
            if record.passed() && !passing.contains(&compiler) {
                passing.push(compiler);
            } else if record.signature().is_some()
                && !failing.contains(&compiler)
                && self.triage.is_failure_of(finding, &record)
            {
                failing.push(compiler);
            }
        }
        failing.iter().any(|compiler| passing.contains(compiler))
    }

    fn add_finding(&mut self, finding: &Arc<Finding>) {
        let index = &self.triage.index;

        let mut cases = Vec::new();
        let sample_size = self.sample_size(finding);
        let compilers = self.triage.failing_compilers(finding);

        let programs = self
            .triage
            .programs_of(finding)
            .sorted_by_key(|&id| index.programs.name(id))
            .collect_vec();
        for &program in &programs {
            // A sample always has the programs whose experiments may say where the fault lies.
            let has_sample = cases.len() >= sample_size && !index.has_experiments(program);
            if has_sample
                && (finding.outcome == Outcome::Ice
                    || !self.passes_too(finding, &compilers, program))
            {
                continue;
            }

            let mut failures = self.failures_of(finding, program);
            failures.sort_by_key(|record| index.conditions(record).cell.toolchain);

            for records in failures.chunk_by(|a, b| {
                index.conditions(a).cell.toolchain == index.conditions(b).cell.toolchain
            }) {
                let toolchain = index.conditions(&records[0]).cell.toolchain;

                let mut failures = records
                    .iter()
                    .map(|record| RunResult::of(record, self.triage))
                    .collect_vec();
                let gpu_of = |run: &RunResult| &index.labels.target(run.cell.target).gpu;
                failures.sort_by_key(|run| (run.is_on_host, run.is_rerun, gpu_of(run)));

                self.wanted.insert(failures[0].key);
                cases.push(CaseRuns {
                    program,
                    toolchain,
                    failures,
                });
            }
        }

        self.input.findings.push(FindingRuns {
            finding: finding.clone(),
            programs,
            cases,
        });
    }

    fn add_program(&mut self, program: ProgramId, depth: Depth) {
        if self.input.programs.contains_key(&program) {
            return;
        }

        let index = &self.triage.index;
        let name = index.programs.name(program);
        if depth == Depth::Name {
            // A name that suggests no feature bears on no other program.
            let may_have_feature = match self.evidence.programs.get(&program) {
                Some(studied) => studied.usage.features().next().is_some(),
                None => self.knowledge.catalog.may_be_named_in(name),
            };
            if !may_have_feature {
                return;
            }
        }

        // The feature table has a column for each toolchain.
        let records = match (self.scope, self.examined.remove(&program)) {
(Scope::AllPrograms, _) => index.records_of(program).collect(),
(Scope::Findings, Some(examined)) => examined.records,
(Scope::Findings, None) => self.telling_records(program),
};

        let attributes = || {
            records
                .iter()
                .map(|record| &index.conditions(record).attributes)
        };
        let lang = attributes()
            .find_map(|own| own.lang)
            .or(Lang::of_file(name));
        let model = attributes().find_map(|own| own.model);

        let studied = self
            .evidence
            .programs
            .entry(program)
            .or_insert_with(|| StudiedProgram {
                usage: Usage::of_name(&self.knowledge.catalog, name, model),
                read_from: None,
            });

        if depth == Depth::Name && studied.usage.features().next().is_none() {
            return;
        }

        let mut results = records
            .iter()
            .map(|record| RunResult::of(record, self.triage))
            .collect_vec();
        for result in &results {
            let toolchain = result.cell.toolchain;
            self.input
                .toolchains
                .entry(toolchain)
                .or_insert_with(|| index.labels.toolchain(toolchain).clone());
        }

        if depth == Depth::Source {
            self.ask_about(program, &records, &results);
        }

        if results.len() > MOST_RESULTS {
            thin_out(&mut results);
        }

        let controls = index.programs.controls_of(program).iter();
        let has_working_control = controls
            .flat_map(|&control| index.records_of(control))
            .any(|record| record.passed() || record.only_built());

        let short_name = index.programs.short_name(program).into();
        self.input.programs.insert(
            program,
            ProgramRuns {
                name: name.into(),
                short_name,
                lang,
                results,
                has_working_control,
            },
        );
    }

    /// `results` are those of `records`.
    fn ask_about(&mut self, program: ProgramId, records: &[Record], results: &[RunResult]) {
        let experiments = results.iter().filter(|run| run.experiment.is_some());
        self.wanted.extend(experiments.map(|run| run.key));

        // A pass shows that a feature works only if its build did not say that it ignores it.
        if self.reads_all {
            let passes = results.iter().filter(|run| run.is_pass());
            let passes = passes.unique_by(|run| run.cell.toolchain);
            self.wanted.extend(passes.map(|run| run.key));
        }

        let read_from = self.evidence.programs[&program].read_from;
        let mut lead = None;
        if !results.iter().any(|run| Some(run.key) == read_from) {
            let ordinary = results.iter().filter(|run| run.experiment.is_none());
            lead = ordinary
                .min_by_key(|run| (run.side, run.is_rerun, !self.wanted.contains(&run.key)))
                .map(|run| run.key);
        }

        for (record, result) in records.iter().zip(results) {
            let leads_to_source = lead == Some(result.key);
            let is_unread =
                self.wanted.contains(&result.key) && !self.evidence.clues.contains_key(&result.key);

            if leads_to_source || is_unread {
                self.input.questions.push(WantedRun {
                    run: self.triage.run_ref(record),
                    program: leads_to_source.then_some(program),
                });
            }
        }
    }
}

fn thin_out(results: &mut Vec<RunResult>) {
    let mut counts = HashMap::<_, usize>::default();
    results.retain(|run| {
        let version = (run.variant, run.source_hash);
        let diagnosis = run.finding.as_ref().map(|finding| finding.diagnosis());
        let kind = (
            run.cell,
            run.side,
            run.outcome,
            diagnosis,
            version,
            run.is_rerun,
            run.has_built,
        );
        let count = counts.entry(kind).or_default();
        *count += 1;
        *count <= RUNS_OF_A_KIND || run.experiment.is_some()
    });
}

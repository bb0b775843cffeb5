//! Gathers one program's runs, and says which of them have to be read.

use super::Gatherer;
use crate::{
    diagnosis::{
        WantedRun,
        evidence::StudiedProgram,
        input::{ProgramRuns, RunResult, Scope},
        usage::Usage,
    },
    index::{ProgramId, RUNS_OF_A_KIND, Record, RunKey},
    model::Lang,
};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

/// A program with more runs than this keeps only so many of each kind. Each of its findings goes
/// through them, and it may have thousands of findings.
const MOST_RESULTS: usize = 400;

/// How closely a program is looked at.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Name,
    Source,
}

/// All that one program adds to a `DiagnosisInput`.
pub struct GatheredProgram {
    pub id: ProgramId,
    pub runs: ProgramRuns,
    /// What its name tells, if the evidence has nothing on it yet.
    pub newly_studied: Option<StudiedProgram>,
    /// The runs whose clues will be needed, beside those of its cases.
    pub wanted: Vec<RunKey>,
    pub questions: Vec<WantedRun>,
}

impl Gatherer<'_> {
    /// None for a program that bears on no other. `of_cases` are the runs that are read for cases.
    pub(super) fn program(
        &self,
        program: ProgramId,
        depth: Depth,
        of_cases: &HashSet<RunKey>,
    ) -> Option<GatheredProgram> {
        let index = &self.triage.index;
        let catalog = &self.knowledge.catalog;
        let name = index.programs.name(program);

        let studied = self.evidence.programs.get(&program);
        if depth == Depth::Name && studied.is_none() && !catalog.may_be_named_in(name) {
            return None;
        }

        // The feature table has a column for each toolchain.
        let records = match self.scope {
            Scope::Findings => index.telling_records(program),
            Scope::AllPrograms => index.records_of(program).collect(),
        };
        let attributes = || {
            records
                .iter()
                .map(|record| &index.conditions(record).attributes)
        };

        let newly_studied = studied.is_none().then(|| StudiedProgram {
            usage: Usage::of_name(catalog, name, attributes().find_map(|stated| stated.model)),
            read_from: None,
        });
        let usage = &studied.or(newly_studied.as_ref())?.usage;
        if depth == Depth::Name && usage.features().next().is_none() {
            return None;
        }

        let runs = ProgramRuns {
            name: name.into(),
            short_name: index.programs.short_name(program).into(),
            lang: attributes()
                .find_map(|stated| stated.lang)
                .or(Lang::of_file(name)),
            results: records
                .iter()
                .map(|record| RunResult::of(record, self.triage))
                .collect(),
            has_working_control: self.has_working_control(program),
        };
        let mut gathered = GatheredProgram {
            id: program,
            runs,
            newly_studied,
            wanted: Vec::new(),
            questions: Vec::new(),
        };

        if depth == Depth::Source {
            gathered.wanted = self.wanted_among(&gathered.runs.results);
            gathered.questions = self.questions_about(&gathered, &records, of_cases);
        }
        if gathered.runs.results.len() > MOST_RESULTS {
            thin_out(&mut gathered.runs.results);
        }
        Some(gathered)
    }

    fn has_working_control(&self, program: ProgramId) -> bool {
        let controls = self.triage.index.programs.controls_of(program).iter();
        controls
            .flat_map(|&control| self.triage.index.records_of(control))
            .any(|record| record.passed() || record.only_built())
    }

    fn wanted_among(&self, results: &[RunResult]) -> Vec<RunKey> {
        let experiments = results.iter().filter(|run| run.experiment.is_some());
        let mut wanted = experiments.map(|run| run.key).collect_vec();

        // A pass shows that a feature works only if its build did not say that it ignores it.
        if self.reads_all {
            let passes = results.iter().filter(|run| run.is_pass());
            let passes = passes.unique_by(|run| run.cell.toolchain);
            wanted.extend(passes.map(|run| run.key));
        }
        wanted
    }

    /// The program's results are those of `records`.
    fn questions_about(
        &self,
        program: &GatheredProgram,
        records: &[Record],
        of_cases: &HashSet<RunKey>,
    ) -> Vec<WantedRun> {
        let results = &program.runs.results;
        let also_wanted: HashSet<&RunKey> = program.wanted.iter().collect();
        let is_wanted =
            |run: &RunResult| of_cases.contains(&run.key) || also_wanted.contains(&run.key);

        let studied = self.evidence.programs.get(&program.id);
        let read_from = studied.and_then(|studied| studied.read_from);
        let mut lead = None;
        if !results.iter().any(|run| Some(run.key) == read_from) {
            let ordinary = results.iter().filter(|run| run.experiment.is_none());
            lead = ordinary
                .min_by_key(|run| (run.side, run.is_rerun, !is_wanted(run)))
                .map(|run| run.key);
        }

        let mut questions = Vec::new();
        for (record, result) in records.iter().zip(results) {
            let leads_to_source = lead == Some(result.key);
            let is_unread = is_wanted(result) && !self.evidence.clues.contains_key(&result.key);

            if leads_to_source || is_unread {
                questions.push(WantedRun {
                    run: self.triage.run_ref(record),
                    program: leads_to_source.then_some(program.id),
                });
            }
        }
        questions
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

//! Fills a `DiagnosisInput` from the index. It has every failure that can bear on a diagnosis,
//! except those of a very large finding that are left for later.

mod cases;
mod programs;

use super::{
    Evidence, Knowledge,
    input::{DiagnosisInput, Scope},
};
use crate::{
    findings::{self, Triage},
    index::{ProgramId, RunKey},
    parallel,
};
use cases::CaseGatherer;
use foldhash::HashSet;
use itertools::Itertools;
use programs::{Depth, GatheredProgram};

/// What both steps draw on: that for the findings, and that for the programs.
struct Gatherer<'a> {
    triage: &'a Triage,
    knowledge: &'a Knowledge,
    evidence: &'a Evidence,
    scope: Scope,

    /// Whether the programs that pass are read too.
    reads_all: bool,
    undecided: &'a HashSet<String>,
}

impl DiagnosisInput {
    /// `undecided` has the keys of the findings that are looked into however many programs they have.
    pub fn gather(
        triage: &Triage,
        knowledge: &Knowledge,
        evidence: &mut Evidence,
        scope: Scope,
        undecided: &HashSet<String>,
    ) -> Self {
        let gatherer = Gatherer {
            triage,
            knowledge,
            evidence,
            scope,
            undecided,
            reads_all: scope == Scope::AllPrograms || evidence.knows_some_programs,
        };
        let mut input = Self {
            findings: CaseGatherer::new(&gatherer).all_findings(),
            ..Self::default()
        };

        let cases = || input.findings.iter().flat_map(|finding| &finding.cases);
        let mut wanted: HashSet<RunKey> = cases().map(|case| case.failures[0].key).collect();
        let examined = cases().map(|case| case.program).unique().collect_vec();

        for program in gatherer.all_programs(&examined, &wanted) {
            wanted.extend(&program.wanted);
            input.add_program(program, triage, evidence);
        }
        if scope == Scope::AllPrograms {
            input.add_axes(triage);
        }

        input.wanted = wanted;
        input
    }

    fn add_program(&mut self, program: GatheredProgram, triage: &Triage, evidence: &mut Evidence) {
        if let Some(studied) = program.newly_studied {
            evidence.programs.insert(program.id, studied);
        }

        for result in &program.runs.results {
            let toolchain = result.cell.toolchain;
            self.toolchains
                .entry(toolchain)
                .or_insert_with(|| triage.index.labels.toolchain(toolchain).clone());
        }
        self.programs.insert(program.id, program.runs);
        self.questions.extend(program.questions);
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

impl Gatherer<'_> {
    /// The programs that have cases, and then all others that may bear on those.
    /// `of_cases` are the runs that are read for the cases.
    fn all_programs(
        &self,
        examined: &[ProgramId],
        of_cases: &HashSet<RunKey>,
    ) -> Vec<GatheredProgram> {
        // Where no source has been found so far, looking for thousands more would be in vain.
        let depth_of_others = if self.reads_all {
            Depth::Source
        } else {
            Depth::Name
        };

        let is_examined: HashSet<&ProgramId> = examined.iter().collect();
        let mut others = self.triage.index.programs.ids().collect_vec();
        others.retain(|program| !is_examined.contains(program));

        let gather = |programs: &[ProgramId], depth| {
            parallel::filter_map(programs, |&program| self.program(program, depth, of_cases))
        };
        let mut gathered = gather(examined, Depth::Source);
        gathered.extend(gather(&others, depth_of_others));
        gathered
    }
}

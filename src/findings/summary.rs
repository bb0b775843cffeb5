//! All that the index knows about one finding, and which of its runs are worth reading.

use super::{
    Duplicate, Finding, Focus, HistoryEntry, Matrix, Timeline, Triage,
    duplicates::likely_duplicates, family_members, history, mark_resolution, matrix,
};
use crate::{
    index::{ConditionsId, ProgramId, Record, RunRef, Side, SignatureId},
    model::Legality,
    text::OrEmpty,
};
use foldhash::HashSet;
use itertools::Itertools;
use std::sync::Arc;

// Past these limits, a person steps into one program to see the rest.

/// The programs that a summary names.
const LISTED_PROGRAMS: usize = 2000;
/// The programs of which one failing run is read, so that the smallest can represent the finding.
const CANDIDATE_PROGRAMS: usize = 60;
/// The programs of which every run is read, and the most runs of each.
const WHOLE_PROGRAMS: usize = 12;
const RUNS_OF_A_PROGRAM: usize = 600;
/// The runs that are read because nothing like them has been.
const DISTINCT_RUNS: usize = 1000;

/// All that the index knows about one finding, and which of its runs are worth reading.
#[derive(Clone, Debug)]
pub struct FindingSummary {
    pub finding: Arc<Finding>,
    pub focus: Focus,
    pub matrix: Matrix,
    /// The same cells in the baseline, if there is one.
    pub baseline_matrix: Option<Matrix>,
    /// Each program, once for each of its variants.
    pub programs: Vec<ProgramVariant>,
    pub runs: Vec<ChosenRun>,
    /// Not every run is among `runs`.
    pub is_abridged: bool,
    pub timeline: Timeline,
    pub history: Vec<HistoryEntry>,
    pub duplicates: Vec<Duplicate>,
    /// The other findings of its family.
    pub relatives: Vec<Arc<Finding>>,
    /// The programs that make it a regression.
    pub regressed_programs: Vec<String>,
    /// The programs, its own and their controls, that may not be published.
    pub withheld: HashSet<String>,
}

/// One of a finding's programs, built with one set of flags.
#[derive(Clone, Debug)]
pub struct ProgramVariant {
    pub name: String,
    /// None if the program has only one.
    pub variant: Option<String>,
    pub legality: Legality,
}

impl ProgramVariant {
    pub fn focus(&self) -> Focus {
        Focus {
            program: Some(self.name.clone()),
            variant: self.variant.clone(),
        }
    }
}

/// A run that is worth reading for a finding.
#[derive(Clone, Debug)]
pub struct ChosenRun {
    pub reference: RunRef,
    pub role: RunRole,
}

/// What a run is to a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RunRole {
    Reproduces,
    /// Another run of one of its programs.
    Other,
    Control,
    Experiment,
}

impl RunRole {
    /// Whether it is a run of one of the finding's own programs, as they are.
    pub fn is_own(self) -> bool {
        matches!(self, Self::Reproduces | Self::Other)
    }
}

pub fn summarize(triage: &Triage, finding: &Arc<Finding>, focus: &Focus) -> FindingSummary {
    let programs = &triage.index.programs;
    let is_instance = |program| Some(program) != finding.reproducer;
    let listed = triage
        .grouping()
        .members(finding)
        .k_smallest_by_key(LISTED_PROGRAMS, |&program| {
            let is_unreduced = programs.original_of(program) == program;
            (is_instance(program), is_unreduced, programs.name(program))
        })
        .collect_vec();

    let chooser = RunChooser::choose(triage, finding, focus, &listed);
    let matrix_of = |side| matrix::build(triage, finding, focus, side);
    let mut duplicates = Vec::new();
    let mut relatives = Vec::new();
    if finding.outcome.is_failure() {
        duplicates = likely_duplicates(triage, finding);
        relatives = family_members(triage, finding.family_id());
        relatives.retain(|relative| relative.id != finding.id);
    }

    let mut withheld = HashSet::default();
    if !triage.marks.withheld.is_empty() {
        let members = triage.programs_of(finding).collect_vec();
        let controls = members
            .iter()
            .flat_map(|&program| programs.controls_of(program));
        let all = members
            .iter()
            .chain(controls)
            .filter(|&&program| triage.is_withheld(program));
        withheld.extend(all.map(|&program| programs.name(program).to_owned()));
    }

    FindingSummary {
        withheld,
        regressed_programs: triage
            .regressed_programs(finding)
            .into_iter()
            .map(Into::into)
            .collect(),
        finding: finding.clone(),
        focus: focus.clone(),
        matrix: matrix_of(Side::Current),
        baseline_matrix: triage.has_baseline().then(|| matrix_of(Side::Baseline)),
        programs: listed
            .iter()
            .flat_map(|&program| variants(triage, finding, program))
            .collect(),
        runs: chooser.chosen,
        is_abridged: chooser.is_abridged,
        timeline: triage.timeline(finding),
        history: history(triage, finding),
        duplicates,
        relatives,
    }
}

fn variants(triage: &Triage, finding: &Finding, program: ProgramId) -> Vec<ProgramVariant> {
    let index = &triage.index;
    let legality =
        mark_resolution::program_legality(&triage.marks, triage.grouping(), finding, program);
    let entry = |variant| ProgramVariant {
        name: index.programs.name(program).into(),
        variant,
        legality,
    };

    let labels = index
        .records_of(program)
        .map(|record| index.conditions(&record))
        .filter(|conditions| !conditions.is_experiment())
        .unique_by(|conditions| conditions.variant)
        .map(|conditions| conditions.attributes.variant.or_empty())
        .sorted()
        .collect_vec();
    if labels.len() < 2 {
        return vec![entry(None)];
    }
    labels
        .into_iter()
        .map(|label| entry(Some(label.into())))
        .collect()
}

/// Chooses every run of the first few programs, one failure of each of the next, and one example
/// of everything else that occurs.
struct RunChooser<'t> {
    triage: &'t Triage,
    finding: &'t Finding,
    focus: &'t Focus,
    seen: HashSet<RunKind>,
    chosen: Vec<ChosenRun>,
    is_abridged: bool,
}

/// Runs of one kind tell the same story, whichever program they are of.
#[derive(PartialEq, Eq, Hash)]
struct RunKind {
    conditions: ConditionsId,
    signature: Option<SignatureId>,
    passed: bool,
    role: RunRole,
}

impl<'t> RunChooser<'t> {
    fn choose(
        triage: &'t Triage,
        finding: &'t Finding,
        focus: &'t Focus,
        listed: &[ProgramId],
    ) -> Self {
        let mut chooser = Self {
            triage,
            finding,
            focus,
            seen: HashSet::default(),
            chosen: Vec::new(),
            is_abridged: false,
        };

        let focused = focus
            .program
            .as_ref()
            .and_then(|name| triage.index.programs.id(name));
        let mut programs = focused.map_or(listed.to_vec(), |program| vec![program]);
        if focus.program.is_none() {
            let listed: HashSet<_> = listed.iter().collect();
            let members = triage.grouping().members(finding);
            programs.extend(members.filter(|program| !listed.contains(program)));
        }
        for (rank, program) in programs.into_iter().enumerate() {
            chooser.choose_of_program(program, rank);
        }

        chooser.chosen.sort_by(|a, b| a.order().cmp(&b.order()));
        chooser
    }

    fn choose_of_program(&mut self, program: ProgramId, rank: usize) {
        let index = &self.triage.index;
        let is_candidate = rank < CANDIDATE_PROGRAMS;
        let controls = if is_candidate {
            index.programs.controls_of(program)
        } else {
            &[]
        };
        let records = itertools::chain([&program], controls).flat_map(|&id| index.records_of(id));

        let mut lacks_a_failure = is_candidate;
        for (number, record) in records.enumerate() {
            let Some(role) = self.role(&record, program) else {
                continue;
            };

            let is_new_kind = self.note_kind(&record, role);
            let is_first_failure = role == RunRole::Reproduces && lacks_a_failure;
            let is_of_whole_program = rank < WHOLE_PROGRAMS && number < RUNS_OF_A_PROGRAM;
            if is_first_failure {
                lacks_a_failure = false;
            }

            if is_new_kind || is_first_failure || is_of_whole_program || !role.is_own() {
                self.chosen.push(ChosenRun {
                    reference: self.triage.run_ref(&record),
                    role,
                });
            } else {
                self.is_abridged = true;
            }
        }
    }

    /// None for a run of a variant that is out of focus.
    fn role(&self, record: &Record, program: ProgramId) -> Option<RunRole> {
        let conditions = self.triage.index.conditions(record);

        if conditions.is_experiment() {
            Some(RunRole::Experiment)
        } else if record.program != program {
            Some(RunRole::Control)
        } else if !self.focus.has_variant_of(conditions) {
            None
        } else if self.triage.grouping().reproduces(self.finding, record) {
            Some(RunRole::Reproduces)
        } else {
            Some(RunRole::Other)
        }
    }

    /// Returns whether the run is the first of its kind, while there is room for such runs.
    fn note_kind(&mut self, record: &Record, role: RunRole) -> bool {
        let is_new = self.seen.insert(RunKind {
            conditions: record.conditions,
            signature: record.signature(),
            passed: record.passed(),
            role,
        });
        is_new && self.seen.len() < DISTINCT_RUNS
    }
}

impl ChosenRun {
    fn order(&self) -> impl Ord {
        let run = &self.reference;
        let in_file = (run.position.bytes.start, run.position.part);
        (self.role, run.side, &run.program, &run.file, in_file)
    }
}

/// What a mark is anchored to: one failing run for each program, compiler, signature and version
/// of the source.
pub fn anchor_runs(triage: &Triage, finding: &Finding, only_program: Option<&str>) -> Vec<RunRef> {
    let index = &triage.index;
    let mut runs = Vec::new();
    for program in triage.grouping().members(finding).sorted_unstable() {
        if only_program.is_some_and(|name| name != index.programs.name(program)) {
            continue;
        }

        // Original runs come first, because a rerun's hash is of our own making.
        let distinct = triage
            .grouping()
            .failures(finding, program)
            .sorted_by_key(|record| index.conditions(record).is_rerun())
            .unique_by(|record| {
                let compiler = index.conditions(record).compiler;
                (compiler, record.signature(), record.source_hash)
            });
        runs.extend(distinct.map(|record| triage.run_ref(&record)));
    }
    runs
}

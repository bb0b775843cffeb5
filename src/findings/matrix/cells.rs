//! Works out each cell of a finding's matrix from the runs of its programs.
//!
//! Runs are weighed against each other only within one variant and one version of one program. A
//! pass at `-O0`, or of an edited program, says nothing against a failure.

use super::{Axes, Cell, Focus, GridPosition, Matrix, ProgramCounts};
use crate::{
    findings::{
        Finding, Triage, curated,
        grouping::Grouping,
        timeline::{Course, DatedRun},
    },
    index::{CellId, Conditions, ProgramId, Record, Side, SourceHash, VariantId},
    model::{CellState, Outcome, RunTime, UnknownReason},
};
use foldhash::HashMap;
use itertools::Itertools;

pub fn build(triage: &Triage, finding: &Finding, focus: &Focus, side: Side) -> Matrix {
    let index = &triage.index;
    let curated = finding.curated_cells(focus, side);

    // The curators' cells count their own runs already.
    let counts = |conditions: &Conditions| {
        let is_counted_already = curated.is_some() && conditions.attributes.origin.is_curated;
        conditions.side == side
            && !conditions.is_experiment()
            && !is_counted_already
            && focus.has_variant_of(conditions)
    };
    let mut tallier = Tallier::new(triage.grouping(), finding);
    let programs = programs_in_focus(triage.grouping(), finding, focus);
    for &program in &programs {
        tallier.add_program(program, counts);
    }

    let tallies = tallier.by_cell;
    let used = finding
        .cells
        .iter()
        .chain(tallies.keys())
        .copied()
        .collect_vec();
    let axes = Axes::around(&used, finding.curated.as_deref(), index, &triage.layouts);

    let applying = triage.layouts.applying_to(finding, index);

    let mut cells = Vec::new();
    for position in axes.positions() {
        let id = axes.cell_at(position);
        let tally = tallies.get(&id).copied().unwrap_or_default();
        let mut cell = tally.into_cell(position);
        if cell.is_not_run() && !applying.contains(&id) {
            cell.state = CellState::NotApplicable;
            cell.reason = None;
        }

        let toolchain = index.labels.toolchain(id.toolchain);
        let target = index.labels.target(id.target);
        if let Some(theirs) = curated.and_then(|curated| curated.cell(toolchain, target)) {
            curated::combine_cells(&mut cell, tally.runs, theirs);
        }
        cells.push(cell);
    }

    Matrix {
        toolchains: axes.toolchain_labels(index),
        columns: axes.columns(index),
        cells,
        program_count: programs.len(),
    }
}

fn programs_in_focus(grouping: Grouping, finding: &Finding, focus: &Focus) -> Vec<ProgramId> {
    if let Some(name) = &focus.program {
        Vec::from_iter(grouping.index.programs.id(name))
    } else if let Some(reproducer) = finding.reproducer {
        vec![reproducer]
    } else {
        grouping.members(finding).sorted_unstable().collect()
    }
}

/// What some runs in one cell say. Of several, the first in this order decides the cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum CellEvidence {
    FailsSince(RunTime),
    Fails,
    Flaky,
    PassesSince(RunTime),
    FailsDifferently,
    FlakyDifferently,
    Correct,
    Builds,
    OnlyEditedPasses,
    OnlyOtherVariantPasses,
    Environment,
    NoVerdict,
    #[default]
    NotRun,
}

impl CellEvidence {
    fn state(self) -> CellState {
        match self {
            Self::Fails | Self::FailsSince(_) => CellState::Fails,
            Self::FailsDifferently => CellState::FailsDifferently,
            Self::Correct => CellState::Correct,
            _ => CellState::Unknown,
        }
    }

    fn reason(self) -> Option<UnknownReason> {
        match self {
            Self::Fails | Self::FailsSince(_) | Self::FailsDifferently | Self::Correct => None,
            Self::PassesSince(time) => Some(UnknownReason::PassesSince(time)),
            Self::Flaky | Self::FlakyDifferently => Some(UnknownReason::RunsDisagree),
            Self::Builds => Some(UnknownReason::Builds),
            Self::OnlyEditedPasses => Some(UnknownReason::OnlyEditedPasses),
            Self::OnlyOtherVariantPasses => Some(UnknownReason::OnlyOtherVariantPasses),
            Self::Environment => Some(UnknownReason::Environment),
            Self::NoVerdict => Some(UnknownReason::NoVerdict),
            Self::NotRun => Some(UnknownReason::NotRun),
        }
    }

    /// Whether the runs behind it go into the cell's "n of m".
    fn is_evidence(self) -> bool {
        self <= Self::Correct
    }
}

/// The runs in one cell that have a verdict, by what they say about a finding.
#[derive(Clone, Copy, Default, derive_more::AddAssign)]
pub struct RunCounts {
    pub reproduced: usize,
    pub failed_differently: usize,
    pub passed: usize,
}

impl RunCounts {
    pub fn decided(self) -> usize {
        self.reproduced + self.failed_differently + self.passed
    }
}

impl Cell {
    pub(in crate::findings) fn set_runs(&mut self, runs: RunCounts) {
        self.reproduces = runs.reproduced > 0;
        self.failed = if self.reproduces {
            runs.reproduced
        } else {
            runs.failed_differently
        };
        self.decided = runs.decided();
    }
}

/// What all programs' runs in one cell add up to.
#[derive(Clone, Copy, Default)]
struct CellTally {
    verdict: CellEvidence,
    runs: RunCounts,
    programs: ProgramCounts,
}

impl CellTally {
    fn into_cell(self, GridPosition { row, column }: GridPosition) -> Cell {
        let mut cell = Cell {
            row,
            column,
            state: self.verdict.state(),
            reason: self.verdict.reason(),
            fails_since: match self.verdict {
                CellEvidence::FailsSince(time) => Some(time),
                _ => None,
            },
            failed: 0,
            decided: 0,
            reproduces: false,
            programs: self.programs,
            curated_environments: String::new(),
        };
        cell.set_runs(self.runs);
        cell
    }
}

/// One variant of one version of a program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    variant: VariantId,
    source_hash: SourceHash,
}

struct CountedRun {
    cell: CellId,
    version: Version,
    record: Record,
}

/// Adds up a finding's programs one by one.
struct Tallier<'t> {
    grouping: Grouping<'t>,
    finding: &'t Finding,
    by_cell: HashMap<CellId, CellTally>,
    /// The runs of the program in hand, and its versions that fail anywhere.
    runs: Vec<CountedRun>,
    failing_versions: Vec<Version>,
    /// Every one of those failures is of the build.
    fails_to_build: bool,
}

impl<'t> Tallier<'t> {
    fn new(grouping: Grouping<'t>, finding: &'t Finding) -> Self {
        Self {
            grouping,
            finding,
            by_cell: HashMap::default(),
            runs: Vec::new(),
            failing_versions: Vec::new(),
            fails_to_build: false,
        }
    }

    fn add_program(&mut self, program: ProgramId, counts: impl Fn(&Conditions) -> bool) {
        self.gather_runs(program, counts);

        for in_cell in self.runs.chunk_by(|a, b| a.cell == b.cell) {
            let mut verdict = CellEvidence::NotRun;
            let mut runs = RunCounts::default();
            for of_version in by_version(in_cell) {
                let own_runs = self.count(of_version);
                let own_verdict = self.verdict(of_version, own_runs);
                verdict = verdict.min(own_verdict);
                if own_verdict.is_evidence() {
                    runs += own_runs;
                }
            }

            let tally = self.by_cell.entry(in_cell[0].cell).or_default();
            tally.verdict = tally.verdict.min(verdict);
            tally.runs += runs;
            match verdict {
                CellEvidence::Fails
                | CellEvidence::FailsSince(_)
                | CellEvidence::Flaky
                | CellEvidence::PassesSince(_) => tally.programs.failing += 1,
                CellEvidence::FailsDifferently | CellEvidence::FlakyDifferently => {
                    tally.programs.failing_differently += 1
                }
                CellEvidence::Correct => tally.programs.passing += 1,
                CellEvidence::Builds => tally.programs.building += 1,
                _ => {}
            }
        }
    }

    fn gather_runs(&mut self, program: ProgramId, counts: impl Fn(&Conditions) -> bool) {
        let index = self.grouping.index;
        self.runs.clear();
        self.failing_versions.clear();
        self.fails_to_build = true;

        for record in index.records_of(program) {
            let conditions = index.conditions(&record);
            let version = Version {
                variant: conditions.variant,
                source_hash: record.source_hash,
            };
            if self.grouping.reproduces(self.finding, &record) {
                self.fails_to_build &= index.failed_to_build(&record);
                if !self.failing_versions.contains(&version) {
                    self.failing_versions.push(version);
                }
            }
            if counts(conditions) {
                self.runs.push(CountedRun {
                    cell: conditions.cell,
                    version,
                    record,
                });
            }
        }
        self.runs
            .sort_unstable_by_key(|run| (run.cell, run.version));
    }

    fn count(&self, runs: &[CountedRun]) -> RunCounts {
        let mut counts = RunCounts::default();
        for CountedRun { record, .. } in runs {
            if record.passed() {
                counts.passed += 1;
            } else if self.grouping.reproduces(self.finding, record) {
                counts.reproduced += 1;
            } else if self.grouping.index.outcome(record).is_failure() {
                counts.failed_differently += 1;
            }
        }

        // A build that works disagrees with one that fails, as a pass would.
        if counts.reproduced > 0 {
            counts.passed += self.count_builds(runs);
        }
        counts
    }

    /// The runs that have no verdict, but show that the program no longer fails to build.
    fn count_builds(&self, runs: &[CountedRun]) -> usize {
        if !self.fails_to_build || self.failing_versions.is_empty() {
            return 0;
        }
        runs.iter().filter(|run| run.record.only_built()).count()
    }

    /// What the runs of one version say.
    fn verdict(&self, runs: &[CountedRun], counts: RunCounts) -> CellEvidence {
        // Runs with a hash sort last, so the last one tells the version if any does.
        let version = runs[runs.len() - 1].version;
        let has_pass = counts.passed > 0;
        let is_setup_problem =
            |run: &CountedRun| self.grouping.index.outcome(&run.record) == Outcome::Environment;

        if counts.reproduced > 0 && has_pass {
            self.verdict_over_time(runs)
        } else if counts.reproduced > 0 {
            CellEvidence::Fails
        } else if counts.failed_differently > 0 && has_pass {
            CellEvidence::FlakyDifferently
        } else if counts.failed_differently > 0 {
            CellEvidence::FailsDifferently
        } else if has_pass {
            self.verdict_on_pass(version)
        } else if self.count_builds(runs) > 0
            && self.verdict_on_pass(version) == CellEvidence::Correct
        {
            CellEvidence::Builds
        } else if runs.iter().any(is_setup_problem) {
            CellEvidence::Environment
        } else {
            CellEvidence::NoVerdict
        }
    }

    /// Some of the runs show the finding, and some work.
    fn verdict_over_time(&self, runs: &[CountedRun]) -> CellEvidence {
        let mut dated = Vec::new();
        for CountedRun { record, .. } in runs {
            let fails = self.grouping.reproduces(self.finding, record);
            if fails || record.passed() || (record.only_built() && self.fails_to_build) {
                dated.push(DatedRun {
                    time: record.time,
                    fails,
                });
            }
        }

        match Course::of(dated) {
            Course::Mixed => CellEvidence::Flaky,
            Course::FailsSince(time) => CellEvidence::FailsSince(time),
            Course::PassesSince(time) => CellEvidence::PassesSince(time),
        }
    }

    /// A pass is evidence only about a variant and a version that has failed somewhere.
    fn verdict_on_pass(&self, passing: Version) -> CellEvidence {
        let failing = &self.failing_versions;
        let is_same_variant = |failed: &Version| failed.variant == passing.variant;
        let is_same = |failed: &Version| {
            is_same_variant(failed) && failed.source_hash.may_be(passing.source_hash)
        };

        if failing.is_empty() || failing.iter().any(is_same) {
            CellEvidence::Correct
        } else if failing.iter().any(is_same_variant) {
            CellEvidence::OnlyEditedPasses
        } else {
            CellEvidence::OnlyOtherVariantPasses
        }
    }
}

/// Cuts a cell's sorted runs into those of each version.
///
/// Runs with no hash go with the version that has one, if there is only one such version.
fn by_version(runs: &[CountedRun]) -> impl Iterator<Item = &[CountedRun]> {
    let by_variant = runs.chunk_by(|a, b| a.version.variant == b.version.variant);
    by_variant.flat_map(|of_variant| {
        let hashes = of_variant.iter().map(|run| run.version.source_hash);
        let is_one_version = hashes.filter(|hash| hash.is_known()).all_equal();
        of_variant.chunk_by(move |a, b| is_one_version || a.version == b.version)
    })
}

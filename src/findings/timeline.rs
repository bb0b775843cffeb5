//! A finding over time: when it broke, whether it passes since, and whether it is flaky.
//!
//! Nightly folders are one campaign. Passes and failures of one program in one cell are a change if they
//! come in stretches of two days or more, and are flakiness only if they are mixed.

use super::{Finding, Triage, grouping::Grouping};
use crate::{
    index::{ProgramId, Record, RunRef},
    model::RunTime,
};
use itertools::Itertools;
use std::collections::BTreeMap;

/// A run of one version of a program in one cell, which shows the finding or works.
#[derive(Clone, Copy)]
pub(super) struct DatedRun {
    pub time: Option<RunTime>,
    pub fails: bool,
}

/// How runs that disagree have come, one after another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Course {
    Mixed,
    FailsSince(RunTime),
    PassesSince(RunTime),
}

/// When a finding first showed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Onset {
    pub first_failed: Option<RunTime>,
    /// The last pass before that, of one of its programs with the same compiler on the same target.
    pub last_passed: Option<RunTime>,
}

/// What a finding's programs did on one day, with the compilers and on the targets where it shows.
#[derive(Clone, Copy, Debug)]
pub struct Night {
    /// That of one of its runs.
    pub time: RunTime,
    pub failed: usize,
    pub passed: usize,
}

/// A finding's nights, and the two runs between which it broke.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// The earliest first. Days with no run are left out.
    pub nights: Vec<Night>,
    pub onset: Onset,
    pub turn: Option<Turn>,
}

/// A program's last pass, and its first failure after that.
#[derive(Clone, Debug)]
pub struct Turn {
    pub pass: RunRef,
    pub failure: RunRef,
}

impl Course {
    /// Some of the runs fail, and some do not.
    pub fn of(mut runs: Vec<DatedRun>) -> Self {
        runs.sort_unstable_by_key(|run| run.time);
        let has_tie = runs
            .array_windows()
            .any(|[a, b]| a.time == b.time && a.fails != b.fails);
        if has_tie || runs[0].time.is_none() {
            return Self::Mixed;
        }

        let mut course = Self::Mixed;
        for stretch in runs.chunk_by(|a, b| a.fails == b.fails).skip(1) {
            let (Some(first), Some(last)) = (stretch[0].time, stretch[stretch.len() - 1].time)
            else {
                return Self::Mixed;
            };
            if first.day() == last.day() {
                return Self::Mixed;
            }
            course = if stretch[0].fails {
                Self::FailsSince(first)
            } else {
                Self::PassesSince(first)
            };
        }
        course
    }
}

impl<'t> Grouping<'t> {
    /// Whether some program's failures and passes are mixed, in one cell and one version.
    pub fn is_flaky(self, finding: &Finding) -> bool {
        self.members(finding)
            .any(|program| self.is_flaky_program(finding, program))
    }

    fn is_flaky_program(self, finding: &Finding, program: ProgramId) -> bool {
        let index = self.index;
        let cell_of = |record: &Record| index.conditions(record).cell;

        let mut runs = self.comparable_runs(finding, program);
        runs.sort_unstable_by_key(|record| cell_of(record));

        runs.chunk_by(|a, b| cell_of(a) == cell_of(b))
            .filter(|in_cell| in_cell.len() > 1)
            .any(|in_cell| {
                let failures = in_cell
                    .iter()
                    .filter(|record| self.reproduces(finding, record));
                let mut versions =
                    failures.unique_by(|record| (record.conditions, record.source_hash));
                versions.any(|failure| self.is_mixed_with_passes(finding, failure, in_cell))
            })
    }

    fn is_mixed_with_passes(self, finding: &Finding, failure: &Record, in_cell: &[Record]) -> bool {
        let index = self.index;
        let is_same_version = |record: &Record| {
            index.conditions(record).variant == index.conditions(failure).variant
                && record.source_hash.may_be(failure.source_hash)
        };

        let mut runs = Vec::new();
        for record in in_cell {
            let fails = self.reproduces(finding, record) && is_same_version(record);
            if fails || index.works_in_place_of(record, failure) {
                runs.push(DatedRun {
                    time: record.time,
                    fails,
                });
            }
        }
        runs.iter().any(|run| !run.fails) && Course::of(runs) == Course::Mixed
    }

    /// A program's runs that show the finding, and those that work with the same compiler, flags and
    /// target. The release and the source may differ, since a night may bring new ones.
    fn comparable_runs(self, finding: &Finding, program: ProgramId) -> Vec<Record> {
        let index = self.index;
        let setting = |record: &Record| {
            let conditions = index.conditions(record);
            (
                conditions.compiler,
                conditions.cell.target,
                conditions.variant,
            )
        };

        let mut runs = Vec::new();
        let mut failing_settings = Vec::new();
        let mut fails_to_build = true;
        let mut working = Vec::new();
        for record in index.records_of(program) {
            let conditions = index.conditions(&record);
            if conditions.side != finding.side || conditions.is_experiment() {
                continue;
            }

            if record.passed() || record.only_built() {
                working.push(record);
            } else if self.reproduces(finding, &record) {
                fails_to_build &= index.failed_to_build(&record);
                if !failing_settings.contains(&setting(&record)) {
                    failing_settings.push(setting(&record));
                }
                runs.push(record);
            }
        }

        working.retain(|record| {
            (record.passed() || fails_to_build) && failing_settings.contains(&setting(record))
        });
        runs.append(&mut working);
        runs
    }

    /// The comparable runs of all its programs that have a time.
    fn dated_runs(self, finding: &Finding) -> Vec<Record> {
        let runs = self
            .members(finding)
            .flat_map(|program| self.comparable_runs(finding, program));
        runs.filter(|record| record.time.is_some()).collect()
    }

    fn onset_among(self, finding: &Finding, runs: &[Record]) -> Onset {
        let failures = runs
            .iter()
            .filter(|record| self.reproduces(finding, record));
        let first_failed = failures.filter_map(|record| record.time).min();

        let earlier = runs.iter().filter(|record| record.time < first_failed);
        Onset {
            first_failed,
            last_passed: earlier.filter_map(|record| record.time).max(),
        }
    }
}

impl Triage {
    pub fn onset(&self, finding: &Finding) -> Onset {
        let grouping = self.grouping();
        grouping.onset_among(finding, &grouping.dated_runs(finding))
    }

    pub fn timeline(&self, finding: &Finding) -> Timeline {
        let grouping = self.grouping();
        let runs = grouping.dated_runs(finding);
        let onset = grouping.onset_among(finding, &runs);

        let mut nights = BTreeMap::new();
        for record in &runs {
            let Some(time) = record.time else { continue };
            let night = nights.entry(time.day()).or_insert(Night {
                time,
                failed: 0,
                passed: 0,
            });
            if grouping.reproduces(finding, record) {
                night.failed += 1;
            } else {
                night.passed += 1;
            }
        }

        Timeline {
            nights: nights.into_values().collect(),
            onset,
            turn: self.turn(&runs, onset),
        }
    }

    fn turn(&self, runs: &[Record], onset: Onset) -> Option<Turn> {
        let index = &self.index;
        let first = runs
            .iter()
            .filter(|record| record.time == onset.first_failed && record.signature().is_some());
        let failure = first.min_by_key(|record| {
            (
                index.programs.name(record.program),
                index.target_of(record).to_string(),
            )
        })?;

        let is_earlier_pass = |record: &&Record| {
            let [then, now] = [*record, failure].map(|own| index.conditions(own));
            record.program == failure.program
                && record.time < failure.time
                && then.compiler == now.compiler
                && then.cell.target == now.cell.target
        };
        let pass = runs
            .iter()
            .filter(is_earlier_pass)
            .max_by_key(|record| record.time)?;
        Some(Turn {
            pass: self.run_ref(pass),
            failure: self.run_ref(failure),
        })
    }
}

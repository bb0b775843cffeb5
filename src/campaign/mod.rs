//! The incremental index of runs, and the findings, matrices and comparisons drawn from it. It does no I/O.

mod batch;
mod compare;
mod duplicates;
mod filter;
mod finding;
mod groups;
mod index;
mod legality;
mod listing;
mod matrix;
mod overview;
mod placement;
mod places;
mod reading;
mod status;
mod study;
mod titles;

pub use batch::{Batch, BatchBuilder};
pub use compare::Change;
pub use filter::Query;
pub use finding::Finding;
pub use index::{FileId, Pick, Side};
pub use listing::{Sort, View, fold};
pub use matrix::{Cell, Focus, Matrix};
pub use overview::{Overview, OverviewCell};
pub use placement::{Lookup, Lookups};
pub use study::{RunRole, Study};

use crate::{
    marks::Journal,
    model::{Declarations, Layout, Outcome, Problem},
    text,
};
use anyhow::{Result, bail};
use foldhash::{HashMap, HashSet};
use groups::{GroupId, Groups};
use index::Index;
use itertools::Itertools;
use std::{collections::BTreeMap, path::PathBuf, sync::Arc, time::SystemTime};

/// Past this many in one file, problems are only counted.
const PROBLEMS_PER_FILE: usize = 200;
const PROBLEMS_IN_ALL: usize = 20_000;

pub enum Update {
    /// A file is read from its start. Whatever it held before is gone.
    Open(FileId, PathBuf, Side),
    Rows(Batch),
    /// What is wrong with a file as a whole, for now, and when it was last written.
    Read(FileId, FileState),
    Gone(FileId),
    Declarations(Declarations),
    Journal(Journal),
    /// The digest of the rules in force, and what the site file describes.
    Setup(String, Layout),
    Lookups(Lookups),
}

#[derive(Clone, Debug, Default)]
pub struct FileState {
    pub problem: Option<Problem>,
    /// The problem may be only that a writer has not finished.
    pub provisional: bool,
    pub passed_over: Option<&'static str>,
    pub modified: Option<SystemTime>,
}

struct File {
    path: Arc<PathBuf>,
    side: Side,
    state: FileState,
    runs: usize,
    problems: Vec<Problem>,
    uncounted_problems: usize,
    /// Valid JSON in no known dialect: how many lines, and the first.
    unknown: (usize, u32),
    not_results: Option<&'static str>,
}

#[derive(Default)]
pub struct Campaign {
    index: Index,
    groups: Groups,
    files: BTreeMap<FileId, File>,
    problems_kept: usize,
    declarations: Declarations,
    site: Layout,
    pub journal: Journal,
    rules_digest: String,
    pub has_baseline: bool,
    judgements: legality::Judgements,
    placement: placement::Placement,
    lookups: Lookups,
    comparison: compare::Comparison,
    /// Findings and set-up problems. Up to date after `refresh`.
    findings: Vec<Arc<Finding>>,
    finding_of: HashMap<GroupId, usize>,
    /// What `refresh` has to catch up with, beyond the groups that gained runs.
    lost_files: HashSet<FileId>,
    regroup: bool,
    rejudge: bool,
}

impl Campaign {
    pub fn apply(&mut self, update: Update) {
        match update {
            Update::Open(id, path, side) => {
                let (path, state) = (Arc::new(path), FileState::default());
                self.files.insert(
                    id,
                    File {
                        path,
                        side,
                        state,
                        runs: 0,
                        problems: Vec::new(),
                        uncounted_problems: 0,
                        unknown: (0, 0),
                        not_results: None,
                    },
                );
            }
            Update::Rows(batch) => self.add(batch),
            Update::Read(id, state) => _ = self.files.get_mut(&id).map(|file| file.state = state),
            Update::Gone(id) => {
                if let Some(file) = self.files.remove(&id) {
                    self.problems_kept -= file.problems.len();
                    self.lost_files.extend((file.runs > 0).then_some(id));
                }
            }
            Update::Declarations(declarations) => {
                self.index.describe(&declarations.layout);
                self.groups.declare(&mut self.index, &declarations.findings);
                (self.declarations, self.regroup) = (declarations, true);
                // The findings must not outlive the declarations that they point to.
                self.refresh();
            }
            Update::Journal(journal) => {
                self.judgements = legality::Judgements::new(&journal);
                (self.journal, self.rejudge) = (journal, true);
            }
            Update::Setup(digest, site) => {
                self.index.describe(&site);
                if digest != self.rules_digest {
                    self.index.retitle();
                }
                (self.rules_digest, self.site, self.lookups, self.rejudge) =
                    (digest, site, Lookups::default(), true);
            }
            Update::Lookups(found) => {
                self.comparison.touch_all(found.programs_with_sources());
                self.lookups.extend(found);
                self.rejudge = true;
            }
        }
    }

    /// Says whether there is a baseline. Its files come and go as any others do.
    pub fn set_baseline(&mut self, present: bool) {
        (self.has_baseline, self.regroup) = (present, true);
    }

    fn add(&mut self, mut batch: Batch) {
        let Some(file) = self.files.get_mut(&batch.file) else {
            return;
        };
        let room = (PROBLEMS_PER_FILE - file.problems.len())
            .min(PROBLEMS_IN_ALL - self.problems_kept)
            .min(batch.problems.len());
        file.uncounted_problems += batch.problem_count - room;
        file.problems.extend(
            batch
                .problems
                .drain(..room)
                .map(|(line, cause)| Problem::new(&*file.path, Some(line), cause)),
        );
        self.problems_kept += room;
        file.unknown = (
            file.unknown.0 + batch.unknown.0,
            if file.unknown.0 == 0 {
                batch.unknown.1
            } else {
                file.unknown.1
            },
        );
        file.not_results = file.not_results.or(batch.not_results);
        file.runs += batch.rows.len();
        for number in self.index.add(batch, file.side) {
            let record = &self.index.records[number];
            self.groups.add(&self.index, record);
            if self.has_baseline {
                self.comparison.touch_all([record.program]);
            }
        }
    }

    pub fn is_stale(&self) -> bool {
        self.regroup
            || self.rejudge
            || self.index.relabelled
            || !self.lost_files.is_empty()
            || self.groups.is_dirty()
            || self.comparison.is_dirty()
    }

    /// Brings the findings up to date. Only those that gained runs are worked out again, unless marks changed or files went.
    pub fn refresh(&mut self) {
        if !self.is_stale() {
            return;
        }
        if !self.lost_files.is_empty() {
            self.index.remove(&std::mem::take(&mut self.lost_files));
            (self.lookups, self.regroup) = (Lookups::default(), true);
        }
        let splits = self.splits();
        self.regroup |= self.groups.split(&mut self.index, splits);
        if self.regroup {
            self.groups.rebuild(&self.index);
            self.comparison = compare::Comparison::default();
            self.comparison
                .touch_all(self.index.program_ids().filter(|_| self.has_baseline));
        }
        self.comparison
            .update(&self.index, &mut self.groups, &self.lookups);
        let placement = self.place();
        let afresh =
            self.regroup || self.rejudge || self.index.relabelled || placement != self.placement;
        self.placement = placement;
        self.assemble(afresh);
        (self.regroup, self.rejudge, self.index.relabelled) = (false, false, false);
    }

    pub fn findings(&self) -> impl Iterator<Item = &Arc<Finding>> {
        self.findings
            .iter()
            .filter(|finding| finding.outcome != Outcome::Environment)
    }

    pub fn setup_problems(&self) -> impl Iterator<Item = &Arc<Finding>> {
        self.findings
            .iter()
            .filter(|finding| finding.outcome == Outcome::Environment && !finding.baseline_only)
    }

    /// By its exact id, or that of a finding that was merged into it.
    pub fn by_id(&self, id: &str) -> Option<&Arc<Finding>> {
        self.findings.iter().find(|finding| {
            finding.id == id || finding.merged_ids.iter().any(|merged| merged == id)
        })
    }

    /// By an id, a declared name, a program's name or the end of its path, or a unique prefix of an id.
    pub fn find(&self, handle: &str) -> Result<&Arc<Finding>> {
        let ends_so = |name: &str| {
            name.strip_suffix(handle)
                .is_some_and(|start| start.ends_with('/'))
        };
        let exact = self.index.program_id(handle).into_iter().collect_vec();
        let shortened = self
            .index
            .program_ids()
            .filter(|&program| ends_so(self.index.program_name(program)))
            .collect_vec();
        let has = |finding: &Finding, programs: &[index::ProgramId]| {
            programs
                .iter()
                .any(|&program| self.is_member(finding, program))
        };
        let ways: [&dyn Fn(&Finding) -> bool; 5] = [
            &|finding| finding.id == handle || finding.merged_ids.iter().any(|id| id == handle),
            &|finding| {
                finding
                    .declared
                    .as_ref()
                    .is_some_and(|declared| declared.name == handle || ends_so(&declared.name))
            },
            &|finding| has(finding, &exact),
            &|finding| has(finding, &shortened),
            &|finding| !handle.is_empty() && finding.id.starts_with(&handle.to_lowercase()),
        ];
        let matching = ways.iter().map(|fits| {
            self.findings
                .iter()
                .filter(|finding| fits(finding))
                .collect_vec()
        });
        let Some(found) = matching.into_iter().find(|found| !found.is_empty()) else {
            bail!("no finding has the id, name or program {handle:?}; `offtriage list` shows them");
        };
        // A finding of the baseline alone is meant only if no current one is, and a set-up problem only if neither is.
        let found = found
            .into_iter()
            .min_set_by_key(|finding| (!finding.outcome.is_failure(), finding.baseline_only));
        if let [only] = found[..] {
            return Ok(only);
        }
        let candidates = found.iter().sorted_by_key(|finding| &finding.id).take(30);
        let mut lines = candidates.map(|finding| {
            format!(
                "  {}  {}  {}  {}",
                finding.id,
                finding.outcome,
                finding.fails_on(),
                finding.title
            )
        });
        bail!(
            "{handle:?} fits {}; name one by its id:\n{}",
            text::count(found.len(), "finding"),
            lines.join("\n")
        )
    }

    /// The runs of the campaign itself, in the order of their files, each with its finding.
    pub fn runs(&self) -> impl Iterator<Item = (Pick, Option<&Arc<Finding>>)> {
        let current = self
            .index
            .records
            .iter()
            .filter(|record| self.index.setting(record).side == Side::Current);
        current.map(|record| {
            let finding = self
                .groups
                .of(&self.index, record)
                .and_then(|group| self.finding_of.get(&group));
            (
                self.pick(record),
                finding
                    .map(|&number| &self.findings[number])
                    .filter(|finding| finding.outcome.is_failure()),
            )
        })
    }

    pub fn run_count(&self) -> usize {
        self.files
            .values()
            .filter(|file| file.side == Side::Current)
            .map(|file| file.runs)
            .sum()
    }

    pub fn last_written(&self) -> Option<SystemTime> {
        self.files
            .values()
            .filter(|file| file.side == Side::Current && file.runs > 0)
            .filter_map(|file| file.state.modified)
            .max()
    }

    /// What could not be read. A line that may only be unfinished is included if `provisional`.
    pub fn problems(&self, provisional: bool) -> Vec<Problem> {
        let mut all = Vec::new();
        for file in self.files.values() {
            all.extend(file.problems.iter().cloned());
            all.extend(
                file.state
                    .problem
                    .iter()
                    .filter(|_| provisional || !file.state.provisional)
                    .cloned(),
            );
            if file.uncounted_problems > 0 {
                all.push(Problem::new(
                    &*file.path,
                    None,
                    format!(
                        "and {} more lines that could not be read",
                        text::thousands(file.uncounted_problems)
                    ),
                ));
            }
            if let (count @ 1.., line) = file.unknown
                && file.runs > 0
            {
                all.push(Problem::new(
                    &*file.path,
                    Some(line),
                    format!(
                        "no program or compiler is named ({} like this)",
                        text::count(count, "line")
                    ),
                ));
            }
        }
        all.sort_by(|a, b| {
            (&a.file, a.line.unwrap_or(u32::MAX)).cmp(&(&b.file, b.line.unwrap_or(u32::MAX)))
        });
        all.into_iter()
            .chain(
                self.declarations
                    .problems
                    .iter()
                    .chain(&self.journal.problems)
                    .cloned(),
            )
            .dedup()
            .collect()
    }

    /// The files that hold no results, and why.
    pub fn passed_over(&self) -> Vec<Problem> {
        let reason = |file: &File| {
            file.state
                .passed_over
                .or(file.not_results)
                .or((file.unknown.0 > 0).then_some(UNKNOWN_FORMAT))
        };
        let without_runs = self.files.values().filter(|file| file.runs == 0);
        without_runs
            .filter_map(|file| Some(Problem::new(&*file.path, None, reason(file)?)))
            .sorted()
            .dedup()
            .collect()
    }
}

pub const UNKNOWN_FORMAT: &str = "in a format that offtriage does not know";

//! The files that have been read: how many runs each gave, and what could not be read in it.

use super::{Batch, FileId, Side};
use crate::{
    formats::{ParseError, PassedOver, UNFINISHED_REPORT},
    model::Problem,
    text,
};
use foldhash::HashSet;
use itertools::Itertools;
use std::{collections::BTreeMap, mem, path::PathBuf, sync::Arc, time::SystemTime};

/// Past these limits, bad lines are only counted.
const PROBLEMS_PER_FILE: usize = 200;
const PROBLEMS_IN_ALL: usize = 20_000;

/// The files that have been read, each with its count of runs and its problems.
#[derive(Default)]
pub struct Files {
    files: BTreeMap<FileId, IndexedFile>,
    problems_kept: usize,
    /// Files that are gone, but whose runs are still in the index.
    removed: HashSet<FileId>,
}

struct IndexedFile {
    path: Arc<PathBuf>,
    side: Side,
    state: FileState,
    runs: usize,
    skipped: SkippedLines,
}

/// What is known of a file as a whole, for now.
#[derive(Clone, Debug, Default)]
pub struct FileState {
    pub problem: Option<Problem>,
    /// The problem may be only that a writer has not finished.
    pub may_be_unfinished: bool,
    /// Why it holds no results.
    pub passed_over: Option<PassedOver>,
    pub modified: Option<SystemTime>,
}

/// Whether a file that a writer may not have finished counts as a problem.
#[derive(Clone, Copy, PartialEq)]
pub enum Unfinished {
    Report,
    Tolerate,
}

/// The lines of a file, or of a batch, that gave no run.
#[derive(Default)]
pub struct SkippedLines {
    /// The first of the `unreadable` ones.
    kept: Vec<BadLine>,
    unreadable: usize,
    /// Valid JSON in no known dialect.
    unknown: usize,
    first_unknown: Option<u32>,
    not_results: Option<&'static str>,
}

struct BadLine {
    number: u32,
    cause: String,
}

impl SkippedLines {
    pub fn add(&mut self, number: u32, error: ParseError) {
        match error {
            ParseError::Unreadable { cause, .. } => {
                self.unreadable += 1;
                if self.kept.len() < PROBLEMS_PER_FILE {
                    self.kept.push(BadLine { number, cause });
                }
            }
            ParseError::Unfinished { .. } => {
                self.add(number, ParseError::unreadable(UNFINISHED_REPORT))
            }
            ParseError::Unknown => {
                self.unknown += 1;
                self.first_unknown.get_or_insert(number);
            }
            ParseError::NotResults(reason) => self.not_results = Some(reason),
        }
    }

    pub fn add_unreadable(&mut self, count: usize) {
        self.unreadable += count;
    }

    fn append(&mut self, later: Self) {
        self.kept.extend(later.kept);
        self.unreadable += later.unreadable;
        self.unknown += later.unknown;
        self.first_unknown = self.first_unknown.or(later.first_unknown);
        self.not_results = self.not_results.or(later.not_results);
    }
}

impl Files {
    pub fn open(&mut self, id: FileId, path: PathBuf, side: Side) {
        let file = IndexedFile {
            path: Arc::new(path),
            side,
            state: FileState::default(),
            runs: 0,
            skipped: SkippedLines::default(),
        };
        self.files.insert(id, file);
    }

    /// Counts a batch's runs and takes its problems. Returns its file's side, unless the file is
    /// gone.
    pub fn count(&mut self, batch: &mut Batch) -> Option<Side> {
        let file = self.files.get_mut(&batch.file)?;
        let mut skipped = mem::take(&mut batch.skipped);
        skipped
            .kept
            .truncate(PROBLEMS_PER_FILE - file.skipped.kept.len());
        skipped.kept.truncate(PROBLEMS_IN_ALL - self.problems_kept);

        self.problems_kept += skipped.kept.len();
        file.skipped.append(skipped);
        file.runs += batch.rows.len();
        Some(file.side)
    }

    pub fn set_state(&mut self, id: FileId, state: FileState) {
        if let Some(file) = self.files.get_mut(&id) {
            file.state = state;
        }
    }

    /// Returns whether the file had runs, which now have to leave the index.
    pub fn remove(&mut self, id: FileId) -> bool {
        let Some(file) = self.files.remove(&id) else {
            return false;
        };

        self.problems_kept -= file.skipped.kept.len();
        if file.runs > 0 {
            self.removed.insert(id);
        }
        file.runs > 0
    }

    pub fn take_removed(&mut self) -> HashSet<FileId> {
        mem::take(&mut self.removed)
    }

    pub(super) fn path(&self, id: FileId) -> Option<&Arc<PathBuf>> {
        Some(&self.files.get(&id)?.path)
    }

    /// The runs of the campaign itself, without its baseline's.
    pub fn run_count(&self) -> usize {
        self.current().map(|file| file.runs).sum()
    }

    pub fn last_written(&self) -> Option<SystemTime> {
        self.current()
            .filter(|file| file.runs > 0)
            .filter_map(|file| file.state.modified)
            .max()
    }

    /// What could not be read, by file and line.
    pub fn problems(&self, unfinished: Unfinished) -> Vec<Problem> {
        let mut problems = Vec::new();
        for file in self.files.values() {
            file.add_problems(unfinished, &mut problems);
        }

        // What is said of a whole file comes after its lines.
        let line = |problem: &Problem| problem.line.unwrap_or(u32::MAX);
        problems.sort_by(|a, b| a.file.cmp(&b.file).then(line(a).cmp(&line(b))));
        problems
    }

    /// The files that hold no results, and why.
    pub fn passed_over(&self) -> Vec<Problem> {
        self.files
            .values()
            .filter_map(|file| Some(Problem::new(&*file.path, None, file.why_no_results()?)))
            .sorted()
            .dedup()
            .collect()
    }

    /// Those of the files with no results whose format we do not know.
    pub fn of_unknown_format(&self) -> Vec<Problem> {
        let unknown = PassedOver::UnknownFormat;
        let files = self.files.values();
        let files = files.filter(|file| file.why_no_results() == Some(unknown));
        let problems = files.map(|file| Problem::new(&*file.path, None, unknown));
        problems.sorted().dedup().collect()
    }

    fn current(&self) -> impl Iterator<Item = &IndexedFile> {
        self.files
            .values()
            .filter(|file| file.side == Side::Current)
    }
}

impl IndexedFile {
    fn add_problems(&self, unfinished: Unfinished, problems: &mut Vec<Problem>) {
        let path = &*self.path;
        let skipped = &self.skipped;
        for line in &skipped.kept {
            problems.push(Problem::new(path, Some(line.number), &line.cause));
        }

        if unfinished == Unfinished::Report || !self.state.may_be_unfinished {
            problems.extend(self.state.problem.clone());
        }

        let more = skipped.unreadable - skipped.kept.len();
        if more > 0 {
            let cause = format!(
                "and {} more lines that could not be read",
                text::thousands(more)
            );
            problems.push(Problem::new(path, None, cause));
        }

        // In a file with no runs at all, such lines only show that the file is not for us.
        if skipped.unknown > 0 && self.runs > 0 {
            let lines = text::count(skipped.unknown, "line");
            let cause = format!("no program or compiler is named ({lines} like this)");
            problems.push(Problem::new(path, skipped.first_unknown, cause));
        }
    }

    fn why_no_results(&self) -> Option<PassedOver> {
        if self.runs > 0 {
            return None;
        }

        let unknown = (self.skipped.unknown > 0).then_some(PassedOver::UnknownFormat);
        self.state
            .passed_over
            .or(self.skipped.not_results.map(PassedOver::NotResults))
            .or(unknown)
    }
}

//! DejaGnu's results: a `.sum` file with the verdicts, and a `.log` beside it with the commands and
//! the output.
//!
//! A test prints a line for each of its checks. The lines of one source with one set of options
//! make one run.

mod line;
mod log;
mod test;

pub use log::LogCache;

use super::{
    file::{FileStart, ResultFile},
    format::{Format, ParseError, ReadMethod, Runs},
    harness::for_each_line,
};
use crate::{
    model::{Toolchain, UNKNOWN},
    toolchain,
    watch::TextLine,
};
use foldhash::HashSet;
use indexmap::IndexMap;
use line::{CheckStatus, FailureKey, ResultLine};
use log::DejaGnuLog;
use regex::regex;
use std::path::{Path, PathBuf};
use test::DejaGnuTest;

/// The format of DejaGnu's `.sum` and `.log` files.
pub struct DejaGnu;

/// What a first look through a summary finds.
#[derive(Default)]
struct SummarySurvey {
    failures: HashSet<FailureKey>,
    toolchain: Option<Toolchain>,
    is_finished: bool,
    /// Since the last totals.
    failure_lines: usize,
    is_in_totals: bool,
    /// The first way in which the file disagrees with its own totals.
    mismatch: Option<ParseError>,
}

/// Makes runs of a summary's lines.
struct Summary<'a, 's> {
    log: &'a DejaGnuLog,
    toolchain: Toolchain,
    folder: PathBuf,
    board: String,
    /// The tests of the latest source, by their options.
    open: IndexMap<String, DejaGnuTest>,
    /// The next failure is of a command that DejaGnu has ended.
    has_timed_out: bool,
    runs: &'a mut Runs<'s>,
}

impl Format for DejaGnu {
    fn recognises(&self, candidate: &FileStart) -> bool {
        let opening = regex!(
            r"(?m)^(?:Test [Rr]un [Bb]y .* on |Schedule of variations:|\s*=== \S+ tests ===$)"
        );
        let has_results = regex!(r"(?m)^(?:Running target \S|X?(?:PASS|FAIL): )");

        let is_summary = super::names::plain_name(&candidate.file.path).ends_with(".sum");
        let opens_so = opening
            .find(&candidate.head)
            .is_some_and(|found| found.start() < candidate.head.len().min(200));
        opens_so || (is_summary && has_results.is_match(&candidate.head))
    }

    fn reading(&self) -> ReadMethod {
        ReadMethod::Whole(read)
    }
}

fn read(file: &ResultFile, runs: &mut Runs) -> Result<(), ParseError> {
    let path = &file.path;
    let is_log = super::names::plain_name(path).ends_with(".log");
    if is_log && !file.is_named && beside(path, "sum").is_some() {
        return Err(ParseError::NotResults(
            "it is read together with its .sum file",
        ));
    }

    // A log has every result line too, but also lines that only look like them.
    let summary_path = if is_log { beside(path, "sum") } else { None };
    let summary_path = summary_path.as_ref().unwrap_or(path);
    let log_path = if is_log {
        Some(path.clone())
    } else {
        beside(path, "log")
    };
    let verdicts = if Some(summary_path) == log_path.as_ref() {
        SummaryTests::FromLog
    } else {
        SummaryTests::FromSum
    };

    let mut survey = SummarySurvey::default();
    let mut board = String::new();
    // The second look meets the same damage, and reports it.
    for_each_line(summary_path, |line| survey.take(line, &mut board, verdicts)).ok();

    let log = log_path
        .map(|path| file.dejagnu_logs.read(&path, &survey.failures, &file.rules))
        .unwrap_or_default();
    let unknown = Toolchain {
        compiler: UNKNOWN.into(),
        version: String::new(),
    };
    let mut summary = Summary {
        toolchain: survey
            .toolchain
            .clone()
            .filter(Toolchain::has_release)
            .or(log.toolchain.clone())
            .or(survey.toolchain)
            .unwrap_or(unknown),
        log: &log,
        folder: std::path::absolute(path)
            .unwrap_or_default()
            .with_file_name(""),
        board: String::new(),
        open: IndexMap::new(),
        has_timed_out: false,
        runs,
    };

    let result = for_each_line(summary_path, |line| summary.take(line, verdicts));
    if !survey.is_finished {
        summary.note_missing_end();
    }
    summary.flush();
    let last_line = result?;

    if !survey.is_finished {
        return Err(ParseError::Unfinished { line: last_line });
    }
    survey.mismatch.or(log.problem.clone()).map_or(Ok(()), Err)
}

/// The file of the same name with another extension, packed or not.
fn beside(path: &Path, extension: &str) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    let (stem, _) = name
        .trim_end_matches(".gz")
        .trim_end_matches(".xz")
        .rsplit_once('.')?;

    let paths = ["", ".gz", ".xz"]
        .map(|packing| path.with_file_name(format!("{stem}.{extension}{packing}")));
    paths
        .into_iter()
        .find(|other| other != path && other.is_file())
}

/// The board that a line such as `Running target unix/-m32` starts.
fn board_of(line: &str) -> Option<&str> {
    line.strip_prefix("Running target ").map(str::trim)
}

/// The file whose result lines are read.
#[derive(Clone, Copy, PartialEq)]
enum SummaryTests {
    FromSum,
    /// There, a program's own output may look like a result line.
    FromLog,
}

fn result_of(line: &str, verdicts: SummaryTests) -> Option<ResultLine<'_>> {
    let result = ResultLine::parse(line)?;
    let is_of_harness =
        result.names_a_source || regex!(r"^ERROR: (?:tcl error|\(DejaGnu\))").is_match(line);
    (verdicts == SummaryTests::FromSum || is_of_harness).then_some(result)
}

impl SummarySurvey {
    fn take(&mut self, line: &TextLine, board: &mut String, verdicts: SummaryTests) {
        if let Some(result) = result_of(&line.text, verdicts) {
            self.is_finished &= result.status == CheckStatus::Error;
            if result.status == CheckStatus::Fail {
                self.failure_lines += 1;
                self.failures.insert(FailureKey::new(board, &result));
            }
        } else if let Some(name) = board_of(&line.text) {
            *board = name.into();
        } else if let Some(found) =
            regex!(r"^\s*=== (\S+) (tests|Summary) ===").captures(&line.text)
        {
            self.is_finished = &found[2] == "Summary";
            self.is_in_totals = self.is_finished;
            self.toolchain = self
                .toolchain
                .take()
                .or(toolchain::of_dejagnu_tool(&found[1]));
        } else if self.is_in_totals {
            self.take_total(line, verdicts);
        }
    }

    fn take_total(&mut self, line: &TextLine, verdicts: SummaryTests) {
        if let Some(total) = line.text.strip_prefix("# of unexpected failures") {
            let counted = std::mem::take(&mut self.failure_lines);
            if verdicts == SummaryTests::FromSum && total.trim() != counted.to_string() {
                let cause = format!(
                    "the file has {counted} FAIL lines, but its total says {}",
                    total.trim()
                );
                self.mismatch
                    .get_or_insert(ParseError::at_line(line.number, cause));
            }
        } else if let Some(found) = regex!(r"^\S+\s+version (\d[\d.]*\d)").captures(&line.text)
            && let Some(toolchain) = &mut self.toolchain
        {
            toolchain.version = found[1].into();
        } else if board_of(&line.text).is_some() || line.text.contains(" Summary for ") {
            self.is_in_totals = false;
        }
    }
}

impl Summary<'_, '_> {
    fn take(&mut self, line: &TextLine, verdicts: SummaryTests) {
        if let Some(board) = board_of(&line.text) {
            self.flush();
            self.board = board.into();
        }

        self.has_timed_out |=
            line.text.starts_with("WARNING: ") && line.text.contains("program timed out");

        let Some(result) = result_of(&line.text, verdicts) else {
            return;
        };
        let is_same_source = self
            .open
            .first()
            .is_some_and(|(_, test)| test.name == result.name);
        if !is_same_source || !result.names_a_source {
            self.flush();
        }

        let test = self
            .open
            .entry(result.options.clone())
            .or_insert_with(|| DejaGnuTest::new(&result, line.number));
        let key = FailureKey::new(&self.board, &result);
        test.add(&result, self.log.failures.get(&key));
        test.timed_out |=
            std::mem::take(&mut self.has_timed_out) && result.status == CheckStatus::Fail;
    }

    fn note_missing_end(&mut self) {
        for test in self.open.values_mut() {
            test.may_lack_checks = true;
        }
    }

    fn flush(&mut self) {
        for (_, test) in self.open.drain(..) {
            let run = test.to_run(&self.board, &self.toolchain, &self.folder);
            self.runs.add(test.line, &run);
        }
    }
}

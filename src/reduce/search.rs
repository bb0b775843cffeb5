//! Tries edits until none makes the program smaller.
//!
//! Workers try the next few candidates as if each one before were to fail. The first that succeeds
//! is taken, so the result does not depend on how many workers there are.

use super::{
    ReduceProgress,
    candidate::Candidate,
    checker::CandidateChecker,
    commands, controls,
    edits::{Edit, FailingStage, Parsed, Uses},
    journal::CandidateResult,
    passes::{self, Batching, Pass},
};
use crate::{
    model::Cause,
    source::{Span, Token},
    toolchain::FlagRole,
};
use anyhow::{Result, ensure};
use itertools::Itertools;
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

/// While a build compiles more sources than this, its separate commands are quicker than one for all,
/// because only those whose files have changed are repeated.
const MOST_SOURCES_OF_ONE_COMMAND: usize = 8;

/// A program with more files or more tokens than these gets the coarse passes first.
const MOST_FILES_OF_A_SMALL_PROGRAM: usize = 8;
const MOST_TOKENS_OF_A_SMALL_PROGRAM: usize = 3000;

/// A reduction that is under way.
pub struct Search<'r> {
    pub checker: CandidateChecker,
    pub best: Candidate,
    pub progress: ReduceProgress,
    report: &'r mut dyn FnMut(&ReduceProgress),
    started: Instant,
    /// How long the original has taken.
    pub time_of_a_try: Duration,
    /// Inlining a header makes `best` larger for a while.
    smallest: Candidate,
    /// Edits that have failed by themselves. They wait for the next round.
    refused: HashSet<EditKey>,
    /// The id of a token on each line that the compiler names. The first is the focus: that of the
    /// error itself, which the first round leaves alone.
    blamed: Vec<u32>,
    heeds_focus: bool,
    /// At how many places the original seems to have each kind of fault.
    original_suspects: HashMap<Cause, usize>,
    has_tried_not_linking: bool,
    failures_in_a_row: usize,
}

/// It stays the same while other parts of the program change.
#[derive(Clone, PartialEq, Eq, Hash)]
struct EditKey {
    activity: &'static str,
    /// The ids of the first and the last token of each change.
    ends: Vec<u32>,
    uses: Uses,
    replaces: bool,
}

/// Where a pass is among its edits.
struct EditCursor {
    next: usize,
    batch_size: usize,
    has_failed: bool,
}

struct Attempt {
    candidate: Candidate,
    /// The edits that are refused by the time that it gets its turn.
    refused_before: usize,
    /// For the next batch, if this one succeeds.
    next_batch_size: usize,
}

impl<'r> Search<'r> {
    pub fn new(
        checker: CandidateChecker,
        original: Candidate,
        started: Instant,
        report: &'r mut dyn FnMut(&ReduceProgress),
    ) -> Result<Self> {
        let mut search = Self {
            checker,
            progress: ReduceProgress::of(&original),
            best: original.clone(),
            original_suspects: original.suspect_counts(),
            report,
            started,
            time_of_a_try: Duration::ZERO,
            smallest: original.clone(),
            refused: HashSet::new(),
            blamed: Vec::new(),
            heeds_focus: true,
            has_tried_not_linking: false,
            failures_in_a_row: 0,
        };

        let first_try = Instant::now();
        let can_start =
            search.try_candidate(original.printed())? || search.try_candidate(original)?;
        ensure!(
            can_start,
            "it is flaky: the same files do not give the same results again. With --repeat N, each candidate gets N runs in which to fail"
        );
        search.time_of_a_try = first_try.elapsed();
        search.smallest = search.best.clone();
        Ok(search)
    }

    /// The smallest program that has failed, if the search was stopped while it had a larger one.
    pub fn take_result(&mut self) -> Candidate {
        if self.must_stop() && self.smallest.token_count() < self.best.token_count() {
            self.best = self.smallest.clone();
            self.note_best();
        }
        self.best.clone()
    }

    fn note_best(&mut self) {
        self.progress.tokens = self.best.token_count();
        self.progress.source = self.best.source();
        self.progress.build.clone_from(&self.best.build);
    }

    /// Returns whether it got to the end.
    pub fn run(&mut self) -> Result<bool> {
        match self.run_rounds() {
            Err(_) if self.checker.stop.is_raised() => Ok(false),
            result => result.map(|()| !self.must_stop()),
        }
    }

    fn run_rounds(&mut self) -> Result<()> {
        self.settle()?;
        self.heeds_focus = false;

        // It did not fail once it was printed afresh. What was in the way may be gone by now.
        if self.best.is_edited_in_place() && !self.try_step(self.best.printed())? {
            self.best = self.best.as_lines();
        }

        // What has failed once may work now that the rest is gone.
        let mut digest_before = String::new();
        while digest_before != self.best.digest() {
            digest_before = self.best.digest();
            self.refused.clear();
            self.settle()?;

            // A try that runs the program costs several builds, and a third round seldom finds more.
            if self.checker.failing_stage() == FailingStage::Run {
                break;
            }
        }
        self.drop_flags()
    }

    /// Runs the passes until only refused edits are left.
    fn settle(&mut self) -> Result<()> {
        let mut digest_before = String::new();
        while digest_before != self.best.digest() {
            digest_before = self.best.digest();
            self.gather_files()?;
            self.run_pass(&passes::UNUSED)?;

            for pass in &passes::PASSES {
                if self.run_pass(pass)? {
                    self.run_pass(&passes::UNUSED)?;
                }
            }
        }
        Ok(())
    }

    fn must_stop(&self) -> bool {
        self.checker.stop.is_raised()
    }

    /// One command and one file make every later try quicker.
    fn gather_files(&mut self) -> Result<()> {
        self.progress.activity = "gathering the files";
        if let Some(build) = commands::as_one_command(&self.best.build) {
            let has_few_sources = commands::sources(&build).len() <= MOST_SOURCES_OF_ONE_COMMAND;
            let candidate = self.best.with_build(build);
            if has_few_sources {
                self.try_step(candidate)?;
            } else if let Some(merged) = candidate.in_one_file() {
                self.try_step(merged)?;
            }
        }

        if self.checker.failing_stage() == FailingStage::Build
            && !self.checker.fails_to_link()
            && self.heeds_focus
            && let Some(build) = commands::without_linking(&self.best.build)
            && !std::mem::replace(&mut self.has_tried_not_linking, true)
        {
            self.try_step(self.best.with_build(build))?;
        }

        // In one file, a header is included once and not once for each source.
        let has_merged = self.merge_files()?;
        if self.is_large() {
            self.cut_coarsely()?;
        }

        self.run_pass(&passes::INCLUDES)?;
        if !has_merged {
            self.merge_files()?;
        }

        for file in self.best.data.clone() {
            let mut candidate = self.best.clone();
            candidate.data.retain(|own| !Arc::ptr_eq(own, &file));
            self.try_step(candidate)?;
        }
        Ok(())
    }

    fn is_large(&self) -> bool {
        self.best.files.len() > MOST_FILES_OF_A_SMALL_PROGRAM
            || self.best.token_count() > MOST_TOKENS_OF_A_SMALL_PROGRAM
    }

    /// Cuts an application down in a few bold steps, and only then inlines its headers.
    fn cut_coarsely(&mut self) -> Result<()> {
        self.run_pass(&passes::SLICES)?;

        self.progress.activity = passes::INCLUDES.activity;
        let inlined = self.best.with_headers_inlined();
        if inlined.weight() < self.best.weight() && self.try_step(inlined)? {
            self.run_pass(&passes::SLICES)?;
        }

        for pass in &passes::COARSE {
            if self.run_pass(pass)? {
                self.run_pass(&passes::SLICES)?;
            }
        }
        Ok(())
    }

    fn merge_files(&mut self) -> Result<bool> {
        match self.best.in_one_file() {
            Some(candidate) => self.try_step(candidate),
            None => Ok(false),
        }
    }

    /// A flag also stays if the program could not be built without it once the bug is fixed. A
    /// control shows that.
    fn drop_flags(&mut self) -> Result<()> {
        self.progress.activity = "dropping flags";
        if self.must_stop() {
            return Ok(());
        }

        let mut witness = None;
        if commands::links(&self.best.build) && self.checker.failing_stage() == FailingStage::Build
        {
            witness = controls::find(&self.checker, &self.best, 1)?
                .pop()
                .filter(|control| control.candidate.build == self.best.build);
        }

        for flag in commands::flags(&self.best.build) {
            let build = commands::without_flag(&self.best.build, &flag);
            let is_needed = match &witness {
                Some(control) => self
                    .checker
                    .passing_runs(&[&control.candidate.with_build(build.clone())])?[0]
                    .is_none(),
                None => commands::links(&build) && flag.is(FlagRole::ForLinking),
            };
            if !is_needed {
                self.try_step(self.best.with_build(build))?;
            }
        }
        Ok(())
    }

    /// Returns whether it has changed the program.
    fn run_pass(&mut self, pass: &Pass) -> Result<bool> {
        let mut batch_size = match pass.batching {
            Batching::AllFirst => usize::MAX,
            Batching::Growing | Batching::Single => 1,
        };
        let mut has_changed = false;

        while let Some(attempt) = self.first_success(pass, batch_size)? {
            if pass.batching != Batching::Single {
                batch_size = attempt.next_batch_size;
            }
            has_changed = true;
        }
        Ok(has_changed)
    }

    /// Tries the pass's edits in order. The first candidate that still fails in the same way becomes
    /// `self.best`, and its attempt is returned.
    fn first_success(&mut self, pass: &Pass, batch_size: usize) -> Result<Option<Attempt>> {
        if self.must_stop() {
            return Ok(None);
        }

        self.progress.activity = pass.activity;
        let _span = tracing::debug_span!("pass", name = pass.activity).entered();
        let current = self.best.clone();
        let mut reading = Parsed::of(&current.tokens, self.checker.failing_stage());
        let is_blamed = |token: &Token| self.blamed.contains(&token.id);
        reading.blamed = current.tokens.iter().positions(is_blamed).collect();

        let mut edits = (pass.list)(&reading);
        let focus = current
            .tokens
            .iter()
            .position(|token| Some(&token.id) == self.blamed.first());
        let has_focus = |span: &Span| span.len() > 1 && focus.is_some_and(|at| span.contains(&at));
        let cuts_focus = |edit: &Edit| edit.changes.iter().any(|change| has_focus(&change.span));
        edits.retain(|edit| !self.refused.contains(&EditKey::of(pass, edit, &current)));
        if self.heeds_focus {
            edits.retain(|edit| edit.may_grow || !cuts_focus(edit));
        }

        let mut cursor = EditCursor {
            next: 0,
            batch_size,
            has_failed: false,
        };
        let mut success = None;
        while success.is_none() && cursor.next < edits.len() && !self.must_stop() {
            let attempts: Vec<Attempt> =
                std::iter::from_fn(|| self.next_attempt(&reading, &edits, &mut cursor))
                    .take(self.width())
                    .collect();
            let candidates: Vec<&Candidate> =
                attempts.iter().map(|attempt| &attempt.candidate).collect();
            let verdicts = self.checker.results(&candidates)?;

            for (attempt, verdict) in attempts.into_iter().zip(verdicts) {
                if self.take_if_same(&attempt.candidate, verdict) {
                    cursor.next = attempt.refused_before;
                    success = Some(attempt);
                    break;
                }
            }
        }

        for edit in &edits[..cursor.next] {
            self.refused.insert(EditKey::of(pass, edit, &current));
        }
        Ok(success)
    }

    /// How many attempts to make at once. After a success more are likely, and each of those would
    /// make the work on the attempts behind it useless.
    fn width(&self) -> usize {
        self.failures_in_a_row.clamp(1, self.checker.workers)
    }

    /// It moves the cursor on as if the attempt failed. Hopeless batches are passed over.
    fn next_attempt(
        &self,
        reading: &Parsed,
        edits: &[Edit],
        cursor: &mut EditCursor,
    ) -> Option<Attempt> {
        while cursor.next < edits.len() && !self.must_stop() {
            let batch = batch_from(&edits[cursor.next..], cursor.batch_size);
            let attempt = Attempt {
                candidate: self.best.with_tokens(reading.apply(&batch)),
                refused_before: cursor.next,
                // After a failure, the edit that caused it is still ahead.
                next_batch_size: if cursor.has_failed {
                    batch.len().div_ceil(2)
                } else {
                    2 * batch.len()
                },
            };

            cursor.has_failed = batch.len() > 1;
            cursor.batch_size = batch.len().div_ceil(2);
            cursor.next += usize::from(batch.len() == 1);
            if self.is_worth_trying(&attempt.candidate, &batch) {
                return Some(attempt);
            }
        }
        None
    }

    fn is_worth_trying(&self, candidate: &Candidate, batch: &[&Edit]) -> bool {
        let is_simpler =
            candidate.weight() < self.best.weight() || batch.iter().all(|edit| edit.may_grow);
        let has_lost_main =
            self.best.has_main && !candidate.has_main && commands::links(&candidate.build);

        let has_focus = |own: &Candidate| {
            own.tokens
                .iter()
                .any(|token| Some(&token.id) == self.blamed.first())
        };
        let copies_code = batch.iter().any(|edit| edit.may_grow);
        let has_lost_focus =
            self.heeds_focus && has_focus(&self.best) && !has_focus(candidate) && !copies_code;

        let prints_verdict = |own: &Candidate| {
            own.files
                .iter()
                .any(|printed| printed.file.text().contains("RESULT"))
        };
        let has_lost_verdict = self.checker.needs_verdict_line
            && prints_verdict(&self.best)
            && !prints_verdict(candidate);

        is_simpler
            && !has_lost_verdict
            && !has_lost_main
            && !has_lost_focus
            && candidate.token_count() > 0
            && !self.has_new_fault(candidate)
    }

    /// A program that has gained a race or lost a mapping may give a wrong answer by its own fault.
    fn has_new_fault(&self, candidate: &Candidate) -> bool {
        if self.checker.failing_stage() == FailingStage::Build {
            return false;
        }

        let counts = candidate.suspect_counts();
        counts
            .iter()
            .any(|(cause, count)| Some(count) > self.original_suspects.get(cause))
    }

    fn try_step(&mut self, candidate: Candidate) -> Result<bool> {
        if self.must_stop() {
            return Ok(false);
        }
        self.try_candidate(candidate)
    }

    fn try_candidate(&mut self, candidate: Candidate) -> Result<bool> {
        let verdict = self.checker.results(&[&candidate])?.remove(0);
        Ok(self.take_if_same(&candidate, verdict))
    }

    fn take_if_same(&mut self, candidate: &Candidate, verdict: CandidateResult) -> bool {
        self.failures_in_a_row += 1;
        if let CandidateResult::Same(lines) = &verdict {
            self.failures_in_a_row = 0;
            self.best = candidate.clone();
            self.blamed = lines
                .iter()
                .filter_map(|line| candidate.token_on(line))
                .collect();
            if candidate.token_count() <= self.smallest.token_count() {
                self.smallest = candidate.clone();
            }
            self.note_best();
        }

        self.progress.tries = self.checker.journal.len();
        self.progress.seconds = self.started.elapsed().as_secs();
        (self.report)(&self.progress);
        verdict != CandidateResult::Other
    }
}

/// The first edits that leave each other alone.
fn batch_from(edits: &[Edit], size: usize) -> Vec<&Edit> {
    let mut batch = Vec::new();
    let mut touched = HashSet::new();

    for edit in edits {
        let positions = edit.changes.iter().flat_map(|change| change.span.clone());
        if !positions
            .clone()
            .any(|position| touched.contains(&position))
        {
            touched.extend(positions);
            batch.push(edit);
        }
        if batch.len() == size {
            break;
        }
    }
    batch
}

impl EditKey {
    fn of(pass: &Pass, edit: &Edit, candidate: &Candidate) -> Self {
        let spans = edit
            .changes
            .iter()
            .map(|change| &change.span)
            .filter(|span| !span.is_empty());
        Self {
            activity: pass.activity,
            ends: spans
                .flat_map(|span| [span.start, span.end - 1])
                .map(|position| candidate.tokens[position].id)
                .collect(),
            uses: edit.uses,
            replaces: edit.changes.iter().any(|change| !change.with.is_empty()),
        }
    }
}

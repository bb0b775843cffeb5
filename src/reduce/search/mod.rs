//! Goes round the passes until none makes the program smaller.

mod attempts;
mod files;

use super::{
    ReduceProgress, candidate::Candidate, checker::CandidateChecker, commands, controls,
    edits::FailingStage, journal::CandidateResult, passes,
};
use crate::{model::Cause, toolchain::FlagRole};
use anyhow::{Result, ensure};
use attempts::EditKey;
use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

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

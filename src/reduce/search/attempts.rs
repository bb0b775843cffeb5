//! Tries the edits of one pass.
//!
//! Workers try the next few candidates as if each one before were to fail. The first that succeeds
//! is taken, so the result does not depend on how many workers there are.

use super::Search;
use crate::{
    reduce::{
        candidate::Candidate,
        commands,
        edits::{Edit, FailingStage, Parsed, Uses},
        passes::{Batching, Pass},
    },
    source::{Span, Token},
};
use anyhow::Result;
use itertools::Itertools;
use std::collections::HashSet;

/// Names an edit. It stays the same while other parts of the program change.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct EditKey {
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

impl Search<'_> {
    /// Returns whether it has changed the program.
    pub(super) fn run_pass(&mut self, pass: &Pass) -> Result<bool> {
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

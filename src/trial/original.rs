//! What the original failure asks of a run that is to count as a pass, or as the same failure.

use super::Obstacle;
use crate::{
    model::{Outcome, Run, VerdictLine},
    signature::{Kind, Signature},
    text,
};
use std::sync::Arc;

/// The failure that a trial is compared with.
#[derive(Clone, Debug, Default)]
pub struct OriginalFailure {
    /// The ids of the signatures that count as the same failure.
    pub signatures: Vec<String>,
    pub copy: CopyState,
    /// How it has failed in a trial of our own. The same failure then has to be more like it than a
    /// signature asks, which would be unfair to a row from another harness or another machine.
    seen_here: Option<Arc<SeenFailure>>,
    /// It was the build that failed, so a build that works is an answer.
    pub failed_to_build: bool,
    /// The program checks itself, so a run without its verdict has not got to its end.
    pub printed_verdict: bool,
    /// Only its harness could tell that it was wrong.
    pub needs_oracle: bool,
    /// What it printed then. To print the same again is to fail again.
    pub wrong_output: Option<String>,
}

/// Whether our copy of a program can be trusted to show its failure.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum CopyState {
    #[default]
    Sound,
    /// Only the user's own files have shown the failure, and the copy may lack what that needs.
    Untried,
    /// Its files are not as we stored them.
    Damaged,
}

impl CopyState {
    /// Why it shows nothing if such a copy does not fail.
    pub fn obstacle(self) -> Option<Obstacle> {
        match self {
            Self::Sound => None,
            Self::Untried => Some(Obstacle::CopyUntried),
            Self::Damaged => Some(Obstacle::CopyDamaged),
        }
    }
}

/// A run that shows a finding.
pub struct FailedRun<'r> {
    pub run: &'r Run,
    pub outcome: Outcome,
}

#[derive(Debug)]
struct SeenFailure {
    run: Run,
    signature: Arc<Signature>,
}

impl OriginalFailure {
    /// It has no signatures yet. `failures` are all of one program.
    pub fn of(failures: &[FailedRun]) -> Self {
        // Of a curated finding's runs, only some say what a correct run looks like.
        let mut programs = failures.iter().map(|failure| &failure.run.program);
        let has_expectations = programs
            .clone()
            .any(|program| !program.expectations.is_empty());
        let can_be_judged = has_expectations || programs.any(|program| program.expected.is_some());

        let mut judged_by_harness = None;
        if !can_be_judged {
            judged_by_harness = failures
                .iter()
                .find(|failure| needs_oracle(failure.run, failure.outcome));
        }
        let wrong_answer =
            judged_by_harness.filter(|failure| failure.outcome == Outcome::WrongAnswer);
        let has_verdict = |failure: &FailedRun| VerdictLine::of(failure.run).is_present();
        let failed_to_build = |failure: &FailedRun| failure.run.failed_to_build(failure.outcome);

        let mut copy = CopyState::Sound;
        let is_untried = |failure: &FailedRun| failure.run.program.is_untried_copy;
        if !failures.is_empty() && failures.iter().all(is_untried) {
            copy = CopyState::Untried;
        }

        Self {
            signatures: Vec::new(),
            copy,
            seen_here: None,
            failed_to_build: !failures.is_empty() && failures.iter().all(failed_to_build),
            printed_verdict: !has_expectations && failures.iter().any(has_verdict),
            needs_oracle: judged_by_harness.is_some(),
            wrong_output: wrong_answer
                .and_then(|failure| text::non_empty(failure.run.observation.stdout.trim())),
        }
    }

    /// Notes that a trial of ours has shown the failure in this way.
    pub fn see_here(&mut self, run: Run, signature: Arc<Signature>) {
        self.signatures = vec![signature.id.clone()];
        self.copy = CopyState::Sound;
        self.seen_here = Some(Arc::new(SeenFailure { run, signature }));
    }

    /// For a control or an edited copy, which need not print a verdict as the original does.
    pub fn for_another_program(self) -> Self {
        Self {
            printed_verdict: false,
            ..self
        }
    }

    /// For a trial that has only to build.
    pub fn of_any_build() -> Self {
        Self {
            failed_to_build: true,
            ..Self::default()
        }
    }

    pub(super) fn is_shown_by(&self, run: &Run, signature: &Signature) -> bool {
        let Some(seen) = &self.seen_here else {
            return self.signatures.contains(&signature.id);
        };

        // A signature leaves out the program's own names, and for a link error they are the point.
        if signature.id != seen.signature.id || signature.symbol != seen.signature.symbol {
            return false;
        }

        let verdict = VerdictLine::of(&seen.run);
        let ends_alike = verdict.is_present()
            || run.observation.shell_status() == seen.run.observation.shell_status();
        let is_same_symptom = run.last_stage() == seen.run.last_stage()
            && VerdictLine::of(run) == verdict
            && ends_alike;
        signature.kind == Kind::Cause || is_same_symptom
    }
}

fn needs_oracle(run: &Run, outcome: Outcome) -> bool {
    let seen = &run.observation;
    let is_stated = seen
        .oracle
        .is_some_and(|oracle| oracle.outcome() != Outcome::Pass);
    if !is_stated {
        return false;
    }

    // A compiler may drop a feature and still succeed.
    let exited_well = seen.exit == Some(0);
    if outcome == Outcome::Unsupported && exited_well {
        return true;
    }

    let verdict = VerdictLine::of(run);
    let shows_itself = seen.exit.is_some_and(|status| status != 0)
        || seen.signal.is_some()
        || seen.timed_out
        || verdict.failed
        || (outcome == Outcome::HostFallback && verdict.on_host);
    let is_judged_by_output = matches!(outcome, Outcome::WrongAnswer | Outcome::Unsupported);
    !shows_itself && (is_judged_by_output || exited_well)
}

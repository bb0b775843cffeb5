//! What the original failure asks of a run that is to count as a pass, or as the same failure.

use crate::{
    campaign::LoadedRun,
    model::{Outcome, Run},
    signature::VerdictLine,
    text,
};

#[derive(Clone, Debug, Default)]
pub struct Original {
    /// It was the build that failed, so a build that works is an answer.
    pub failed_to_build: bool,
    /// The program checks itself, so a run without its verdict has not got to its end.
    pub printed_verdict: bool,
    /// Only its harness could tell that it was wrong.
    pub needs_oracle: bool,
    /// What it printed then. To print the same again is to fail again.
    pub wrong_output: Option<String>,
}

impl Original {
    /// `failures` are the runs of one program that show a finding.
    pub fn of(failures: &[&LoadedRun]) -> Self {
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
                .find(|failure| needs_oracle(&failure.run, failure.outcome()));
        }
        let wrong_answer =
            judged_by_harness.filter(|failure| failure.outcome() == Outcome::WrongAnswer);
        let has_verdict = |failure: &&LoadedRun| VerdictLine::of(&failure.run).is_present();
        let failed_to_build = |failure: &&LoadedRun| failure.run.failed_to_build(failure.outcome());

        Self {
            failed_to_build: !failures.is_empty() && failures.iter().all(failed_to_build),
            printed_verdict: !has_expectations && failures.iter().any(has_verdict),
            needs_oracle: judged_by_harness.is_some(),
            wrong_output: wrong_answer
                .and_then(|failure| text::non_empty(failure.run.observation.stdout.trim())),
        }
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

//! The only way to a pass. An exit status of 0, a verdict line or a harness claims one, and it
//! stands only if nothing else in the run speaks against it.

use super::{Classification, Classifier, ending::without_message, rule::Rank, search::Sought};
use crate::model::{Offload, Oracle, Outcome, Run, Stage, VerdictLine};

impl Classifier<'_> {
    pub(super) fn classify_claimed_pass(
        &mut self,
        run: &Run,
        verdict: VerdictLine,
    ) -> Classification {
        // Such a harness has checked where the program ran, and knows which programs have to abort.
        if matches!(run.observation.oracle, Some(Oracle::Coarse(_))) {
            return Classification::Pass;
        }

        if let Some(failure) = self.objection(run, verdict) {
            return failure;
        }
        if let Some(fallback) = self.stayed_on_host(run, verdict) {
            return fallback;
        }
        Classification::Pass
    }

    /// What the run amounts to in place of a pass, if anything in it shows a failure.
    fn objection(&mut self, run: &Run, verdict: VerdictLine) -> Option<Classification> {
        let seen = &run.observation;

        // We state a pass in a rerun's row only for a program that has met its expectation, which
        // may be to abort.
        let was_held_to_expectation = run.origin.is_rerun || !run.program.expectations.is_empty();
        if seen.oracle.is_some() && was_held_to_expectation && !verdict.failed {
            return None;
        }

        if let Some(failure) = self.failure_by_ending(run, verdict) {
            return Some(failure);
        }
        if let Some(crash) = self.crash_of_compiler(run) {
            return Some(crash);
        }
        if let Some(trouble) = self.trouble_in_output(run, verdict) {
            return Some(trouble);
        }
        if verdict.skipped && !verdict.passed {
            return Some(self.built(run, "the test skipped itself"));
        }

        let expected = run
            .program
            .expected
            .as_ref()
            .filter(|_| seen.oracle.is_none())?;
        (!run.output().contains(expected)).then(|| without_message(Outcome::WrongAnswer, run))
    }

    /// A script that goes on after a failed build may have run an older executable.
    fn crash_of_compiler(&mut self, run: &Run) -> Option<Classification> {
        let log = &run.observation.build_log;
        if log.is_empty() {
            return None;
        }

        let found = self
            .searcher
            .search(log, Stage::Build, Sought::FailureOfProgram)?;

        let is_crash =
            found.signature.outcome == Outcome::Ice && found.rule.spec.rank <= Rank::Banner;
        is_crash.then_some(Classification::Signed(found.signature))
    }

    /// A wrapper script may exit well although the program has failed, or has never started.
    fn trouble_in_output(&mut self, run: &Run, verdict: VerdictLine) -> Option<Classification> {
        let seen = &run.observation;

        // Nearly every pass ends here, so this has to be quick.
        let may_have_message = |output: &str| {
            let has_colours = || memchr::memchr(b'\x1b', output.as_bytes()).is_some();
            !output.is_empty() && (has_colours() || self.rules.triggers.is_match(output))
        };
        if !may_have_message(VerdictLine::before_pass(&seen.stdout))
            && !may_have_message(&seen.stderr)
        {
            return None;
        }

        let best = self
            .best_message(run)
            .filter(|message| message.rank < Rank::Guess)?;
        if let Some(failure) = self.reported_failure(run) {
            return Some(self.accept(run, failure));
        }

        // A complaint about the set-up is harmless only if the program is known to have run.
        let has_run = verdict.passed || seen.oracle.is_some();
        (!has_run).then(|| self.accept(run, best))
    }

    /// On a GPU target, a pass counts only if nothing says that it stayed on the host.
    fn stayed_on_host(&mut self, run: &Run, verdict: VerdictLine) -> Option<Classification> {
        let stayed_on_host =
            verdict.on_host || (!verdict.on_device && self.why_not_offloaded(run).is_some());
        if !stayed_on_host || run.on_host() {
            return None;
        }

        let must_offload = match run.program.offload {
            Some(offload) => offload == Offload::Required,
            None => verdict.must_offload,
        };
        Some(if must_offload {
            without_message(Outcome::HostFallback, run)
        } else if verdict.on_host {
            self.built(run, "it passed on the host, not on the GPU")
        } else {
            Classification::NoVerdict("it passed, but was not built for the GPU or not run on it")
        })
    }
}

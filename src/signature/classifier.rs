//! Decides a run's outcome from four witnesses: how it ended, its verdict line, its harness's
//! verdict and its messages.
//!
//! "How an outcome is decided" in `docs/signatures.md` gives the same steps in words.

use super::{
    Classification, Rules, Signature,
    ending::{TIMEOUT_STATUS, signal_of, without_message},
    lines,
    mask::{self, QuotedNames},
    rule::Rank,
    search::{Searcher, Sought},
    shared_file::crash_in_shared_file,
    symptom, unknown,
};
use crate::{
    model::{Oracle, Outcome, Run, Stage, VerdictLine},
    text,
};

use std::sync::Arc;

/// The rule that a message is credited to when no rule knows it.
pub(super) const UNKNOWN_MESSAGE_RULE: &str = "unknown-message";

/// The component of the rules for the `error:` lines that most compilers print.
const GENERAL_COMPONENT: &str = "compiler";

/// Classifies runs one after another, remembering the signatures that it has made.
pub struct Classifier<'r> {
    pub(super) rules: &'r Rules,
    pub(super) searcher: Searcher<'r>,
    /// The line that decided the last classification, if a line did.
    pub(super) deciding_line: Option<LinePlace>,
}

/// Where a line lies in a run's output.
#[derive(Clone, Copy)]
pub(super) struct LinePlace {
    /// Its position in `Run::streams`.
    pub stream: usize,
    /// Where the line starts in the stream's clean text.
    pub start: usize,
}

/// The best line that a rule has matched.
#[derive(Clone)]
pub(super) struct BestLine {
    pub signature: Arc<Signature>,
    pub rank: Rank,
    pub line: LinePlace,
}

impl BestLine {
    pub(super) fn outcome(&self) -> Outcome {
        self.signature.outcome
    }
}

impl<'r> Classifier<'r> {
    pub fn new(rules: &'r Rules) -> Self {
        Self {
            rules,
            searcher: Searcher::new(rules),
            deciding_line: None,
        }
    }

    pub fn classify(&mut self, run: &Run) -> Classification {
        self.deciding_line = None;
        let verdict = VerdictLine::of(run);

        let Some(oracle) = run.observation.oracle else {
            if let Some(message) = self.compiler_message_without_stage(run, verdict) {
                return self.accept(run, message);
            }
            return match run.last_stage() {
                Stage::Build => self.classify_build(run),
                Stage::Run => self.classify_execution(run, verdict),
            };
        };

        match oracle {
            Oracle::Exact(Outcome::Pass) | Oracle::Coarse(Outcome::Pass) => {
                self.classify_claimed_pass(run, verdict)
            }
            Oracle::Exact(Outcome::NoVerdict) | Oracle::Coarse(Outcome::NoVerdict) => {
                self.classify_without_verdict(run)
            }
            failure => self.classify_stated_failure(run, failure),
        }
    }

    /// A row may have a compiler's words in `stderr`, and not say that they are of the build.
    fn compiler_message_without_stage(
        &mut self,
        run: &Run,
        verdict: VerdictLine,
    ) -> Option<BestLine> {
        let seen = &run.observation;
        let may_be_a_failed_build =
            seen.stage.is_none() && seen.exit != Some(0) && !verdict.is_present();
        if !may_be_a_failed_build || run.last_stage() == Stage::Build {
            return None;
        }

        let of_a_run = self.best_message(run);
        if of_a_run.is_some_and(|message| message.rank <= Rank::Error) {
            return None;
        }

        // A running program may print "error:" too, but not with a line and a column.
        let message = self.best_message_of(run, Stage::Build, Sought::Failure)?;
        let is_compilers = message.signature.component != GENERAL_COMPONENT
            || lines::place(&message.signature.sample).is_some();
        is_compilers.then_some(message)
    }

    /// A build counts only if it was for the GPU that the run names.
    pub(super) fn built(&mut self, run: &Run, reason: &'static str) -> Classification {
        match self.why_not_offloaded(run) {
            Some(_) => Classification::NoVerdict(reason),
            None => Classification::Built(reason),
        }
    }

    fn classify_build(&mut self, run: &Run) -> Classification {
        let seen = &run.observation;
        let signal = signal_of(run);
        if seen.exit == Some(0) && signal.is_none() && !seen.timed_out {
            return self.classify_quiet_build(run);
        }

        if let Some(message) = self.best_message(run) {
            let explains_the_ending = if seen.timed_out {
                matches!(message.outcome(), Outcome::Ice | Outcome::Environment)
            } else if signal.is_some() {
                message.rank <= Rank::Banner || message.outcome() == Outcome::Environment
            } else {
                true
            };
            if explains_the_ending {
                return self.accept(run, message);
            }
        }

        if seen.timed_out {
            return without_message(Outcome::Timeout, run);
        }
        match (signal.as_deref(), seen.exit) {
            (Some("SIGKILL" | "SIGTERM"), _) => without_message(Outcome::Environment, run),
            (Some(_), _) => without_message(Outcome::Ice, run),
            (None, None) => Classification::NoVerdict("the row does not say how the build ended"),
            (None, Some(TIMEOUT_STATUS)) => without_message(Outcome::Timeout, run),
            (None, Some(_)) => self
                .by_unknown_message(run, Outcome::Rejected)
                .unwrap_or_else(|| without_message(Outcome::Rejected, run)),
        }
    }

    /// A pipe, or `make -k`, can hide the compiler's exit status.
    pub(super) fn classify_quiet_build(&mut self, run: &Run) -> Classification {
        match self.best_message(run) {
            Some(message) if message.outcome() == Outcome::Ice && message.rank <= Rank::Banner => {
                self.accept(run, message)
            }
            Some(message) if message.rank <= Rank::Consequence => {
                Classification::NoVerdict("the build exited well, but printed an error")
            }
            _ => self.built(run, "it was built, but not run"),
        }
    }

    fn classify_execution(&mut self, run: &Run, verdict: VerdictLine) -> Classification {
        let seen = &run.observation;

        // A test that skips itself may exit with any status, but a fault beside that is still one.
        let was_cut_short = || seen.timed_out || signal_of(run).is_some();
        if verdict.skipped && !verdict.failed && !was_cut_short() {
            return match self.reported_failure(run) {
                Some(message) => self.accept(run, message),
                None => self.built(run, "the test skipped itself"),
            };
        }

        if seen.exit.is_some() || verdict.passed {
            return self.classify_claimed_pass(run, verdict);
        }
        if let Some(failure) = self.failure_by_ending(run, verdict) {
            return failure;
        }

        match self.best_message(run) {
            Some(message) if message.rank < Rank::Guess => self.accept(run, message),
            _ => Classification::NoVerdict("the row does not say how the run ended"),
        }
    }

    /// None if neither the way that the run ended nor its verdict line shows a failure.
    pub(super) fn failure_by_ending(
        &mut self,
        run: &Run,
        verdict: VerdictLine,
    ) -> Option<Classification> {
        let seen = &run.observation;

        // A test that got as far as its verdict may exit with any count of errors.
        let status_is_a_count = verdict.failed && seen.signal.is_none();
        let signal = if status_is_a_count {
            None
        } else {
            signal_of(run)
        };

        let exited_badly = seen.exit.is_some_and(|status| status != 0);
        if !exited_badly && !verdict.failed && !seen.timed_out && signal.is_none() {
            return None;
        }
        Some(self.classify_failed_execution(run, verdict, signal.as_deref()))
    }

    /// The best message of the run that a rule knows for a failure of the program.
    pub(super) fn reported_failure(&mut self, run: &Run) -> Option<BestLine> {
        let message = self.best_message_of(run, Stage::Run, Sought::FailureOfProgram)?;
        (message.rank < Rank::Guess).then_some(message)
    }

    /// The failure that this one line of a running program's output reports, if a rule knows it.
    pub fn failure_in_line(&mut self, line: &str) -> Option<Arc<Signature>> {
        let found = self
            .searcher
            .search(line, Stage::Run, Sought::FailureOfProgram)?;
        (found.rule.spec.rank <= Rank::Error).then_some(found.signature)
    }

    fn classify_failed_execution(
        &mut self,
        run: &Run,
        verdict: VerdictLine,
        signal: Option<&str>,
    ) -> Classification {
        let seen = &run.observation;
        if let Some(message) = self.best_message(run) {
            let explains_the_ending = if seen.timed_out {
                message.outcome() == Outcome::Environment && message.rank < Rank::Consequence
            } else if message.rank == Rank::Guess {
                // A tool that has reported an error may then abort.
                !verdict.failed && signal.is_none_or(|signal| signal == "SIGABRT")
            } else {
                true
            };
            if explains_the_ending {
                return self.accept(run, message);
            }
        }

        let timed_out =
            seen.timed_out || (seen.exit == Some(TIMEOUT_STATUS) && !verdict.is_present());
        let by_ending = if timed_out || matches!(signal, Some("SIGALRM" | "SIGXCPU")) {
            without_message(Outcome::Timeout, run)
        } else if signal == Some("SIGKILL") {
            without_message(Outcome::Environment, run)
        } else if signal.is_some() {
            without_message(Outcome::Crash, run)
        } else if verdict.failed {
            without_message(Outcome::WrongAnswer, run)
        } else {
            self.by_unknown_message(run, Outcome::RunError)
                .unwrap_or_else(|| without_message(Outcome::WrongAnswer, run))
        };

        match self.why_not_offloaded(run) {
            Some(setup_problem) => Classification::Signed(setup_problem),
            None => by_ending,
        }
    }

    pub(super) fn accept(&mut self, run: &Run, message: BestLine) -> Classification {
        // A build that ignored the offload flag also lacks the offload runtime.
        if message.outcome() == Outcome::LinkError
            && let Some(setup_problem) = self.why_not_offloaded(run)
        {
            return Classification::Signed(setup_problem);
        }

        self.deciding_line = Some(message.line);
        let signature = crash_in_shared_file(run, &message).unwrap_or(message.signature);
        Classification::Signed(signature)
    }

    pub(super) fn best_message(&mut self, run: &Run) -> Option<BestLine> {
        self.best_message_of(run, run.last_stage(), Sought::Failure)
    }

    fn best_message_of(&mut self, run: &Run, stage: Stage, sought: Sought) -> Option<BestLine> {
        let mut best: Option<BestLine> = None;
        for (stream, log) in run.streams().into_iter().enumerate() {
            let Some(found) = self.searcher.search(log, stage, sought) else {
                continue;
            };

            let rank = found.rule.spec.rank;
            if best.as_ref().is_none_or(|best| rank < best.rank) {
                best = Some(BestLine {
                    signature: found.signature,
                    rank,
                    line: LinePlace {
                        stream,
                        start: found.line_start,
                    },
                });
            }
        }
        best
    }

    /// The set-up problem that kept the program off the GPU, if the compiler or runtime named one.
    pub(super) fn why_not_offloaded(&mut self, run: &Run) -> Option<Arc<Signature>> {
        if run.on_host() {
            return None;
        }

        let seen = &run.observation;
        let mut search = |log, stage| self.searcher.search(log, stage, Sought::NotOffloaded);
        let found =
            search(&seen.build_log, Stage::Build).or_else(|| search(&seen.stderr, Stage::Run))?;
        Some(found.signature)
    }

    /// No rule knows the message, so it is only a symptom.
    pub(super) fn by_unknown_message(
        &mut self,
        run: &Run,
        outcome: Outcome,
    ) -> Option<Classification> {
        // A compiler's words may be in any stream. A program's standard output is its result.
        let streams = run.streams();
        let error_streams = match run.last_stage() {
            Stage::Build => &streams[..],
            Stage::Run => &streams[..1],
        };

        for (stream, log) in error_streams.iter().enumerate() {
            let log = text::clean(log);
            let Some(line) = unknown::deciding_line(&log, self.rules) else {
                continue;
            };

            let start = text::offset_in(&log, line);
            self.deciding_line = Some(LinePlace { stream, start });

            let message = lines::with_continuation(&log[start..]);
            let message = unknown::without_sender(&message).trim_end_matches([' ', '.']);
            let identity = mask::masked(message, QuotedNames::Keep).to_lowercase();
            let title = mask::readable(message);
            return Some(symptom(outcome, &identity, &title, UNKNOWN_MESSAGE_RULE));
        }
        None
    }
}

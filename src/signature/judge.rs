//! Weighs how a run ended, what it says of itself, its harness's verdict and its messages.

use super::{
    Explanation, Kind, Rules, Signature, VerdictLine, caret, lines,
    mask::{self, Names},
    rule::Rank,
    rule_set::Cache,
};
use crate::{
    model::{Offload, Oracle, Outcome, Run, Stage, signal_name},
    text,
};
use itertools::Itertools;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub enum Classification {
    Pass,
    NoVerdict(&'static str),
    /// A failure or a set-up problem.
    Signed(Arc<Signature>),
}

impl Classification {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Pass => Outcome::Pass,
            Self::NoVerdict(_) => Outcome::NoVerdict,
            Self::Signed(signature) => signature.outcome,
        }
    }

    pub fn signature(&self) -> Option<&Arc<Signature>> {
        if let Self::Signed(signature) = self {
            Some(signature)
        } else {
            None
        }
    }
}

/// Judges runs one after another, remembering the signatures that it has made.
pub struct Classifier<'r> {
    rules: &'r Rules,
    cache: Cache,
    /// Where the last judgement found its message: a stream of the run, and a line's start in its clean text.
    decided_at: Option<(usize, usize)>,
}

/// A signature, and how far to trust it.
struct Message {
    signature: Arc<Signature>,
    rank: Rank,
    at: (usize, usize),
}

impl<'r> Classifier<'r> {
    pub fn new(rules: &'r Rules) -> Self {
        Self {
            rules,
            cache: Cache::default(),
            decided_at: None,
        }
    }

    pub fn judge(&mut self, run: &Run) -> Classification {
        self.decided_at = None;
        let line = VerdictLine::of(run);
        match run.oracle {
            Some(Oracle::Coarse(Outcome::Pass)) => Classification::Pass,
            Some(Oracle::Exact(Outcome::Pass)) if line.failed => plain(Outcome::WrongAnswer, run),
            Some(Oracle::Exact(Outcome::Pass)) => self.judge_pass(run, line),
            Some(Oracle::Exact(Outcome::NoVerdict) | Oracle::Coarse(Outcome::NoVerdict)) => {
                Classification::NoVerdict("its harness gives none")
            }
            Some(oracle) => self.judge_stated(run, oracle),
            None if run.last_stage() == Stage::Build => self.judge_build(run),
            None => self.judge_run(run, line),
        }
    }

    fn judge_build(&mut self, run: &Run) -> Classification {
        let signal = signal_of(run);
        if run.exit == Some(0) && signal.is_none() && !run.timed_out {
            return Classification::NoVerdict("it was built, but not run");
        }
        let message = self.message(run);
        if run.timed_out {
            let explains_it = |message: &Message| {
                matches!(
                    message.signature.outcome,
                    Outcome::Ice | Outcome::Environment
                )
            };
            return message.filter(explains_it).map_or_else(
                || plain(Outcome::Timeout, run),
                |message| self.accept(run, message),
            );
        }
        match (message, signal.as_deref()) {
            (Some(message), signal)
                if signal.is_none()
                    || message.rank <= Rank::Banner
                    || message.signature.outcome == Outcome::Environment =>
            {
                self.accept(run, message)
            }
            (_, Some("SIGKILL" | "SIGTERM")) => plain(Outcome::Environment, run),
            (_, Some(_)) => plain(Outcome::Ice, run),
            _ if run.exit.is_none() => {
                Classification::NoVerdict("the row does not say how the build ended")
            }
            _ if run.exit == Some(124) => plain(Outcome::Timeout, run),
            _ => self
                .unknown_message(run, Outcome::Rejected)
                .unwrap_or_else(|| plain(Outcome::Rejected, run)),
        }
    }

    fn judge_run(&mut self, run: &Run, line: VerdictLine) -> Classification {
        // A test that got as far as its verdict may exit with any count of errors.
        let signal = signal_of(run).filter(|_| !run.signal.is_empty() || !line.failed);
        let exited_badly = run.exit.is_some_and(|status| status != 0);
        if line.skipped && !line.failed && signal.is_none() && !run.timed_out {
            return Classification::NoVerdict("the test skipped itself");
        }
        if !(exited_badly || line.failed || run.timed_out || signal.is_some()) {
            return match run.exit.is_some() || line.passed {
                true if !run.expected.is_empty() && !run.output().contains(&run.expected) => {
                    plain(Outcome::WrongAnswer, run)
                }
                true => self.judge_pass(run, line),
                false => match self
                    .message(run)
                    .filter(|message| message.rank < Rank::Guess)
                {
                    Some(message) => self.accept(run, message),
                    None => Classification::NoVerdict("the row does not say how the run ended"),
                },
            };
        }
        let trusted = |message: &Message| match message.rank {
            _ if run.timed_out => {
                message.signature.outcome == Outcome::Environment
                    && message.rank < Rank::Consequence
            }
            Rank::Guess => !line.failed && signal.is_none(),
            _ => true,
        };
        if let Some(message) = self.message(run).filter(trusted) {
            return self.accept(run, message);
        }
        let judgement = match signal.as_deref() {
            _ if run.timed_out || (run.exit == Some(124) && !line.is_present()) => {
                plain(Outcome::Timeout, run)
            }
            Some("SIGALRM" | "SIGXCPU") => plain(Outcome::Timeout, run),
            Some("SIGKILL") => plain(Outcome::Environment, run),
            Some(_) => plain(Outcome::Crash, run),
            None if line.failed => plain(Outcome::WrongAnswer, run),
            None => self
                .unknown_message(run, Outcome::RunError)
                .unwrap_or_else(|| plain(Outcome::WrongAnswer, run)),
        };
        self.never_offloaded(run)
            .map_or(judgement, Classification::Signed)
    }

    fn judge_pass(&mut self, run: &Run, line: VerdictLine) -> Classification {
        if run.on_host()
            || !(line.on_host || (!line.on_device && self.never_offloaded(run).is_some()))
        {
            return Classification::Pass;
        }
        match run
            .offload
            .map_or(line.must_offload, |offload| offload == Offload::Required)
        {
            true => plain(Outcome::HostFallback, run),
            false if line.on_host => {
                Classification::NoVerdict("it passed on the host, not on the GPU")
            }
            false => Classification::NoVerdict(
                "it passed, but was not built for the GPU or not run on it",
            ),
        }
    }

    fn judge_stated(&mut self, run: &Run, oracle: Oracle) -> Classification {
        use Outcome::*;
        let (Oracle::Exact(stated) | Oracle::Coarse(stated)) = oracle;
        if matches!(stated, WrongAnswer | Timeout | HostFallback) {
            let own_rule = self
                .message(run)
                .filter(|message| message.signature.outcome == stated);
            return own_rule
                .map_or_else(|| plain(stated, run), |message| self.accept(run, message));
        }
        let Some(message) = self.message(run) else {
            let unknown = if stated == Crash {
                None
            } else {
                self.unknown_message(run, stated)
            };
            return unknown.unwrap_or_else(|| plain(stated, run));
        };
        let found = message.signature.outcome;
        let refines = matches!(
            (stated, found),
            (Rejected, Unsupported | LinkError)
                | (Crash, RunError)
                | (RunError, Crash | Environment)
        );
        if found == stated
            || (refines && matches!(oracle, Oracle::Coarse(_)) && message.rank < Rank::Guess)
        {
            return self.accept(run, message);
        }
        self.decided_at = Some(message.at);
        let said = &message.signature;
        let kind = if refines
            || stated == Environment
            || (run.last_stage() == Stage::Build && stated != Ice)
        {
            said.kind
        } else {
            Kind::Symptom
        };
        Classification::Signed(Arc::new(Signature::new(
            stated,
            kind,
            &said.component,
            &said.id,
            &said.title,
            &said.rule,
        )))
    }

    fn accept(&mut self, run: &Run, message: Message) -> Classification {
        // A build that ignored the offload flag also lacks the offload runtime.
        if message.signature.outcome == Outcome::LinkError
            && let Some(setup) = self.never_offloaded(run)
        {
            return Classification::Signed(setup);
        }
        self.decided_at = Some(message.at);
        Classification::Signed(message.signature)
    }

    fn message(&mut self, run: &Run) -> Option<Message> {
        let streams = run
            .streams()
            .into_iter()
            .enumerate()
            .filter(|(_, log)| !log.is_empty());
        let found = streams.filter_map(|(stream, log)| {
            let decision = self.rules.decide(
                &text::clean(log),
                run.last_stage(),
                |rank| rank != Rank::NotOffloaded,
                &mut self.cache,
            )?;
            Some(Message {
                signature: decision.signature,
                rank: decision.rule.written.rank,
                at: (stream, decision.line_start),
            })
        });
        found.min_by_key(|message| message.rank)
    }

    /// The set-up problem that kept the program off the GPU, if the compiler or runtime named one.
    fn never_offloaded(&mut self, run: &Run) -> Option<Arc<Signature>> {
        let logs = [(&run.build_log, Stage::Build), (&run.stderr, Stage::Run)];
        logs.into_iter()
            .filter(|(log, _)| !log.is_empty() && !run.on_host())
            .find_map(|(log, stage)| {
                Some(
                    self.rules
                        .decide(
                            &text::clean(log),
                            stage,
                            |rank| rank == Rank::NotOffloaded,
                            &mut self.cache,
                        )?
                        .signature,
                )
            })
    }

    /// The first line of the error stream that is not chatter. No rule knows it, so it joins no programs.
    fn unknown_message(&mut self, run: &Run, outcome: Outcome) -> Option<Classification> {
        // A compiler's words may be in any stream. A program's standard output is its result.
        let streams = &run.streams()[..if run.last_stage() == Stage::Build {
            3
        } else {
            1
        }];
        let (stream, log) = streams.iter().find_position(|log| !log.trim().is_empty())?;
        let log = text::clean(log);
        let says_something = |line: &&str| {
            let line = lines::unwrapped(line);
            !lines::is_echo(line) && !lines::is_notice(line) && !self.rules.is_chatter(line)
        };
        let line = log.lines().find(says_something)?;
        self.decided_at = Some((stream, line.as_ptr().addr() - log.as_ptr().addr()));
        let title = mask::masked(lines::unwrapped(line), Names::Keep);
        Some(Classification::Signed(Arc::new(Signature::new(
            outcome,
            Kind::Symptom,
            "",
            &title,
            &title,
            "unknown-message",
        ))))
    }
}

/// The signal that ended the last stage, be it named, negated by Python or added to 128 by a shell.
fn signal_of(run: &Run) -> Option<String> {
    match run.exit {
        _ if !run.signal.is_empty() => signal_name(&run.signal),
        Some(status @ -64..=-2) => signal_name(&status.to_string()),
        Some(status @ (132..=137 | 139 | 143)) => signal_name(&(status - 128).to_string()),
        _ => None,
    }
}

/// A failure with no message: all that we know is how it ended.
fn plain(outcome: Outcome, run: &Run) -> Classification {
    let title = match (outcome, signal_of(run), run.last_stage()) {
        (Outcome::WrongAnswer, ..) => "wrong answer".into(),
        (Outcome::HostFallback, ..) => "ran on the host".into(),
        (Outcome::Timeout, _, Stage::Build) => "the build timed out".into(),
        (Outcome::Timeout, _, Stage::Run) => "timed out".into(),
        (Outcome::Crash, Some(signal), _) => signal,
        (_, Some(signal), stage) => format!("the {stage} was ended by {signal}"),
        (Outcome::Environment, ..) if !run.remark.is_empty() => {
            mask::masked(&text::one_line(&run.remark), Names::Keep)
        }
        _ => format!("{} with no message", outcome.in_words()),
    };
    Classification::Signed(Arc::new(Signature::new(
        outcome,
        Kind::Symptom,
        "",
        &title,
        &title,
        "how-it-ended",
    )))
}

/// The judgement of one run, with its evidence.
pub fn explain(rules: &Rules, run: &Run) -> Explanation {
    let mut judge = Classifier::new(rules);
    let judgement = judge.judge(run);
    let rule = judgement.signature().and_then(|signature| {
        rules
            .rules
            .iter()
            .find(|rule| rule.written.name == signature.rule)
    });
    let origin = rule.map_or("built-in", |rule| &rule.origin).into();
    let shorten = |line: &str| {
        text::clip(&line[..line.floor_char_boundary(2000)], 400)
            .trim_end()
            .to_owned()
    };
    let Some((stream, at)) = judge.decided_at else {
        let output = run.output();
        let output = text::clean(&output);
        let is_the_programs = |line: &&str| {
            !rules.is_chatter(line)
                || text::regex!(r"RESULT|OMPVV_|STOP|^[^A-Za-z]*\d[^A-Za-z]*$").is_match(line)
        };
        let last = output
            .lines()
            .filter(is_the_programs)
            .tail(8)
            .map(shorten)
            .collect_vec();
        let line = last
            .iter()
            .rfind(|line| line.contains("RESULT"))
            .cloned()
            .unwrap_or_default();
        let excerpt = match judgement.outcome() {
            _ if last.is_empty() => format!("(no message; the {})", run.ending()),
            Outcome::Crash | Outcome::Timeout => {
                format!("(the {}, after this)\n{}", run.ending(), last.join("\n"))
            }
            _ => last.join("\n"),
        };
        return Explanation {
            judgement,
            line,
            excerpt,
            origin,
            construct: None,
        };
    };
    let log = text::clean(run.streams()[stream]);
    // gfortran and Cray put the place and the source before the message.
    let leads_in = |line: &&str| {
        line.is_empty()
            || lines::is_echo(line)
            || text::regex!(r"(?-u):\d+:\d+:$|: In [a-z ]+ |^during |^\s+(?:\^|!\$)").is_match(line)
    };
    let before = log[..at]
        .lines()
        .rev()
        .take(5)
        .take_while(leads_in)
        .collect_vec();
    let around = before
        .into_iter()
        .rev()
        .chain(log[at..].lines().take(200))
        .filter(|line| !line.trim().is_empty());
    let caret = caret::find(&log, at);
    Explanation {
        judgement,
        line: shorten(log[at..].lines().next().unwrap_or("")),
        excerpt: around.take(14).map(shorten).join("\n"),
        origin,
        construct: caret.and_then(|caret| caret.clause.or(caret.directive)),
    }
}

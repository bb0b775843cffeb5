//! Upstream's words for how a run ended, and what they mean in ours.
//!
//! Each dialect of rows has its own words. They are first brought to one `UpstreamOutcome`.

use crate::{
    model::{Oracle, Outcome, Run, Stage, VerdictLine, signal_name},
    signature::TIMEOUT_STATUS,
    text::non_empty,
};
use regex::regex;

/// How a run ended, in OffTarget's own words.
#[derive(Clone, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum UpstreamOutcome {
    CorrectOnDevice,
    Unobservable,
    Rejected,
    Ice,
    AcceptedIgnored,
    WrongAnswer,
    Crash,
    RunError,
    FellBackToHost,
    Timeout,
    HarnessError,
    CompileOom,
    Skipped,
    NotApplicable,
    Capacity,
    Completed,
    Built,
    PrerunRefused,
    Blocked,
    /// A word that we do not know.
    #[strum(default)]
    Other(String),
}

impl UpstreamOutcome {
    /// The harness files crashes and hangs under `wrong_answer`, and compiler crashes under
    /// `rejected`. Its reason tells them apart.
    pub fn from_harness(word: &str, reason: &str) -> Self {
        let starts = |prefix: &str| reason.starts_with(prefix);
        let run_error =
            regex!("^(?:exit_status|no_result_line|multiple_result_lines|mandatory_failed_device)");

        match Self::from(word) {
            Self::Rejected if starts("ice:") => Self::Ice,
            Self::WrongAnswer | Self::HarnessError if starts("compile_timeout") => Self::Timeout,
            Self::WrongAnswer if starts("timeout") => Self::Timeout,
            Self::WrongAnswer if starts("crash") => Self::Crash,
            Self::WrongAnswer if run_error.is_match(reason) => Self::RunError,
            other => other,
        }
    }

    /// From the class of a fuzz or stress row, or of a class probe.
    pub fn from_class(class: &str, reason: &str) -> Self {
        match class {
            "agree" | "probe_rejected" | "pass" => Self::CorrectOnDevice,
            "compile_reject" => Self::Rejected,
            "wrong_code" | "probe_accepted" | "wrong" => Self::WrongAnswer,
            "host_fallback" | "host" => Self::FellBackToHost,
            "run_timeout" | "compile_timeout" => Self::Timeout,
            "run_error" if reason.starts_with("crash") => Self::Crash,
            "exit" | "device_not_found" | "host_only" => Self::RunError,
            other => other.into(),
        }
    }

    /// From a row of an outside test suite, which upstream calls a baseline.
    pub fn from_baseline(status: &str, stage: Stage, reason: &str, log: &str) -> Self {
        let is_build = stage == Stage::Build;

        if status == "pass" {
            Self::CorrectOnDevice
        } else if status == "harness_error" {
            Self::HarnessError
        } else if is_build && reason.starts_with("ice") {
            Self::Ice
        } else if is_build && reason.starts_with("compile_failed") {
            Self::of_unexplained_build(log)
        } else if regex!("^(?:compile.|run.)?timeout").is_match(reason) {
            Self::Timeout
        } else if is_build {
            Self::Rejected
        } else if reason.starts_with("crash") {
            Self::Crash
        } else {
            Self::RunError
        }
    }

    /// A baseline's build in which the harness found no diagnostic.
    fn of_unexplained_build(log: &str) -> Self {
        let crash = regex!(
            "Segmentation fault|PLEASE submit a bug report|INTERNAL COMPILER ERROR|verification of lowering|failed to create the LLVM module"
        );

        if crash.is_match(log) {
            Self::Ice
        } else if regex!("(?i)undefined (?:symbol|reference)").is_match(log) {
            Self::Rejected
        } else {
            Self::HarnessError
        }
    }

    pub fn of_failed_build(log: &str) -> Self {
        let crash = regex!(
            r"(?ix)internal\ compiler\ error|\bINTERNAL\b|Segmentation\ fault|PLEASE\ submit|
            Stack\ dump|LLVM\ ERROR|error\ in\ backend|Assertion.*failed|signal\ \d"
        );
        if crash.is_match(log) {
            Self::Ice
        } else {
            Self::Rejected
        }
    }

    /// For rows that hold facts and no verdict.
    pub fn of_execution(run: &Run) -> Self {
        let seen = &run.observation;
        if seen.timed_out {
            return Self::Timeout;
        }
        match seen.exit {
            Some(0) => {}
            Some(TIMEOUT_STATUS) => return Self::Timeout,
            Some(..0) => return Self::Crash,
            Some(_) => return Self::RunError,
            None => return Self::Completed,
        }

        let verdict = VerdictLine::of(run);
        if verdict.failed {
            Self::WrongAnswer
        } else if verdict.passed && verdict.on_host {
            Self::FellBackToHost
        } else if verdict.passed {
            Self::CorrectOnDevice
        } else if regex!(r"(?i)\b(?:fail|mismatch|wrong)").is_match(&seen.stdout) {
            Self::WrongAnswer
        } else {
            Self::Completed
        }
    }

    pub fn ours(&self) -> Option<Outcome> {
        Some(match self {
            Self::CorrectOnDevice | Self::Unobservable => Outcome::Pass,
            Self::Rejected => Outcome::Rejected,
            Self::Ice => Outcome::Ice,
            Self::AcceptedIgnored => Outcome::Unsupported,
            Self::WrongAnswer => Outcome::WrongAnswer,
            Self::Crash => Outcome::Crash,
            Self::RunError => Outcome::RunError,
            Self::FellBackToHost => Outcome::HostFallback,
            Self::Timeout => Outcome::Timeout,
            Self::HarnessError | Self::CompileOom => Outcome::Environment,
            Self::Skipped
            | Self::NotApplicable
            | Self::Capacity
            | Self::Completed
            | Self::Built
            | Self::PrerunRefused
            | Self::Blocked => Outcome::NoVerdict,
            Self::Other(_) => return None,
        })
    }

    /// Gives a run this verdict, and what `reason` says of how it ended.
    ///
    /// The run's text is in `build_log` if it is known to be the compiler's, and else in `stderr`.
    pub fn apply(&self, run: &mut Run, reason: &str) -> Result<Outcome, String> {
        let Some(mut outcome) = self.ours() else {
            return Err(format!("unknown outcome {:?}", self.to_string()));
        };

        let seen = &mut run.observation;
        let stage = *seen.stage.get_or_insert(self.stage(reason));
        if stage == Stage::Build && seen.build_log.is_empty() {
            seen.build_log = std::mem::take(&mut seen.stderr);
        }
        read_reason(run, reason);

        if matches!(
            outcome,
            Outcome::Crash | Outcome::RunError | Outcome::Timeout
        ) && is_over_capacity(run)
        {
            outcome = Outcome::NoVerdict;
        }

        let seen = &mut run.observation;
        seen.timed_out |= outcome == Outcome::Timeout;
        seen.remark = non_empty(reason);
        seen.oracle = Some(Oracle::Coarse(outcome));
        Ok(outcome)
    }

    fn stage(&self, reason: &str) -> Stage {
        match self {
            Self::Rejected | Self::Ice | Self::AcceptedIgnored | Self::CompileOom | Self::Built => {
                Stage::Build
            }
            Self::Timeout | Self::HarnessError if reason.contains("compile") => Stage::Build,
            _ => Stage::Run,
        }
    }
}

/// Takes the signal or exit status from a reason, and the message if the row kept no other.
fn read_reason(run: &mut Run, reason: &str) {
    let stage = run.last_stage();
    let seen = &mut run.observation;
    let first_try = reason.split("; ").next().unwrap_or(reason);

    if let Some(found) = regex!(r"^crash: (?:signal )?(\w+)").captures(first_try) {
        seen.signal = signal_name(&found[1]);
    } else if let Some(found) = regex!(r"^exit(?:_status:)? (-?\d+)").captures(first_try) {
        seen.signal = None;
        seen.exit = found[1].parse().ok().or(seen.exit);
    }

    let quotes_message = regex!(
        r"(?x)^(?:ice|not_implemented|link_undefined_symbol|diagnostic|error|ignored|environment|
        crash:\ \w+|exit\ \d+):\ (.+)"
    );
    let quoted = quotes_message.captures(first_try);
    let message = match &quoted {
        Some(found) => &found[1],
        None if stage == Stage::Build => reason,
        None => "",
    };

    let log = match stage {
        Stage::Build => &mut seen.build_log,
        Stage::Run => &mut seen.stderr,
    };
    if log.trim().is_empty() {
        *log = message.replace(" | ", "\n  ");
    }
}

/// Whether a stress program went past a limit that its runtime states. Upstream counts no bug.
fn is_over_capacity(run: &Run) -> bool {
    let limits = regex!(
        "CRAY_ACC_ERROR - Large args not supported|Too many arguments in kmp_invoke_microtask"
    );
    run.streams().iter().any(|text| limits.is_match(text))
}

//! Upstream's words for how a run ended, mapped to ours.

use crate::{
    model::{Oracle, Outcome, Run, Stage, signal_name},
    signature::VerdictLine,
    text::regex,
};

/// The harness files crashes and hangs under `wrong_answer`, and compiler crashes under `rejected`.
pub fn from_harness<'w>(outcome: &'w str, reason: &str) -> &'w str {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| reason.starts_with(prefix));
    match outcome {
        "rejected" if starts(&["ice:"]) => "ice",
        "wrong_answer" | "harness_error" if starts(&["compile_timeout"]) => "timeout",
        "wrong_answer" if starts(&["timeout"]) => "timeout",
        "wrong_answer" if starts(&["crash"]) => "crash",
        "wrong_answer"
            if starts(&[
                "exit_status",
                "no_result_line",
                "multiple_result_lines",
                "mandatory_failed_device",
            ]) =>
        {
            "run_error"
        }
        other => other,
    }
}

/// The classes of fuzz and stress rows, and of class probes.
pub fn from_class<'w>(class: &'w str, reason: &str) -> &'w str {
    match class {
        "agree" | "probe_rejected" | "pass" => "correct_on_device",
        "compile_reject" => "rejected",
        "wrong_code" | "probe_accepted" | "wrong" => "wrong_answer",
        "host_fallback" | "host" => "fell_back_to_host",
        "run_timeout" | "compile_timeout" => "timeout",
        "run_error" if reason.starts_with("crash") => "crash",
        "exit" | "device_not_found" | "host_only" => "run_error",
        other => other,
    }
}

pub fn from_baseline(status: &str, stage: &str, reason: &str, log: &str) -> &'static str {
    let crashed = regex!(
        "Segmentation fault|PLEASE submit a bug report|INTERNAL COMPILER ERROR|verification of lowering|failed to create the LLVM module"
    );
    match (status, stage) {
        ("pass", _) => "correct_on_device",
        ("harness_error", _) => "harness_error",
        (_, "compile") if reason.starts_with("ice") => "ice",
        (_, "compile") if reason.starts_with("compile_failed") => match log {
            _ if crashed.is_match(log) => "ice",
            _ if regex!("(?i)undefined (?:symbol|reference)").is_match(log) => "rejected",
            _ => "harness_error",
        },
        _ if regex!("^(?:compile.|run.)?timeout").is_match(reason) => "timeout",
        (_, "compile") => "rejected",
        _ if reason.starts_with("crash") => "crash",
        _ => "run_error",
    }
}

pub fn failed_build(log: &str) -> &'static str {
    let crashed = regex!(
        r"(?i)internal compiler error|\bINTERNAL\b|Segmentation fault|PLEASE submit|Stack dump|LLVM ERROR|error in backend|Assertion.*failed|signal \d"
    );
    if crashed.is_match(log) {
        "ice"
    } else {
        "rejected"
    }
}

/// For rows that hold facts and no verdict.
pub fn probed_run(run: &Run) -> &'static str {
    let line = VerdictLine::of(run);
    match run.exit {
        _ if run.timed_out => "timeout",
        Some(124) => "timeout",
        Some(..=-1) => "crash",
        Some(1..) => "run_error",
        None => "completed",
        _ if line.failed => "wrong_answer",
        _ if line.passed => {
            if line.on_host {
                "fell_back_to_host"
            } else {
                "correct_on_device"
            }
        }
        _ if regex!(r"(?i)\b(?:fail|mismatch|wrong)").is_match(&run.stdout) => "wrong_answer",
        _ => "completed",
    }
}

/// None for a word that upstream did not have when this was written.
pub fn ours(word: &str) -> Option<Outcome> {
    Some(match word {
        "correct_on_device" | "unobservable" => Outcome::Pass,
        "rejected" => Outcome::Rejected,
        "ice" => Outcome::Ice,
        "accepted_ignored" => Outcome::Unsupported,
        "wrong_answer" => Outcome::WrongAnswer,
        "crash" => Outcome::Crash,
        "run_error" => Outcome::RunError,
        "fell_back_to_host" => Outcome::HostFallback,
        "timeout" => Outcome::Timeout,
        "harness_error" | "compile_oom" => Outcome::Environment,
        "skipped" | "not_applicable" | "capacity" | "completed" | "built" | "prerun_refused"
        | "blocked" => Outcome::NoVerdict,
        _ => return None,
    })
}

/// Gives a run its verdict. Its text, so far, is in `build_log` if that is known to be the compiler's, else in `stderr`.
pub fn settle(run: &mut Run, word: &str, reason: &str) -> Result<Outcome, String> {
    let mut outcome = ours(word).ok_or_else(|| format!("unknown outcome {word:?}"))?;
    let at_build = match word {
        "rejected" | "ice" | "accepted_ignored" | "compile_oom" | "built" => true,
        "timeout" | "harness_error" => reason.contains("compile"),
        _ => false,
    };
    let stage = *run
        .stage
        .get_or_insert(if at_build { Stage::Build } else { Stage::Run });
    if stage == Stage::Build && run.build_log.is_empty() {
        run.build_log = std::mem::take(&mut run.stderr);
    }
    let first_try = reason.split("; ").next().unwrap_or(reason);
    if let Some(found) =
        regex!(r"^crash: (?:signal )?(\w+)|^exit(?:_status:)? (-?\d+)").captures(first_try)
    {
        run.signal = found
            .get(1)
            .and_then(|signal| signal_name(signal.as_str()))
            .unwrap_or_default();
        run.exit = found
            .get(2)
            .and_then(|status| status.as_str().parse().ok())
            .or(run.exit);
    }
    // Some rows keep only the message that their reason quotes.
    let quoted = regex!(
        r"^(?:ice|not_implemented|link_undefined_symbol|diagnostic|error|ignored|environment|crash: \w+|exit \d+): (.+)"
    )
    .captures(first_try);
    let log = if stage == Stage::Build {
        &mut run.build_log
    } else {
        &mut run.stderr
    };
    if log.trim().is_empty() {
        *log = quoted
            .map_or(if stage == Stage::Build { reason } else { "" }, |quoted| {
                quoted.get(1).map_or("", |text| text.as_str())
            })
            .replace(" | ", "\n  ");
    }
    let over_capacity = regex!(
        "CRAY_ACC_ERROR - Large args not supported|Too many arguments in kmp_invoke_microtask"
    );
    if matches!(
        outcome,
        Outcome::Crash | Outcome::RunError | Outcome::Timeout
    ) && run
        .streams()
        .iter()
        .any(|text| over_capacity.is_match(text))
    {
        outcome = Outcome::NoVerdict;
    }
    run.timed_out |= outcome == Outcome::Timeout;
    run.remark = reason.into();
    run.oracle = Some(Oracle::Coarse(outcome));
    Ok(outcome)
}

//! What the way a run ended says, whatever it printed.

use super::{
    Classification,
    mask::{self, QuotedNames},
    symptom,
};
use crate::{
    model::{Outcome, Run, Stage, signal_name},
    text,
};

/// The rule that these signatures are credited to.
pub(super) const RULE: &str = "how-it-ended";

/// The exit status of `timeout` when time is up.
pub const TIMEOUT_STATUS: i64 = 124;

/// A shell adds this to the number of the signal that ended a command.
const SHELL_SIGNAL_BASE: i64 = 128;

/// The signal that ended the last stage.
#[inline]
pub fn signal_of(run: &Run) -> Option<String> {
    if let Some(signal) = &run.observation.signal {
        return signal_name(signal);
    }

    let number = match run.observation.exit? {
        // Python negates the number. -1 is too often a plain error.
        status @ -64..=-2 => -status,
        // Only the signals of crashes and kills. The other statuses are too often counts.
        status @ (132..=137 | 139 | 143) => status - SHELL_SIGNAL_BASE,
        _ => return None,
    };
    signal_name(&number.to_string())
}

/// A failure with no message, where all that we know is how it ended.
pub fn without_message(outcome: Outcome, run: &Run) -> Classification {
    let title = title(outcome, run);
    symptom(outcome, &title, &title, RULE)
}

fn title(outcome: Outcome, run: &Run) -> String {
    let stage = run.last_stage();
    match (outcome, signal_of(run)) {
        (Outcome::WrongAnswer, _) => "wrong answer".into(),
        (Outcome::HostFallback, _) => "ran on the host".into(),
        (Outcome::Timeout, _) if stage == Stage::Build => "the build timed out".into(),
        (Outcome::Timeout, _) => "timed out".into(),
        (Outcome::Crash, Some(signal)) => signal,
        (_, Some(signal)) => format!("the {stage} was ended by {signal}"),
        (Outcome::Environment, None) if let Some(remark) = &run.observation.remark => {
            mask::masked(&text::one_line(remark), QuotedNames::Keep)
        }
        (_, None) => format!("{} with no message", outcome.in_words()),
    }
}

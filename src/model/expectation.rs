//! What a correct run looks like, where plain text cannot say it.
//!
//! Some programs have to print a value in a range, and some have to abort.

use super::{Observation, signal_number};
use fancy_regex::Regex;

/// A run is correct if it meets any one of its program's expectations.
#[derive(Clone, Debug, PartialEq)]
pub enum Expectation {
    /// It exits well, and its output matches this pattern.
    Output(String),
    /// This pattern matches a line that says how it ended, followed by its output. That line is
    /// `RUN_OK rc=0`, `RUN_FAIL rc=1` or `RUN_FAIL rc=-6 signal=6`.
    Result(String),
}

impl Expectation {
    /// None if the search gave up.
    pub fn is_met_by(&self, seen: &Observation) -> Option<bool> {
        let output = format!("{}{}", seen.stdout, seen.stderr);
        let status = seen.shell_status()?;

        match self {
            Self::Output(pattern) => Some(status == 0 && matches(pattern, &output)?),
            Self::Result(pattern) => matches(pattern, &format!("{}\n{output}", ending(status))),
        }
    }
}

fn ending(status: i64) -> String {
    match signal_number(status) {
        Some(signal) => format!("RUN_FAIL rc=-{signal} signal={signal}"),
        None if status == 0 => "RUN_OK rc=0".into(),
        None => format!("RUN_FAIL rc={status}"),
    }
}

fn matches(pattern: &str, text: &str) -> Option<bool> {
    Regex::new(pattern).ok()?.is_match(text).ok()
}

//! Finds the reason beside a banner that many different defects print.

use super::lines;
use regex::regex;

/// How far from the banner its reason may be.
const REACH: usize = 60;

/// The first complaint of an IR verifier. It prints a sentence, then the IR at fault, and the
/// banner only after all its complaints.
pub fn verifier_complaint(log: &str, line_start: usize) -> Option<&str> {
    let sentence = regex!(r"^[A-Za-z!][\w'!.-]*(?: [^\s%@=]+){2,}$");
    let ir_or_context = regex!(r"^(?:ptr|void|label|i\d+|float|double|in function) ");
    let other_message = regex!(r"^\S+: |^(?:\[|\+ |make)| -[A-Za-z]");

    let mut first = None;
    for line in log[..line_start].lines().rev().take(REACH) {
        let line = lines::unwrapped(line).trim_end();
        if line.starts_with(' ') || ir_or_context.is_match(line) {
            continue;
        }
        if other_message.is_match(line) {
            break;
        }
        if sentence.is_match(line) {
            first = Some(line);
        }
    }
    first
}

/// The last entry of an MPI library's error stack, which is the call that really failed.
pub fn end_of_error_stack(log: &str, line_start: usize) -> Option<&str> {
    let entry = regex!(r"^\s*\w+(?:\(\d+\)|\(\?\))\.*: *(.*)");

    let mut last = None;
    for line in log[line_start..].lines().skip(1).take(REACH) {
        let Some(found) = entry.captures(lines::unwrapped(line)) else {
            break;
        };
        let reason = found.get(1)?.as_str().trim();
        if !reason.is_empty() {
            last = Some(reason);
        }
    }
    last
}

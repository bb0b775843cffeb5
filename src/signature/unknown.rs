//! Picks the message of a failure that no rule knows.
//!
//! The first line of a log is rarely it. Logs open with echoed commands, notices and the program's
//! own output.

use super::{Rules, lines};
use regex::regex;

/// The first line that complains. If none does, the last line that says anything, since that is
/// the closest to the failure.
pub fn deciding_line<'l>(log: &'l str, rules: &Rules) -> Option<&'l str> {
    let mut last = None;
    for whole in log.lines() {
        let line = lines::unwrapped(whole);
        if lines::is_echo(line) || lines::is_notice(line) || rules.is_chatter(line) {
            continue;
        }

        if complains(line) {
            return Some(whole);
        }

        // An indented line belongs to the one above it, which may be a notice.
        if !line.starts_with([' ', '\t']) || last.is_none() {
            last = Some(whole);
        }
    }
    last
}

/// The line without the host, process or time that it opens with, as in `[n3:4711]`.
pub fn without_sender(line: &str) -> &str {
    let sender = regex!(r"^\s*(?:\[[^\]]*\d[^\]]*\]:?\s*)+").find(line);
    &line[sender.map_or(0, |found| found.end())..]
}

/// Whether a line is a program's own, and no part of a message, a backtrace or a launcher's report.
pub fn is_ordinary_output(line: &str, rules: &Rules) -> bool {
    let line = lines::unwrapped(line);
    let is_of_tool =
        regex!(r"^\s|^\S+: |^\[\S+:\d+\]|^(?i:(?:lib)?omptarget|\S+ (?:error|message|info))")
            .is_match(line);

    !is_of_tool
        && !has_word_of_trouble(line)
        && !rules.triggers.is_match(line)
        && !rules.is_chatter(line)
}

/// Whether a line reports trouble.
pub fn complains(line: &str) -> bool {
    let all_is_well =
        regex!(r"(?i-u)\b(?:no|0|without) (?:errors?|failures?|failed)\b|\berrors? *[=:] *[\d.]");
    has_word_of_trouble(line) && !all_is_well.is_match(line)
}

/// Whether a text has one of the words in which tools report trouble.
pub fn has_word_of_trouble(text: &str) -> bool {
    let trouble = regex!(
        r"(?ix-u)\b(?:
            errors? | fatal | fail(?:s|ed|ure)? | abort\w* | exception | panic\w* | fault
            | cannot | can't | could\x20not | couldn't | unable | denied | refused
            | invalid | illegal | unsupported | unrecogni[sz]ed | undefined | unresolved
            | missing | mismatch | not\x20(?:found|supported|available|enough) | no\x20such
            | out\x20of | exceed\w* | insufficient | too\x20(?:many|much|large)
        )\b"
    );
    trouble.is_match(text)
}

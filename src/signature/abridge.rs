//! Shortens a long output without changing what it amounts to. Its two ends stay, and so do the
//! lines between them that could decide an outcome.

use super::{
    Rules, lines,
    search::{Searcher, Sought},
    unknown,
};
use crate::{
    model::{Stage, VerdictLine},
    text, toolchain,
};
use std::{borrow::Cow, ops::Range};

/// In bytes.
pub const KEPT_OF_EACH_END: usize = 32 << 10;

/// How many bytes are kept before and after a deciding message, for its backtrace or its source line.
const BEFORE_MESSAGE: usize = 1 << 10;
const AFTER_MESSAGE: usize = 4 << 10;

/// How many bytes are kept of any other deciding line.
const LONGEST_LINE: usize = 1000;

const LEFT_OUT: &str = "[... output left out ...]\n";

/// Output that arrives piece by piece, and takes bounded room however long it is.
#[derive(Clone, Default)]
pub struct KeptOutput {
    text: String,
}

impl KeptOutput {
    pub fn push_line(&mut self, line: &str, rules: &Rules) {
        self.text += line;
        self.text.push('\n');

        if self.text.len() > 8 * KEPT_OF_EACH_END {
            self.text = abridge(&self.text, KEPT_OF_EACH_END, rules).into();
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}

/// Keeps about `end_bytes` of each end. Abridging the result again, with more after it, loses no
/// deciding line either.
pub fn abridge<'o>(output: &'o str, end_bytes: usize, rules: &Rules) -> Cow<'o, str> {
    if output.len() <= 2 * end_bytes + AFTER_MESSAGE {
        return output.into();
    }

    let output = text::clean(output);
    let mut parts = deciding_parts(&output, rules);
    parts.push(0..end_bytes);
    parts.push(output.len().saturating_sub(end_bytes)..output.len());
    parts.sort_by_key(|part| part.start);

    let mut kept = String::new();
    let mut position = 0;
    for part in parts {
        let Range { start, end } = whole_lines(&output, part);
        if start > position {
            if !kept.is_empty() && !kept.ends_with('\n') {
                kept.push('\n');
            }
            kept += LEFT_OUT;
        }
        if end > position {
            kept += &output[start.max(position)..end];
            position = end;
        }
    }
    kept.into()
}

/// The best message of each kind, the first verdict line of each kind, and the first kernel launch.
fn deciding_parts(output: &str, rules: &Rules) -> Vec<Range<usize>> {
    let mut parts = Vec::new();

    if rules.triggers.is_match(output) {
        let mut searcher = Searcher::new(rules);
        let sought = [
            Sought::Failure,
            Sought::FailureOfProgram,
            Sought::NotOffloaded,
        ];
        for (stage, sought) in itertools::iproduct!([Stage::Build, Stage::Run], sought) {
            if let Some(found) = searcher.search(output, stage, sought) {
                let start = found.line_start;
                parts.push(start.saturating_sub(BEFORE_MESSAGE)..start + AFTER_MESSAGE);
            }
        }
    }

    let mut verdicts = vec![VerdictLine::default()];
    for (position, _) in output.match_indices("RESULT") {
        let before = &output[..position];
        let start = before.strip_suffix("OMPVV_").unwrap_or(before).len();
        let line = text::head(&output[start..], LONGEST_LINE)
            .lines()
            .next()
            .unwrap_or_default();

        let verdict = VerdictLine::in_text(line);
        if !verdicts.contains(&verdict) {
            verdicts.push(verdict);
            parts.push(start..start + line.len());
        }
    }

    // A complaint may be one that only the reader's own rules know.
    let tests: [fn(&str) -> bool; 2] = [toolchain::has_kernel_launch, unknown::has_word_of_trouble];
    for is_deciding in tests {
        if is_deciding(output)
            && let Some(line) = output
                .lines()
                .find(|line| is_deciding(line) && !lines::is_notice(line))
        {
            let start = text::offset_in(output, line);
            parts.push(start..start + line.len().min(LONGEST_LINE));
        }
    }
    parts
}

/// Widens a part to the ends of its lines, unless those are far away.
fn whole_lines(output: &str, part: Range<usize>) -> Range<usize> {
    let mut start = output.floor_char_boundary(part.start);
    let mut end = output.floor_char_boundary(part.end);

    let before = text::tail(&output[..start], LONGEST_LINE);
    if let Some(newline) = before.rfind('\n') {
        start -= before.len() - newline - 1;
    }
    if let Some(newline) = text::head(&output[end..], LONGEST_LINE).find('\n') {
        end += newline + 1;
    }
    start..end
}

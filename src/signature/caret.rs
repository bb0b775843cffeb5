//! Finds the directive or clause that a diagnostic's caret points at.

use super::lines::{self, is_marker};
use itertools::Itertools;
use regex::regex;

/// How many lines from the message the quoted source and its caret may be.
const REACH: usize = 4;

/// The part of a directive that a compiler's message points at.
#[derive(Default)]
pub struct Caret {
    /// Such as `allocate` or `declare mapper`. None on a continuation line.
    pub directive: Option<String>,
    /// The word outside parentheses that the caret is at, or whose parentheses it is in.
    pub clause: Option<String>,
    /// The modifier that those parentheses open with, as in `map(present, ...)`.
    pub modifier: Option<String>,
    /// The directive with all its clauses' names. None if it takes more than this line.
    pub outline: Option<String>,
}

/// A line of source that a compiler has quoted.
pub struct Quotation {
    /// Without its margin.
    pub source: String,
    /// The directive or clause that the caret is at.
    pub construct: Option<String>,
}

/// The same, as the log has it.
struct QuotedLine<'a> {
    source: &'a str,
    /// That of the caret.
    column: usize,
}

/// A word of a directive, outside parentheses.
struct OuterWord {
    name: String,
    modifier: Option<String>,
    /// The column at which its name ends.
    name_end: usize,
    /// The column at which its arguments end.
    end: usize,
}

/// What the message whose line starts at `line_start` quotes.
pub fn quotation(log: &str, line_start: usize) -> Option<Quotation> {
    let line = quoted_line(log, line_start)?.source;
    let margin = regex!(r"(?-u)^\s*\d+\s*\|");

    Some(Quotation {
        source: margin.replace(line, "").trim().into(),
        construct: find(log, line_start).and_then(|caret| caret.clause.or(caret.directive)),
    })
}

/// Looks around the message whose line starts at `line_start`.
pub fn find(log: &str, line_start: usize) -> Option<Caret> {
    let QuotedLine { source, column } = quoted_line(log, line_start)?;
    let sentinel = regex!(r"(?i-u)^(?:\s*\d*\s*\|)?\s*(?:#\s*pragma\s+|[!c*]\$)(?:omp|acc)x?(&?)")
        .captures(source)?;
    let words = outer_words(source, sentinel.get(0)?.end());
    let mut caret = Caret::default();

    let word_at_caret = words.iter().find(|word| word.end > column);
    if let Some(word) = word_at_caret.or(words.last()) {
        caret.clause = Some(word.name.clone());
        if word.name_end < column {
            caret.modifier.clone_from(&word.modifier);
        }
    }

    let is_continuation = !sentinel[1].is_empty();
    if !is_continuation {
        caret.directive = directive_name(&words);
        if !source.trim_end().ends_with(['&', '\\']) {
            caret.outline = Some(outline(&words));
        }
    }
    Some(caret)
}

/// Such as `map(present)`.
pub fn with_modifier(clause: &str, modifier: Option<&str>) -> String {
    match modifier {
        Some(modifier) => format!("{clause}({modifier})"),
        None => clause.into(),
    }
}

/// Some Fortran compilers quote the source before their message. The others quote it after.
fn quoted_line(log: &str, line_start: usize) -> Option<QuotedLine<'_>> {
    let mut after = log[line_start..].lines().map(lines::unwrapped);
    let message = after.next()?;

    let source;
    let marker;
    if regex!(r"(?-u)^(?:Fatal )?Error:|^ftn-\d+").is_match(message) {
        let before = log[..line_start].lines().rev().take(REACH);
        let mut before = before.map(lines::unwrapped).filter(|line| !line.is_empty());
        marker = before.next().filter(|line| is_marker(line))?;
        source = before.next()?;
    } else {
        let next_message = regex!(r"(?-u): (?:error|warning|note):");
        let own_lines = after
            .take(REACH)
            .take_while(|line| !next_message.is_match(line));
        [source, marker] = own_lines
            .array_windows()
            .find(|[_, line]| is_marker(line))?;
    }

    let column = marker.find(['^', '1'])?;
    Some(QuotedLine { source, column })
}

fn directive_name(words: &[OuterWord]) -> Option<String> {
    let needs_more = |word: &&OuterWord| {
        ["begin", "end", "declare", "cancellation"].contains(&word.name.as_str())
    };
    let length = words.iter().take_while(needs_more).count() + 1;

    // An unknown `end` directive follows from its unknown beginning, so they share a name.
    let names = words.iter().take(length).map(|word| &word.name);
    crate::text::non_empty(names.filter(|name| *name != "end").join(" "))
}

fn outline(words: &[OuterWord]) -> String {
    words
        .iter()
        .map(|word| with_modifier(&word.name, word.modifier.as_deref()))
        .unique()
        .join(" ")
}

fn outer_words(source: &str, from: usize) -> Vec<OuterWord> {
    let mut words: Vec<OuterWord> = Vec::new();
    let mut depth = 0_usize;
    for token in regex!(r"(?-u)[A-Za-z_]\w*|[()]|!|//").find_iter(&source[from..]) {
        let end = from + token.end();
        match token.as_str() {
            "!" | "//" if depth == 0 => break,
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            name if depth == 0 => words.push(OuterWord {
                name: name.to_lowercase(),
                modifier: opening_modifier(&source[end..]),
                name_end: end,
                end,
            }),
            _ => {}
        }

        if let Some(last) = words.last_mut() {
            last.end = end;
        }
    }
    words
}

fn opening_modifier(arguments: &str) -> Option<String> {
    let modifier = regex!(
        r"(?ix-u)^\s*\(\s*
        ( always | close | present | iterator | mapper | self | task | inscan | conditional
        | strict | allocator | align | ancestor | device_num )
        \s*[,:(]"
    );
    Some(modifier.captures(arguments)?[1].to_lowercase())
}

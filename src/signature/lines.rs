//! Single lines of a log: their bounds, the prefixes that launchers add, and their severity.

use crate::{model::Lang, text};
use regex::regex;
use std::{borrow::Cow, ops::Range};

/// No rule looks further along a line, so that time stays linear in the size of a log.
const LONGEST: usize = 4000;

/// A severity comes after at most a tool, a file, a line and a column.
const SEVERITY_FIELDS: usize = 6;

/// Mailers wrap at 72 columns, and compilers at 79. A shorter line ended because it was complete.
const NARROWEST_WRAP: usize = 70;
const MOST_CONTINUATIONS: usize = 4;

/// How far EDG's front ends, and Spack, indent the rest of a wrapped message.
const HANGING_INDENTS: [usize; 2] = [10, 13];

/// No message ends with one of these.
const DANGLING_WORDS: [&str; 14] = [
    "a", "an", "and", "at", "be", "for", "in", "is", "not", "of", "or", "the", "to", "error:",
];

/// The line around a byte, without its newline.
pub fn around(log: &str, at: usize) -> Range<usize> {
    let bytes = log.as_bytes();
    let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
    let end = memchr::memchr(b'\n', &bytes[at..]).map_or(log.len(), |newline| at + newline);
    start..end
}

/// A line without the rank, clock or stream label that a launcher or build system put before it.
pub fn unwrapped(line: &str) -> &str {
    let line = text::head(line, LONGEST);
    let may_have_prefix = line
        .trim_start()
        .starts_with(|c: char| c.is_ascii_digit() || matches!(c, '[' | 'B' | '>'));
    if !may_have_prefix {
        return line;
    }

    let prefixes = regex!(
        r"(?x-u)^(?:
            \s*\d+:(?:\x20|$)
          | \[\d+,\d+\]<std(?:err|out)>:
          | \[(?:rank\x20?)?\d+\]:?\x20
          | BUILDSTDERR:\x20
            | \s*>>\x20\d+\x20+
          | \[?\d{4}-\d\d-\d\d[T\x20][\d:.,]+(?:Z|[+-]\d\d:?\d\d)?\]?:?\x20
          | \[\d\d:\d\d:[\d.]+\]\x20
        )+"
    );
    let start = prefixes.find(line).map_or(0, |found| found.end());
    &line[start..]
}

/// Appends the line with one fixed file and line number in place of its own. All programs'
/// messages are then the same text, which makes the cache of signatures useful.
pub fn push_without_place(line: &str, out: &mut String) {
    if let Some(Located { extension, message }) = leading_place(line) {
        out.extend(["t.", extension, ":1:1: ", message]);
    } else if let Some(Located { extension, message }) = trailing_place(line) {
        out.extend([message, "(t.", extension, ": 1)"]);
    } else {
        out.push_str(line);
    }
}

/// A message about a place in a source file.
struct Located<'a> {
    extension: &'a str,
    message: &'a str,
}

/// Reads `/tmp/a.c:12:3: message`.
fn leading_place(line: &str) -> Option<Located<'_>> {
    let (place, message) = line.split_once(' ')?;
    let (place, column) = place.strip_suffix(':')?.rsplit_once(':')?;
    let (path, row) = place.rsplit_once(':')?;
    if !is_number(row) || !is_number(column) {
        return None;
    }

    let extension = source_extension(path)?;
    Some(Located { extension, message })
}

/// Reads `message (/tmp/a.f90: 12)`.
fn trailing_place(line: &str) -> Option<Located<'_>> {
    let (message, place) = line.strip_suffix(')')?.rsplit_once('(')?;
    let (path, row) = place.rsplit_once(':')?;
    if !is_number(row.trim_start()) {
        return None;
    }

    let extension = source_extension(path)?;
    Some(Located { extension, message })
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn source_extension(path: &str) -> Option<&str> {
    let (_, extension) = path.rsplit_once('.')?;
    let is_source = Lang::from_word(extension).is_some() && !path.contains(' ');
    is_source.then_some(extension)
}

/// Whether a compiler is quoting the user's source here, as in `  12 | int x;`.
pub fn is_echo(line: &str) -> bool {
    let is_margin = |c: char| c == ' ' || c == '+' || c.is_ascii_digit();
    line.trim_start_matches(is_margin).starts_with('|')
}

/// Whether the line is a warning, note or remark. The first severity on it decides.
pub fn is_notice(line: &str) -> bool {
    for field in line.split(':').take(SEVERITY_FIELDS) {
        let field = field.trim_end();
        let is_severity = |word: &str| text::tail(field, word.len()).eq_ignore_ascii_case(word);
        if ["error", "unimplemented"].into_iter().any(is_severity) {
            return false;
        }
        if ["warning", "note", "remark"].into_iter().any(is_severity) {
            return true;
        }
    }

    false
}

/// The line at the start of the text, joined with the lines that it was wrapped onto.
pub fn with_continuation(text: &str) -> Cow<'_, str> {
    let mut rest = text.split('\n').map(unwrapped);
    let mut last = rest.next().unwrap_or_default();
    let mut whole = Cow::Borrowed(last);

    for _ in 0..MOST_CONTINUATIONS {
        let Some(next) = rest.next() else {
            break;
        };
        let is_quoted_source = || rest.clone().next().is_some_and(is_marker);
        if !continues(last, next) || is_quoted_source() {
            break;
        }

        let joined = whole.to_mut();
        joined.truncate(joined.trim_end().len());
        if !ends_inside_a_word(last) {
            joined.push(' ');
        }
        joined.push_str(next.trim());
        last = next;
    }
    whole
}

fn continues(line: &str, next: &str) -> bool {
    let Some(next_word) = next.split_whitespace().next() else {
        return false;
    };
    if line.len() + next_word.len() < NARROWEST_WRAP || is_echo(next) {
        return false;
    }

    let indent = next.len() - next.trim_start_matches(' ').len();
    let is_hanging = HANGING_INDENTS.contains(&indent) && !line.ends_with(['.', ')']);
    let last_word = line.trim_end().rsplit(' ').next().unwrap_or_default();
    is_hanging || DANGLING_WORDS.contains(&last_word)
}

fn ends_inside_a_word(line: &str) -> bool {
    let last_word = line.rsplit(' ').next().unwrap_or_default();
    last_word.starts_with("'_Z") && !last_word[1..].contains('\'')
}

/// Whether a line holds only the caret, or the `1` that Fortran compilers print in its place.
pub fn is_marker(line: &str) -> bool {
    line.len() < LONGEST && regex!(r"(?-u)^\s*\|?[\s~]*[\^1][\s~^12]*$").is_match(line)
}

/// The file's name, line and column that a message opens with, as in `grid.h:12:3`.
pub fn place(line: &str) -> Option<&str> {
    let found = regex!(r"^(?:\S*/)?([^\s/:]+:\d+:\d+): ").captures(unwrapped(line))?;
    Some(found.get(1)?.as_str())
}

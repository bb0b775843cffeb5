//! Single lines of a log: their bounds, the prefixes that launchers add, and their severity.

use crate::{
    model::Lang,
    text::{self, regex},
};
use std::ops::Range;

/// No rule looks further along a line, so that time stays linear in the size of a log.
const LONGEST: usize = 4000;

/// A severity comes after at most a tool, a file, a line and a column.
const SEVERITY_FIELDS: usize = 6;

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
        .starts_with(|c: char| c.is_ascii_digit() || matches!(c, '[' | 'B'));
    if !may_have_prefix {
        return line;
    }

    let prefixes = regex!(
        r"(?x-u)^(?:
            \s*\d+:(?:\x20|$)
          | \[\d+,\d+\]<std(?:err|out)>:
          | \[(?:rank\x20?)?\d+\]:?\x20
          | BUILDSTDERR:\x20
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
        let is_severity =
            |word: &str| text::tail(field.trim(), word.len()).eq_ignore_ascii_case(word);
        if ["error", "unimplemented"].into_iter().any(is_severity) {
            return false;
        }
        if ["warning", "note", "remark"].into_iter().any(is_severity) {
            return true;
        }
    }

    false
}

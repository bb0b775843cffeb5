//! The lines of a log, and what wraps them.

use crate::{model::Lang, text::regex};
use std::ops::Range;

/// No rule looks further along a line, so that time stays linear in the size of a log.
const LONGEST: usize = 4000;

/// The line around a byte, without its newline.
pub fn around(log: &str, at: usize) -> Range<usize> {
    let bytes = log.as_bytes();
    let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
    start..memchr::memchr(b'\n', &bytes[at..]).map_or(log.len(), |newline| at + newline)
}

/// A line without the rank, clock or stream label that a launcher or build system put before it.
pub fn unwrapped(line: &str) -> &str {
    let line = &line[..line.floor_char_boundary(LONGEST)];
    if !line
        .trim_start()
        .starts_with(|c: char| c.is_ascii_digit() || matches!(c, '[' | 'B'))
    {
        return line;
    }
    let prefix = regex!(
        r"(?x-u)^(?:
            \s*\d+:(?:\ |$)
          | \[\d+,\d+\]<std(?:err|out)>:
          | \[(?:rank\ ?)?\d+\]:?\ 
          | BUILDSTDERR:\ 
          | \[?\d{4}-\d\d-\d\d[T\ ][\d:.,]+(?:Z|[+-]\d\d:?\d\d)?\]?:?\ 
          | \[\d\d:\d\d:[\d.]+\]\ 
        )+"
    );
    &line[prefix.find(line).map_or(0, |found| found.end())..]
}

/// Appends the line with a fixed place for `/tmp/a.c:12:3: ...` and `... (/tmp/a.f90: 12)`, so that all programs' messages
/// are the same text.
pub fn push_without_place(line: &str, out: &mut String) {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    fn extension(path: &str) -> Option<&str> {
        path.rsplit_once('.')
            .map(|(_, end)| end)
            .filter(|end| Lang::from_word(end).is_some() && !path.contains(' '))
    }
    let leading = || {
        let (place, rest) = line.split_once(' ')?;
        let (place, column) = place.strip_suffix(':')?.rsplit_once(':')?;
        let (path, row) = place.rsplit_once(':')?;
        Some([
            "t.",
            extension(path).filter(|_| is_number(row) && is_number(column))?,
            ":1:1: ",
            rest,
        ])
    };
    let trailing = || {
        let (rest, place) = line.strip_suffix(')')?.rsplit_once('(')?;
        let (path, row) = place.rsplit_once(':')?;
        Some([
            rest,
            "(t.",
            extension(path).filter(|_| is_number(row.trim_start()))?,
            ": 1)",
        ])
    };
    out.extend(leading().or_else(trailing).unwrap_or([line, "", "", ""]));
}

/// Whether a compiler is quoting the user's source here, as in `  12 | int x;`.
pub fn is_echo(line: &str) -> bool {
    line.trim_start_matches(|c: char| c == ' ' || c == '+' || c.is_ascii_digit())
        .starts_with('|')
}

/// Whether the line is a warning, note or remark rather than an error.
pub fn is_notice(line: &str) -> bool {
    let mut labels = line.split(':').take(6).map(str::trim);
    let severity = labels.find(|label| {
        let label = label.as_bytes();
        let ends = |word: &str| {
            label.len() >= word.len()
                && label[label.len() - word.len()..].eq_ignore_ascii_case(word.as_bytes())
        };
        ["error", "warning", "note", "remark", "unimplemented"]
            .into_iter()
            .any(ends)
    });
    severity.is_some_and(|label| !label.ends_with(['r', 'R', 'd']))
}

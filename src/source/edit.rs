//! Edits to a file that change their own bytes and leave all others as they are, so that a diff
//! against the user's file is as small as it can be.

use super::{Gap, SourceFile, Token, TokenKind};
use std::ops::Range;

/// Text that takes the place of some bytes of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct TextEdit {
    pub bytes: Range<usize>,
    pub with: Vec<u8>,
}

impl SourceFile {
    /// The file after these edits, which are in order and do not overlap.
    pub fn edited(&self, edits: &[TextEdit]) -> Self {
        let mut bytes = Vec::with_capacity(self.bytes.len());
        let mut done = 0;
        for edit in edits {
            bytes.extend(&self.bytes[done..edit.bytes.start]);
            bytes.extend(&edit.with);
            done = edit.bytes.end;
        }
        bytes.extend(&self.bytes[done..]);

        let name = self.name.clone();
        Self { name, bytes }
    }
}

/// The edits that turn a file, whose tokens are `before`, into one whose tokens are `after`.
pub fn edits_between(file: &SourceFile, before: &[Token], after: &[Token]) -> Vec<TextEdit> {
    let mut edits: Vec<TextEdit> = Vec::new();
    let mut add = |removed: Range<usize>, added: &[Token]| {
        if !removed.is_empty() || !added.is_empty() {
            let mut edit = replacement(&file.bytes, before, removed, added);
            let earliest = edits.last().map_or(0, |last| last.bytes.end);
            edit.bytes = edit.bytes.start.max(earliest)..edit.bytes.end.max(earliest);
            edits.push(edit);
        }
    };

    // Both lists open with the token that names the file.
    let mut next_old = 1;
    let mut next_new = 1;
    for (position, token) in after.iter().enumerate().skip(1) {
        let rest = &before[next_old..];
        let skipped = rest.partition_point(|old| old.bytes.start < token.bytes.start);
        let is_kept = |old: &Token| old.bytes == token.bytes && old.text == token.text;

        if rest.get(skipped).is_some_and(is_kept) {
            add(next_old..next_old + skipped, &after[next_new..position]);
            next_old += skipped + 1;
            next_new = position + 1;
        }
    }

    add(next_old..before.len(), &after[next_new..]);
    edits
}

/// `removed` are positions in `tokens`.
fn replacement(text: &[u8], tokens: &[Token], removed: Range<usize>, added: &[Token]) -> TextEdit {
    let previous = &tokens[removed.start - 1];
    let mut bytes = previous.bytes.end..previous.bytes.end;
    if !removed.is_empty() {
        bytes = tokens[removed.start].bytes.start..tokens[removed.end - 1].bytes.end;
    }

    if added.is_empty() {
        if let Some(lines) = whole_lines(text, &bytes) {
            bytes = lines;
        } else if takes_gap_along(text, tokens, removed.start) {
            bytes.start = previous.bytes.end;
        }
    }

    let mut with = Vec::new();
    for token in added {
        let opens_line = matches!(token.kind, TokenKind::Hash | TokenKind::Sentinel);
        let before = if with.is_empty() {
            &text[..bytes.start]
        } else {
            &with
        };
        if opens_line && !is_blank(last_line(before)) {
            with.push(b'\n');
        } else if token.gap != Gap::None && !before.last().is_none_or(u8::is_ascii_whitespace) {
            with.push(b' ');
        }
        with.extend(token.text.bytes());
    }

    // Two words that were apart must not run into one.
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let last = with.last().or(text[..bytes.start].last());
    if last.is_some_and(is_in_word) && text.get(bytes.end).is_some_and(is_in_word) {
        with.push(b' ');
    }
    TextEdit { bytes, with }
}

/// The lines that these bytes lie on, if those hold nothing else.
fn whole_lines(text: &[u8], bytes: &Range<usize>) -> Option<Range<usize>> {
    let before = last_line(&text[..bytes.start]);
    let mut rest = text[bytes.end..].split_inclusive(|&byte| byte == b'\n');
    let after = rest.next().unwrap_or_default();

    // The last line of a C directive needs its end, or the backslash before it would join the next.
    let is_continued = text[..bytes.start - before.len()]
        .trim_ascii_end()
        .ends_with(b"\\");
    let is_alone = is_blank(before) && is_blank(after) && !is_continued;
    is_alone.then(|| bytes.start - before.len()..bytes.end + after.len())
}

/// Whether what lies before a removed token goes with it. Blanks do, and so do the marks that
/// continue a line, which would be left with nothing to continue it with.
fn takes_gap_along(text: &[u8], tokens: &[Token], position: usize) -> bool {
    let previous = &tokens[position - 1];
    let token = &tokens[position];
    if matches!(previous.kind, TokenKind::File | TokenKind::Break) {
        return false;
    }

    let gap = &text[previous.bytes.end..token.bytes.start];
    let is_continuation = token.dialect.is_fortran() || gap.trim_ascii() == b"\\";
    is_continuation || gap.iter().all(|&byte| byte == b' ')
}

fn last_line(text: &[u8]) -> &[u8] {
    &text[memchr::memrchr(b'\n', text).map_or(0, |newline| newline + 1)..]
}

fn is_blank(text: &[u8]) -> bool {
    text.trim_ascii().is_empty()
}

//! Helpers for text that comes from results: making it safe to show, fitting it to a width, and
//! wording counts and lists.

use itertools::Itertools;
use regex::regex;
use sha2::{Digest, Sha256};
use std::borrow::Cow;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// File systems allow 255 bytes, and callers add to the name.
const LONGEST_FILE_NAME: usize = 120;

/// How many items `first_few` names.
const FEW: usize = 4;

/// Reads optional text where absent and empty come to the same, such as in a label.
pub trait OrEmpty {
    fn or_empty(&self) -> &str;
}

impl OrEmpty for Option<String> {
    fn or_empty(&self) -> &str {
        self.as_deref().unwrap_or_default()
    }
}

/// A set of words, written with blanks between them.
pub struct Words(pub &'static str);

impl Words {
    pub fn contains(&self, word: &str) -> bool {
        self.0.split(' ').any(|listed| listed == word)
    }
}

/// The text, unless it is empty.
pub fn non_empty(text: impl Into<String>) -> Option<String> {
    let text = text.into();
    if text.is_empty() { None } else { Some(text) }
}

/// Drops escape sequences, control codes and direction overrides. Tabs and newlines stay.
pub fn clean(text: &str) -> Cow<'_, str> {
    // Almost all text is clean. The loop has no early exit, so that the compiler vectorises it.
    let mut is_suspect = false;
    for byte in text.bytes() {
        let is_control = byte < b' ' && byte != b'\n' && byte != b'\t';
        is_suspect |= is_control | (byte > b'~');
    }
    if !is_suspect {
        return text.into();
    }

    let controls = regex!(
        r"(?x)
            (?:\x1b\[|\x9b) [0-?]* [\x20-/]* [@-~]     # colours and cursor movements
            | \x1b\] [^\x07\x1b\n]* (?:\x07|\x1b\\)    # titles, links and the clipboard
            | \x1b[()][A-Z0-9]                         # character sets
            | [\p{Cc}\u{202a}-\u{202e}\u{2066}-\u{2069}--\n\t]"
    );
    controls.replace_all(text, "")
}

/// Clean text with all its white space as single spaces.
pub fn one_line(text: &str) -> String {
    single_spaced(&clean(text))
}

/// The text's words, with one space between each two.
pub fn single_spaced(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    line
}

/// The same as `list`, for things that are not text yet.
pub fn list_of(items: &[impl ToString]) -> String {
    list(&items.iter().map(ToString::to_string).collect_vec())
}

/// At most `width` columns, ending in an ellipsis if it was cut.
pub fn clip(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    if width == 0 {
        return "".into();
    }

    let mut clipped = String::new();
    let mut used = 0;
    for character in text.chars() {
        used += character.width().unwrap_or(0);
        if used >= width {
            break;
        }
        clipped.push(character);
    }

    clipped.push('…');
    clipped.into()
}

/// At most the first `bytes` bytes, without splitting a character.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// About the last `bytes` bytes, without splitting a character.
pub fn tail(text: &str, bytes: usize) -> &str {
    let start = text.len().saturating_sub(bytes);
    &text[text.floor_char_boundary(start)..]
}

/// Exactly `width` columns.
pub fn pad(text: &str, width: usize) -> String {
    let text = clip(text, width);
    let spaces = " ".repeat(width.saturating_sub(text.width()));
    format!("{text}{spaces}")
}

/// `50,212`.
pub fn thousands(number: usize) -> String {
    if number < 1000 {
        return number.to_string();
    }
    format!("{},{:03}", thousands(number / 1000), number % 1000)
}

/// `1 run`, `2 runs`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", thousands(number))
}

/// `a, b and c`.
pub fn list(items: &[impl AsRef<str>]) -> String {
    match items {
        [] => String::new(),
        [only] => only.as_ref().into(),
        [rest @ .., last] => {
            let rest = rest.iter().map(AsRef::as_ref).join(", ");
            format!("{rest} and {}", last.as_ref())
        }
    }
}

/// Such as "a, b, c, d and 29 more".
pub fn first_few(items: &[impl AsRef<str>]) -> String {
    if items.len() <= FEW + 1 {
        return list(items);
    }

    let named = items[..FEW].iter().map(AsRef::as_ref).join(", ");
    format!("{named} and {} more", thousands(items.len() - FEW))
}

/// `GCC 12.2.0 on H100, H200; GCC 11.3.0 on H100`, from cells' labels in the matrix's order.
pub fn cells(labels: &[impl AsRef<str>]) -> String {
    struct LabelRow<'a> {
        toolchain: &'a str,
        targets: Vec<&'a str>,
    }

    let mut rows: Vec<LabelRow> = Vec::new();
    for label in labels {
        let label = label.as_ref();
        let (toolchain, target) = label.split_once(", ").unwrap_or((label, ""));
        match rows.last_mut() {
            Some(row) if row.toolchain == toolchain => row.targets.push(target),
            _ => rows.push(LabelRow {
                toolchain,
                targets: vec![target],
            }),
        }
    }

    let mut phrases = Vec::new();
    for alike in rows.chunk_by(|a, b| a.targets == b.targets) {
        let toolchains = alike.iter().map(|row| row.toolchain).join(", ");
        let targets = alike[0].targets.join(", ");
        if targets.is_empty() {
            phrases.push(toolchains);
        } else {
            phrases.push(format!("{toolchains} on {targets}"));
        }
    }
    phrases.join("; ")
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// With a capital at its start, for a phrase that opens a sentence.
pub fn capitalised(phrase: &str) -> String {
    let mut letters = phrase.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// What follows the last slash.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The number, from 1, of the line that holds the byte at `offset`.
pub fn line_number(text: &str, offset: usize) -> u32 {
    let before = &text.as_bytes()[..offset];
    memchr::memchr_iter(b'\n', before).count() as u32 + 1
}

/// Where `part` starts in `text`, of which it has to be a slice.
pub fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// A file name that needs no quoting in a shell, and is neither hidden nor taken for an option.
pub fn file_name(text: &str) -> String {
    let safe = regex!(r"[^A-Za-z0-9._+-]").replace_all(text, "_");
    let safe = safe.trim_start_matches(['-', '.']);
    if safe.is_empty() {
        return "_".into();
    }
    tail(safe, LONGEST_FILE_NAME).into()
}

/// The name of a file that a program asks for by that name, as a header or an input. It may need
/// quoting, but is neither hidden nor taken for an option.
pub fn own_file_name(name: &str) -> String {
    let is_harmless =
        name.len() <= LONGEST_FILE_NAME && regex!(r"^\w[\w .,+=@()-]*$").is_match(name);
    if is_harmless {
        name.into()
    } else {
        file_name(name)
    }
}

/// One shell word.
pub fn quote(text: &str) -> String {
    let text = text.replace('\0', "");
    shlex::try_quote(&text).unwrap_or_default().into_owned()
}

/// A path as one shell word, with its very bytes even if they are not UTF-8.
pub fn quote_path(path: &std::path::Path) -> String {
    if let Some(text) = path.to_str() {
        return quote(text);
    }

    let bytes = path.as_os_str().as_encoded_bytes();
    format!(
        "$'{}'",
        bytes.iter().map(|byte| format!("\\x{byte:02x}")).join("")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_codes_go_and_text_stays() {
        let coloured = "a\x1b[01;31m\x1b[Kb\x1b]52;c;aGk=\x07c\u{9b}2J\td\r\n‘é’\u{202e}";
        assert_eq!(clean(coloured), "abc\td\n‘é’");

        let unclosed = "\x1b]never closed\nerror: x";
        assert_eq!(clean(unclosed), "]never closed\nerror: x");
    }

    #[test]
    fn clipping_counts_columns() {
        assert_eq!(clip("日本語です", 6), "日本…");
        assert_eq!(pad("ab", 3), "ab ");
        assert_eq!(clip("ab", 0), "");
    }
}

//! Text from results, made safe to show and easy to fit.

use itertools::Itertools;
use regex::Regex;
use sha2::{Digest, Sha256};
use std::borrow::Cow;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// A regular expression that is part of the program, compiled on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new($pattern).expect("a valid built-in pattern")
        });
        &*COMPILED
    }};
}
pub(crate) use regex;

/// Drops escape sequences, control codes and direction overrides. Tabs and newlines stay.
pub fn clean(text: &str) -> Cow<'_, str> {
    // No early exit, so that the scan is vectorised: almost all text is clean.
    let suspect = text.bytes().fold(false, |any, b| {
        any | (b < 0x20 && b != b'\n' && b != b'\t') | (b >= 0x7f)
    });
    if !suspect {
        return text.into();
    }
    let controls: &Regex = regex!(
        r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()][A-Z0-9]|[\p{Cc}\u{202a}-\u{202e}\u{2066}-\u{2069}--\n\t]"
    );
    controls.replace_all(text, "")
}

/// Clean text with all its white space as single spaces.
pub fn one_line(text: &str) -> String {
    itertools::join(clean(text).split_whitespace(), " ")
}

/// At most `width` columns, ending in an ellipsis if it was cut.
pub fn clip(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    text.chars()
        .take_while(fits)
        .chain((width > 0).then_some('…'))
        .collect::<String>()
        .into()
}

/// Exactly `width` columns.
pub fn pad(text: &str, width: usize) -> String {
    let text = clip(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// `50,212`.
pub fn thousands(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}

/// `1 run`, `2 runs`.
pub fn count(number: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        thousands(number),
        if number == 1 { "" } else { "s" }
    )
}

/// `a, b and c`.
pub fn list(items: &[impl AsRef<str>]) -> String {
    match items {
        [] => String::new(),
        [only] => only.as_ref().into(),
        [rest @ .., last] => format!(
            "{} and {}",
            itertools::join(rest.iter().map(AsRef::as_ref), ", "),
            last.as_ref()
        ),
    }
}

/// `GCC 12.2.0 on H100, H200; GCC 11.3.0 on H100`, from cells' labels.
pub fn cells(labels: &[impl AsRef<str>]) -> String {
    let cells = labels
        .iter()
        .map(|label| {
            label
                .as_ref()
                .split_once(", ")
                .unwrap_or((label.as_ref(), ""))
        })
        .collect_vec();
    let rows = cells
        .chunk_by(|a, b| a.0 == b.0)
        .map(|row| (row[0].0, row.iter().map(|cell| cell.1).join(", ")))
        .collect_vec();
    let alike = rows
        .chunk_by(|a, b| a.1 == b.1)
        .map(|rows| (rows.iter().map(|row| row.0).join(", "), &rows[0].1));
    alike
        .map(|(toolchains, targets)| {
            if targets.is_empty() {
                toolchains
            } else {
                format!("{toolchains} on {targets}")
            }
        })
        .join("; ")
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A file name that needs no quoting in a shell, and is neither hidden nor taken for an option.
pub fn file_name(text: &str) -> String {
    let safe = regex!(r"[^A-Za-z0-9._+-]").replace_all(text, "_");
    let safe = safe.trim_start_matches(['-', '.']);
    if safe.is_empty() {
        "_".into()
    } else {
        safe[safe.len().saturating_sub(120)..].into()
    }
}

/// One shell word.
pub fn quote(text: &str) -> String {
    shlex::try_quote(&text.replace('\0', ""))
        .map(Cow::into_owned)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_codes_go_and_text_stays() {
        assert_eq!(
            clean("a\x1b[01;31m\x1b[Kb\x1b]52;c;aGk=\x07c\u{9b}2J\td\r\n‘é’\u{202e}"),
            "abc\td\n‘é’"
        );
        assert_eq!(
            clean("\x1b]never closed\nerror: x"),
            "]never closed\nerror: x"
        );
    }

    /// They are compiled on first use, so a mistake in a rare one would otherwise reach a user.
    #[test]
    fn every_built_in_pattern_compiles() {
        let literal = Regex::new(r##"(?s)regex!\(\s*(?:r#"(.*?)"#|r?"(.*?)")"##).unwrap();
        let folders = std::fs::read_dir("src").unwrap().chain(
            ["src/formats", "src/tui"]
                .into_iter()
                .flat_map(|folder| std::fs::read_dir(folder).unwrap()),
        );
        let files = folders
            .flat_map(|folder| std::fs::read_dir(folder.unwrap().path()))
            .flatten();
        let sources: String = files
            .flat_map(|file| std::fs::read_to_string(file.unwrap().path()))
            .collect();
        let patterns = literal
            .captures_iter(&sources)
            .map(|found| found.get(1).or(found.get(2)).unwrap().as_str());
        let compiled: Vec<Regex> = patterns.map(Regex::new).try_collect().unwrap();
        assert!(compiled.len() > 100);
    }

    #[test]
    fn clipping_counts_columns() {
        assert_eq!(clip("日本語です", 6), "日本…");
        assert_eq!(pad("ab", 3), "ab ");
        assert_eq!(clip("ab", 0), "");
    }
}

//! Keeps text from results as plain text in Markdown.

use crate::text;
use regex::regex;

const SHORTEST_FENCE: usize = 3;

/// A fenced block that nothing inside can end.
pub fn fence(text: &str, language: Option<&str>) -> String {
    let fence = "`".repeat(backticks_to_enclose(text).max(SHORTEST_FENCE));
    let language = language.unwrap_or("text");
    let text = text.trim_end_matches('\n');
    format!("{fence}{language}\n{text}\n{fence}")
}

/// One line as code. It is also safe in a table.
pub fn code(text: &str) -> String {
    let line = text::one_line(text).replace('|', "\\|");
    if !line.contains('`') {
        return format!("`{line}`");
    }

    let backticks = "`".repeat(backticks_to_enclose(&line));
    format!("{backticks} {line} {backticks}")
}

/// One paragraph in which nothing is markup, a link or a mention.
pub fn prose(text: &str) -> String {
    let special = regex!(r"[@\\`*<>|~$]|\b_|_\b|\][(:]|&\w+;|#\d|GH-\d|://|^www\.|^[#+=-]");

    // Our own sentences already put flags and directives between backticks.
    let piece = regex!(r"`(?<code>[^`]+)`(?<punctuation>[.,;:]?)(?: |$)|(?<word>[^ ]+)");

    let mut words = Vec::new();
    for found in piece.captures_iter(&text::one_line(text)) {
        let Some(word) = found.name("word").map(|word| word.as_str()) else {
            words.push(code(&found["code"]) + &found["punctuation"]);
            continue;
        };

        // A dash starts a list only at the start of a line.
        let is_harmless_dash = word == "-" && !words.is_empty();
        if special.is_match(word) && !is_harmless_dash {
            // A full stop would be copied with an address or a flag.
            let (word, full_stop) = word.split_at(word.strip_suffix('.').unwrap_or(word).len());
            words.push(code(word) + full_stop);
        } else {
            words.push(word.into());
        }
    }
    words.join(" ")
}

/// One more than the longest row of backticks in the text.
fn backticks_to_enclose(text: &str) -> usize {
    let rows = text.split(|c| c != '`');
    rows.map(str::len).max().unwrap_or(0) + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_escapes() {
        assert_eq!(fence("a\n````\nb\n", None), "`````text\na\n````\nb\n`````");
        assert_eq!(
            prose("ask @bob about #1\n# <b>x</b> a`b"),
            "ask `@bob` about `#1` `#` `<b>x</b>` `` a`b ``"
        );
        assert_eq!(
            prose("no `acc routine`, `a`@b`"),
            "no `acc routine`, `` `a`@b` ``"
        );
        assert_eq!(prose("See https://x.org/a."), "See `https://x.org/a`.");
        assert_eq!(code("a|b"), "`a\\|b`");
    }
}

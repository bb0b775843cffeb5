//! Keeps text from results as text in Markdown.

use crate::text::{self, regex};

fn backticks(text: &str, at_least: usize) -> String {
    "`".repeat(
        text.split(|c| c != '`')
            .map(|run| run.len() + 1)
            .max()
            .unwrap_or(0)
            .max(at_least),
    )
}

/// A fenced block that nothing inside can end.
pub fn fence(text: &str, language: Option<&str>) -> String {
    let fence = backticks(text, 3);
    format!(
        "{fence}{}\n{}\n{fence}",
        language.unwrap_or("text"),
        text.trim_end_matches('\n')
    )
}

/// One line as code. It is also safe in a table.
pub fn code(text: &str) -> String {
    let line = text::one_line(text).replace('|', "\\|");
    let ticks = backticks(&line, 1);
    if ticks.len() > 1 {
        format!("{ticks} {line} {ticks}")
    } else {
        format!("`{line}`")
    }
}

/// One paragraph in which nothing is markup, a link or a mention.
pub fn prose(text: &str) -> String {
    let special = regex!(r"[@\\`*<>|~$]|\b_|_\b|\][(:]|&\w+;|#\d|GH-\d|://|^www\.|^[#+=-]");
    let line = text::one_line(text);
    let words = line
        .split(' ')
        .enumerate()
        .map(|(position, word)| match special.is_match(word) {
            true if position > 0 && word == "-" => word.into(),
            true => code(word),
            false => word.into(),
        });
    itertools::join(words, " ")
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
        assert_eq!(code("a|b"), "`a\\|b`");
    }
}

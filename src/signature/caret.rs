//! The directive or clause that a diagnostic's caret points at.

use super::lines;
use crate::text::regex;
use itertools::Itertools;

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

/// Looks around the deciding line, which starts at `at`: gfortran and Cray quote the source first, the others after.
pub fn find(log: &str, at: usize) -> Option<Caret> {
    let mut after = log[at..].lines().take(5).map(lines::unwrapped);
    let deciding = after.next()?;
    let (source, marker) = if regex!(r"(?-u)^(?:Fatal )?Error:|^ftn-\d+").is_match(deciding) {
        let mut before = log[..at]
            .lines()
            .rev()
            .take(4)
            .map(lines::unwrapped)
            .filter(|line| !line.is_empty());
        let (marker, source) = before.next_tuple()?;
        is_marker(marker).then_some((source, marker))?
    } else {
        let own =
            after.take_while(|line| !regex!(r"(?-u): (?:error|warning|note):").is_match(line));
        own.tuple_windows().find(|(_, marker)| is_marker(marker))?
    };
    let column = marker.find(['^', '1'])?;
    let sentinel = regex!(r"(?i-u)^(?:\s*\d*\s*\|)?\s*(?:#\s*pragma\s+|[!c*]\$)(?:omp|acc)x?(&?)")
        .captures(source)?;
    let words = outer_words(source, sentinel.get(0)?.end());
    let leading = || {
        let opens = |word: &str| ["begin", "end", "declare", "cancellation"].contains(&word);
        let length = words.iter().take_while(|word| opens(&word.name)).count() + 1;
        // An unknown `end` directive follows from its unknown beginning.
        words
            .iter()
            .take(length)
            .map(|word| &word.name)
            .filter(|word| *word != "end")
            .join(" ")
    };
    let is_continuation = !sentinel[1].is_empty();
    let at_caret = words.iter().find(|word| word.end > column).or(words.last());
    Some(Caret {
        directive: (!is_continuation)
            .then(leading)
            .filter(|name| !name.is_empty()),
        clause: at_caret.map(|word| word.name.clone()),
        modifier: at_caret
            .filter(|word| word.name_end < column)
            .and_then(|word| word.modifier.clone()),
        outline: (!is_continuation && !source.trim_end().ends_with(['&', '\\'])).then(|| {
            words
                .iter()
                .map(|word| with_modifier(&word.name, word.modifier.as_deref()))
                .unique()
                .join(" ")
        }),
    })
}

pub fn with_modifier(clause: &str, modifier: Option<&str>) -> String {
    modifier.map_or(clause.into(), |modifier| format!("{clause}({modifier})"))
}

fn is_marker(line: &str) -> bool {
    regex!(r"(?-u)^\s*\|?[\s~]*[\^1][\s~^12]*$").is_match(line)
}

/// A word outside parentheses.
struct Word {
    name: String,
    modifier: Option<String>,
    /// The columns at which it ends, and at which its arguments do.
    name_end: usize,
    end: usize,
}

fn outer_words(source: &str, from: usize) -> Vec<Word> {
    let modifier = regex!(
        r"(?ix-u)^\s*\(\s*
        (always|close|present|iterator|mapper|self|task|inscan|conditional|strict|allocator|align|ancestor|device_num)\s*[,:(]"
    );
    let mut words: Vec<Word> = Vec::new();
    let mut depth = 0_usize;
    for token in regex!(r"(?-u)[A-Za-z_]\w*|[()]|!|//").find_iter(&source[from..]) {
        let end = from + token.end();
        match token.as_str() {
            "!" | "//" if depth == 0 => break,
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            name if depth == 0 => {
                let modifier = modifier
                    .captures(&source[end..])
                    .map(|found| found[1].to_lowercase());
                words.push(Word {
                    name: name.to_lowercase(),
                    modifier,
                    name_end: end,
                    end,
                });
            }
            _ => {}
        }
        if let Some(last) = words.last_mut() {
            last.end = end;
        }
    }
    words
}

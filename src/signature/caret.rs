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
}

/// Looks around the deciding line, which starts at `at`: gfortran and Cray quote the source first, the others after.
pub fn find(log: &str, at: usize) -> Option<Caret> {
    let mut after = log[at..].lines().take(5).map(lines::unwrapped);
    let deciding = after.next()?;
    let (source, marker) = if regex!(r"(?-u)^(?:Fatal )?Error:|^ftn-\d+").is_match(deciding) {
        let mut before = log[..at].lines().rev().take(4).map(lines::unwrapped).filter(|line| !line.is_empty());
        let (marker, source) = before.next_tuple()?;
        is_marker(marker).then_some((source, marker))?
    } else {
        let own = after.take_while(|line| !regex!(r"(?-u): (?:error|warning|note):").is_match(line));
        own.tuple_windows().find(|(_, marker)| is_marker(marker))?
    };
    let column = marker.find(['^', '1'])?;
    let sentinel = regex!(r"(?i-u)^(?:\s*\d*\s*\|)?\s*(?:#\s*pragma\s+|[!c*]\$)(?:omp|acc)x?(&?)").captures(source)?;
    let words = outer_words(source, sentinel.get(0)?.end());
    let leading = || {
        let opens = |word: &str| ["begin", "end", "declare", "cancellation"].contains(&word);
        let length = words.iter().take_while(|(_, word)| opens(word)).count() + 1;
        // An unknown `end` directive follows from its unknown beginning.
        words.iter().take(length).map(|(_, word)| word).filter(|word| *word != "end").join(" ")
    };
    let clause = words.iter().position(|(end, _)| *end > column);
    let start = clause.and_then(|number| number.checked_sub(1)).map_or(0, |before| words[before].0);
    let modifier = regex!(
        r"(?ix-u)^[\s,]*\w+\s*(\()\s*
        (always|close|present|iterator|mapper|self|task|inscan|conditional|strict|allocator|align|ancestor|device_num)\s*[,:(]"
    );
    let modifier = modifier
        .captures(&source[start..])
        .filter(|found| found.get(1).is_some_and(|open| start + open.start() < column));
    Some(Caret {
        modifier: modifier.map(|found| found[2].to_lowercase()),
        directive: sentinel[1].is_empty().then(leading).filter(|name| !name.is_empty()),
        clause: clause.map(|number| &words[number]).or(words.last()).map(|(_, word)| word.clone()),
    })
}

fn is_marker(line: &str) -> bool {
    regex!(r"(?-u)^\s*\|?[\s~]*[\^1][\s~^12]*$").is_match(line)
}

/// Each word outside parentheses, with the column at which it and its arguments end.
fn outer_words(source: &str, from: usize) -> Vec<(usize, String)> {
    let mut words: Vec<(usize, String)> = Vec::new();
    let mut depth = 0_usize;
    for token in regex!(r"(?-u)[A-Za-z_]\w*|[()]|!|//").find_iter(&source[from..]) {
        let end = from + token.end();
        match token.as_str() {
            "!" | "//" if depth == 0 => break,
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            word if depth == 0 => words.push((end, word.to_lowercase())),
            _ => {}
        }
        if let Some(last) = words.last_mut() {
            last.0 = end;
        }
    }
    words
}

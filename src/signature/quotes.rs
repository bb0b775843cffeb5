//! Finds what a line of a message has in quotes.
//!
//! A regular expression says this in fewer words, and the test has it. But compiling it would add
//! 20 ms to nearly every command.

use std::ops::Range;

/// In characters. Quote marks that lie further apart do not belong together.
const LONGEST_QUOTE: usize = 300;

/// Where the text between each pair of quote marks lies.
pub fn insides(line: &str) -> Vec<Range<usize>> {
    let mut insides = Vec::new();
    let mut end_of_last = 0;

    for (position, mark) in line.char_indices() {
        let Some(closing) = closing_mark(mark) else {
            continue;
        };

        // A mark that follows a word or another quote at once is an apostrophe.
        let follows_word = line[..position].ends_with(|last: char| last.is_ascii_alphanumeric());
        if follows_word || (position > 0 && position <= end_of_last) {
            continue;
        }

        let start = position + mark.len_utf8();
        let mut following = line[start..].char_indices().take(LONGEST_QUOTE + 1);
        if let Some((length, _)) = following.find(|&(_, character)| character == closing)
            && length > 0
        {
            insides.push(start..start + length);
            end_of_last = start + length + closing.len_utf8();
        }
    }
    insides
}

fn closing_mark(opening: char) -> Option<char> {
    match opening {
        '\'' | '`' => Some('\''),
        '"' => Some('"'),
        '‘' => Some('’'),
        '“' => Some('”'),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(testing::seeded(1000))]

        /// Stored marks name signatures, and those depend on what counts as quoted.
        #[test]
        fn quotes_are_those_of_the_regular_expression(line in r#"([ a'`"‘’“”é]{0,9}(b{295,301})?){0,3}"#) {
            let quotes = regex::regex!(
                r#"(?x)(?:^|[^A-Za-z0-9])
                (?: ‘([^’]{1,300})’ | ['`]([^']{1,300})' | "([^"]{1,300})" | “([^”]{1,300})” )"#
            );
            let expected: Vec<_> = quotes
                .captures_iter(&line)
                .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()))
                .collect();

            prop_assert_eq!(insides(&line), expected);
        }
    }
}

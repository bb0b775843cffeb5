//! Reads the JSON values that nearly all fields of a row have, sooner than a parser is set up.
//!
//! Each function gives None for anything else, valid or not, and the parser then has its say.

const WORD: usize = size_of::<u64>();

/// Past this many bytes, a string is searched with vector instructions, which are slower to start.
const SHORT_STRING: usize = 4 * WORD;

/// A string, and how much of the text it takes with its quotes and the space before them.
pub struct SimpleString<'t> {
    pub value: &'t str,
    pub length: usize,
}

/// The string at the start of `text`, if it has only the usual escapes. `buffer` holds the value
/// where it has any.
#[inline]
pub fn string<'t>(text: &'t str, buffer: &'t mut String) -> Option<SimpleString<'t>> {
    let bytes = text.as_bytes();
    let first = match bytes {
        [b' ', b'"', ..] => 2,
        [b'"', ..] => 1,
        _ => return None,
    };

    let mut end = first + plain_length(&bytes[first..])?;
    if bytes[end] == b'"' {
        return Some(SimpleString {
            value: &text[first..end],
            length: end + 1,
        });
    }

    buffer.clear();
    buffer.push_str(&text[first..end]);
    while bytes[end] != b'"' {
        buffer.push(match bytes.get(end..end + 2)? {
            br"\n" => '\n',
            br"\t" => '\t',
            br"\\" => '\\',
            br#"\""# => '"',
            _ => return None,
        });

        let start = end + 2;
        end = start + plain_length(&bytes[start..])?;
        buffer.push_str(&text[start..end]);
    }
    Some(SimpleString {
        value: buffer,
        length: end + 1,
    })
}

/// How many bytes come before the first quote, backslash or NUL. A NUL is a part of the file that
/// has not arrived, so the parser has to refuse it.
#[inline(always)]
fn plain_length(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; WORD]);
    let zero_bytes = |word: u64| word.wrapping_sub(ONES) & !word & (ONES << 7);

    let mut length = 0;
    while length < SHORT_STRING
        && let Some(word) = bytes[length..].first_chunk()
    {
        let word = u64::from_le_bytes(*word);
        let found = zero_bytes(word ^ (ONES * u64::from(b'"')))
            | zero_bytes(word ^ (ONES * u64::from(b'\\')))
            | zero_bytes(word);
        if found != 0 {
            return Some(length + (found.trailing_zeros() / u8::BITS) as usize);
        }
        length += WORD;
    }
    Some(length + memchr::memchr3(b'"', b'\\', 0, &bytes[length..])?)
}

/// The length of a number such as `0.25` at the start of `bytes`, with the space before it.
#[inline]
pub fn number_length(bytes: &[u8]) -> Option<usize> {
    let after_digits = |start: usize| {
        let count = bytes[start..]
            .iter()
            .position(|byte| !byte.is_ascii_digit())?;
        (count > 0).then_some(start + count)
    };

    let start = usize::from(bytes.first() == Some(&b' '));
    let mut end = after_digits(start)?;
    if bytes[start] == b'0' && end > start + 1 {
        return None;
    }
    if bytes[end] == b'.' {
        end = after_digits(end + 1)?;
    }
    matches!(bytes[end], b',' | b'}').then_some(end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(testing::seeded(3000))]

        #[test]
        fn a_string_is_read_as_a_json_parser_reads_it(inside in r#"([a-cé ]{0,40}(\\n|\\t|\\\\|\\"|\\u00e9|\\x|\x00)?){0,4}"#) {
            let json = format!("\"{inside}\"");
            let row = format!("{json}, \"next\": 1}}");
            let mut buffer = String::new();

            match string(&row, &mut buffer) {
                Some(read) => {
                    prop_assert_eq!(read.length, json.len());
                    prop_assert_eq!(Some(read.value.to_owned()), serde_json::from_str(&json).ok());
                }
                None => prop_assert!(["\\u", "\\x", "\0"].iter().any(|rare| inside.contains(rare))),
            }
        }

        #[test]
        fn only_a_valid_number_is_skipped(number in r"[019.e-]{0,5}") {
            if let Some(length) = number_length(format!("{number}}}").as_bytes()) {
                prop_assert_eq!(length, number.len());
                prop_assert!(serde_json::from_str::<f64>(&number).is_ok());
            }
        }
    }
}

//! JSON as Python and shell scripts write it: repairing it, saying what is wrong with it, and
//! reading its fields leniently.

use crate::text::{self, non_empty};
use regex::{Captures, regex};
use serde_json::Value;

/// The length of an escape such as `\ud800`.
const UNICODE_ESCAPE_LENGTH: usize = 6;

/// How much of a line that is no JSON is quoted.
const QUOTED_COLUMNS: usize = 40;

/// A value takes some hundred bytes once it is parsed, however short its text is.
pub const MOST_VALUES: usize = 200_000;

pub fn has_more_values_than(limit: usize, text: &[u8]) -> bool {
    if text.len() <= limit {
        return false;
    }

    let mut commas = 0;
    let mut is_in_string = false;
    let mut bytes = text.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_string = !is_in_string,
            b',' if !is_in_string => commas += 1,
            _ => {}
        }
    }
    commas > limit
}

/// Makes strict JSON of text with a byte-order mark, stray bytes, `NaN`, lone surrogates or raw
/// control codes in strings.
pub fn repair(bytes: &[u8]) -> String {
    let text = crate::watch::text_of(bytes);

    let string_or_non_number = regex!(r#"(?s)"(?:[^"\\]|\\.)*"|-?Infinity|NaN"#);
    let repair_token = |token: &Captures| {
        if token[0].starts_with('"') {
            repair_string(&token[0])
        } else {
            "null".into()
        }
    };
    string_or_non_number.replace_all(&text, repair_token).into()
}

fn repair_string(string: &str) -> String {
    let escapes = regex!(
        r"(?six) \\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}    # a surrogate pair, which stays
               | \\ud[89a-f][0-9a-f]{2}                       # half of one
               | \\.                                          # any other escape, which stays
               | [\x01-\x09\x0b-\x1f]                         # a raw control code"
    );
    let repair_escape = |found: &Captures| match found[0].as_bytes() {
        [control] => format!("\\u{control:04x}"),
        half if half.len() == UNICODE_ESCAPE_LENGTH => "\\ufffd".into(),
        _ => found[0].into(),
    };
    escapes.replace_all(string, repair_escape).into_owned()
}

/// Why one line is not JSON.
pub fn describe(line: &str, error: &serde_json::Error) -> String {
    let opens_a_document = regex!(r"^\s*(?:\{\s*$|\[\s*(?:\{|$))").is_match(line);

    if error.to_string().starts_with("recursion") {
        "nested deeper than the limit of 128 levels".into()
    } else if opens_a_document {
        "rows have to be one to a line, as `jq -c` writes them, unless the file is named .json"
            .into()
    } else if !line.trim_start().starts_with('{') {
        format!(
            "not a JSON object: {}",
            text::clip(line.trim(), QUOTED_COLUMNS)
        )
    } else if error.is_eof() {
        "the line ends before its JSON object does".into()
    } else {
        format!(
            "not valid JSON: {}, at column {}",
            without_place(error),
            error.column()
        )
    }
}

/// An error's message, without the line and column that serde_json adds.
pub fn without_place(error: &serde_json::Error) -> String {
    regex!(r" at line \d+ column \d+$")
        .replace(&error.to_string(), "")
        .into()
}

/// Lenient access to an object's fields. What is absent, null or of another shape is empty.
pub trait Fields {
    fn text(&self, key: &str) -> String;

    /// A list of scalars, or one of them alone.
    fn texts(&self, key: &str) -> Vec<String>;

    fn items(&self, key: &str) -> &[Value];

    fn entries(&self, key: &str) -> impl Iterator<Item = (&String, &Value)>;

    fn has(&self, key: &str) -> bool;

    fn has_all(&self, keys: &[&str]) -> bool {
        keys.iter().all(|key| self.has(key))
    }

    /// None where `text` is empty.
    fn optional(&self, key: &str) -> Option<String> {
        non_empty(self.text(key))
    }

    /// The first of several fields that is not empty.
    fn first_of(&self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| self.optional(key))
    }

    fn int(&self, key: &str) -> Option<i64> {
        self.text(key).trim().parse().ok()
    }
}

impl Fields for Value {
    fn text(&self, key: &str) -> String {
        scalar(&self[key])
    }

    fn texts(&self, key: &str) -> Vec<String> {
        let values = match &self[key] {
            Value::Array(values) => values,
            value => std::slice::from_ref(value),
        };
        values.iter().map(scalar).filter_map(non_empty).collect()
    }

    fn items(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self, key: &str) -> impl Iterator<Item = (&String, &Value)> {
        self[key].as_object().into_iter().flatten()
    }

    fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }
}

/// A string, number or boolean as text. Anything else is empty.
pub fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}

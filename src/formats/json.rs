//! JSON as Python and shell scripts write it.

use crate::text::regex;
use serde_json::{Value, error::Category};

/// Strict JSON from a line with a byte-order mark, stray bytes, `NaN`, lone surrogates or raw control codes in strings.
pub fn repair(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let tokens = regex!(r#"(?s)"(?:[^"\\]|\\.)*"|-?Infinity|NaN"#);
    let escapes = regex!(
        r"(?si)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\ud[89a-f][0-9a-f]{2}|\\.|[\x01-\x09\x0b-\x1f]"
    );
    let escape = |found: &regex::Captures| match found[0].as_bytes() {
        [control] => format!("\\u{control:04x}"),
        lone if lone.len() == 6 => "\\ufffd".into(),
        _ => found[0].into(),
    };
    let token = |found: &regex::Captures| match found.get(0).map_or("", |token| token.as_str()) {
        string if string.starts_with('"') => escapes.replace_all(string, escape).into_owned(),
        _ => "null".into(),
    };
    tokens
        .replace_all(text.trim_start_matches('\u{feff}'), token)
        .into()
}

/// Why one line is not JSON.
pub fn describe(line: &str, error: &serde_json::Error) -> String {
    match error.classify() {
        _ if error.to_string().starts_with("recursion") => {
            "nested deeper than the limit of 128 levels".into()
        }
        _ if regex!(r"^\s*(?:\{\s*$|\[\s*(?:\{|$))").is_match(line) => {
            "rows have to be one to a line, as `jq -c` writes them, unless the file is named .json"
                .into()
        }
        _ if !line.trim_start().starts_with('{') => {
            format!("not a JSON object: {}", crate::text::clip(line.trim(), 40))
        }
        Category::Eof => "the line ends before its JSON object does".into(),
        _ => format!(
            "not valid JSON: {}, at column {}",
            without_place(error),
            error.column()
        ),
    }
}

pub fn without_place(error: &serde_json::Error) -> String {
    regex!(r" at line \d+ column \d+$")
        .replace(&error.to_string(), "")
        .into()
}

/// Lenient access to an object's fields: what is absent, null or of another shape is empty.
pub trait Fields {
    fn text(&self, key: &str) -> String;
    fn int(&self, key: &str) -> Option<i64>;
    /// A list of scalars, or one of them alone.
    fn texts(&self, key: &str) -> Vec<String>;
    fn items(&self, key: &str) -> &[Value];
    fn entries(&self, key: &str) -> impl Iterator<Item = (&String, &Value)>;
    fn has(&self, key: &str) -> bool;

    /// The first of several fields that is not empty.
    fn first_text(&self, keys: &[&str]) -> String {
        keys.iter()
            .map(|key| self.text(key))
            .find(|text| !text.is_empty())
            .unwrap_or_default()
    }
}

impl Fields for Value {
    fn text(&self, key: &str) -> String {
        scalar(&self[key])
    }

    fn int(&self, key: &str) -> Option<i64> {
        self.text(key).trim().parse().ok()
    }

    fn texts(&self, key: &str) -> Vec<String> {
        let values = self[key]
            .as_array()
            .map_or(std::slice::from_ref(&self[key]), Vec::as_slice);
        values
            .iter()
            .map(scalar)
            .filter(|text| !text.is_empty())
            .collect()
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

pub fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}

//! What the formats that are written whole have in common, and what we say about reports that we
//! cannot read.

use regex::regex;
use std::fmt;

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Value, value::RawValue};

use super::{
    ParseError,
    file::{FileStart, ResultFile},
    format::Runs,
    json, names,
};
use crate::{model::Run, text, watch};

/// A report's runs are held until its end, at about a kilobyte each.
pub const MOST_TESTS: usize = 300_000;

/// No real report within the limit of size has as many.
const MOST_VALUES: usize = 6_000_000;

/// A run of a document, with the line that it starts on.
pub struct NumberedRun {
    pub line: u32,
    pub run: Run,
}

/// One element of an array in a report.
pub struct JsonRecord {
    pub line: u32,
    pub value: Value,
}

/// Walks down a JSON document by these keys, through any arrays on the way.
struct Descent<'a, 't> {
    keys: &'a [&'a str],
    lines: &'a mut LineCounter<'t>,
    /// Of the records so far.
    count: &'a mut usize,
    take: &'a mut dyn FnMut(JsonRecord),
}

/// The file's text as strict JSON.
pub fn json_text(file: &ResultFile) -> Result<String, ParseError> {
    Ok(json::repair(&bytes_of(file)?))
}

fn bytes_of(file: &ResultFile) -> Result<Vec<u8>, ParseError> {
    watch::read_whole(&file.path, watch::LARGEST_DOCUMENT).map_err(ParseError::unreadable)
}

/// The text of a report whose parts are held in memory, as strict JSON.
pub fn report_text(file: &ResultFile) -> Result<String, ParseError> {
    let bytes = bytes_of(file)?;
    if json::has_more_values_than(MOST_VALUES, &bytes) {
        let limit = text::thousands(MOST_VALUES);
        return Err(ParseError::unreadable(format!(
            "more than the limit of {limit} values"
        )));
    }
    Ok(json::repair(&bytes))
}

pub fn too_many_tests() -> String {
    format!(
        "more than the limit of {} tests in one report",
        text::thousands(MOST_TESTS)
    )
}

pub fn add_all(found: Vec<NumberedRun>, runs: &mut Runs) {
    for NumberedRun { line, run } in &found {
        runs.add(*line, run);
    }
}

/// Calls `take` with each element of the arrays that the keys lead to, up to any damage.
pub fn for_each_record(
    file: &ResultFile,
    keys: &[&str],
    mut take: impl FnMut(JsonRecord),
) -> Result<(), ParseError> {
    let text = report_text(file)?;
    let descent = Descent {
        keys,
        lines: &mut LineCounter::new(&text),
        count: &mut 0,
        take: &mut take,
    };

    let result = descent.deserialize(&mut serde_json::Deserializer::from_str(&text));
    result.map_err(|error| parse_error(&error, 0))
}

fn parse_error(error: &serde_json::Error, lines_before: u32) -> ParseError {
    // An error of our own has no line.
    let line = lines_before + error.line().max(1) as u32;
    if error.is_eof() {
        ParseError::Unfinished { line }
    } else {
        ParseError::at_line(line, json::without_place(error))
    }
}

impl<'a, 't> Descent<'a, 't> {
    fn with_keys(&mut self, keys: &'a [&'a str]) -> Descent<'_, 't> {
        Descent {
            keys,
            count: self.count,
            lines: self.lines,
            take: self.take,
        }
    }
}

impl<'t> DeserializeSeed<'t> for Descent<'_, 't> {
    type Value = ();

    fn deserialize<D: serde::Deserializer<'t>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'t> Visitor<'t> for Descent<'_, 't> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'t>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if self.keys.first() == Some(&key.as_str()) {
                map.next_value_seed(self.with_keys(&self.keys[1..]))?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'t>>(mut self, mut items: A) -> Result<(), A::Error> {
        if !self.keys.is_empty() {
            while items
                .next_element_seed(self.with_keys(self.keys))?
                .is_some()
            {}
            return Ok(());
        }

        while let Some(item) = items.next_element::<&RawValue>()? {
            *self.count += 1;
            if *self.count > MOST_TESTS {
                return Err(serde::de::Error::custom(too_many_tests()));
            }

            let value = serde_json::from_str(item.get()).map_err(serde::de::Error::custom)?;
            (self.take)(JsonRecord {
                line: self.lines.line_of(item.get()),
                value,
            });
        }
        Ok(())
    }
}

/// Reads a test suite's report, which its HTML page wraps in `var jsonResults = ...;`.
pub fn read_wrapped(
    report: &str,
    read: fn(&str) -> serde_json::Result<Vec<NumberedRun>>,
) -> Result<Vec<NumberedRun>, ParseError> {
    let start = report.find(['[', '{']).unwrap_or(0);
    let body = report[start..].trim_end().trim_end_matches(';');
    let lines_before = text::line_number(report, start) - 1;

    let mut runs = read(body).map_err(|error| parse_error(&error, lines_before))?;

    for run in &mut runs {
        run.line += lines_before;
    }
    Ok(runs)
}

/// Gives the line numbers of slices of one text, which it is asked about in order.
pub struct LineCounter<'t> {
    text: &'t str,
    counted: usize,
    line: u32,
}

impl<'t> LineCounter<'t> {
    pub fn new(text: &'t str) -> Self {
        Self {
            text,
            counted: 0,
            line: 1,
        }
    }

    pub fn line_of(&mut self, slice: &str) -> u32 {
        self.line_at(text::offset_in(self.text, slice))
    }

    pub fn line_at(&mut self, offset: usize) -> u32 {
        let offset = offset.clamp(self.counted, self.text.len());
        self.line +=
            memchr::memchr_iter(b'\n', &self.text.as_bytes()[self.counted..offset]).count() as u32;
        self.counted = offset;
        self.line
    }
}

/// What to say about a file that no format recognises. None if it may be a plain log.
pub fn why_unread(candidate: &FileStart) -> Option<ParseError> {
    let file = candidate.file;
    if is_of_build_system(candidate) {
        return Some(ParseError::NotResults("a build system's own file"));
    }
    if names::plain_name(&file.path).starts_with("results.json") {
        return Some(ParseError::unreadable(
            "empty, half-written or in a format that offtriage does not know",
        ));
    }

    let is_document = regex!(r"\.(?:json|xml)$").is_match(&names::plain_name(&file.path));
    (is_document || !candidate.is_text).then_some(ParseError::Unknown)
}

/// A compilation database, or one of the files that CMake keeps.
fn is_of_build_system(candidate: &FileStart) -> bool {
    let has = |key| candidate.has_key(key);
    let is_database = has("directory") && has("file") && (has("command") || has("arguments"));

    let path = candidate.file.path.to_string_lossy();
    let is_of_cmake =
        path.contains("CMakeFiles/") || (path.contains("CMake") && candidate.is_json());
    is_database || is_of_cmake || path.ends_with("compile_commands.json")
}

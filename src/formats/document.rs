//! What the formats that are written whole have in common, and what we say about reports that we
//! cannot read.

use super::{ParseError, Sink, file::Candidate, format::Parser, json};
use crate::{
    model::{Position, Run},
    text,
    watch::Chunk,
};

/// A run of a document, with the line that it starts on.
pub struct NumberedRun {
    pub line: u32,
    pub run: Run,
}

/// Parses a JSON document with a function. The whole file is one record.
pub struct DocumentParser {
    pub read: fn(&str) -> Result<Vec<NumberedRun>, ParseError>,
}

impl Parser for DocumentParser {
    fn parse(&mut self, chunk: &Chunk, sink: &mut dyn Sink) -> Result<(), ParseError> {
        let runs = (self.read)(&json::repair(&chunk.bytes))?;

        for (part, NumberedRun { line, run }) in (0..).zip(runs) {
            let bytes = 0..chunk.bytes.len() as u64;
            sink.run(&run, Position { line, bytes, part });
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

    let mut runs = read(body).map_err(|error| {
        let line = lines_before + error.line() as u32;
        if error.is_eof() {
            ParseError::at_line(
                line,
                "the report is unfinished; it is read again when it changes",
            )
        } else {
            ParseError::at_line(line, json::without_place(&error))
        }
    })?;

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
        let start = text::offset_in(self.text, slice);
        self.line += self.text[self.counted..start].matches('\n').count() as u32;
        self.counted = start;
        self.line
    }
}

/// What to say about a file that no format recognises.
pub fn why_unread(candidate: &Candidate) -> ParseError {
    match foreign_report(candidate) {
        Ok(Some(name)) => {
            return ParseError::unreadable(format!(
                "{name}: offtriage does not know this format, so its results are missing"
            ));
        }
        Ok(None) => {}
        Err(error) => return error,
    }

    if is_of_build_system(candidate) {
        return ParseError::NotResults("a build system's own file");
    }

    let file_name = candidate.file.path.file_name().unwrap_or_default();
    if file_name
        .to_string_lossy()
        .to_lowercase()
        .starts_with("results.json")
    {
        return ParseError::unreadable(
            "empty, half-written or in a format that offtriage does not know",
        );
    }
    ParseError::Unknown
}

/// A compilation database, or one of the files that CMake keeps.
fn is_of_build_system(candidate: &Candidate) -> bool {
    let has = |key| candidate.has_key(key).unwrap_or(false);
    let is_database = has("directory") && has("file") && (has("command") || has("arguments"));

    let path = candidate.file.path.to_string_lossy();
    is_database || path.contains("CMake") || path.ends_with("compile_commands.json")
}

/// Names a report that plainly holds results, so that it is not passed over in silence.
fn foreign_report(candidate: &Candidate) -> Result<Option<&'static str>, ParseError> {
    let name = if candidate.has_key("__version__")? && candidate.has_key("tests")? {
        "a lit report"
    } else if candidate.has_key("session_info")? {
        "a ReFrame report"
    } else if candidate.contains("<testsuite")? {
        "a JUnit report"
    } else if candidate.contains("\nRunning target ")?
        || candidate.contains("# of expected passes")?
    {
        "a DejaGnu summary"
    } else {
        return Ok(None);
    };
    Ok(Some(name))
}

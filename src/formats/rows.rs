//! Files with one JSON object a line: our native rows and OffTarget's, which may be mixed.
//!
//! A line is first tried as it is, which is quick. Only if that fails is it repaired, or searched
//! for a whole row after a torn one.

use super::{
    ParseError, Sink,
    file::{FileStart, ResultFile},
    format::{Format, Parser, ReadMethod},
    json,
    names::NameKind,
    native::{self, RowReader},
    offtarget::FileContext,
};
use crate::{
    model::{Position, Run},
    watch::{self, Chunk},
};
use serde::de::IgnoredAny;
use serde_json::Value;
use std::sync::Arc;

/// How many places on a broken line are tried as the start of a whole row.
const MOST_RESTARTS: usize = 12;

/// Of a chunk that has no row at all.
const MOST_EXPLAINED_LINES: usize = 200;

/// The same, further on in a file, which may have thousands of such chunks.
const MOST_EXPLAINED_LATER_LINES: usize = 10;

/// The format with one JSON object a line: our native rows, and OffTarget's.
pub struct Rows;

impl Format for Rows {
    fn recognises(&self, candidate: &FileStart) -> bool {
        let file = candidate.file;
        if file.name_kind() == NameKind::Rows {
            return true;
        }

        // People also write rows, one a line, to files of other names.
        let mut start = Vec::new();
        if candidate.head.trim_start().starts_with('{') {
            start = watch::read_first_line(&file.path).unwrap_or_default();
        }

        // In a file that the user names, the first row may be damaged, or come after other lines.
        if file.is_named && file.name_kind() != NameKind::Report {
            start.push(b'\n');
            start.extend(candidate.head.as_bytes());
        }

        let mut runs: Vec<Run> = Vec::new();
        parser_for(file)
            .parse(&Chunk::whole(start), &mut runs)
            .is_ok()
            && !runs.is_empty()
    }

    fn reading(&self) -> ReadMethod {
        ReadMethod::Lines(parser_for)
    }
}

fn parser_for(file: &ResultFile) -> Box<dyn Parser> {
    Box::new(RowsParser {
        offtarget: file.offtarget.clone(),
    })
}

/// Whether a last line with no newline is complete.
pub fn is_whole_line(line: &[u8]) -> bool {
    line.trim_ascii().ends_with(b"}")
        && serde_json::from_str::<IgnoredAny>(&json::repair(line)).is_ok()
}

#[derive(Clone)]
struct RowsParser {
    offtarget: Arc<FileContext>,
}

/// What a line that is no clean native row gave. It may give both runs and an error.
#[derive(Default)]
struct Salvage {
    runs: Vec<Run>,
    error: Option<ParseError>,
}

impl Parser for RowsParser {
    fn parse(&mut self, chunk: &Chunk, sink: &mut dyn Sink) -> Result<(), ParseError> {
        if !chunk.bytes.contains(&b'{') {
            self.skip_all(chunk, sink);
            return Ok(());
        }

        let whole_text = simdutf8::basic::from_utf8(&chunk.bytes);
        let mut native = RowReader::new(sink.needs());
        for line in chunk.lines() {
            if line.bytes.trim_ascii().is_empty() {
                continue;
            }

            let position = |part| Position {
                line: line.number,
                bytes: line.offset..line.offset + line.bytes.len() as u64,
                part,
            };
            let start = (line.offset - chunk.offset) as usize;
            let text = match whole_text {
                Ok(text) => Ok(&text[start..start + line.bytes.len()]),
                Err(_) => simdutf8::basic::from_utf8(line.bytes),
            };
            if let Ok(text) = text
                && let Ok(row) = native.read(text)
            {
                sink.following_run(row.run, position(0), row.novelty);
                continue;
            }

            native = RowReader::new(sink.needs());
            let salvage = self.salvage(line.bytes);
            for (part, run) in (0..).zip(&salvage.runs) {
                sink.run(run, position(part));
            }
            if let Some(error) = salvage.error {
                sink.skip(line.number, error);
            }
        }
        Ok(())
    }

    fn split_off(&self) -> Option<Box<dyn Parser>> {
        Some(Box::new(self.clone()))
    }
}

impl RowsParser {
    /// For lines of which none can hold a row. There may be millions, so most are only counted.
    fn skip_all(&self, chunk: &Chunk, sink: &mut dyn Sink) {
        let most = if chunk.offset == 0 {
            MOST_EXPLAINED_LINES
        } else {
            MOST_EXPLAINED_LATER_LINES
        };
        let has_text = |line: &[u8]| !line.trim_ascii().is_empty();

        let mut explained = 0;
        for line in chunk.lines().filter(|line| has_text(line.bytes)).take(most) {
            explained += 1;
            if let Some(error) = self.salvage(line.bytes).error {
                sink.skip(line.number, error);
            }
        }

        let with_text = chunk.lines().filter(|line| has_text(line.bytes));
        sink.skip_more(with_text.count() - explained);
    }

    fn salvage(&self, line: &[u8]) -> Salvage {
        if json::has_more_values_than(json::MOST_VALUES, line) {
            let cause = format!(
                "not a row, and with more than {} values",
                crate::text::thousands(json::MOST_VALUES)
            );
            return Salvage {
                runs: Vec::new(),
                error: Some(ParseError::unreadable(cause)),
            };
        }
        let text = json::repair(line);
        if text.trim().is_empty() {
            return Salvage::default();
        }

        let mut error = match self.read_any_dialect(&text) {
            Ok(runs) => return Salvage { runs, error: None },
            Err(error) => error,
        };

        if matches!(error, ParseError::Unreadable { .. }) {
            if let Some(runs) = self.row_after_torn_one(&text) {
                let cause = "something torn comes before the row on this line; the row was read";
                return Salvage {
                    runs,
                    error: Some(ParseError::unreadable(cause)),
                };
            }
            if line.contains(&0) {
                error = ParseError::unreadable(
                    "NUL bytes: not all of it has arrived, or it is not UTF-8 text",
                );
            }
        }
        Salvage {
            runs: Vec::new(),
            error: Some(error),
        }
    }

    /// A writer that was killed leaves half a row, and the next one appends to the same line.
    fn row_after_torn_one(&self, text: &str) -> Option<Vec<Run>> {
        text.match_indices("{\"")
            .map(|(start, _)| start)
            .filter(|&start| start > 0)
            .take(MOST_RESTARTS)
            .find_map(|start| self.read_any_dialect(&text[start..]).ok())
    }

    fn read_any_dialect(&self, text: &str) -> Result<Vec<Run>, ParseError> {
        let why_not_native = match RowReader::default().read(text) {
            Ok(row) => return Ok(vec![row.run.clone()]),
            Err(cause) => cause,
        };

        let row: Value = serde_json::from_str(text)
            .map_err(|error| ParseError::unreadable(json::describe(text, &error)))?;
        if !row.is_object() {
            return Err(ParseError::unreadable("not a JSON object"));
        }

        match self.offtarget.read_row(&row) {
            Err(ParseError::Unknown) if native::resembles_row(&row) => {
                Err(ParseError::unreadable(why_not_native))
            }
            result => result,
        }
    }
}

//! Our own row: one flat JSON object, which `docs/formats.md` describes key by key.

mod fields;
mod read;
mod simple_values;
mod write;

pub use read::RowReader;
pub use write::to_row;

use super::{
    ParseError, document,
    document::LineCounter,
    file::FileStart,
    format::{Format, ReadMethod},
    json::{self, Fields},
};
use crate::model::Run;
use serde_json::{Deserializer, Value, value::RawValue};

/// Rows in an array, or each spread over several lines, as `jq` writes them without `-c`.
pub struct SpreadRows;

impl Format for SpreadRows {
    fn recognises(&self, candidate: &FileStart) -> bool {
        // Other documents have the two required keys too, so a row needs one more of ours.
        let telling_keys = "stage exit outcome signal timed_out build_log stderr stdout";
        let has_required_keys = candidate.has_key("program") && candidate.has_key("compiler");

        has_required_keys && telling_keys.split(' ').any(|key| candidate.has_key(key))
    }

    fn reading(&self) -> ReadMethod {
        ReadMethod::Whole(|file, runs| {
            // One bad row refuses the file. Holding all its runs until that is known would take
            // ten times its size.
            let text = document::json_text(file)?;
            read_spread_rows(&text, |_, _| {})?;
            read_spread_rows(&text, |line, run| runs.add(line, run))
        })
    }
}

/// `take` gets each run with its line.
fn read_spread_rows(text: &str, mut take: impl FnMut(u32, &Run)) -> Result<(), ParseError> {
    let mut lines = LineCounter::new(text);
    let mut reader = RowReader::default();
    for value in Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(|error| {
            ParseError::at_line(error.line() as u32, json::without_place(&error))
        })?;

        // A value that is no array is one row.
        let rows: Vec<&RawValue> = serde_json::from_str(value.get()).unwrap_or(vec![value]);
        for row in rows {
            let line = lines.line_of(row.get());
            let read = reader.read(row.get()).map_err(|cause| {
                ParseError::at_line(line, format!("{cause}, so this file is not read"))
            })?;
            take(line, read.run);
        }
    }
    Ok(())
}

/// Whether an object was meant to be a row: it has a required key, and one more of ours.
pub fn resembles_row(object: &Value) -> bool {
    let count = |keys: &[&str]| keys.iter().filter(|key| object.has(key)).count();
    let required = count(&["program", "compiler"]);
    let others = count(&["stage", "exit", "gpu", "build_log", "stderr", "stdout"]);
    required >= 1 && required + others >= 2
}

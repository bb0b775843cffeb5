//! Reads a checkout's YAML, JSON and JSONL files. Any of them may be absent.

use crate::{formats::json, model::Problem, watch};
use serde::de::DeserializeSeed;
use serde_json::Value;
use std::{marker::PhantomData, path::Path};

/// Null if the file is absent or broken.
pub fn read_yaml(path: &Path, problems: &mut Vec<Problem>) -> Value {
    read_yaml_as(PhantomData, path, problems)
}

/// `shape` can keep a value as text that YAML would take for a number.
pub fn read_yaml_as(
    shape: impl for<'de> DeserializeSeed<'de, Value = Value> + Copy,
    path: &Path,
    problems: &mut Vec<Problem>,
) -> Value {
    read_with(path, problems, |text| {
        let read = serde_saphyr::with_deserializer_from_str(text, |yaml| shape.deserialize(yaml));
        read.map_err(|error| {
            let line = error.location().map(|place| place.line() as u32);
            let message = error.to_string();
            let cause = message.lines().next().unwrap_or("not valid YAML");
            Problem::new(path, line, cause)
        })
    })
}

/// Null if the file is absent or broken.
pub fn read_json(path: &Path, problems: &mut Vec<Problem>) -> Value {
    read_with(path, problems, |text| {
        serde_json::from_str(&json::repair(text.as_bytes())).map_err(|error| {
            Problem::new(path, Some(error.line() as u32), json::without_place(&error))
        })
    })
}

fn read_with(
    path: &Path,
    problems: &mut Vec<Problem>,
    parse: impl Fn(&str) -> Result<Value, Problem>,
) -> Value {
    let value = match watch::read_optional_text(path) {
        Ok(Some(text)) => parse(&text),
        Ok(None) => Ok(Value::Null),
        Err(problem) => Err(problem),
    };

    value.unwrap_or_else(|problem| {
        problems.push(problem);
        Value::Null
    })
}

/// The rows of a JSONL file that could be read.
#[derive(Default)]
pub struct RowFile {
    pub rows: Vec<Value>,
    /// Whether those are all of its rows.
    pub is_complete: bool,
}

pub fn read_rows(path: &Path) -> RowFile {
    let mut file = RowFile::default();
    let Ok(text) = watch::read_text(path) else {
        return file;
    };

    file.is_complete = true;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let row = serde_json::from_str(line)
            .or_else(|_| serde_json::from_str(&json::repair(line.as_bytes())));
        match row {
            Ok(row) => file.rows.push(row),
            Err(_) => file.is_complete = false,
        }
    }
    file
}

//! A table for other programs, as Markdown or CSV. Text from results stays text in both.

use crate::{report::prose, text};
use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

/// A spreadsheet takes a cell that starts with one of these for a formula.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// A table for other programs, as Markdown or CSV.
#[derive(Serialize, serde::Deserialize)]
pub struct Sheet {
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Sheet {
    pub fn new(headings: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            headings: headings.into_iter().map(Into::into).collect(),
            rows: Vec::new(),
        }
    }

    pub fn add_row(&mut self, cells: impl IntoIterator<Item: AsRef<str>>) {
        self.rows.push(
            cells
                .into_iter()
                .map(|cell| text::one_line(cell.as_ref()))
                .collect(),
        );
    }

    /// The row has the object's JSON fields that the headings name.
    pub fn add_object(&mut self, object: impl Serialize) -> Result<()> {
        let fields = serde_json::to_value(object)?;
        let cells = self
            .headings
            .iter()
            .map(|key| in_words(&fields[key]))
            .collect_vec();
        self.add_row(cells);
        Ok(())
    }

    pub fn markdown(&self) -> String {
        let line = |cells: &[String]| {
            format!("| {} |\n", cells.iter().map(|cell| prose(cell)).join(" | "))
        };

        let mut table = line(&self.headings);
        table += &format!("|{}\n", "---|".repeat(self.headings.len()));
        for row in &self.rows {
            table += &line(row);
        }
        table
    }

    pub fn csv(&self) -> Result<String> {
        let mut writer = csv::Writer::from_writer(Vec::new());

        for row in [&self.headings].into_iter().chain(&self.rows) {
            for cell in row {
                let guard = if cell.starts_with(FORMULA_STARTS) {
                    "'"
                } else {
                    ""
                };
                writer.write_field(format!("{guard}{cell}"))?;
            }
            writer.write_record(None::<&[u8]>)?;
        }
        Ok(String::from_utf8(writer.into_inner()?)?)
    }
}

fn in_words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(words) => words.clone(),
        Value::Array(items) => items.iter().map(in_words).join(", "),
        other => other.to_string(),
    }
}

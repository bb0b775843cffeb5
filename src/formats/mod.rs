//! One reader per dialect: bytes in; runs, declared findings and problems out.

mod json;
mod labels;
mod native;
mod offtarget;
mod openacc_vv;
mod openmp_vv;
mod suites;
#[cfg(test)]
mod tests;
mod time;

pub use labels::Label;
pub use native::{Rows, to_row};

use crate::{
    model::{Declarations, Run},
    watch,
};
use serde_json::Value;
use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

/// Why some bytes gave no run.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// Results may be lost here, at this line if it is known.
    Problem(Option<u32>, String),
    /// It is valid, but in no format that we know.
    Unknown,
    /// We know it, and it holds no results.
    NotResults(&'static str),
}

impl Refusal {
    fn problem(cause: impl ToString) -> Self {
        Self::Problem(None, cause.to_string())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Grows a line at a time.
    Lines,
    /// Written whole.
    Document,
}

/// Whether a file found in a folder is worth opening.
pub fn wants(path: &Path) -> bool {
    matches!(
        extension(path).as_str(),
        "jsonl" | "ndjson" | "json" | "xml" | "sum"
    )
}

fn extension(path: &Path) -> String {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    name.trim_end_matches(".gz")
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
        .into()
}

/// Whether a last line with no newline is complete.
pub fn is_whole_line(line: &[u8]) -> bool {
    line.trim_ascii().ends_with(b"}")
        && serde_json::from_str::<serde::de::IgnoredAny>(&json::repair(line)).is_ok()
}

/// The folder whose results have to be read again when this file changes.
pub fn affects(path: &Path) -> Option<&Path> {
    offtarget::affects(path)
}

/// What readers share: the user's labels, and the catalogs found so far.
#[derive(Default)]
pub struct Formats {
    labels: Vec<Label>,
    offtarget: offtarget::Shared,
}

impl Formats {
    pub fn new(labels: Vec<Label>) -> Self {
        Self {
            labels,
            offtarget: offtarget::Shared::default(),
        }
    }

    pub fn reader(&self, path: &Path) -> Reader {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
        Reader {
            labels: labels::for_file(&self.labels, &absolute),
            offtarget: self.offtarget.reader(&absolute),
            path: path.into(),
        }
    }

    /// What the catalogs beside the files read so far declare. `opened` are the folders that the user asked for.
    pub fn declarations(&self, opened: &[PathBuf]) -> Declarations {
        self.offtarget.declarations(opened)
    }

    /// The files and folders that `declarations` rests on.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.offtarget.inputs()
    }
}

/// Reads one file, in whichever dialect its content has.
pub struct Reader {
    pub path: PathBuf,
    labels: Vec<Label>,
    offtarget: offtarget::Reader,
}

impl Reader {
    pub fn shape(&self) -> Result<Shape, Refusal> {
        if let Some(reason) = self.offtarget.passes_over() {
            return Err(Refusal::NotResults(reason));
        }
        if !matches!(extension(&self.path).as_str(), "json" | "xml" | "sum") {
            return Ok(Shape::Lines);
        }
        // People also write rows, one a line, to `.json` files.
        let mut has_row = false;
        let mut first_line =
            |_, line: &[u8]| _ = self.line(line, &mut Rows::default(), &mut |_| has_row = true);
        watch::Fetcher::default()
            .lines(&self.path, &[0], &mut first_line)
            .ok();
        Ok(if has_row {
            Shape::Lines
        } else {
            Shape::Document
        })
    }

    /// Hands over the runs of one line. Lines that follow each other share `rows`, which makes them quick to read.
    /// A line may give both runs and a problem.
    pub fn line<'a>(
        &self,
        line: &'a [u8],
        rows: &mut Rows<'a>,
        emit: &mut dyn FnMut(&Run),
    ) -> Result<(), Refusal> {
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        if let Ok(run) = rows.read(line) {
            emit(&self.labelled(run));
            return Ok(());
        }
        let text = json::repair(line);
        let refusal = match self.repaired_line(&text, emit) {
            Err(refusal @ Refusal::Problem(..)) if !text.trim().is_empty() => refusal,
            Err(Refusal::Problem(..)) => return Ok(()),
            other => return other,
        };
        // A writer that was killed leaves half a row, and the next one appends to the same line.
        let mut starts = text
            .match_indices("{\"")
            .map(|(start, _)| start)
            .filter(|&start| start > 0)
            .take(12);
        match starts.any(|start| self.repaired_line(&text[start..], emit).is_ok()) {
            true => Err(Refusal::problem(
                "something torn comes before the row on this line; the row was read",
            )),
            false if line.contains(&0) => Err(Refusal::problem(
                "NUL bytes: not all of it has arrived, or it is not UTF-8 text",
            )),
            false => Err(refusal),
        }
    }

    fn labelled<'r>(&self, run: &'r Run) -> Cow<'r, Run> {
        let mut run = Cow::Borrowed(run);
        self.labels
            .iter()
            .for_each(|label| label.apply(run.to_mut()));
        run
    }

    fn repaired_line(&self, text: &str, emit: &mut dyn FnMut(&Run)) -> Result<(), Refusal> {
        let not_native = match Rows::default()
            .read(text.as_bytes())
            .map(|run| emit(&self.labelled(run)))
        {
            Ok(()) => return Ok(()),
            Err(cause) => cause,
        };
        let row: Value = serde_json::from_str(text)
            .map_err(|error| Refusal::problem(json::describe(text, &error)))?;
        if !row.is_object() {
            return Err(Refusal::problem("not a JSON object"));
        }
        match self.offtarget.row(&row) {
            Ok(runs) => {
                runs.iter().for_each(|run| emit(&self.labelled(run)));
                Ok(())
            }
            Err(Refusal::Unknown) if native::resembles(&row) => Err(Refusal::problem(not_native)),
            Err(refusal) => Err(refusal),
        }
    }

    /// The runs of a whole report, each with the line that it starts on.
    pub fn document(&self) -> Result<Vec<(u32, Run)>, Refusal> {
        let bytes =
            watch::read_whole(&self.path, watch::LARGEST_DOCUMENT).map_err(Refusal::problem)?;
        let mut runs = suites::read(&self.path, &bytes)?;
        for (_, run) in &mut runs {
            self.labels.iter().for_each(|label| label.apply(run));
        }
        Ok(runs)
    }

    /// Adds what only a person reading the run needs, and the index does not.
    pub fn finish(&self, run: &mut Run) {
        if let Some(time) = time::normalise(&run.time) {
            run.time = time;
        }
    }
}

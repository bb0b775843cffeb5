//! Reads results: bytes go in, and runs, curated findings and problems come out.
//!
//! Each kind of file is a `Format`, and `FORMATS` lists them. Nothing outside this folder knows
//! which format a run came from.

mod document;
mod file;
mod format;
mod json;
mod native;
mod offtarget;
mod openacc_vv;
mod openmp_vv;
mod rows;
#[cfg(test)]
mod tests;
mod time;

pub use file::{Opened, Reader, ResultFile};
pub use format::{ParseError, Sink, UNKNOWN_FORMAT};
pub use native::to_row;
pub use offtarget::affected_folder;
pub use rows::is_whole_line;
pub use time::normalise_time;

use crate::{
    config::{self, Label},
    model::Curation,
};
use format::Format;
use std::path::{Path, PathBuf};

/// A file is read by the first format that recognises it.
const FORMATS: [&dyn Format; 4] = [
    &rows::Rows,
    &openmp_vv::OpenMpVv,
    &openacc_vv::OpenAccVv,
    &native::SpreadRows,
];

/// What the files of one campaign share: the user's labels, and the catalogs found so far.
#[derive(Default)]
pub struct Formats {
    labels: Vec<Label>,
    checkouts: offtarget::Checkouts,
}

impl Formats {
    pub fn new(labels: Vec<Label>) -> Self {
        Self {
            labels,
            checkouts: offtarget::Checkouts::default(),
        }
    }

    /// Looks for catalogs above a file, so that `curation` includes them.
    pub fn find_catalogs(&self, path: &Path) {
        self.checkouts.context_of(&absolute(path));
    }

    /// Prepares to read a file, without opening it.
    pub fn file(&self, path: &Path) -> ResultFile {
        let absolute = absolute(path);
        ResultFile {
            path: path.into(),
            labels: config::labels_for_file(&self.labels, &absolute),
            offtarget: self.checkouts.context_of(&absolute),
        }
    }

    /// What the catalogs found so far declare. `opened` are the paths that the user asked for.
    pub fn curation(&self, opened: &[PathBuf]) -> Curation {
        self.checkouts.curation(opened)
    }

    /// The files and folders that `curation` reads.
    pub fn curation_inputs(&self) -> Vec<PathBuf> {
        self.checkouts.inputs()
    }
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

/// Whether a file found in a folder is worth opening.
pub fn may_hold_results(path: &Path) -> bool {
    may_be_document(path) || matches!(extension(path).as_str(), "jsonl" | "ndjson")
}

/// Whether the name is one that reports have, which are written whole.
fn may_be_document(path: &Path) -> bool {
    matches!(extension(path).as_str(), "json" | "xml" | "sum")
}

/// In lower case, and without `.gz`.
fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    match name.trim_end_matches(".gz").rsplit_once('.') {
        Some((_, extension)) => extension.into(),
        None => String::new(),
    }
}

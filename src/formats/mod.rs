//! Reads results: bytes go in, and runs, curated findings and problems come out.
//!
//! Each kind of file is a `Format`, and `FORMATS` lists them. Nothing outside this folder knows
//! which format a run came from.

mod dejagnu;
mod document;
mod file;
mod format;
mod harness;
mod json;
mod junit;
mod lit;
mod logs;
mod names;
mod native;
mod offtarget;
mod openacc_vv;
mod openmp_vv;
mod reframe;
mod rows;
#[cfg(test)]
mod tests;
mod time;

pub use file::{Content, LineReader, Opened, ResultFile, WholeReader};
pub use format::{Needs, Novelty, ParseError, PassedOver, Sink, UNFINISHED_REPORT};
pub use names::{is_likely_report, is_named_as_rows, may_hold_results};
pub use native::to_row;
pub use offtarget::affected_folder;
pub use openmp_vv::variable_of_source;
pub use rows::is_whole_line;
pub use time::{TimeReader, normalise_time};

use crate::{
    config::{self, Label},
    model::Curation,
    signature::Rules,
};
use format::Format;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

/// A file is read by the first format that recognises it. Any other text is a plain log.
const FORMATS: [&dyn Format; 8] = [
    &rows::Rows,
    &dejagnu::DejaGnu,
    &junit::JUnit,
    &lit::Lit,
    &reframe::ReFrame,
    &openmp_vv::OpenMpVv,
    &openacc_vv::OpenAccVv,
    &native::SpreadRows,
];

/// What the files of one campaign share: the user's labels, and the catalogs found so far.
pub struct Formats {
    labels: Vec<Label>,
    /// The paths that the user has opened.
    roots: Vec<PathBuf>,
    rules: Arc<Rules>,
    dejagnu_logs: Arc<dejagnu::LogCache>,
    checkouts: offtarget::Checkouts,
}

impl Formats {
    pub fn new(labels: Vec<Label>, roots: Vec<PathBuf>, rules: Arc<Rules>) -> Self {
        Self {
            labels,
            roots,
            rules,
            dejagnu_logs: Arc::default(),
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
        let root = self
            .roots
            .iter()
            .filter(|root| path.starts_with(root))
            .max_by_key(|root| root.as_os_str().len());
        let inside = root.and_then(|root| path.strip_prefix(root).ok());

        ResultFile {
            path: path.into(),
            is_named: inside == Some(Path::new("")),
            subfolder: inside
                .and_then(Path::parent)
                .unwrap_or(Path::new(""))
                .into(),
            rules: self.rules.clone(),
            dejagnu_logs: self.dejagnu_logs.clone(),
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

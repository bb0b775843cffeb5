//! Something that could not be read, with the file and line that the user needs to mend it.

use std::path::PathBuf;

/// A line or a file that could not be read, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, derive_more::Display)]
#[display("{}{}: {cause}", file.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct Problem {
    pub file: PathBuf,
    pub line: Option<u32>,
    pub cause: String,
}

impl Problem {
    pub fn new(file: impl Into<PathBuf>, line: Option<u32>, cause: impl ToString) -> Self {
        Self {
            file: file.into(),
            line,
            cause: cause.to_string(),
        }
    }
}

impl std::error::Error for Problem {}

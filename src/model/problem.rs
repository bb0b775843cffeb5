//! Something that could not be read, with the file and line that the user needs to mend it.

use std::{fmt, path::PathBuf};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file.display(), self.cause),
            None => write!(f, "{}: {}", self.file.display(), self.cause),
        }
    }
}

impl std::error::Error for Problem {}

//! What a format has to provide: recognising a file, and parsing it into runs.

use super::file::Candidate;
use crate::{
    model::{Position, Run},
    watch::Chunk,
};

pub const UNKNOWN_FORMAT: &str = "in a format that offtriage does not know";

pub trait Format: Sync {
    /// Whether the file is in this format.
    fn recognises(&self, candidate: &Candidate) -> Result<bool, ParseError>;

    fn framing(&self) -> Framing;

    /// A parser that stands at the start of the file.
    fn parser(&self, candidate: &Candidate) -> Box<dyn Parser>;
}

/// How a format's files are handed to its parser.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    /// In chunks of whole lines, in order, as the file grows.
    Lines,
    /// As one chunk. The file is read afresh whenever it changes.
    Document,
}

pub trait Parser: Send {
    /// Parses the next chunk. The parser may keep state, such as a record that is not finished.
    ///
    /// It also has to parse a single record, alone, to the same runs. That is how a run's text is
    /// fetched later. An error means that the whole chunk gave nothing.
    fn parse(&mut self, chunk: &Chunk, sink: &mut dyn Sink) -> Result<(), ParseError>;

    /// A parser for another thread, if chunks do not depend on the chunks before them.
    fn split_off(&self) -> Option<Box<dyn Parser>> {
        None
    }
}

/// Takes what a parser finds.
pub trait Sink {
    fn run(&mut self, run: &Run, position: Position);

    /// A line that gave no run, or that had something wrong beside its run.
    fn skip(&mut self, line: u32, error: ParseError);
}

/// Collects the runs, and passes over the lines that give none.
impl Sink for Vec<Run> {
    fn run(&mut self, run: &Run, _: Position) {
        self.push(run.clone());
    }

    fn skip(&mut self, _: u32, _: ParseError) {}
}

/// Why some bytes gave no run.
#[derive(Clone, Debug, PartialEq)]
pub enum ParseError {
    /// Results may be lost here.
    Unreadable { line: Option<u32>, cause: String },
    /// It is valid, but in no format that we know.
    Unknown,
    /// We know what it is, and it holds no results.
    NotResults(&'static str),
}

impl ParseError {
    pub fn unreadable(cause: impl ToString) -> Self {
        Self::Unreadable {
            line: None,
            cause: cause.to_string(),
        }
    }

    pub fn at_line(line: u32, cause: impl ToString) -> Self {
        Self::Unreadable {
            line: Some(line),
            cause: cause.to_string(),
        }
    }
}

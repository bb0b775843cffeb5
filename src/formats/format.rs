//! What a format has to provide: recognising a file, and parsing it into runs.

use super::file::{FileStart, ResultFile};
use crate::{
    model::{Position, Run},
    watch::Chunk,
};

pub const UNFINISHED_REPORT: &str = "the report is unfinished; it is read again when it changes";

/// Why a file gives no runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum PassedOver {
    #[strum(to_string = "in a format that offtriage does not know")]
    UnknownFormat,
    /// It is known to hold something else, which the text names.
    #[strum(to_string = "{0}")]
    NotResults(&'static str),
}

/// A kind of result file: how to recognise one, and how to read it.
pub trait Format: Sync {
    /// Whether the file is in this format.
    fn recognises(&self, candidate: &FileStart) -> bool;

    fn reading(&self) -> ReadMethod;
}

/// How a format's files are read.
pub enum ReadMethod {
    /// In chunks of whole lines, as the file grows. The function makes a parser for one file.
    Lines(fn(&ResultFile) -> Box<dyn Parser>),
    /// From start to end, and afresh whenever the file changes.
    Whole(ReadWhole),
}

/// The runs that it has added before an error still count.
pub type ReadWhole = fn(&ResultFile, &mut Runs) -> Result<(), ParseError>;

/// Takes the runs of a file that is read whole. Each is known by its place among them, so a reader
/// has to give them in the same order every time.
pub struct Runs<'s> {
    sink: &'s mut dyn Sink,
    count: u32,
}

impl<'s> Runs<'s> {
    pub fn new(sink: &'s mut dyn Sink) -> Self {
        Self { sink, count: 0 }
    }

    pub fn add(&mut self, line: u32, run: &Run) {
        let position = Position {
            line,
            bytes: 0..0,
            part: self.count,
        };
        self.sink.run(run, position);
        self.count += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}

/// Turns the lines of one file into runs, a chunk at a time.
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

    /// The same as `run`, from a parser that knows how the run differs from the one before it.
    fn following_run(&mut self, run: &Run, position: Position, _novelty: Novelty) {
        self.run(run, position);
    }

    /// A line that gave no run, or that had something wrong beside its run.
    fn skip(&mut self, line: u32, error: ParseError);

    /// So many further lines are unreadable.
    fn skip_more(&mut self, _count: usize) {}

    fn needs(&self) -> Needs {
        Needs::Everything
    }
}

/// The most that tells a run from the one before it. Each step includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Novelty {
    /// Which program it is, and when and where it ran. None of that decides an outcome.
    Identity,
    /// What it printed.
    Output,
    #[default]
    Anything,
}

/// How much of a run a sink looks at. A parser may leave out the rest.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Needs {
    #[default]
    Everything,
    /// Not its node or its seconds. They differ in every row, and decide no outcome.
    WhatIsIndexed,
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
    /// It stops at this line, perhaps only because its writer has not finished.
    Unfinished { line: u32 },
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

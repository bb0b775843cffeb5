//! Opens one file of results: finds its format, and labels its runs as the user has asked.

use super::{
    FORMATS, ParseError, Sink, document,
    format::{Framing, Parser},
    offtarget,
};
use crate::{
    config::Label,
    model::{Position, Run},
    watch::{self, Chunk},
};
use std::{cell::OnceCell, path::PathBuf, sync::Arc};

/// A file that may hold results. `Formats::file` makes one.
pub struct ResultFile {
    pub(super) path: PathBuf,
    pub(super) labels: Vec<Label>,
    pub(super) offtarget: Arc<offtarget::FileContext>,
}

pub enum Opened {
    /// The caller hands the reader the file's lines as they arrive.
    Lines(Reader),
    /// The caller hands the reader this content.
    Document { reader: Reader, content: Chunk },
}

impl ResultFile {
    pub fn open(&self) -> Result<Opened, ParseError> {
        if let Some(reason) = self.offtarget.reason_to_pass_over() {
            return Err(ParseError::NotResults(reason));
        }

        let candidate = Candidate {
            file: self,
            content: OnceCell::new(),
        };
        for format in FORMATS {
            if !format.recognises(&candidate)? {
                continue;
            }

            let reader = Reader {
                parser: format.parser(&candidate),
                labels: self.labels.clone(),
            };
            return Ok(match format.framing() {
                Framing::Lines => Opened::Lines(reader),
                Framing::Document => Opened::Document {
                    reader,
                    content: Chunk::whole(candidate.into_content()?),
                },
            });
        }
        Err(document::why_unread(&candidate))
    }

    fn read_whole(&self) -> Result<Vec<u8>, ParseError> {
        watch::read_whole(&self.path, watch::LARGEST_DOCUMENT).map_err(ParseError::unreadable)
    }
}

/// A file whose format is being looked for. Its content is read only if a format asks, and once.
pub struct Candidate<'f> {
    pub(super) file: &'f ResultFile,
    content: OnceCell<Result<Vec<u8>, ParseError>>,
}

impl Candidate<'_> {
    pub fn contains(&self, text: &str) -> Result<bool, ParseError> {
        match self.content.get_or_init(|| self.file.read_whole()) {
            Ok(content) => Ok(memchr::memmem::find(content, text.as_bytes()).is_some()),
            Err(error) => Err(error.clone()),
        }
    }

    /// Whether it has this key of a JSON object, at any depth.
    pub fn has_key(&self, key: &str) -> Result<bool, ParseError> {
        self.contains(&format!("\"{key}\""))
    }

    fn into_content(self) -> Result<Vec<u8>, ParseError> {
        self.content
            .into_inner()
            .unwrap_or_else(|| self.file.read_whole())
    }
}

/// A format's parser for one file, with the user's labels for that file.
pub struct Reader {
    parser: Box<dyn Parser>,
    labels: Vec<Label>,
}

impl Reader {
    pub fn parse(&mut self, chunk: &Chunk, sink: &mut dyn Sink) -> Result<(), ParseError> {
        if self.labels.is_empty() {
            return self.parser.parse(chunk, sink);
        }

        let labels = &self.labels;
        self.parser.parse(chunk, &mut Labelling { labels, sink })
    }

    /// The runs of one record, whatever else is wrong with it.
    pub fn runs_of(&mut self, record: &Chunk) -> Vec<Run> {
        let mut runs = Vec::new();
        self.parse(record, &mut runs).ok();
        runs
    }

    /// A reader for another thread. None if the chunks have to be parsed in order.
    pub fn split_off(&self) -> Option<Self> {
        Some(Self {
            parser: self.parser.split_off()?,
            labels: self.labels.clone(),
        })
    }
}

/// Labels each run on its way to another sink.
struct Labelling<'a> {
    labels: &'a [Label],
    sink: &'a mut dyn Sink,
}

impl Sink for Labelling<'_> {
    fn run(&mut self, run: &Run, position: Position) {
        let mut run = run.clone();
        for label in self.labels {
            label.apply(&mut run.platform);
        }
        self.sink.run(&run, position);
    }

    fn skip(&mut self, line: u32, error: ParseError) {
        self.sink.skip(line, error);
    }
}

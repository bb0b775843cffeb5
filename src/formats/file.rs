//! Opens one file of results: finds its format, and labels its runs as the user has asked.

use super::{
    FORMATS, document,
    format::{ParseError, Parser, ReadMethod, ReadWhole, Runs, Sink},
    logs,
    names::{self, NameKind},
    offtarget,
};
use crate::{
    config::Label,
    model::{Position, Run},
    signature::Rules,
    text,
    watch::{self, Chunk},
};
use regex::regex;
use std::{cell::OnceCell, path::PathBuf, sync::Arc};

/// How much of a file's start is looked at to recognise it, in bytes.
const HEAD_BYTES: u64 = 8 << 10;

/// The same for JSON, whose telling keys may come after long texts.
const JSON_HEAD_BYTES: u64 = 2 << 20;

/// A file that may hold results. `Formats::file` makes one.
#[derive(Clone)]
pub struct ResultFile {
    pub(super) path: PathBuf,
    /// The user has named this very file, and not a folder above it.
    pub(super) is_named: bool,
    /// Its folder, from the one that the user has opened.
    pub(super) subfolder: PathBuf,
    pub(super) labels: Vec<Label>,
    pub(super) rules: Arc<Rules>,
    pub(super) offtarget: Arc<offtarget::FileContext>,
    pub(super) dejagnu_logs: Arc<super::dejagnu::LogCache>,
}

/// A file of results whose format has been found.
pub struct Opened {
    pub content: Content,
    /// It may only repeat what a report beside it says, so it is not always read.
    pub is_log: bool,
}

/// The means to read a file's runs: line by line, or all at once.
pub enum Content {
    /// The caller hands the reader the file's lines as they arrive.
    Lines(LineReader),
    Whole(WholeReader),
}

impl ResultFile {
    pub fn open(&self) -> Result<Opened, ParseError> {
        if let Some(reason) = self.offtarget.reason_to_pass_over() {
            return Err(ParseError::NotResults(reason));
        }

        if let Some(ending) = names::unknown_packing(&self.path) {
            let cause =
                format!("it is packed as .{ending}, and only .gz and .xz are read: unpack it");
            return Err(ParseError::unreadable(cause));
        }

        let candidate = FileStart::new(self)?;
        if let Some(format) = FORMATS.iter().find(|format| format.recognises(&candidate)) {
            let reading = format.reading();

            // A job may print its rows as well as save them.
            let is_log =
                matches!(reading, ReadMethod::Lines(_)) && !names::is_likely_report(&self.path);
            return Ok(Opened {
                content: self.content(reading),
                is_log,
            });
        }

        if let Some(error) = document::why_unread(&candidate) {
            return Err(error);
        }
        Ok(Opened {
            content: self.content(ReadMethod::Whole(logs::read)),
            is_log: true,
        })
    }

    pub(super) fn name_kind(&self) -> NameKind {
        names::kind_of(&self.path)
    }

    /// Its text, if that is within the limit for a document.
    pub(super) fn read_text(&self) -> Result<String, ParseError> {
        watch::read_text(&self.path).map_err(ParseError::unreadable)
    }

    fn content(&self, reading: ReadMethod) -> Content {
        match reading {
            ReadMethod::Lines(parser) => Content::Lines(LineReader {
                parser: parser(self),
                labels: self.labels.clone(),
            }),
            ReadMethod::Whole(read) => Content::Whole(WholeReader {
                file: self.clone(),
                read,
            }),
        }
    }
}

/// A file whose format is being looked for. Only its start is read.
pub struct FileStart<'f> {
    pub(super) file: &'f ResultFile,
    /// As clean text.
    pub(super) head: String,
    pub(super) is_text: bool,
    json_head: OnceCell<Vec<u8>>,
}

impl<'f> FileStart<'f> {
    fn new(file: &'f ResultFile) -> Result<Self, ParseError> {
        let mut bytes = Vec::new();

        // Rows are known by their name, and their reader says what is wrong with them.
        if file.name_kind() != NameKind::Rows {
            bytes = watch::read_start(&file.path, HEAD_BYTES).map_err(ParseError::unreadable)?;
        }

        let head = text::clean(&watch::text_of(&bytes)).into();
        Ok(Self {
            file,
            head,
            is_text: is_text(&bytes),
            json_head: OnceCell::new(),
        })
    }

    /// A web page's copy of a report has an assignment before it.
    pub fn is_json(&self) -> bool {
        regex!(r#"^\s*(?:var \w+\s*=\s*)*(?:\{\s*["}]|\[\s*[{\]])"#).is_match(&self.head)
    }

    /// Whether it is JSON, with this key near its start and at any depth.
    pub fn has_key(&self, key: &str) -> bool {
        if !self.is_json() {
            return false;
        }

        let read = || watch::read_start(&self.file.path, JSON_HEAD_BYTES).unwrap_or_default();
        let quoted = format!("\"{key}\"");
        memchr::memmem::find(self.json_head.get_or_init(read), quoted.as_bytes()).is_some()
    }
}

/// NUL bytes do not count, since a Fortran program prints an unset string as those.
fn is_text(bytes: &[u8]) -> bool {
    let others = bytes.iter().filter(|&&byte| byte != 0).count();
    let controls = bytes
        .iter()
        .filter(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=31))
        .count();
    !bytes.contains(&0) || (others > 0 && controls * 50 < others)
}

/// Reads a file that can only be read from its start to its end.
pub struct WholeReader {
    file: ResultFile,
    read: ReadWhole,
}

impl WholeReader {
    /// The runs that the sink has got before an error still count.
    pub fn read(&self, sink: &mut dyn Sink) -> Result<(), ParseError> {
        let mut labelling = Labelling {
            labels: &self.file.labels,
            sink,
        };
        (self.read)(&self.file, &mut Runs::new(&mut labelling))
    }
}

/// A format's parser for one file, with the user's labels for that file.
pub struct LineReader {
    parser: Box<dyn Parser>,
    labels: Vec<Label>,
}

impl LineReader {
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
        if self.labels.is_empty() {
            return self.sink.run(run, position);
        }

        let mut run = run.clone();
        for label in self.labels {
            label.apply(&mut run.platform);
        }
        self.sink.run(&run, position);
    }

    fn skip(&mut self, line: u32, error: ParseError) {
        self.sink.skip(line, error);
    }

    fn skip_more(&mut self, count: usize) {
        self.sink.skip_more(count);
    }
}

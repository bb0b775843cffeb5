//! Reads a file of any size as lines of clean text, one at a time.

use super::read::{open, unpacked_within_ratio};
use crate::text;
use std::{
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

/// In bytes. A longer line comes in pieces, which all have its number.
const LONGEST_TEXT_LINE: u64 = 64 << 10;

const BUFFER_BYTES: usize = 128 << 10;

/// A file of any size, read as clean lines.
pub struct TextLines {
    stream: BufReader<Box<dyn Read>>,
    bytes: Vec<u8>,
    number: u32,
    /// The last piece did not end its line.
    is_inside_line: bool,
}

/// One line of a file, without its ending, its colour codes or a byte-order mark.
pub struct TextLine {
    pub number: u32,
    pub text: String,
}

impl TextLines {
    pub fn open(path: &Path) -> io::Result<Self> {
        let unpacked = unpacked_within_ratio(path, open(path)?);
        let stream = BufReader::with_capacity(BUFFER_BYTES, unpacked);

        Ok(Self {
            stream,
            bytes: Vec::new(),
            number: 0,
            is_inside_line: false,
        })
    }

    /// Of the last line that was read.
    pub fn line_number(&self) -> u32 {
        self.number
    }

    pub fn next_line(&mut self) -> io::Result<Option<TextLine>> {
        self.bytes.clear();
        (&mut self.stream)
            .take(LONGEST_TEXT_LINE)
            .read_until(b'\n', &mut self.bytes)?;
        if self.bytes.is_empty() {
            return Ok(None);
        }
        if !self.is_inside_line {
            self.number = self.number.saturating_add(1);
        }
        self.is_inside_line = !self.bytes.ends_with(b"\n");

        let whole = super::text_of(&self.bytes);
        let line = whole.trim_end_matches(['\n', '\r']);

        // A progress display writes over its own line, and the last writing stays.
        let shown = line.rsplit('\r').next().unwrap_or(line);
        Ok(Some(TextLine {
            number: self.number,
            text: text::clean(shown).into(),
        }))
    }
}

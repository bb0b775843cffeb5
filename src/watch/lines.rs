//! Cuts a stream of bytes into chunks of whole lines, and keeps count of where they lie.

use super::LONGEST_LINE;
use parking_lot::Mutex;
use std::{
    io::{self, Read},
    mem,
};

const CHUNK_BYTES: usize = 256 << 10;

/// A buffer also holds the start of a line that the chunk before it ended in.
const BUFFER_BYTES: usize = CHUNK_BYTES + (16 << 10);

/// Few rows are shorter.
const USUAL_LINE_LENGTH: usize = 256;

const MOST_SPARE_BUFFERS: usize = 16;

/// The buffers of chunks that have been parsed. Using them again saves the page faults of fresh
/// memory, which would take a tenth of the time for a campaign of many files.
static SPARE_BUFFERS: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

/// What reading a file of lines gives, one after another.
pub enum Piece {
    Lines(Chunk),
    /// A line past the limit, which was skipped.
    TooLong {
        line: u32,
    },
}

/// Whole lines, and where they lie in the unpacked file.
pub struct Chunk {
    pub bytes: Vec<u8>,
    pub offset: u64,
    pub first_line: u32,
    /// Where each of its newlines lies.
    line_ends: Vec<usize>,
}

/// One line of a chunk, without its newline.
pub struct RawLine<'c> {
    pub bytes: &'c [u8],
    pub offset: u64,
    pub number: u32,
}

impl Chunk {
    /// Bytes that are all of a file, or are to be read as if they were.
    pub fn whole(bytes: Vec<u8>) -> Self {
        Self {
            line_ends: memchr::memchr_iter(b'\n', &bytes).collect(),
            bytes,
            offset: 0,
            first_line: 1,
        }
    }

    /// How many lines end in it.
    pub fn line_count(&self) -> usize {
        self.line_ends.len()
    }

    pub fn lines(&self) -> impl Iterator<Item = RawLine<'_>> {
        let ends = self.line_ends.iter().copied().chain([self.bytes.len()]);
        let mut start = 0;

        (self.first_line..=u32::MAX)
            .zip(ends)
            .map(move |(number, end)| {
                let line = RawLine {
                    bytes: &self.bytes[start..end],
                    offset: self.offset + start as u64,
                    number,
                };
                start = end + 1;
                line
            })
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        keep_as_spare(mem::take(&mut self.bytes));
    }
}

fn empty_buffer() -> Vec<u8> {
    let spare = SPARE_BUFFERS.lock().pop();
    spare.unwrap_or_else(|| Vec::with_capacity(BUFFER_BYTES))
}

fn keep_as_spare(mut buffer: Vec<u8>) {
    if buffer.capacity() == BUFFER_BYTES {
        let mut spare = SPARE_BUFFERS.lock();
        if spare.len() < MOST_SPARE_BUFFERS {
            buffer.clear();
            spare.push(buffer);
        }
    }
}

/// How far a stream has been cut. It carries on from there when the file has grown.
#[derive(Default)]
pub(super) struct LineSplitter {
    /// The bytes handed over or skipped so far.
    pub offset: u64,
    newlines: u32,
    is_skipping_line: bool,
    /// Where the first NUL byte lies. NFS shows them in place of data that has yet to arrive.
    pub first_nul: Option<u64>,
    /// The number of the last line, if it is held back as unfinished.
    pub unfinished_line: Option<u32>,
}

impl LineSplitter {
    /// Hands over the stream's lines until its end.
    /// A last line with no newline is held back unless `is_whole` accepts it.
    pub fn split(
        &mut self,
        stream: &mut dyn Read,

        is_whole: fn(&[u8]) -> bool,
        emit: &mut dyn FnMut(Piece),
    ) -> io::Result<()> {
        let mut buffer = empty_buffer();
        self.unfinished_line = None;

        loop {
            let carried = buffer.len();
            buffer.reserve(CHUNK_BYTES);

            // An error is raised only further down, since the lines before it are still good.
            let read = stream.take(CHUNK_BYTES as u64).read_to_end(&mut buffer);

            let has_newline = self.drop_long_line(&mut buffer, carried, emit);
            if has_newline && let Some(last) = memchr::memrchr(b'\n', &buffer) {
                let mut rest = empty_buffer();
                rest.extend(buffer.drain(last + 1..));
                emit(self.chunk(buffer));
                buffer = rest;
            }

            if read? < CHUNK_BYTES {
                break;
            }
        }

        if is_whole(&buffer) {
            emit(self.chunk(buffer));
            return Ok(());
        }

        if !buffer.trim_ascii().is_empty() {
            self.unfinished_line = Some(self.newlines + 1);
        }
        keep_as_spare(buffer);
        Ok(())
    }

    /// Drops what the buffer has of a line past the limit, and returns whether it has a newline.
    /// Its first `carried` bytes are known to have none.
    fn drop_long_line(
        &mut self,
        buffer: &mut Vec<u8>,
        carried: usize,
        emit: &mut dyn FnMut(Piece),
    ) -> bool {
        if self.is_skipping_line {
            let newline = memchr::memchr(b'\n', buffer);
            self.skip(buffer, newline);
        }

        let searched = carried.min(buffer.len());
        let newline = memchr::memchr(b'\n', &buffer[searched..]).map(|at| searched + at);
        if newline.unwrap_or(buffer.len()) > LONGEST_LINE {
            emit(Piece::TooLong {
                line: self.newlines + 1,
            });
            self.skip(buffer, newline);
        }

        newline.is_some()
    }

    /// Skips up to the newline. Without one, the skipping goes on with the next bytes.
    fn skip(&mut self, buffer: &mut Vec<u8>, newline: Option<usize>) {
        let length = newline.unwrap_or(buffer.len());
        buffer.drain(..length);
        self.offset += length as u64;
        self.is_skipping_line = newline.is_none();
    }

    fn chunk(&mut self, bytes: Vec<u8>) -> Piece {
        let offset = self.offset;
        let first_line = self.newlines + 1;

        // One pass finds both, since each pass over all the bytes shows in the time of a load.
        let mut line_ends = Vec::with_capacity(bytes.len() / USUAL_LINE_LENGTH);
        for position in memchr::memchr2_iter(b'\n', 0, &bytes) {
            if bytes[position] == 0 {
                self.first_nul.get_or_insert(offset + position as u64);
            } else {
                line_ends.push(position);
            }
        }

        self.newlines = self.newlines.saturating_add(line_ends.len() as u32);
        self.offset += bytes.len() as u64;

        Piece::Lines(Chunk {
            bytes,
            offset,
            first_line,
            line_ends,
        })
    }
}

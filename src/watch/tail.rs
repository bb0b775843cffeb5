//! Reads the lines that a file has gained.

use super::{LONGEST_LINE, is_gzip, open};
use flate2::read::MultiGzDecoder;
use std::{
    fs::File,
    hash::BuildHasher,
    io::{self, Read, Seek, SeekFrom},
    os::unix::fs::{FileExt, MetadataExt},
    path::Path,
    sync::mpsc::{self, Sender},
};

const CHUNK: usize = 256 << 10;
/// A gzip file that swells more than this many times, past this size, is no results file.
const WIDEST_RATIO: u64 = 400;
const RATIO_APPLIES_FROM: u64 = 256 << 20;

/// Whole lines, and where they lie in the unpacked file.
pub struct Chunk {
    pub bytes: Vec<u8>,
    pub offset: u64,
    pub first_line: u32,
    spent: Sender<Vec<u8>>,
}

/// The reader takes the memory back, which spares it the page faults of fresh memory.
impl Drop for Chunk {
    fn drop(&mut self) {
        self.bytes.clear();
        self.spent.send(std::mem::take(&mut self.bytes)).ok();
    }
}

pub enum Piece {
    Lines(Chunk),
    /// A line past the limit, which was skipped.
    TooLong {
        line: u32,
    },
}

/// How far a file has been read.
#[derive(Default)]
pub struct Tail {
    /// Unpacked bytes handed over, and the newlines among them.
    offset: u64,
    newlines: u32,
    skipping_line: bool,
    /// A place in the file where unpacking can start, and its unpacked offset.
    member: (u64, u64),
    seen: Option<Seen>,
    /// Where the first NUL byte lies. NFS shows them in place of data that has yet to arrive.
    hole: Option<u64>,
    /// The number of the last line, if it is held back as unfinished.
    pub held_back: Option<u32>,
}

#[derive(PartialEq)]
struct Seen {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    /// How much of the file we rely on, and a hash of the two ends of that.
    length: u64,
    ends: u64,
}

impl Tail {
    /// Whether what was read is still there. If not, the caller starts again with a new `Tail`.
    pub fn still_holds(&self, path: &Path) -> io::Result<bool> {
        let Some(seen) = &self.seen else {
            return Ok(true);
        };
        let file = open(path)?;
        let now = file.metadata()?;
        let rewritten = now.len() == seen.size && (now.mtime(), now.mtime_nsec()) != seen.modified;
        let mut byte = [0];
        let filled_in = self
            .hole
            .is_some_and(|at| file.read_exact_at(&mut byte, at).is_ok() && byte != [0]);
        Ok(now.ino() == seen.inode
            && now.len() >= seen.length
            && !rewritten
            && !filled_in
            && ends(&file, seen.length)? == seen.ends)
    }

    /// How many bytes of the file, as it lies on disk, have been taken in.
    pub fn length(&self) -> u64 {
        self.seen.as_ref().map_or(0, |seen| seen.length)
    }

    /// Whether reading again might give more although the file looks unchanged.
    pub fn wants_retry(&self) -> bool {
        self.held_back.is_some() || self.hole.is_some()
    }

    /// Hands over the new lines. A last line with no newline is held back unless `is_whole` takes it.
    pub fn read(
        &mut self,
        path: &Path,
        is_whole: fn(&[u8]) -> bool,
        emit: &mut dyn FnMut(Piece),
    ) -> io::Result<()> {
        let mut file = open(path)?;
        let metadata = file.metadata()?;
        let (size, packed) = (metadata.len(), is_gzip(path));
        let start = if packed { self.member.0 } else { self.offset };
        file.seek(SeekFrom::Start(start))?;
        let raw = (&file).take(size.saturating_sub(start));
        let result = match packed {
            true if start == size => Ok(()),
            true => {
                let mut stream = MultiGzDecoder::new(raw);
                let most = RATIO_APPLIES_FROM.max(size.saturating_mul(WIDEST_RATIO));
                io::copy(
                    &mut (&mut stream).take(self.offset - self.member.1),
                    &mut io::sink(),
                )
                .and_then(|_| self.split(&mut stream, most, is_whole, emit))
            }
            false => self.split(&mut { raw }, u64::MAX, is_whole, &mut |piece| emit(piece)),
        };
        if packed {
            self.hole = None;
            if result.is_ok() && self.held_back.is_none() {
                self.member = (size, self.offset);
            }
        }
        let length = if packed { size } else { self.offset };
        let modified = (metadata.mtime(), metadata.mtime_nsec());
        self.seen = Some(Seen {
            inode: metadata.ino(),
            size,
            modified,
            length,
            ends: ends(&file, length)?,
        });
        result
    }

    fn split(
        &mut self,
        stream: &mut dyn Read,
        most: u64,
        is_whole: fn(&[u8]) -> bool,
        emit: &mut dyn FnMut(Piece),
    ) -> io::Result<()> {
        let (mut buffer, (spent, spare)) = (Vec::new(), mpsc::channel());
        self.held_back = None;
        loop {
            let carried = buffer.len();
            buffer.reserve(CHUNK);
            // After an error the buffer still has what came before it.
            let read = stream.take(CHUNK as u64).read_to_end(&mut buffer);
            if self.skipping_line {
                let end = memchr::memchr(b'\n', &buffer);
                self.skipping_line = end.is_none();
                self.offset += buffer.drain(..end.unwrap_or(buffer.len())).len() as u64;
            }
            let fresh = carried.min(buffer.len());
            let first_end = memchr::memchr(b'\n', &buffer[fresh..]).map(|end| fresh + end);
            if first_end.unwrap_or(buffer.len()) > LONGEST_LINE {
                emit(Piece::TooLong {
                    line: self.newlines + 1,
                });
                self.skipping_line = first_end.is_none();
                self.offset += buffer.drain(..first_end.unwrap_or(buffer.len())).len() as u64;
            }
            if let Some(last) = first_end.and_then(|_| memchr::memrchr(b'\n', &buffer)) {
                let mut rest: Vec<u8> = spare.try_recv().unwrap_or_default();
                rest.extend(buffer.drain(last + 1..));
                self.hand_over(std::mem::replace(&mut buffer, rest), spent.clone(), emit);
            }
            if self.offset > most {
                return Err(io::Error::other(format!(
                    "it unpacks to more than {WIDEST_RATIO} times its size; the rest was not read"
                )));
            }
            if read? < CHUNK {
                break;
            }
        }
        if is_whole(&buffer) {
            self.hand_over(buffer, spent, emit);
        } else if !buffer.trim_ascii().is_empty() {
            self.held_back = Some(self.newlines + 1);
        }
        Ok(())
    }

    fn hand_over(&mut self, bytes: Vec<u8>, spent: Sender<Vec<u8>>, emit: &mut dyn FnMut(Piece)) {
        let (offset, first_line) = (self.offset, self.newlines + 1);
        self.hole = self
            .hole
            .or_else(|| Some(offset + memchr::memchr(0, &bytes)? as u64));
        self.offset += bytes.len() as u64;
        self.newlines = self
            .newlines
            .saturating_add(memchr::memchr_iter(b'\n', &bytes).count() as u32);
        emit(Piece::Lines(Chunk {
            bytes,
            offset,
            first_line,
            spent,
        }));
    }
}

/// A hash of the first and last few kilobytes of the file's first `length` bytes.
fn ends(file: &File, length: u64) -> io::Result<u64> {
    let size = length.min(4096);
    let mut both = vec![0; 2 * size as usize];
    let (head, tail) = both.split_at_mut(size as usize);
    file.read_exact_at(head, 0)?;
    file.read_exact_at(tail, length - size)?;
    Ok(foldhash::quality::FixedState::default().hash_one(both))
}

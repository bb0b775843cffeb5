//! Reads the lines that a file has gained, and notices when it was rewritten instead.

use super::{
    lines::{LineSplitter, Piece},
    read::{self, open},
};
use std::{
    fs::File,
    hash::BuildHasher,
    io::{self, Read, Seek, SeekFrom},
    os::unix::fs::{FileExt, MetadataExt},
    path::Path,
    time::SystemTime,
};

/// How much of each end of what was read has to be unchanged for a file to count as only grown.
const CHECKED_BYTES: u64 = 4096;

/// How far a file has been read.
#[derive(Default)]
pub struct Tail {
    splitter: LineSplitter,
    restart: Restart,
    last_read: Option<Fingerprint>,
}

/// A place in a packed file where unpacking can start.
#[derive(Default)]
struct Restart {
    packed_offset: u64,
    unpacked_offset: u64,
}

/// What the file was like when it was last read.
struct Fingerprint {
    inode: u64,
    size: u64,
    modified: Option<SystemTime>,
    /// How much of the file we rely on, and a hash of the two ends of that.
    length: u64,
    hash_of_ends: u64,
}

impl Tail {
    /// Whether what was read is still there. If not, the caller starts again with a new `Tail`.
    pub fn still_holds(&self, path: &Path) -> io::Result<bool> {
        let Some(before) = &self.last_read else {
            return Ok(true);
        };
        let file = open(path)?;
        let now = file.metadata()?;

        let is_replaced = now.ino() != before.inode;
        let is_truncated = now.len() < before.length;
        let is_rewritten = now.len() == before.size && now.modified().ok() != before.modified;
        if is_replaced || is_truncated || is_rewritten || self.nul_is_filled_in(&file) {
            return Ok(false);
        }

        Ok(hash_of_ends(&file, before.length)? == before.hash_of_ends)
    }

    fn nul_is_filled_in(&self, file: &File) -> bool {
        let Some(offset) = self.splitter.first_nul else {
            return false;
        };
        let mut byte = [0];
        file.read_exact_at(&mut byte, offset).is_ok() && byte != [0]
    }

    /// How many bytes of the file, as it lies on disk, have been taken in.
    pub fn length(&self) -> u64 {
        self.last_read.as_ref().map_or(0, |before| before.length)
    }

    /// The number of the last line, if it is held back as unfinished.
    pub fn unfinished_line(&self) -> Option<u32> {
        self.splitter.unfinished_line
    }

    /// Whether reading again might give more although the file looks unchanged.
    pub fn wants_retry(&self) -> bool {
        self.splitter.unfinished_line.is_some() || self.splitter.first_nul.is_some()
    }

    /// Hands over the new lines. A last line with no newline waits unless `is_whole` accepts it.
    pub fn read(
        &mut self,
        path: &Path,
        is_whole: fn(&[u8]) -> bool,
        emit: &mut dyn FnMut(Piece),
    ) -> io::Result<()> {
        let mut file = open(path)?;
        let metadata = file.metadata()?;
        let size = metadata.len();
        let is_packed = read::is_packed(path);

        let start = if is_packed {
            self.restart.packed_offset
        } else {
            self.splitter.offset
        };
        file.seek(SeekFrom::Start(start))?;
        let mut stream = (&file).take(size.saturating_sub(start));

        let result = if is_packed {
            self.read_packed(
                read::unpacked_within_ratio(path, stream),
                size,
                is_whole,
                emit,
            )
        } else {
            self.splitter.split(&mut stream, is_whole, emit)
        };

        let length = if is_packed {
            size
        } else {
            self.splitter.offset
        };
        self.last_read = Some(Fingerprint {
            inode: metadata.ino(),
            size,
            modified: metadata.modified().ok(),
            length,
            hash_of_ends: hash_of_ends(&file, length)?,
        });
        result
    }

    fn read_packed(
        &mut self,
        mut stream: impl Read,
        size: u64,
        is_whole: fn(&[u8]) -> bool,
        emit: &mut dyn FnMut(Piece),
    ) -> io::Result<()> {
        if self.restart.packed_offset == size {
            return Ok(());
        }

        let handed_over = self.splitter.offset - self.restart.unpacked_offset;
        io::copy(&mut stream.by_ref().take(handed_over), &mut io::sink())?;

        let result = self.splitter.split(&mut stream, is_whole, emit);

        // A NUL in unpacked text is really there, and is not data that has yet to arrive.
        self.splitter.first_nul = None;

        result?;
        if self.splitter.unfinished_line.is_none() {
            self.restart = Restart {
                packed_offset: size,
                unpacked_offset: self.splitter.offset,
            };
        }
        Ok(())
    }
}

/// A hash of the first and last few kilobytes of the file's first `length` bytes.
fn hash_of_ends(file: &File, length: u64) -> io::Result<u64> {
    let each = length.min(CHECKED_BYTES);
    let mut both = vec![0; 2 * each as usize];

    let (head, tail) = both.split_at_mut(each as usize);
    file.read_exact_at(head, 0)?;
    file.read_exact_at(tail, length - each)?;

    Ok(foldhash::quality::FixedState::default().hash_one(both))
}

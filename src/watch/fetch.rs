//! Reads stretches of a file again, for runs of which the index holds only the position.

use super::{
    WriteMark,
    read::{is_packed, open, read_whole, unpacked},
};
use std::{
    collections::VecDeque,
    fs::Metadata,
    io::{self, ErrorKind, Read},
    ops::Range,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

/// A packed file cannot be read from the middle, so one up to this size is kept unpacked.
const LARGEST_CACHED_FILE: u64 = 1 << 20;

/// The most unpacked bytes to keep in all.
const CACHE_BYTES: usize = 32 << 20;

/// Reads stretches of files again, and keeps small packed files unpacked for that.
#[derive(Default)]
pub struct Fetcher {
    /// Oldest first.
    cache: VecDeque<UnpackedFile>,
}

struct UnpackedFile {
    path: PathBuf,
    mark: WriteMark,
    bytes: Vec<u8>,
}

impl Fetcher {
    /// Calls `take` with each range and its bytes. The ranges ascend and do not overlap.
    /// A range past the end of a file that has shrunk gives fewer bytes, or is left out.
    pub fn fetch(
        &mut self,
        path: &Path,
        ranges: &[Range<u64>],
        take: &mut dyn FnMut(&Range<u64>, &[u8]),
    ) -> io::Result<()> {
        let file = open(path)?;
        if !is_packed(path) {
            for range in ranges {
                let mut bytes = vec![0; (range.end - range.start) as usize];
                match file.read_exact_at(&mut bytes, range.start) {
                    Err(error) if error.kind() == ErrorKind::UnexpectedEof => {}
                    result => take(range, result.map(|()| &bytes)?),
                }
            }
            return Ok(());
        }

        let mut stream: Box<dyn Read> = match self.unpack_small_file(path, &file.metadata()?) {
            Some(bytes) => Box::new(bytes),
            None => unpacked(path, file),
        };

        let mut position = 0;
        for range in ranges {
            let gap = range.start.saturating_sub(position);
            io::copy(&mut stream.by_ref().take(gap), &mut io::sink())?;
            take(range, &read_range(&mut stream, range)?);
            position = range.end;
        }
        Ok(())
    }

    fn unpack_small_file(&mut self, path: &Path, metadata: &Metadata) -> Option<&[u8]> {
        let mark = WriteMark::of(metadata);
        self.cache
            .retain(|file| file.path != path || file.mark == mark);

        if let Some(position) = self.cache.iter().position(|file| file.path == path) {
            return Some(&self.cache[position].bytes);
        }
        if metadata.len() >= LARGEST_CACHED_FILE {
            return None;
        }

        let bytes = read_whole(path, CACHE_BYTES as u64 / 2).ok()?;
        while self.cached_bytes() + bytes.len() > CACHE_BYTES {
            self.cache.pop_front();
        }

        self.cache.push_back(UnpackedFile {
            path: path.into(),
            mark,
            bytes,
        });
        Some(&self.cache.back()?.bytes)
    }

    fn cached_bytes(&self) -> usize {
        self.cache.iter().map(|file| file.bytes.len()).sum()
    }
}

/// Reads as many bytes as the range has, from where the stream is.
fn read_range(stream: &mut impl Read, range: &Range<u64>) -> io::Result<Vec<u8>> {
    let length = range.end - range.start;
    let mut bytes = Vec::with_capacity(length as usize);
    stream.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

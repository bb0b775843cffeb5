//! Reads a file whole, within a limit, without ever blocking on a pipe or a device.

use super::{LARGEST_DOCUMENT, LONGEST_LINE};
use crate::model::Problem;
use flate2::read::MultiGzDecoder;
use itertools::Itertools;
use lzma_rust2::XzReader;
use rustix::fs::OFlags;
use std::{
    borrow::Cow,
    cell::Cell,
    fs::{self, File},
    io::{self, BufRead, BufReader, ErrorKind, Read},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    rc::Rc,
};

/// A packed file that swells more than this many times, and past this size, is no results file.
const HIGHEST_RATIO: u64 = 400;
const RATIO_APPLIES_FROM: u64 = 256 << 20;

/// In KiB. It is enough for `xz -9`.
const XZ_MEMORY_LIMIT: u32 = 96 << 10;

/// A whole regular file, unpacked, if it is within the limit.
pub fn read_whole(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = open(path)?;
    if file.metadata()?.len() > limit {
        return Err(too_large(limit));
    }

    let mut bytes = Vec::new();
    unpacked(path, file)
        .take(limit + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

/// At most the first so many bytes, unpacked. A packed file that is cut short gives what it has.
pub fn read_start(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let result = unpacked(path, open(path)?)
        .take(length)
        .read_to_end(&mut bytes);

    match result {
        Err(error) if bytes.is_empty() => Err(error),
        _ => Ok(bytes),
    }
}

/// A file's text, without a byte-order mark.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(text_of(&read_whole(path, LARGEST_DOCUMENT)?).into())
}

/// Bytes of a file as text, without a byte-order mark.
pub fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}

/// The text of a file that need not exist, such as a catalog or a settings file.
pub fn read_optional_text(path: &Path) -> Result<Option<String>, Problem> {
    match read_text(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
            _ => Err(Problem::new(path, None, error)),
        },
    }
}

/// A file's first line, cut at the limit for a line.
pub fn read_first_line(path: &Path) -> io::Result<Vec<u8>> {
    let stream = BufReader::new(unpacked(path, open(path)?));

    let mut line = Vec::new();
    stream
        .take(LONGEST_LINE as u64 + 1)
        .read_until(b'\n', &mut line)?;
    Ok(line)
}

/// What a folder holds, in name order. A folder that cannot be listed holds nothing.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    entries
        .flatten()
        .map(|entry| entry.path())
        .sorted()
        .collect()
}

/// Opens a regular file. A pipe or a device is refused without blocking on it.
pub(super) fn open(path: &Path) -> io::Result<File> {
    let file = File::options()
        .read(true)
        .custom_flags(OFlags::NONBLOCK.bits() as i32)
        .open(path)?;

    if !file.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok(file)
}

pub fn is_packed(path: &Path) -> bool {
    has_extension(path, "gz") || has_extension(path, "xz")
}

/// `stream` is of the file at `path`.
pub(super) fn unpacked<'s>(path: &Path, stream: impl Read + 's) -> Box<dyn Read + 's> {
    if has_extension(path, "gz") {
        Box::new(MultiGzDecoder::new(stream))
    } else if has_extension(path, "xz") {
        Box::new(XzReader::new_mem_limit(
            BufReader::new(stream),
            true,
            XZ_MEMORY_LIMIT,
        ))
    } else {
        Box::new(stream)
    }
}

/// It fails as soon as what has been read so far swells too much.
pub(super) fn unpacked_within_ratio<'s>(path: &Path, stream: impl Read + 's) -> Box<dyn Read + 's> {
    let packed_bytes = Rc::new(Cell::new(0));
    let packed = Counted {
        stream,
        bytes: packed_bytes.clone(),
    };
    Box::new(WithinRatio {
        unpacked: Counted {
            stream: unpacked(path, packed),
            bytes: Rc::default(),
        },
        packed_bytes,
    })
}

struct Counted<R> {
    stream: R,
    bytes: Rc<Cell<u64>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        self.bytes.update(|bytes| bytes + length as u64);
        Ok(length)
    }
}

struct WithinRatio<'s> {
    unpacked: Counted<Box<dyn Read + 's>>,
    packed_bytes: Rc<Cell<u64>>,
}

impl Read for WithinRatio<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unpacked.bytes.get()
            > RATIO_APPLIES_FROM.max(self.packed_bytes.get() * HIGHEST_RATIO)
        {
            return Err(io::Error::other(format!(
                "it unpacks to more than {HIGHEST_RATIO} times its size; the rest was not read"
            )));
        }
        self.unpacked.read(buffer)
    }
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn too_large(limit: u64) -> io::Error {
    let message = format!("larger than the limit of {} MiB", limit >> 20);
    io::Error::new(ErrorKind::FileTooLarge, message)
}

//! Reads again what the index only points to.

use super::{LARGEST_DOCUMENT, LONGEST_LINE, is_gzip, open};
use crate::model::Problem;
use flate2::read::MultiGzDecoder;
use std::{
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::SystemTime,
};

/// Small gzip files are kept unpacked, up to this much in all, since they cannot be read from the middle.
const KEPT: usize = 32 << 20;

#[derive(Default)]
pub struct Fetcher {
    unpacked: Vec<Unpacked>,
}

struct Unpacked {
    path: PathBuf,
    stamp: (u64, SystemTime),
    bytes: Vec<u8>,
}

impl Fetcher {
    /// Calls `take` with the line at each offset. The offsets ascend strictly.
    pub fn lines(
        &mut self,
        path: &Path,
        offsets: &[u64],
        take: &mut dyn FnMut(u64, &[u8]),
    ) -> io::Result<()> {
        let mut file = open(path)?;
        let mut line = Vec::new();
        let mut read_line = |stream: &mut dyn BufRead, offset| {
            line.clear();
            let length = stream
                .take(LONGEST_LINE as u64 + 1)
                .read_until(b'\n', &mut line)?;
            take(offset, &line);
            io::Result::Ok(length as u64)
        };
        if !is_gzip(path) {
            for &offset in offsets {
                file.seek(SeekFrom::Start(offset))?;
                read_line(&mut BufReader::with_capacity(4096, &file), offset)?;
            }
            return Ok(());
        }
        let metadata = file.metadata()?;
        let mut stream: Box<dyn BufRead> =
            match self.kept(path, (metadata.len(), metadata.modified()?)) {
                Some(bytes) => Box::new(bytes),
                None => Box::new(BufReader::new(MultiGzDecoder::new(file))),
            };
        let mut position = 0;
        for &offset in offsets {
            io::copy(
                &mut (&mut stream).take(offset.saturating_sub(position)),
                &mut io::sink(),
            )?;
            position = offset + read_line(&mut stream, offset)?;
        }
        Ok(())
    }

    fn kept(&mut self, path: &Path, stamp: (u64, SystemTime)) -> Option<&[u8]> {
        self.unpacked
            .retain(|kept| kept.path != path || kept.stamp == stamp);
        if !self.unpacked.iter().any(|kept| kept.path == path) {
            let bytes = (stamp.0 < 1 << 20)
                .then(|| read_whole(path, KEPT as u64 / 2).ok())
                .flatten()?;
            while self
                .unpacked
                .iter()
                .map(|kept| kept.bytes.len())
                .sum::<usize>()
                + bytes.len()
                > KEPT
            {
                self.unpacked.remove(0);
            }
            self.unpacked.push(Unpacked {
                path: path.into(),
                stamp,
                bytes,
            });
        }
        self.unpacked
            .iter()
            .find(|kept| kept.path == path)
            .map(|kept| kept.bytes.as_slice())
    }
}

/// A whole regular file, unpacked, if it is within the limit.
pub fn read_whole(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = open(path)?;
    let too_large = || {
        io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("larger than the limit of {} MiB", limit >> 20),
        )
    };
    if file.metadata()?.len() > limit {
        return Err(too_large());
    }
    let stream: Box<dyn Read> = if is_gzip(path) {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    let mut bytes = Vec::new();
    if stream.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

/// A file's text, without a byte-order mark.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(
        String::from_utf8_lossy(&read_whole(path, LARGEST_DOCUMENT)?)
            .trim_start_matches('\u{feff}')
            .into(),
    )
}

/// The text of a file that need not exist, such as a catalog or a settings file.
pub fn read_small(path: &Path) -> Result<Option<String>, Problem> {
    match read_text(path) {
        Ok(text) => Ok(Some(text)),
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(None)
        }
        Err(error) => Err(Problem::new(path, None, error)),
    }
}

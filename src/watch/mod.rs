//! Finds files, notices changes and hands over new bytes. It does not know what rows mean.

mod fetch;
mod notifier;
mod tail;
mod tree;

pub use fetch::{Fetcher, read_small, read_text, read_whole};
pub use notifier::Notifier;
pub use tail::{Chunk, Piece, Tail};
pub use tree::{Change, Tree};

use std::{fs::File, io, os::unix::fs::OpenOptionsExt, path::Path};

pub const LONGEST_LINE: usize = 32 << 20;
pub const LARGEST_DOCUMENT: u64 = 128 << 20;

fn is_gzip(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// Opens a regular file. A pipe or device is refused without blocking on it.
fn open(path: &Path) -> io::Result<File> {
    let file = File::options()
        .read(true)
        .custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32)
        .open(path)?;
    if file.metadata()?.is_file() {
        Ok(file)
    } else {
        Err(io::Error::other("not a regular file"))
    }
}

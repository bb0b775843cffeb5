//! Finds files, notices changes and hands over new bytes. It does not know what the bytes mean.
//!
//! `FileTree` says which files have changed, `Tail` reads what a file has gained, and `Fetcher` reads
//! an old stretch again. A file whose name ends in `.gz` or `.xz` is unpacked on the way.

mod fetch;
mod lines;
mod notifier;
mod paths;
mod read;
mod tail;
mod text_lines;
mod tree;

pub use fetch::Fetcher;
pub use lines::{Chunk, Piece};
pub use notifier::Notifier;
pub use paths::{WriteMark, append_line, is_hidden, real_path};
pub use read::{
    files_in, is_packed, read_first_line, read_optional_text, read_start, read_text, read_whole,
    text_of,
};
pub use tail::Tail;
pub use text_lines::{TextLine, TextLines};
pub use tree::{FileTree, PathChange};

/// The limit for one line of a results file.
pub const LONGEST_LINE: usize = 32 << 20;

/// The limit for a file that has to be read whole.
pub const LARGEST_DOCUMENT: u64 = 128 << 20;

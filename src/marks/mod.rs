//! The journal of people's marks.
//!
//! Each writer appends entries to a file of their own, and reading merges all the files. Which
//! finding an entry belongs to is worked out later, in `findings`.

mod entry;
mod journal;

pub use entry::{Anchor, AnchoredProgram, Entry, MarkAction, PUBLISH};
pub use journal::Journal;

//! People's judgements: the journal, and the folder that holds it.

mod entry;
mod journal;
mod state_dir;
#[cfg(test)]
mod tests;

pub use entry::{Action, Anchor, Entry, Judged};
pub use journal::Journal;
pub use state_dir::{StateDir, Writer};

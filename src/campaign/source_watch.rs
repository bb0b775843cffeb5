//! Notices edits to the sources that marks and comparisons depend on.
//!
//! Sources lie anywhere, and are not among the results that the loader follows. So whoever reads
//! one for its digest notes it here, and the loader looks at a few of them on each poll.

use crate::{
    findings::{Lookups, SourceKey},
    source::LARGEST_SOURCE,
    text, watch,
};
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

/// It limits what an idle screen asks of a shared file system.
const SOURCES_PER_POLL: usize = 60;

#[derive(Default)]
pub struct SourceWatch {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    sources: IndexMap<SourceKey, Watched, RandomState>,
    /// The position of the source whose turn is next.
    next: usize,
}

#[derive(Clone)]
struct Watched {
    path: PathBuf,
    /// None while the file is missing.
    stamp: Option<Stamp>,
}

/// It differs once a file has been written to or replaced.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    size: u64,
    changed_seconds: i64,
    changed_nanoseconds: i64,
}

impl SourceWatch {
    /// Call this before reading the file, so that an edit in between is not missed.
    pub fn add(&self, key: SourceKey, path: PathBuf) {
        let stamp = Stamp::of(&path);
        self.state().sources.insert(key, Watched { path, stamp });
    }

    /// The new digests of those sources whose turn it is and that have changed.
    pub fn poll(&self) -> Lookups {
        let mut changed = Lookups::default();

        // The file system may stall, so the lock is not held while it is asked.
        for (key, watched) in self.take_turn() {
            if Stamp::of(&watched.path) != watched.stamp {
                self.add(key, watched.path.clone());
                let content = watch::read_whole(&watched.path, LARGEST_SOURCE);
                changed.sources.insert(key, content.ok().map(text::sha256));
            }
        }
        changed
    }

    fn take_turn(&self) -> IndexMap<SourceKey, Watched> {
        let mut state = self.state();
        let count = state.sources.len().min(SOURCES_PER_POLL);

        let in_turn = state.sources.iter().cycle().skip(state.next).take(count);
        let due = in_turn
            .map(|(key, watched)| (*key, watched.clone()))
            .collect();
        state.next = (state.next + count) % state.sources.len().max(1);
        due
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self {
            inode: metadata.ino(),
            size: metadata.size(),
            changed_seconds: metadata.ctime(),
            changed_nanoseconds: metadata.ctime_nsec(),
        })
    }
}

//! Notices edits to the sources that marks and comparisons depend on.
//!
//! Sources lie anywhere, and are not among the results that the loader follows. So whoever reads
//! one for its digest notes it here, and the loader looks at a few of them on each poll.

use crate::{
    findings::{Lookups, SourceKey},
    source::LARGEST_SOURCE,
    text, watch,
    watch::WriteMark,
};
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use parking_lot::Mutex;
use std::{
    fs,
    path::{Path, PathBuf},
};

/// It limits what an idle screen asks of a shared file system.
const SOURCES_PER_POLL: usize = 60;

/// The source files whose edits would make a mark stale or a pass doubtful.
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
    stamp: Option<WriteMark>,
}

impl SourceWatch {
    /// Call this before reading the file, so that an edit in between is not missed.
    pub fn add(&self, key: SourceKey, path: PathBuf) {
        let stamp = mark_of(&path);
        self.state
            .lock()
            .sources
            .insert(key, Watched { path, stamp });
    }

    /// The new digests of those sources whose turn it is and that have changed.
    pub fn poll(&self) -> Lookups {
        let mut changed = Lookups::default();

        // The file system may stall, so the lock is not held while it is asked.
        for (key, watched) in self.take_turn() {
            if mark_of(&watched.path) != watched.stamp {
                self.add(key, watched.path.clone());
                let content = watch::read_whole(&watched.path, LARGEST_SOURCE);
                changed.sources.insert(key, content.ok().map(text::sha256));
            }
        }
        changed
    }

    fn take_turn(&self) -> IndexMap<SourceKey, Watched> {
        let mut state = self.state.lock();
        let count = state.sources.len().min(SOURCES_PER_POLL);

        let in_turn = state.sources.iter().cycle().skip(state.next).take(count);
        let due = in_turn
            .map(|(key, watched)| (*key, watched.clone()))
            .collect();
        state.next = (state.next + count) % state.sources.len().max(1);
        due
    }
}

fn mark_of(path: &Path) -> Option<WriteMark> {
    Some(WriteMark::of(&fs::metadata(path).ok()?))
}

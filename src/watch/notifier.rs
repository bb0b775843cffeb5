//! The system's own change events: a shortcut for local writes. Polling is the safety net, so failures here are fine.

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use std::path::{Path, PathBuf};

/// Watches are rationed per user.
const MOST_FOLDERS: usize = 2000;

pub struct Notifier {
    watcher: Option<RecommendedWatcher>,
    folders: usize,
}

impl Notifier {
    pub fn new(on_change: impl Fn(PathBuf) + Send + 'static) -> Self {
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Our own reading raises access events.
            let changes = event
                .into_iter()
                .filter(|event| !matches!(event.kind, EventKind::Access(_)));
            changes.flat_map(|event| event.paths).for_each(&on_change);
        });
        Self {
            watcher: watcher.ok(),
            folders: 0,
        }
    }

    pub fn watch(&mut self, folder: &Path) {
        if let Some(watcher) = &mut self.watcher
            && self.folders < MOST_FOLDERS
            && watcher.watch(folder, RecursiveMode::NonRecursive).is_ok()
        {
            self.folders += 1;
        }
    }
}

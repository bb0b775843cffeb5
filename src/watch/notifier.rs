//! The system's own change events. They are a shortcut for local writes: rows from other nodes
//! raise none and are found by polling, so a failure here costs only a little delay.

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use std::path::{Path, PathBuf};

/// Watches are rationed per user.
const MOST_FOLDERS: usize = 2000;

/// Tells of changes that the system reports for local files.
pub struct Notifier {
    watcher: Option<RecommendedWatcher>,
    watched_folders: usize,
}

impl Notifier {
    pub fn new(on_change: impl Fn(PathBuf) + Send + 'static) -> Self {
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let Ok(event) = event else {
                return;
            };

            // Our own reading raises access events.
            if matches!(event.kind, EventKind::Access(_)) {
                return;
            }
            for path in event.paths {
                on_change(path);
            }
        });

        Self {
            watcher: watcher.ok(),
            watched_folders: 0,
        }
    }

    pub fn watch(&mut self, folder: &Path) {
        if let Some(watcher) = &mut self.watcher
            && self.watched_folders < MOST_FOLDERS
            && watcher.watch(folder, RecursiveMode::NonRecursive).is_ok()
        {
            self.watched_folders += 1;
        }
    }
}

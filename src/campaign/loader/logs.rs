//! Decides whether plain logs are read. A campaign's own logs would count its failures twice.

use super::reading::FileKey;
use crate::{campaign::Context, index::Side};
use foldhash::HashSet;
use std::path::{Path, PathBuf};

/// Knows which opened folders have other results than logs, and so which logs are to be read.
#[derive(Default)]
pub struct LogPolicy {
    /// The files that hold results and are no logs. Our own reruns are not among them.
    reports: HashSet<FileKey>,
    /// The logs that have been read, and those that have been passed over.
    read: HashSet<FileKey>,
    held: HashSet<FileKey>,
    /// The opened folders whose logs are read.
    open_roots: HashSet<FileKey>,
}

impl LogPolicy {
    pub fn note_report(&mut self, key: &FileKey, context: &Context) {
        if !key.path.starts_with(&context.state.path) {
            self.reports.insert(key.clone());
        }
    }

    /// Returns whether the log is to be read now.
    pub fn admit(&mut self, key: &FileKey) -> bool {
        let is_admitted = self.is_in_open_root(key);
        if is_admitted {
            self.read.insert(key.clone());
        } else {
            self.held.insert(key.clone());
        }
        is_admitted
    }

    pub fn forget(&mut self, key: &FileKey) {
        self.reports.remove(key);
        self.read.remove(key);
        self.held.remove(key);
    }

    pub fn reads_logs_of(&self, side: Side) -> bool {
        self.open_roots.iter().any(|root| root.side == side)
    }

    /// Decides anew for each opened path, and returns the logs that are now to be treated otherwise.
    pub fn review(&mut self, context: &Context) -> Vec<FileKey> {
        let options = &context.options;
        let root = |side| {
            move |path: &PathBuf| FileKey {
                side,
                path: path.clone(),
            }
        };
        let roots = options
            .paths
            .iter()
            .map(root(Side::Current))
            .chain(options.baseline.iter().map(root(Side::Baseline)));

        let has_report = |root: &FileKey| {
            self.reports
                .iter()
                .any(|report| report.is_below(root.side, &root.path))
        };
        let open_roots = roots
            .filter(|root| options.reads_logs || !has_report(root))
            .collect();
        if open_roots == self.open_roots {
            return Vec::new();
        }
        self.open_roots = open_roots;

        let to_read = self.held.iter().filter(|key| self.is_in_open_root(key));
        let to_drop = self.read.iter().filter(|key| !self.is_in_open_root(key));
        let mut changed: Vec<FileKey> = to_read.chain(to_drop).cloned().collect();
        changed.sort_by(|a, b| a.path.cmp(&b.path));
        changed
    }

    fn is_in_open_root(&self, key: &FileKey) -> bool {
        self.open_roots
            .iter()
            .any(|root| key.is_below(root.side, &root.path))
    }
}

impl FileKey {
    fn is_below(&self, side: Side, root: &Path) -> bool {
        self.side == side && self.path.starts_with(root)
    }
}

//! The files under some roots, polled within a budget of file system calls.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use std::{
    collections::{BTreeSet, VecDeque},
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

/// How many recently changed paths are looked at on every poll, and for how long.
const HOT: usize = 60;
const COOLS_AFTER: Duration = Duration::from_secs(300);
/// How many of the others are looked at on one poll, and how often a round of them may start.
const QUIET_PER_POLL: usize = 120;
const QUIET_ROUND: Duration = Duration::from_secs(8);

#[derive(Debug, PartialEq)]
pub enum Change {
    /// It is new, or its size, time or inode differs.
    Touched(PathBuf),
    Gone(PathBuf),
    Unreadable(PathBuf, String),
}

/// Compared only for difference: a remote file system's clock is not ours.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: (u64, u64),
    size: u64,
    modified: (i64, i64),
    mode: u32,
}

enum Node {
    File(Stamp),
    /// `settling`: an entry added within the same clock tick as our listing would not change the stamp.
    Folder {
        stamp: Stamp,
        children: BTreeSet<PathBuf>,
        settling: bool,
    },
    /// A second way to a folder that we have, or something that is no regular file.
    Skipped(Stamp),
    Unreadable,
}

pub struct Tree {
    roots: Vec<PathBuf>,
    excluded: Vec<PathBuf>,
    wants: fn(&Path) -> bool,
    nodes: HashMap<PathBuf, Node>,
    /// The inodes that we have, so that links neither loop nor count a file twice.
    inodes: HashMap<(u64, u64), PathBuf>,
    hot: IndexMap<PathBuf, Instant>,
    quiet: VecDeque<PathBuf>,
    round_started: Instant,
    changes: Vec<Change>,
    new_folders: Vec<PathBuf>,
}

impl Tree {
    /// A root may be missing for now. `wants` picks files by name; a root that is a file is always taken.
    pub fn new(roots: Vec<PathBuf>, excluded: Vec<PathBuf>, wants: fn(&Path) -> bool) -> Self {
        Self {
            roots,
            excluded,
            wants,
            nodes: HashMap::default(),
            inodes: HashMap::default(),
            hot: IndexMap::new(),
            quiet: VecDeque::new(),
            round_started: Instant::now(),
            changes: Vec::new(),
            new_folders: Vec::new(),
        }
    }

    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// Looks at everything.
    pub fn scan(&mut self) -> Vec<Change> {
        let known: BTreeSet<_> = self.nodes.keys().cloned().collect();
        for path in self.roots.clone().iter().chain(&known) {
            self.look_at(path);
        }
        // Those written last are the likeliest to be written next.
        let modified = |path: &PathBuf| match self.nodes.get(path) {
            Some(Node::File(stamp) | Node::Folder { stamp, .. }) => stamp.modified,
            _ => (0, 0),
        };
        self.hot.sort_by_cached_key(|path, _| modified(path));
        self.finish()
    }

    /// Looks at the roots, at what changed lately, and at the next few quiet paths.
    pub fn poll(&mut self) -> Vec<Change> {
        self.hot.retain(|_, since| since.elapsed() < COOLS_AFTER);
        if self.quiet.is_empty() && self.round_started.elapsed() >= QUIET_ROUND {
            self.quiet = self.nodes.keys().cloned().collect();
            self.round_started = Instant::now();
        }
        let quiet = self.quiet.drain(..self.quiet.len().min(QUIET_PER_POLL));
        let roots = self.roots.iter().take(HOT).cloned();
        let due: HashSet<_> = roots.chain(self.hot.keys().cloned()).chain(quiet).collect();
        due.iter().for_each(|path| self.look_at(path));
        self.finish()
    }

    /// Looks at paths that the system told us about, if they are ours.
    pub fn check<'a>(&mut self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<Change> {
        for path in paths {
            if self.nodes.contains_key(path) || self.roots.contains(path) {
                self.look_at(path);
            } else if let Some(parent) = path.parent()
                && let Some(Node::Folder { children, .. }) = self.nodes.get_mut(parent)
                && !is_hidden(path)
                && ((self.wants)(path) || path.is_dir())
            {
                children.insert(path.clone());
                self.visit(path);
            } else if let Some(root) = self
                .roots
                .iter()
                .find(|root| root.starts_with(path))
                .cloned()
            {
                self.look_at(&root);
            }
        }
        self.finish()
    }

    /// The folders found since the last call.
    pub fn take_new_folders(&mut self) -> Vec<PathBuf> {
        std::mem::take(&mut self.new_folders)
    }

    fn finish(&mut self) -> Vec<Change> {
        self.hot.drain(..self.hot.len().saturating_sub(HOT));
        std::mem::take(&mut self.changes)
    }

    /// Visits a path unless it went with its folder in the meantime.
    fn look_at(&mut self, path: &PathBuf) {
        if self.nodes.contains_key(path) || self.roots.contains(path) {
            self.visit(path);
        }
    }

    fn visit(&mut self, path: &Path) {
        if self.excluded.iter().any(|excluded| excluded == path) {
            return;
        }
        let is_root = self.roots.iter().any(|root| root == path);
        let metadata = match fs::metadata(path) {
            Ok(metadata) => metadata,
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {
                return self.forget(path);
            }
            Err(_) if !is_root && !(self.wants)(path) && !self.nodes.contains_key(path) => return,
            Err(error) => return self.refuse(path, &error),
        };
        let stamp = Stamp {
            inode: (metadata.dev(), metadata.ino()),
            size: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            mode: metadata.mode(),
        };
        let is_duplicate = self.is_reached_another_way(path, stamp);
        match self.nodes.get(path) {
            Some(
                Node::File(known)
                | Node::Folder {
                    stamp: known,
                    settling: false,
                    ..
                },
            ) if *known == stamp => return,
            Some(Node::Skipped(known))
                if known.inode == stamp.inode
                    && (is_duplicate || !(metadata.is_file() || metadata.is_dir())) =>
            {
                return;
            }
            Some(Node::File(_)) if metadata.is_file() && !is_duplicate => {}
            Some(Node::Folder { .. }) if metadata.is_dir() && !is_duplicate => {}
            Some(Node::Unreadable) if metadata.is_dir() && fs::read_dir(path).is_err() => return,
            Some(_) => self.forget(path),
            None => {}
        }
        let wanted = is_root || (self.wants)(path);
        if is_duplicate || !(metadata.is_dir() || (metadata.is_file() && wanted)) {
            if wanted && !is_duplicate {
                self.changes
                    .push(Change::Unreadable(path.into(), "not a regular file".into()));
            }
            self.nodes.insert(path.into(), Node::Skipped(stamp));
            return;
        }
        self.inodes.insert(stamp.inode, path.into());
        self.hot.swap_remove(path);
        self.hot.insert(path.into(), Instant::now());
        if metadata.is_dir() {
            self.list(path, stamp);
        } else {
            self.nodes.insert(path.into(), Node::File(stamp));
            self.changes.push(Change::Touched(path.into()));
        }
    }

    fn is_reached_another_way(&self, path: &Path, stamp: Stamp) -> bool {
        let other = self
            .inodes
            .get(&stamp.inode)
            .filter(|other| *other != path && self.nodes.contains_key(*other));
        other
            .and_then(|other| fs::metadata(other).ok())
            .is_some_and(|other| (other.dev(), other.ino()) == stamp.inode)
    }

    fn list(&mut self, folder: &Path, stamp: Stamp) {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(error) => return self.refuse(folder, &error),
        };
        // The entry's type comes with the listing, so files that we do not want cost no call.
        let mut links = BTreeSet::new();
        let mut children = BTreeSet::new();
        for entry in entries.flatten() {
            let (path, kind) = (entry.path(), entry.file_type().ok());
            if !is_hidden(&path) && (kind.is_none_or(|kind| !kind.is_file()) || (self.wants)(&path))
            {
                if kind.is_some_and(|kind| kind.is_symlink()) {
                    links.insert(path.clone());
                }
                children.insert(path);
            }
        }
        let (before, settling) = match self.nodes.remove(folder) {
            Some(Node::Folder {
                children,
                stamp: known,
                ..
            }) => (children, known != stamp),
            _ => {
                self.new_folders.push(folder.into());
                (BTreeSet::new(), true)
            }
        };
        self.nodes.insert(
            folder.into(),
            Node::Folder {
                stamp,
                children: children.clone(),
                settling,
            },
        );
        before
            .difference(&children)
            .for_each(|gone| self.forget(gone));
        // Links go last, so that `latest` does not take the place of what it points to.
        for child in children.difference(&links).chain(&links) {
            if !self.nodes.contains_key(child) {
                self.visit(child);
            }
        }
    }

    fn refuse(&mut self, path: &Path, error: &io::Error) {
        if !matches!(self.nodes.get(path), Some(Node::Unreadable)) {
            self.forget(path);
            self.nodes.insert(path.into(), Node::Unreadable);
            self.changes
                .push(Change::Unreadable(path.into(), error.to_string()));
        }
    }

    fn forget(&mut self, path: &Path) {
        match self.nodes.remove(path) {
            Some(Node::Folder { children, .. }) => {
                children.iter().for_each(|child| self.forget(child))
            }
            Some(_) => self.changes.push(Change::Gone(path.into())),
            None => {}
        }
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(root: &Path) -> Tree {
        Tree::new(vec![root.into()], Vec::new(), |path| {
            path.extension().is_some_and(|e| e == "jsonl")
        })
    }

    #[test]
    fn polling_alone_sees_new_grown_and_deleted_files() {
        let folder = tempfile::tempdir().unwrap();
        let (root, file) = (
            folder.path().join("later"),
            folder.path().join("later/deep/a.jsonl"),
        );
        let mut tree = tree(&root);
        assert_eq!(tree.scan(), []);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        for content in ["1\n", "1\n2\n"] {
            fs::write(&file, content).unwrap();
            assert_eq!(tree.poll(), [Change::Touched(file.clone())]);
            assert_eq!(tree.poll(), []);
        }
        fs::remove_dir_all(&root).unwrap();
        assert_eq!(tree.poll(), [Change::Gone(file)]);
    }

    #[test]
    fn links_neither_loop_nor_count_a_file_twice() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("z.jsonl");
        fs::write(&file, "").unwrap();
        std::os::unix::fs::symlink(&file, folder.path().join("latest.jsonl")).unwrap();
        std::os::unix::fs::symlink(folder.path(), folder.path().join("loop")).unwrap();
        assert_eq!(tree(folder.path()).scan(), [Change::Touched(file)]);
    }
}

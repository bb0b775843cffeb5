//! The files under some roots, and what has changed among them.
//!
//! A shared file system makes every call costly, so a poll looks only at the paths that changed
//! lately and at a few of the quiet ones.

use super::is_hidden;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use itertools::Itertools;
use std::{
    collections::{BTreeSet, VecDeque},
    fs::{self, Metadata},
    io, mem,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

/// How many recently changed paths are looked at on every poll, and for how long.
const MOST_BUSY_PATHS: usize = 60;
const BUSY_FOR: Duration = Duration::from_secs(300);

/// How many of the others are looked at on one poll, and how often a round of them may start.
const QUIET_PATHS_PER_POLL: usize = 120;
const QUIET_ROUND: Duration = Duration::from_secs(8);

/// The files under some folders, as they were when we last looked.
pub struct FileTree {
    roots: Vec<PathBuf>,
    excluded: Vec<PathBuf>,
    wants: fn(&Path) -> bool,
    /// The files that are taken as well, but are no problem if they cannot be.
    may_want: fn(&Path) -> bool,
    nodes: HashMap<PathBuf, TreeEntry>,
    /// The path by which we have each inode, so that links neither loop nor count a file twice.
    inodes: HashMap<Inode, PathBuf>,
    /// The paths that changed lately, with when we saw that.
    busy: IndexMap<PathBuf, Instant>,
    /// The paths that the present round has yet to look at.
    quiet: VecDeque<PathBuf>,
    round_started: Instant,
    changes: Vec<PathChange>,
    new_folders: Vec<PathBuf>,
}

/// What has happened to a file since we last looked.
#[derive(Debug, PartialEq)]
pub enum PathChange {
    /// It is new, or its size, time or inode differs.
    Touched(PathBuf),
    Gone(PathBuf),
    Unreadable {
        path: PathBuf,
        cause: String,
    },
}

impl PathChange {
    pub fn path(&self) -> &Path {
        match self {
            Self::Touched(path) | Self::Gone(path) | Self::Unreadable { path, .. } => path,
        }
    }
}

enum TreeEntry {
    File(Stamp),
    Folder {
        stamp: Stamp,
        children: BTreeSet<PathBuf>,
        /// It is to be listed once more: an entry that was added within the same clock tick as
        /// our listing would not change the stamp.
        is_settling: bool,
    },
    /// A second way to something that we have, or something that is no regular file.
    Skipped(Stamp),
    Unreadable,
}

/// Compared only for difference, since a remote file system's clock is not ours.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: Inode,
    size: u64,
    modified: Option<SystemTime>,
    mode: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Inode {
    device: u64,
    number: u64,
}

/// What lies at a path now.
#[derive(Clone, Copy, PartialEq)]
enum PathKind {
    File,
    Folder,
    /// A pipe, a socket or a device.
    Special,
    /// A file or folder that we have by another path.
    Duplicate,
}

impl FileTree {
    /// `wants` picks files by name. A root that is a file is always taken, and may be missing.
    pub fn new(roots: Vec<PathBuf>, excluded: Vec<PathBuf>, wants: fn(&Path) -> bool) -> Self {
        Self {
            roots,
            excluded,
            wants,
            may_want: |_| false,
            nodes: HashMap::default(),
            inodes: HashMap::default(),
            busy: IndexMap::new(),
            quiet: VecDeque::new(),
            round_started: Instant::now(),
            changes: Vec::new(),
            new_folders: Vec::new(),
        }
    }

    /// Also takes the regular files that fit.
    pub fn also_taking(mut self, fits: fn(&Path) -> bool) -> Self {
        self.may_want = fits;
        self
    }

    fn wants(&self, path: &Path) -> bool {
        (self.may_want)(path) || (self.wants)(path)
    }

    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// Looks at everything.
    pub fn scan(&mut self) -> Vec<PathChange> {
        let known: BTreeSet<PathBuf> = self.nodes.keys().cloned().collect();
        for path in self.roots.clone().iter().chain(&known) {
            self.revisit(path);
        }

        // Those written last are the likeliest to be written next.
        self.busy
            .sort_by_cached_key(|path, _| match self.nodes.get(path) {
                Some(TreeEntry::File(stamp) | TreeEntry::Folder { stamp, .. }) => stamp.modified,
                _ => None,
            });

        self.take_changes()
    }

    /// Looks at the roots, at what changed lately, and at the next few quiet paths.
    pub fn poll(&mut self) -> Vec<PathChange> {
        self.busy.retain(|_, since| since.elapsed() < BUSY_FOR);
        if self.quiet.is_empty() && self.round_started.elapsed() >= QUIET_ROUND {
            self.quiet = self.nodes.keys().cloned().collect();
            self.round_started = Instant::now();
        }

        let mut due = HashSet::default();
        due.extend(self.roots.iter().take(MOST_BUSY_PATHS).cloned());
        due.extend(self.busy.keys().cloned());
        due.extend(
            self.quiet
                .drain(..self.quiet.len().min(QUIET_PATHS_PER_POLL)),
        );

        for path in &due {
            self.revisit(path);
        }
        self.take_changes()
    }

    /// Looks at paths that the system told us about, if they are ours.
    pub fn check<'a>(&mut self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<PathChange> {
        for path in paths {
            if self.is_known(path) {
                self.visit(path);
            } else if !is_hidden(path)
                && (path.is_dir() || self.wants(path))
                && let Some(parent) = path.parent()
                && let Some(TreeEntry::Folder { children, .. }) = self.nodes.get_mut(parent)
            {
                children.insert(path.clone());
                self.visit(path);
            } else if let Some(root) = self.roots.iter().find(|root| root.starts_with(path)) {
                self.visit(&root.clone());
            }
        }
        self.take_changes()
    }

    /// The folders found since the last call.
    pub fn take_new_folders(&mut self) -> Vec<PathBuf> {
        mem::take(&mut self.new_folders)
    }

    fn take_changes(&mut self) -> Vec<PathChange> {
        let surplus = self.busy.len().saturating_sub(MOST_BUSY_PATHS);
        self.busy.drain(..surplus);
        mem::take(&mut self.changes)
    }

    fn is_root(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| root == path)
    }

    fn is_known(&self, path: &Path) -> bool {
        self.nodes.contains_key(path) || self.is_root(path)
    }

    /// Visits a path unless it went with its folder in the meantime.
    fn revisit(&mut self, path: &Path) {
        if self.is_known(path) {
            self.visit(path);
        }
    }

    fn visit(&mut self, path: &Path) {
        if self.excluded.iter().any(|excluded| excluded == path) {
            return;
        }
        let metadata = match fs::metadata(path) {
            Ok(metadata) => metadata,
            Err(error) => return self.note_missing(path, &error),
        };

        let stamp = Stamp::of(&metadata);
        let kind = self.kind_of(path, &metadata);
        if self.is_unchanged(path, stamp, kind) {
            return;
        }

        match (self.nodes.get(path), kind) {
            (Some(TreeEntry::File(_)), PathKind::File)
            | (Some(TreeEntry::Folder { .. }), PathKind::Folder) => {}
            _ => self.forget(path),
        }

        let is_wanted = self.is_root(path) || (kind != PathKind::Folder && self.wants(path));
        if kind == PathKind::Folder {
            self.note_busy(path, stamp);
            self.list(path, stamp);
        } else if kind == PathKind::File && is_wanted {
            self.note_busy(path, stamp);
            self.nodes.insert(path.into(), TreeEntry::File(stamp));
            self.changes.push(PathChange::Touched(path.into()));
        } else {
            if kind == PathKind::Special && (self.is_root(path) || (self.wants)(path)) {
                self.report_unreadable(path, "not a regular file");
            }
            self.nodes.insert(path.into(), TreeEntry::Skipped(stamp));
        }
    }

    fn kind_of(&self, path: &Path, metadata: &Metadata) -> PathKind {
        let inode = Inode::of(metadata);
        if let Some(other) = self.inodes.get(&inode)
            && other != path
            && self.nodes.contains_key(other)
            && fs::metadata(other).is_ok_and(|other| Inode::of(&other) == inode)
        {
            PathKind::Duplicate
        } else if metadata.is_dir() {
            PathKind::Folder
        } else if metadata.is_file() {
            PathKind::File
        } else {
            PathKind::Special
        }
    }

    fn is_unchanged(&self, path: &Path, now: Stamp, kind: PathKind) -> bool {
        match self.nodes.get(path) {
            Some(TreeEntry::File(stamp)) => *stamp == now,
            Some(TreeEntry::Folder {
                stamp, is_settling, ..
            }) => *stamp == now && !is_settling,
            Some(TreeEntry::Skipped(stamp)) => {
                stamp.inode == now.inode && matches!(kind, PathKind::Duplicate | PathKind::Special)
            }
            Some(TreeEntry::Unreadable) => kind == PathKind::Folder && fs::read_dir(path).is_err(),
            None => false,
        }
    }

    fn note_busy(&mut self, path: &Path, stamp: Stamp) {
        self.inodes.insert(stamp.inode, path.into());
        self.busy.swap_remove(path);
        self.busy.insert(path.into(), Instant::now());
    }

    fn note_missing(&mut self, path: &Path, error: &io::Error) {
        let is_deleted = error.kind() == io::ErrorKind::NotFound && !path.is_symlink();
        if is_deleted {
            self.forget(path);
        } else if self.is_known(path) || (self.wants)(path) {
            self.note_unreadable(path, error);
        }
    }

    fn list(&mut self, folder: &Path, stamp: Stamp) {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(error) => return self.note_unreadable(folder, &error),
        };

        // An entry's type comes with the listing, so files that we do not want cost no call.
        let mut children = BTreeSet::new();
        let mut links = BTreeSet::new();
        for entry in entries
            .flatten()
            .sorted_by_cached_key(fs::DirEntry::file_name)
        {
            let path = entry.path();
            let file_type = entry.file_type().ok();
            let is_file = file_type.is_some_and(|file_type| file_type.is_file());
            if is_hidden(&path) || (is_file && !self.wants(&path)) {
                continue;
            }

            if file_type.is_some_and(|file_type| file_type.is_symlink()) {
                links.insert(path.clone());
            }
            children.insert(path);
        }

        self.replace_children(folder, stamp, &children);

        // Links go last, so that `latest` does not take the place of what it points to.
        for child in children.difference(&links).chain(&links) {
            if !self.nodes.contains_key(child) {
                self.visit(child);
            }
        }
    }

    fn replace_children(&mut self, folder: &Path, stamp: Stamp, children: &BTreeSet<PathBuf>) {
        let mut is_settling = true;
        if let Some(TreeEntry::Folder {
            stamp: old_stamp,
            children: old_children,
            ..
        }) = self.nodes.remove(folder)
        {
            is_settling = old_stamp != stamp;
            for gone in old_children.difference(children) {
                self.forget(gone);
            }
        } else {
            self.new_folders.push(folder.into());
        }

        let node = TreeEntry::Folder {
            stamp,
            children: children.clone(),
            is_settling,
        };
        self.nodes.insert(folder.into(), node);
    }

    fn note_unreadable(&mut self, path: &Path, error: &io::Error) {
        if matches!(self.nodes.get(path), Some(TreeEntry::Unreadable)) {
            return;
        }
        self.forget(path);
        self.nodes.insert(path.into(), TreeEntry::Unreadable);
        self.report_unreadable(path, &error.to_string());
    }

    fn report_unreadable(&mut self, path: &Path, cause: &str) {
        self.changes.push(PathChange::Unreadable {
            path: path.into(),
            cause: cause.into(),
        });
    }

    fn forget(&mut self, path: &Path) {
        match self.nodes.remove(path) {
            Some(TreeEntry::Folder { children, .. }) => {
                for child in &children {
                    self.forget(child);
                }
            }
            Some(_) => self.changes.push(PathChange::Gone(path.into())),
            None => {}
        }
    }
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self {
            inode: Inode::of(metadata),
            size: metadata.len(),
            modified: metadata.modified().ok(),
            mode: metadata.mode(),
        }
    }
}

impl Inode {
    fn of(metadata: &Metadata) -> Self {
        Self {
            device: metadata.dev(),
            number: metadata.ino(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::symlink;

    fn tree(root: &Path) -> FileTree {
        let is_jsonl = |path: &Path| path.extension() == Some("jsonl".as_ref());
        FileTree::new(vec![root.into()], Vec::new(), is_jsonl)
    }

    #[test]
    fn polling_alone_sees_new_grown_and_deleted_files() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("later");
        let file = root.join("deep/a.jsonl");
        let mut tree = tree(&root);
        assert_eq!(tree.scan(), []);

        fs::create_dir_all(file.parent().unwrap()).unwrap();
        for content in ["1\n", "1\n2\n"] {
            fs::write(&file, content).unwrap();
            assert_eq!(tree.poll(), [PathChange::Touched(file.clone())]);
            assert_eq!(tree.poll(), []);
        }

        fs::remove_dir_all(&root).unwrap();
        assert_eq!(tree.poll(), [PathChange::Gone(file)]);
    }

    #[test]
    fn links_neither_loop_nor_count_a_file_twice() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("z.jsonl");
        fs::write(&file, "").unwrap();
        symlink(&file, folder.path().join("latest.jsonl")).unwrap();
        symlink(folder.path(), folder.path().join("loop")).unwrap();

        assert_eq!(tree(folder.path()).scan(), [PathChange::Touched(file)]);
    }
}

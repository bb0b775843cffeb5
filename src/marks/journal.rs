//! All writers' entries, merged. The result does not depend on the order of files or lines.

use super::{Anchor, Entry, MarkAction, entry::FORMAT_VERSION};
use crate::{model::Problem, watch};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::{Deserialize, de::IgnoredAny};
use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

const LARGEST_FILE: u64 = 1 << 30;

/// The marks of all writers, merged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Journal {
    /// Oldest first, by their writers' clocks.
    pub entries: Vec<Arc<Entry>>,
    pub problems: Vec<Problem>,
    /// The ids of the entries that have been taken back.
    undone: HashSet<String>,
}

impl Journal {
    /// Reads every writer's file in these folders.
    pub fn read(folders: &[PathBuf]) -> Self {
        let mut journal = Self::default();
        for folder in folders {
            journal.read_folder(folder);
        }

        journal.put_in_order();
        journal
    }

    /// The journal with further entries, which may be in it already.
    pub fn with(mut self, more: impl IntoIterator<Item = Arc<Entry>>) -> Self {
        self.entries.extend(more);
        self.put_in_order();
        self
    }

    pub fn is_journal(path: &Path) -> bool {
        path.extension()
            .is_some_and(|extension| extension == "jsonl")
    }

    pub fn is_undone(&self, entry: &Entry) -> bool {
        self.undone.contains(&entry.id)
    }

    /// The entries that have not been taken back.
    pub fn live(&self) -> impl DoubleEndedIterator<Item = &Arc<Entry>> {
        self.entries
            .iter()
            .filter(|entry| !entry.action.is_undo() && !self.is_undone(entry))
    }

    fn read_folder(&mut self, folder: &Path) {
        let listing = match fs::read_dir(folder) {
            Ok(listing) => listing,
            Err(error) => {
                if folder.exists() {
                    self.note_unreadable(folder, &error);
                }
                return;
            }
        };

        let files = listing.flatten().map(|entry| entry.path());
        for file in files.filter(|file| Self::is_journal(file)).sorted() {
            match watch::read_whole(&file, LARGEST_FILE) {
                Ok(bytes) => self.parse(&file, &bytes),
                Err(error) => self.note_unreadable(&file, &error),
            }
        }
    }

    fn note_unreadable(&mut self, path: &Path, error: &io::Error) {
        let cause = format!("these marks are missing: {error}");
        self.problems.push(Problem::new(path, None, cause));
    }

    /// Adds one file's entries and problems, without putting them in order.
    pub fn parse(&mut self, file: &Path, bytes: &[u8]) {
        let content = watch::text_of(bytes);
        let mut lines = (1..).zip(content.lines()).peekable();
        while let Some((number, line)) = lines.next() {
            if line.trim().is_empty() {
                continue;
            }
            match parse_entry(line) {
                Ok(entry) => self.entries.push(Arc::new(entry)),
                Err(_) if is_abandoned(line, lines.peek().map(|(_, next)| *next)) => {}
                Err(cause) => self.problems.push(Problem::new(file, Some(number), cause)),
            }
        }
    }

    fn put_in_order(&mut self) {
        self.entries.sort_by(|a, b| a.compare_by_time(b));
        self.entries.dedup_by(|a, b| a.id == b.id);

        let owners: HashMap<&String, &String> = self
            .entries
            .iter()
            .map(|entry| (&entry.id, &entry.user))
            .collect();

        // People can only take back their own entries.
        self.undone.clear();
        for undo in self
            .entries
            .iter()
            .filter(|entry| entry.action == MarkAction::Undo)
        {
            for id in &undo.supersedes {
                if owners.get(id) == Some(&&undo.user) {
                    self.undone.insert(id.clone());
                }
            }
        }

        self.drop_undone_anchors();
    }

    /// An entry that has been taken back for some of its findings goes on without their anchors.
    fn drop_undone_anchors(&mut self) {
        let mut undos = self.entries.clone();
        undos.retain(|entry| entry.action == MarkAction::UndoPart);

        for undo in undos {
            for entry in &mut self.entries {
                if undo.replaces(entry) && undo.user == entry.user {
                    let is_undone = |anchor: &Anchor| {
                        undo.anchors
                            .iter()
                            .any(|undone| undone.is_of_same_failure(anchor))
                    };
                    Arc::make_mut(entry)
                        .anchors
                        .retain(|anchor| !is_undone(anchor));
                }
            }
        }
    }
}

/// Whether a line is a write that failed, after which its writer went on. No mark was lost, since
/// the writer was told.
///
/// Each entry has a newline before and after it, so whole entries have a blank line between them.
fn is_abandoned(line: &str, next: Option<&str>) -> bool {
    let is_cut_short = serde_json::from_str::<IgnoredAny>(line).is_err_and(|error| error.is_eof());
    is_cut_short && next.is_some_and(|next| parse_entry(next).is_ok())
}

fn parse_entry(line: &str) -> Result<Entry, String> {
    /// The one field that every format has.
    #[derive(Deserialize)]
    struct Versioned {
        #[serde(rename = "v")]
        format: u32,
    }

    if let Ok(Versioned { format }) = serde_json::from_str(line)
        && format > FORMAT_VERSION
    {
        return Err(format!(
            "an entry of format {format}, from a newer offtriage: it is kept, but not shown"
        ));
    }

    serde_json::from_str(line).map_err(|error| {
        if error.is_data() {
            format!("an entry that cannot be read ({error}): it is kept, but not shown")
        } else {
            "a torn entry, which its writer never saw saved".into()
        }
    })
}

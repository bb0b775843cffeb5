//! All writers' entries, merged. The result does not depend on the order of files or lines.

use super::{Action, Entry, entry::FORMAT_VERSION};
use crate::{model::Problem, watch};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

const LARGEST: u64 = 1 << 30;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Journal {
    /// Oldest first, by their writers' clocks.
    pub entries: Vec<Arc<Entry>>,
    pub problems: Vec<Problem>,
    undone: HashSet<String>,
}

impl Journal {
    /// Reads every journal in these folders.
    pub fn read(folders: &[PathBuf]) -> Self {
        let mut journal = Self::default();
        for folder in folders {
            let files = match std::fs::read_dir(folder) {
                Ok(files) => files
                    .flatten()
                    .map(|file| file.path())
                    .filter(|file| Self::is_journal(file))
                    .sorted(),
                Err(error) => {
                    journal.problems.extend(folder.exists().then(|| {
                        Problem::new(folder, None, format!("these marks are missing: {error}"))
                    }));
                    continue;
                }
            };
            for file in files {
                match watch::read_whole(&file, LARGEST) {
                    Ok(bytes) => journal.parse(&file, &bytes),
                    Err(error) => journal.problems.push(Problem::new(
                        file,
                        None,
                        format!("these marks are missing: {error}"),
                    )),
                }
            }
        }
        journal.with([])
    }

    pub fn is_journal(path: &Path) -> bool {
        path.extension()
            .is_some_and(|extension| extension == "jsonl")
    }

    pub fn parse(&mut self, file: &Path, bytes: &[u8]) {
        #[derive(serde::Deserialize)]
        struct Versioned {
            v: u32,
        }
        for (number, line) in (1..).zip(
            String::from_utf8_lossy(bytes)
                .trim_start_matches('\u{feff}')
                .lines(),
        ) {
            let cause = match (serde_json::from_str(line), serde_json::from_str(line)) {
                _ if line.trim().is_empty() => continue,
                (Ok(Versioned { v }), _) if v > FORMAT_VERSION => {
                    format!(
                        "an entry of format {v}, from a newer offtriage: it is kept, but not shown"
                    )
                }
                (_, Ok(entry)) => {
                    self.entries.push(Arc::new(entry));
                    continue;
                }
                (_, Err(error)) if error.is_data() => {
                    format!("an entry that cannot be read ({error}): it is kept, but not shown")
                }
                _ => "a torn entry, which its writer never saw saved".into(),
            };
            self.problems.push(Problem::new(file, Some(number), cause));
        }
    }

    pub fn with(mut self, more: impl IntoIterator<Item = Arc<Entry>>) -> Self {
        self.entries.extend(more);
        self.entries
            .sort_by(|a, b| (&a.time, &a.id).cmp(&(&b.time, &b.id)));
        self.entries.dedup_by(|a, b| a.id == b.id);
        let owners: HashMap<_, _> = self
            .entries
            .iter()
            .map(|entry| (&entry.id, &entry.user))
            .collect();
        let undos = self
            .entries
            .iter()
            .filter(|entry| entry.action == Action::Undo);
        self.undone = undos
            .flat_map(|undo| {
                undo.supersedes
                    .iter()
                    .filter(|id| owners.get(id) == Some(&&undo.user))
            })
            .cloned()
            .collect();
        self
    }

    pub fn is_undone(&self, entry: &Entry) -> bool {
        self.undone.contains(&entry.id)
    }

    /// The entries that have not been taken back.
    pub fn live(&self) -> impl DoubleEndedIterator<Item = &Arc<Entry>> {
        self.entries
            .iter()
            .filter(|entry| entry.action != Action::Undo && !self.is_undone(entry))
    }
}

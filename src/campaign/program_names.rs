//! Gives each file that `run` or `capture` adds to a folder of results one name, and no two files the
//! same. Marks and findings go by those names.

use crate::watch;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const FILE_NAME: &str = ".programs.jsonl";

/// The names that files have been given in one folder of results.
pub struct ProgramNames {
    file: PathBuf,
    by_path: HashMap<PathBuf, String>,
    by_name: HashMap<String, PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct NamedFile {
    path: PathBuf,
    name: String,
}

impl ProgramNames {
    pub fn open(results: &Path) -> Self {
        let mut names = Self {
            file: results.join(FILE_NAME),
            by_path: HashMap::default(),
            by_name: HashMap::default(),
        };

        let text = watch::read_text(&names.file).unwrap_or_default();
        for named in text
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
        {
            names.add(named);
        }
        names
    }

    /// The name that the file at this absolute path has had before. A new file gets `wanted` or, if
    /// another file has that, as much of its path as tells the two apart.
    pub fn name_for(&mut self, path: &Path, wanted: &str) -> String {
        if let Some(name) = self.by_path.get(path) {
            return name.clone();
        }

        let parts: Vec<_> = path.iter().collect();
        let ends = (1..parts.len()).rev().map(|start| {
            parts[start..]
                .iter()
                .collect::<PathBuf>()
                .display()
                .to_string()
        });
        let mut names = [wanted.to_owned()]
            .into_iter()
            .chain(ends.filter(|end| end.len() > wanted.len()));
        let name = names
            .find(|name| self.is_free(name))
            .unwrap_or(path.display().to_string());

        // If this cannot be written, then neither can the row, and that is reported.
        let named = NamedFile {
            path: path.into(),
            name: name.clone(),
        };
        if let Ok(line) = serde_json::to_string(&named) {
            watch::append_line(&self.file, &line).ok();
        }
        self.add(named);
        name
    }

    /// A checkout that has moved keeps its names.
    fn is_free(&self, name: &str) -> bool {
        self.by_name
            .get(name)
            .and_then(|path| path.parent())
            .is_none_or(|folder| !folder.exists())
    }

    fn add(&mut self, named: NamedFile) {
        if let Some(earlier) = self.by_name.insert(named.name.clone(), named.path.clone()) {
            self.by_path.remove(&earlier);
        }
        self.by_path.insert(named.path, named.name);
    }
}

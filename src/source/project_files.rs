//! Reads sources with the project's own headers, and gives them a place in a copy.

use super::{Dialect, Include, LARGEST_SOURCE, References, Source, SourceFile};
use crate::{model::Lang, text, watch};
use indexmap::IndexMap;
use itertools::Itertools;
use std::{
    collections::VecDeque,
    path::{Component, Path, PathBuf},
};

/// Of one program, with its headers. A build that needs more is saved with a remark that says so.
const MOST_FILES: usize = 5000;

/// The files of one program, by their absolute paths.
#[derive(Clone, Default)]
pub struct ProjectFiles {
    pub contents: IndexMap<PathBuf, Vec<u8>>,
    /// What could not be read, and why.
    pub unreadable: Vec<String>,
}

impl ProjectFiles {
    /// Adds a file and all that it includes, and returns what each of them refers to, by its path.
    /// `find` gives the path of a header that is not beside the file that includes it, if it is one
    /// to copy.
    pub fn add_with_headers(
        &mut self,
        path: &Path,
        dialect: Dialect,
        find: &mut dyn FnMut(&Include) -> Option<PathBuf>,
    ) -> IndexMap<PathBuf, References> {
        let mut reached = IndexMap::new();
        let mut waiting = VecDeque::from([path.to_owned()]);

        while let Some(file) = waiting.pop_front() {
            if reached.contains_key(&file) {
                continue;
            }

            let references = References::of(self.read(&file), dialect);
            for include in &references.includes {
                let beside = normalised(&file.with_file_name(&include.name));
                if include.is_quoted && !include.name.starts_with('/') && beside.is_file() {
                    waiting.push_back(beside);
                } else {
                    waiting.extend(find(include));
                }
            }
            reached.insert(file, references);
        }
        reached
    }

    /// Adds a file, and returns its content. That is empty if it cannot be read.
    pub fn read(&mut self, path: &Path) -> &[u8] {
        let is_new = !self.contents.contains_key(path);
        if is_new && self.contents.len() >= MOST_FILES {
            let limit = text::thousands(MOST_FILES);
            self.unreadable.push(format!(
                "{}: past the limit of {limit} files",
                path.display()
            ));
        } else if is_new {
            match watch::read_whole(path, LARGEST_SOURCE) {
                Ok(bytes) => {
                    self.contents.insert(path.into(), bytes);
                }
                Err(error) => self.unreadable.push(format!("{}: {error}", path.display())),
            }
        }

        self.contents.get(path).map_or(&[], Vec::as_slice)
    }

    /// The deepest folder that has them all, and each of the include folders that they are found in.
    pub fn top_with(&self, include_folders: impl Iterator<Item = PathBuf>) -> PathBuf {
        let has_a_file =
            |folder: &PathBuf| self.contents.keys().any(|path| path.starts_with(folder));
        let used: Vec<PathBuf> = include_folders.filter(has_a_file).collect();

        let folders = self.contents.keys().filter_map(|path| path.parent());
        common_folder(folders.chain(used.iter().map(PathBuf::as_path)))
    }

    /// With the names that they have below `top`.
    pub fn to_source(&self, main: &Path, top: &Path) -> Source {
        let mut source = Source {
            has_layout: true,
            ..Source::default()
        };

        for (path, bytes) in &self.contents {
            let file = SourceFile::new(name_below(path, top), bytes.clone());

            // Commands get a name that needs no quoting, but an `#include` asks for the real one.
            let own_name =
                text::own_file_name(&path.file_name().unwrap_or_default().to_string_lossy());
            if own_name != text::base_name(&file.name) && Lang::of_file(&own_name).is_none() {
                let name = Path::new(&file.name).with_file_name(own_name);
                source
                    .others
                    .push(SourceFile::new(name.to_string_lossy(), bytes.clone()));
            }

            if path == main {
                source.main = file;
            } else {
                source.others.push(file);
            }
        }
        source
    }
}

pub fn common_folder<'p>(folders: impl IntoIterator<Item = &'p Path>) -> PathBuf {
    let mut folders = folders.into_iter();
    let mut common = folders.next().unwrap_or(Path::new("/")).to_owned();

    for folder in folders {
        while !folder.starts_with(&common) && common.pop() {}
    }
    common
}

/// The way from `top` down to a path, in a form that needs no quoting. It is `.` for `top` itself.
pub fn name_below(path: &Path, top: &Path) -> String {
    let inside = path.strip_prefix(top).unwrap_or(path);
    let mut parts = inside
        .iter()
        .map(|part| text::file_name(&part.to_string_lossy()));
    text::non_empty(parts.join("/")).unwrap_or(".".into())
}

/// An absolute path without `.` and `..`. Links stay, because a build sees the layout that they make.
pub fn normalised(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());

    let mut plain = PathBuf::new();
    for part in absolute.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

//! Guesses the commands that have made the objects and modules from before a capture.
//!
//! Most people capture a build that has just failed, so most of its files are built already. A guess
//! counts only if the failure shows in the same way with it, which `save` makes sure of.

use super::command::ToolCall;
use crate::{
    model::{Lang, Word},
    source::{Dialect, LARGEST_SOURCE, References},
    toolchain::{ArgumentKind, FlagRole},
    watch,
};
use itertools::Itertools;
use std::{
    cell::OnceCell,
    path::{Path, PathBuf},
};
use walkdir::{DirEntry, WalkDir};

/// A project with more files and folders than this is searched only so far.
const MOST_ENTRIES: usize = 50_000;

/// The sources of a project.
pub struct ProjectSources {
    paths: Vec<PathBuf>,
    /// It is filled on first use, since that means reading every Fortran source.
    modules: OnceCell<Vec<DefinedModule>>,
}

struct DefinedModule {
    name: String,
    source: PathBuf,
}

impl ProjectSources {
    pub fn below(folder: &Path) -> Self {
        let is_visible = |entry: &DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let entries = WalkDir::new(folder).into_iter().filter_entry(is_visible);
        let paths = entries
            .flatten()
            .take(MOST_ENTRIES)
            .map(DirEntry::into_path);

        Self {
            paths: paths
                .filter(|path| lang_of(path).is_some())
                .sorted()
                .collect(),
            modules: OnceCell::new(),
        }
    }

    /// Of several sources that define the module, it takes the nearest to `user`.
    pub fn of_module(&self, name: &str, user: &Path) -> Option<&Path> {
        let modules = self.modules.get_or_init(|| self.read_modules());
        let defining = modules.iter().filter(|module| module.name == name);
        defining
            .map(|module| module.source.as_path())
            .max_by_key(|source| shared_length(source.iter(), user.iter()))
    }

    /// The source of `grid.o`, or of CMake's `CMakeFiles/app.dir/src/grid.c.o`.
    pub fn of_object(&self, object: &Path) -> Option<&Path> {
        if object.extension()? != "o" {
            return None;
        }

        let stem = object.with_extension("");
        let has_its_name = |source: &&PathBuf| {
            [source.file_name(), source.file_stem()].contains(&stem.file_name())
        };
        let nearness = |source: &&PathBuf| {
            let from_end = shared_length(source.iter().rev().skip(1), stem.iter().rev().skip(1));
            (from_end, shared_length(source.iter(), object.iter()))
        };
        Some(
            self.paths
                .iter()
                .filter(has_its_name)
                .max_by_key(nearness)?,
        )
    }

    fn read_modules(&self) -> Vec<DefinedModule> {
        let mut modules = Vec::new();
        for source in &self.paths {
            if lang_of(source) != Some(Lang::Fortran) {
                continue;
            }

            let bytes = watch::read_whole(source, LARGEST_SOURCE).unwrap_or_default();
            let dialect = Dialect::of(&source.to_string_lossy(), None, "");
            for name in References::of(&bytes, dialect).modules_defined {
                modules.push(DefinedModule {
                    name,
                    source: source.clone(),
                });
            }
        }
        modules
    }
}

pub fn lang_of(path: &Path) -> Option<Lang> {
    Lang::of_file(&path.to_string_lossy())
}

fn shared_length<T: PartialEq>(a: impl Iterator<Item = T>, b: impl Iterator<Item = T>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

/// The command that compiles `source` with the compiler and the flags of `model`.
pub fn compile_like(model: &ToolCall, source: &Path, object: &Path) -> ToolCall {
    use ArgumentKind::{Library, LibraryFolder, Object, Output, Source};

    let mut words = Vec::new();
    for argument in model.arguments() {
        let is_file = matches!(
            argument.kind,
            Source | Object | Output | Library | LibraryFolder
        );
        if !is_file && !argument.is(FlagRole::CompileOnly) {
            words.extend(argument.words.iter().map(Word::value));
        }
    }

    let text_of = |path: &Path| path.to_string_lossy().into_owned();
    words.extend(["-c".into(), text_of(source), "-o".into(), text_of(object)]);
    ToolCall {
        words,
        status: 0,
        outputs: Vec::new(),
        ..model.clone()
    }
}

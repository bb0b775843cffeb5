//! Finds the programs among the files and folders that the user names, each with the files that it
//! needs.

use super::RunRequest;
use crate::{
    campaign::ProgramNames,
    formats,
    model::{Lang, Model},
    source::{
        Dialect, Include, LARGEST_SOURCE, Outline, ProjectFiles, Source, SourceFile, TokenKind,
        common_folder, name_below, normalised,
    },
    text, watch,
};
use anyhow::{Context, Result, ensure};
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use itertools::Itertools;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};
use walkdir::{DirEntry, WalkDir};

/// How many folders above the named ones a suite's own headers are looked for.
const HEADER_REACH: usize = 3;

/// A file to build, with all that it needs.
pub struct FoundProgram {
    pub name: String,
    pub lang: Lang,
    pub model: Model,
    /// Of its main file.
    pub outline: Outline,
    pub source: Arc<Source>,
    /// The assignment that its suite makes before it runs.
    pub variable: Option<String>,
    pub has_main: bool,
    /// Both as the copy names them. The sources come before the program in its command.
    pub include_folders: Vec<String>,
    pub more_sources: Vec<String>,
}

/// What is known of all the named files.
struct Survey<'a> {
    include_folders: &'a [PathBuf],
    /// The user's, which may say how Fortran is to be read.
    flags: &'a str,
    /// Where a header may lie that no include folder has.
    likely_folders: Vec<PathBuf>,
    /// The files without a main program that define each Fortran module.
    modules: HashMap<String, Vec<PathBuf>>,
}

/// One program, while its files are being gathered.
#[derive(Default)]
struct Gathered {
    files: ProjectFiles,
    include_folders: IndexSet<PathBuf>,
    more_sources: IndexSet<PathBuf>,
    included: Vec<PathBuf>,
}

/// The results are passed over, in case they lie among the programs.
pub fn find(request: &RunRequest) -> Result<Vec<FoundProgram>> {
    let RunRequest { results, flags, .. } = request;
    let absolute = |path: &PathBuf| {
        path.canonicalize()
            .with_context(|| format!("cannot open {}", path.display()))
    };
    let paths: Vec<PathBuf> = request.programs.iter().map(absolute).try_collect()?;
    let include_folders: Vec<PathBuf> =
        request.include_folders.iter().map(absolute).try_collect()?;

    let files = source_files(&paths, &results.canonicalize().unwrap_or_default())?;
    let folders = paths
        .iter()
        .filter_map(|path| path.ancestors().find(|above| above.is_dir()));
    let base = common_folder(folders);
    let survey = Survey {
        include_folders: &include_folders,
        likely_folders: likely_folders(&base),
        modules: module_files(&files, flags),
        flags,
    };

    let gathered = files.iter().map(|file| survey.gather(file)).collect_vec();
    let included: HashSet<&PathBuf> = gathered
        .iter()
        .flat_map(|program| &program.included)
        .collect();

    let mut names = ProgramNames::open(results);
    let mut programs = Vec::new();
    for (file, own) in files.iter().zip(&gathered) {
        ensure!(
            own.files.unreadable.is_empty(),
            "cannot read {}",
            own.files.unreadable.join(", ")
        );
        if !included.contains(file) || paths.contains(file) {
            let below_base = file
                .strip_prefix(&base)
                .unwrap_or(file)
                .display()
                .to_string();
            programs.push(own.to_program(file, names.name_for(file, &below_base), flags));
        }
    }
    Ok(programs)
}

fn source_files(paths: &[PathBuf], results: &Path) -> Result<Vec<PathBuf>> {
    let is_wanted = |entry: &DirEntry| {
        let is_hidden = watch::is_hidden(entry.path());
        entry.depth() == 0
            || (!is_hidden && entry.path() != results && entry.file_name() != "CMakeFiles")
    };

    let mut files = IndexSet::new();
    for path in paths {
        ensure!(
            path.is_dir() || lang_of(path).is_some(),
            "{}: a program's name must end in .c, .cpp, .f90 or the like",
            path.display()
        );

        for entry in WalkDir::new(path)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_wanted)
        {
            let path = entry?.into_path();
            if lang_of(&path).is_some() && path.is_file() && !path.starts_with(results.join("src"))
            {
                files.insert(path);
            }
        }
    }

    ensure!(
        !files.is_empty(),
        "there is no C, C++ or Fortran file to run"
    );
    Ok(files.into_iter().collect())
}

fn lang_of(path: &Path) -> Option<Lang> {
    let name = path.to_string_lossy();
    if name.ends_with(".C") {
        return Some(Lang::Cxx);
    }
    Lang::of_file(&name)
}

/// A suite keeps its header at its top, or in a folder there.
fn likely_folders(base: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();

    for folder in base
        .ancestors()
        .take(HEADER_REACH + 1)
        .filter(|folder| folder.iter().count() > 2)
    {
        folders.push(folder.to_owned());
        folders.extend(
            watch::files_in(folder)
                .into_iter()
                .filter(|path| path.is_dir()),
        );
    }
    folders
}

fn dialect_of(path: &Path, flags: &str) -> Dialect {
    Dialect::of(&path.to_string_lossy(), None, flags)
}

/// None if it has a main program, or cannot be read.
fn read_library(path: &Path, flags: &str) -> Option<SourceFile> {
    let bytes = watch::read_whole(path, LARGEST_SOURCE).ok()?;
    let file = SourceFile::new(String::new(), bytes);
    (!file.has_main_program(dialect_of(path, flags))).then_some(file)
}

fn module_files(paths: &[PathBuf], flags: &str) -> HashMap<String, Vec<PathBuf>> {
    let mut modules = HashMap::<_, Vec<_>>::default();

    for path in paths
        .iter()
        .filter(|path| lang_of(path) == Some(Lang::Fortran))
    {
        if let Some(file) = read_library(path, flags) {
            for name in file.references(dialect_of(path, flags)).modules_defined {
                modules.entry(name).or_default().push(path.clone());
            }
        }
    }
    modules
}

impl Survey<'_> {
    fn gather(&self, file: &Path) -> Gathered {
        let mut gathered = Gathered::default();
        self.add_source(file, &mut gathered, &mut Vec::new());
        gathered.more_sources.shift_remove(file);
        gathered
    }

    /// A source goes after those that it needs. `open` are the ones that are being added.
    fn add_source(&self, file: &Path, gathered: &mut Gathered, open: &mut Vec<PathBuf>) {
        if open.iter().any(|own| own == file) {
            return;
        }
        open.push(file.into());

        let mut find = |include: &Include| {
            let has_it = |folder: &&PathBuf| folder.join(&include.name).is_file();
            let mut folder = self.include_folders.iter().find(has_it);
            if folder.is_none() && include.is_quoted && !include.name.contains("..") {
                folder = self.likely_folders.iter().find(has_it);
            }

            let folder = folder?;
            gathered.include_folders.insert(folder.clone());
            Some(normalised(&folder.join(&include.name)))
        };
        let references =
            gathered
                .files
                .add_with_headers(file, dialect_of(file, self.flags), &mut find);
        let reached = references.keys().cloned().collect_vec();

        let defined = references
            .values()
            .flat_map(|found| &found.modules_defined)
            .collect_vec();
        let used = references.values().flat_map(|found| &found.modules_used);
        for name in used.filter(|name| !defined.contains(name)) {
            let makers = self.modules.get(name).into_iter().flatten();
            if let Some(nearest) =
                makers.max_by_key(|maker| common_folder([maker.as_path(), file]).iter().count())
            {
                self.add_source(nearest, gathered, open);
            }
        }

        // A header's functions are often in a source of the same name.
        for header in &reached[1..] {
            let sibling = header.with_extension(file.extension().unwrap_or_default());
            let is_c = lang_of(file).is_some_and(|lang| lang != Lang::Fortran);
            if is_c && !reached.contains(&sibling) && read_library(&sibling, self.flags).is_some() {
                self.add_source(&sibling, gathered, open);
            }
        }

        gathered.included.extend_from_slice(&reached[1..]);
        gathered.more_sources.insert(file.into());
    }
}

/// Adds the files beside a program that its strings name, such as `input.txt`. It runs at the top of
/// its copy, so that is where they go.
fn add_inputs(source: &mut Source, program: &Path, flags: &str) {
    let tokens = source.main.tokens(dialect_of(program, flags));

    for token in tokens.iter().filter(|token| token.kind == TokenKind::Text) {
        let name = token
            .text
            .trim_matches(['"', '\''])
            .trim_start_matches("./");
        let is_plain = name.split('/').all(|part| text::file_name(part) == part);
        let is_new = !source
            .files()
            .any(|file| text::base_name(&file.name) == text::base_name(name));

        if is_plain
            && is_new
            && let Ok(bytes) = watch::read_whole(&program.with_file_name(name), LARGEST_SOURCE)
        {
            source.others.push(SourceFile::new(name, bytes));
        }
    }
}

impl Gathered {
    fn to_program(&self, file: &Path, name: String, flags: &str) -> FoundProgram {
        let top = self.files.top_with(self.include_folders.iter().cloned());
        let mut source = self.files.to_source(file, &top);
        add_inputs(&mut source, file, flags);
        let lang = lang_of(file).unwrap_or(Lang::C);

        let dialect = dialect_of(file, flags);
        let has_main = source.main.has_main_program(dialect);

        // A program may have all its directives in its headers, or only call the runtime.
        let outline = source.main.outline(dialect);
        let mut model = outline.model();
        let uses_openacc = |file: &SourceFile| {
            let outline = file.outline(dialect);
            outline.model() == Model::Openacc
                || outline
                    .names
                    .iter()
                    .any(|name| name.text.starts_with("acc_"))
        };
        if outline.directives.is_empty() && source.files().any(uses_openacc) {
            model = Model::Openacc;
        }

        let in_copy = |path: &PathBuf| name_below(path, &top);
        FoundProgram {
            name,
            outline,
            include_folders: self.include_folders.iter().map(in_copy).collect(),
            more_sources: self.more_sources.iter().map(in_copy).collect(),
            lang,
            model,
            variable: formats::variable_of_source(&source),
            source: Arc::new(source),
            has_main,
        }
    }
}

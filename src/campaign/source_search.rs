//! Finds a run's source on disk, with the files that its build needs.

use super::Context;
use crate::{
    model::{Build, Lang, Run},
    source::{LARGEST_SOURCE, Source, SourceFile, normalised},
    text::{self, OrEmpty},
    toolchain::{self, ArgumentKind},
    watch,
};
use anyhow::{Result, anyhow, bail};
use itertools::Itertools;
use std::{
    fs,
    path::{Component, Path, PathBuf},
};

const MOST_FILES: usize = 5000;

/// How many folders, from the source's own upwards, a relative `-I` is tried in.
const INCLUDE_REACH: usize = 5;

/// The search for one run's source files on disk.
pub struct SourceSearch<'a> {
    run: &'a Run,
    /// The folder of the file that holds the run.
    folder: PathBuf,
    /// From `--source-root` or the settings.
    root: Option<&'a Path>,
}

impl<'a> SourceSearch<'a> {
    /// `results` is the file that holds the run.
    pub fn new(run: &'a Run, results: &Path, context: &'a Context) -> Self {
        Self {
            run,
            folder: results.with_file_name(""),
            root: context.source_root(),
        }
    }

    /// In bytes, without reading it.
    pub fn size(&self) -> Option<u64> {
        match self.locate() {
            Some(path) => Some(fs::metadata(path).ok()?.len()),
            None => Some(self.run.program.source_text.as_ref()?.len() as u64),
        }
    }

    pub fn digest(&self) -> Option<String> {
        let content = self.content(self.locate().as_deref()).ok()?;
        Some(text::sha256(content))
    }

    /// Where the source is or, if it is missing, where the row says that it is.
    pub fn expected_path(&self) -> Option<PathBuf> {
        let program = &self.run.program;
        let found = self.locate();
        if found.is_some() || program.source_text.is_some() {
            return found;
        }
        Some(self.folder.join(program.source.as_ref()?))
    }

    /// Without the files that it includes.
    pub fn find_main(&self) -> Option<Source> {
        let path = self.locate();
        if path.is_none() && self.run.program.source_text.is_none() {
            return None;
        }

        self.load_main(path).ok()
    }

    fn load_main(&self, path: Option<PathBuf>) -> Result<Source> {
        let main = SourceFile::new(
            self.file_name(path.as_deref()),
            self.content(path.as_deref())?,
        );
        let is_part = path.is_none() && self.run.program.source_is_part;

        Ok(Source {
            main,
            is_part,
            path,
            ..Source::default()
        })
    }

    pub fn load(&self) -> Result<Source> {
        if let Some(root) = &self.run.program.build_root {
            return self.load_with_layout(&normalised(&self.folder.join(root)));
        }
        let mut source = self.load_main(self.locate())?;
        let beside_source = source.path.as_ref().map(|path| path.with_file_name(""));
        let home = normalised(beside_source.as_ref().unwrap_or(&self.folder));
        let top = self.top_folder(&home);

        let inside = home.strip_prefix(&top).unwrap_or(Path::new(""));
        source.main.name = safe_name(&inside.join(&source.main.name).to_string_lossy());
        self.add_listed_files(&mut source, &home, &top);
        self.add_included_files(&mut source, &home, &top);
        Ok(source)
    }

    /// The row lists all that its build needs, and says where that build runs.
    fn load_with_layout(&self, root: &Path) -> Result<Source> {
        let name_of = |listed: &str| {
            let path = normalised(&self.folder.join(listed));
            path.strip_prefix(root)
                .map_or(text::base_name(listed).into(), |inside| {
                    inside.to_string_lossy().into_owned()
                })
        };

        let mut source = self.load_main(self.locate())?;
        source.has_layout = true;
        source.main.name = safe_name(&name_of(self.run.program.source.or_empty()));
        for listed in &self.run.program.files {
            let path = self.folder.join(listed);
            add_file(&mut source, &name_of(listed), Some(&path));
        }
        Ok(source)
    }

    /// The folder that our copy of the program stands for. That is the source's own, `home`,
    /// unless the row lists files around it. Then the project keeps its layout.
    fn top_folder(&self, home: &Path) -> PathBuf {
        let build = Build::parse(self.run.commands.build.or_empty());
        let words = build.arguments().collect_vec();

        let mut top = home.to_owned();
        for listed in &self.run.program.files {
            let Some(path) = self.find_listed(listed, home) else {
                continue;
            };

            // The harness has put all the files into one folder.
            if words
                .iter()
                .any(|word| word == text::base_name(listed) && word != listed)
            {
                return home.into();
            }

            let is_named_by_path =
                listed.contains('/') && words.contains(listed) && stays_below(listed);
            let needed = if is_named_by_path {
                normalised(&self.folder)
            } else {
                path
            };
            while !needed.starts_with(&top) && top.pop() {}
        }

        let is_near = home.components().count() - top.components().count() <= INCLUDE_REACH;
        if is_near && top.parent().is_some() {
            top
        } else {
            home.into()
        }
    }

    fn find_listed(&self, listed: &str, home: &Path) -> Option<PathBuf> {
        let candidates = [self.folder.join(listed), home.join(listed)];
        candidates
            .iter()
            .find(|path| path.is_file())
            .map(|path| normalised(path))
    }

    /// None if it cannot be found, or if the results hold all of it.
    fn locate(&self) -> Option<PathBuf> {
        let program = &self.run.program;
        if program.source_text.is_some() && !program.source_is_part {
            return None;
        }

        let mut candidates =
            Vec::from_iter(program.source.as_ref().map(|path| self.folder.join(path)));
        if let Some(root) = self.root {
            let mut names = self.names_under_root();
            names.retain(|name| stays_below(name));
            candidates.extend(names.iter().map(|name| root.join(name)));
        }
        candidates.into_iter().find(|path| path.is_file())
    }

    /// The likeliest first.
    fn names_under_root(&self) -> Vec<String> {
        let program = &self.run.program;
        let recorded = program.source.or_empty();
        let name = &program.name;
        let mut names = vec![
            recorded.trim_start_matches('/').into(),
            name.clone(),
            format!("tests/{name}"),
            format!("Tests/{}", name.split(':').next().unwrap_or(name)),
        ];

        let own_extension = program.lang.map(Lang::extension);
        for extension in own_extension.into_iter().chain(["c", "f90", "F90", "cpp"]) {
            names.push(format!("{name}.{extension}"));
        }

        // The suite may lie elsewhere than it did, so any end of the recorded path will do.
        for (slash, _) in recorded.match_indices('/') {
            names.push(recorded[slash + 1..].into());
        }
        names
    }

    fn content(&self, path: Option<&Path>) -> Result<Vec<u8>> {
        let program = &self.run.program;
        if let Some(path) = path {
            return watch::read_whole(path, LARGEST_SOURCE)
                .map_err(|error| anyhow!("{}: {error}", path.display()));
        }

        let advice = "--source-root DIR can find it";
        match (&program.source_text, &program.source) {
            (Some(text), _) => Ok(text.clone().into()),
            (None, Some(path)) => bail!("the source {path} was not found; {advice}"),
            (None, None) => bail!("the rows name no source for {}; {advice}", program.name),
        }
    }

    fn file_name(&self, found: Option<&Path>) -> String {
        let program = &self.run.program;
        let path = found.unwrap_or(Path::new(program.source.or_empty()));
        match path.file_name() {
            Some(name) => text::file_name(&name.to_string_lossy()),
            None => format!("repro.{}", program.lang.unwrap_or(Lang::C).extension()),
        }
    }

    /// Adds the row's `files`. Each keeps its place, unless that is outside the top folder.
    fn add_listed_files(&self, source: &mut Source, home: &Path, top: &Path) {
        for listed in &self.run.program.files {
            let found = self.find_listed(listed, home);
            let inside = found.as_ref().and_then(|path| path.strip_prefix(top).ok());

            let name = match inside {
                Some(inside) => inside.to_string_lossy(),
                None => text::base_name(listed).into(),
            };
            add_file(source, &name, found.as_deref());
        }
    }

    /// Follows the `include` lines of the source, and of each file that is added.
    fn add_included_files(&self, source: &mut Source, home: &Path, top: &Path) {
        for position in 0.. {
            let Some(file) = source.files().nth(position) else {
                return;
            };

            let own_folder = top.join(&file.name).with_file_name("");
            for name in file.references(source.dialect(self.run)).own_headers() {
                let beside = [&own_folder, home].map(|folder| normalised(&folder.join(&name)));
                let beside = beside
                    .iter()
                    .find(|path| path.starts_with(top) && path.is_file());
                let is_added = source.others.iter().any(|file| file.name.ends_with(&name));

                if let Some(path) = beside {
                    let inside = path.strip_prefix(top).unwrap_or(path);
                    add_file(source, &inside.to_string_lossy(), Some(path));
                } else if !is_added && !source.missing.contains(&name) {
                    self.add_from_include_path(source, name, home);
                }
            }
        }
    }

    /// Looks through the build's relative `-I` folders.
    fn add_from_include_path(&self, source: &mut Source, name: String, home: &Path) {
        if !stays_below(&name) {
            return source.missing.push(name);
        }

        let root = self.root.unwrap_or(&self.folder);
        let bases = home
            .ancestors()
            .take(INCLUDE_REACH)
            .chain([root])
            .collect_vec();
        let arguments = toolchain::arguments_in(self.run.commands.build.or_empty());
        for folder in arguments
            .iter()
            .filter(|argument| argument.kind == ArgumentKind::IncludeFolder)
        {
            let relative = format!("{}/{name}", folder.value);
            let mut paths = bases.iter().map(|base| base.join(&relative));
            if stays_below(&relative)
                && let Some(path) = paths.find(|path| path.is_file())
            {
                return add_file(source, &relative, Some(&path));
            }
        }
        source.missing.push(name);
    }
}

/// Reads a file into the source, or notes it as missing.
fn add_file(source: &mut Source, name: &str, path: Option<&Path>) {
    let safe_name = safe_name(name);
    if source.files().any(|file| file.name == safe_name) {
        return;
    }

    match path.and_then(|path| watch::read_whole(path, LARGEST_SOURCE).ok()) {
        Some(bytes) if source.others.len() < MOST_FILES => {
            source.others.push(SourceFile::new(safe_name, bytes))
        }
        _ => source.missing.push(name.into()),
    }
}

fn safe_name(path: &str) -> String {
    let mut parts = path.split('/').filter(|part| !matches!(*part, "" | "."));
    let file = parts.next_back().map(text::own_file_name);
    parts.map(text::file_name).chain(file).join("/")
}

/// Whether a path stays at or below the folder that it is relative to.
fn stays_below(path: &str) -> bool {
    let mut parts = Path::new(path).components();
    !path.is_empty() && parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

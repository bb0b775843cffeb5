//! Writes a project's commands anew, so that they run in one folder and leave all their files there.

use super::{
    command::{Tool, ToolCall},
    project::{Project, folders_of_variables},
};
use crate::{
    model::Word,
    source::name_below,
    text,
    toolchain::{Argument, ArgumentKind},
};
use foldhash::HashMap;
use itertools::Itertools;
use regex::regex;
use std::path::{Path, PathBuf};

/// Writes a project's commands anew, so that they run in one folder.
pub struct Rewriter<'p> {
    project: &'p Project,
    inputs: InputPlace,
    /// What each file that the commands make is called.
    names: HashMap<PathBuf, String>,
}

/// Where the new commands find what they read.
pub enum InputPlace {
    /// In a copy of what lies below this folder.
    Copy { top: PathBuf },
    /// In the project itself.
    Original,
}

impl<'p> Rewriter<'p> {
    pub fn new(project: &'p Project, inputs: InputPlace) -> Self {
        let mut rewriter = Self {
            project,
            inputs,
            names: HashMap::default(),
        };
        for output in project.commands.iter().flat_map(ToolCall::expected_outputs) {
            rewriter.name(output);
        }
        rewriter
    }

    /// All the commands, one to a line.
    pub fn whole_build(&self) -> String {
        self.project
            .commands
            .iter()
            .map(|command| self.line(command))
            .dedup()
            .join(" &&\n")
    }

    /// What the copy calls a file that the project's commands make.
    pub fn name_of(&self, path: &Path) -> Option<&String> {
        self.names
            .get(self.project.made.get(path).map_or(path, PathBuf::as_path))
    }

    pub fn line(&self, command: &ToolCall) -> String {
        let arguments = command.arguments();
        let mut words = vec![command.driver()];
        if command.tool == Tool::Archiver {
            words = vec!["ar".into(), "rcs".into()];
        }

        for argument in &arguments {
            words.extend(self.words_of(argument, command, &arguments));
        }

        // These folders are searched without a flag.
        let mut unnamed = folders_of_variables(command);
        if command.is_fortran() {
            unnamed.push(command.folder.clone());
        }
        for folder in unnamed.iter().filter(|folder| self.project.is_own(folder)) {
            words.extend(self.include_flag("-I", folder).filter(|flag| flag != "-I."));
        }

        // An object that would be named by default may have had to take another name.
        let names_output = arguments
            .iter()
            .any(|argument| argument.kind == ArgumentKind::Output);
        if !names_output && let [output] = &command.expected_outputs()[..] {
            words.extend(["-o".into(), self.names[output].clone()]);
        }

        let mut include_flags = foldhash::HashSet::default();
        words.retain(|word| !word.starts_with("-I") || include_flags.insert(word.clone()));
        words
            .iter()
            .map(|word| Word::quoted(word).written)
            .join(" ")
    }

    fn words_of(&self, argument: &Argument, command: &ToolCall, all: &[Argument]) -> Vec<String> {
        let project = self.project;
        let flag = argument.flag;
        let path = Path::new(&argument.value);

        match argument.kind {
            ArgumentKind::Source => vec![self.input(path)],
            ArgumentKind::Object => vec![self.object(path)],
            ArgumentKind::Output => {
                let name = self.names.get(path).unwrap_or(&argument.value).clone();
                if command.tool == Tool::Archiver {
                    vec![name]
                } else {
                    vec!["-o".into(), name]
                }
            }
            ArgumentKind::IncludeFolder => Vec::from_iter(self.include_flag(flag, path)),
            ArgumentKind::ModuleFolder => Vec::from_iter(self.include_flag("-I", path)),
            ArgumentKind::ForcedInclude if project.files.contents.contains_key(path) => {
                vec![flag.into(), self.input(path)]
            }
            ArgumentKind::ForcedInclude if path.is_file() => {
                vec![flag.into(), argument.value.clone()]
            }
            ArgumentKind::ForcedInclude => vec![flag.into(), name_below(path, &command.folder)],
            ArgumentKind::LibraryFolder if self.is_copy() && project.is_own(path) => Vec::new(),
            ArgumentKind::LibraryFolder => vec![format!("-L{}", argument.value)],
            ArgumentKind::Library => match project.own_library(&argument.value, all) {
                Some(path) => vec![self.object(&path)],
                None => vec![format!("-l{}", argument.value)],
            },
            ArgumentKind::Flag | ArgumentKind::Unknown => {
                let run_path = regex!(r"^-Wl,-rpath[,=]([^:,]+)").captures(&argument.text);
                let is_of_project =
                    run_path.is_some_and(|found| project.is_own(Path::new(&found[1])));
                if is_of_project && self.is_copy() {
                    return Vec::new();
                }
                argument.words.iter().map(Word::value).collect()
            }
        }
    }

    fn is_copy(&self) -> bool {
        matches!(self.inputs, InputPlace::Copy { .. })
    }

    fn input(&self, path: &Path) -> String {
        match &self.inputs {
            InputPlace::Copy { top } => name_below(path, top),
            InputPlace::Original => path.to_string_lossy().into(),
        }
    }

    fn object(&self, path: &Path) -> String {
        if !self.is_copy() {
            return path.to_string_lossy().into();
        }

        match self.name_of(path) {
            // A program finds a shared library again by the path that it was linked with.
            Some(name) if name.contains(".so") => format!("./{name}"),
            Some(name) => name.clone(),
            None => path.to_string_lossy().into(),
        }
    }

    /// None for a folder of the project from which nothing was copied.
    fn include_flag(&self, flag: &str, folder: &Path) -> Option<String> {
        let InputPlace::Copy { top } = &self.inputs else {
            return Some(format!("{flag}{}", folder.display()));
        };

        let has_copies = self
            .project
            .files
            .contents
            .keys()
            .any(|path| path.starts_with(folder));
        if has_copies && folder.starts_with(top) {
            Some(format!("{flag}{}", name_below(folder, top)))
        } else if self.project.is_own(folder) {
            None
        } else {
            Some(format!("{flag}{}", folder.display()))
        }
    }

    fn name(&mut self, output: PathBuf) {
        if self.names.contains_key(&output) {
            return;
        }

        // CMake calls the object of `grid.F90` `grid.F90.o`.
        let own = text::file_name(&output.file_name().unwrap_or_default().to_string_lossy());
        let short = regex!(r"\.\w+(\.o)$").replace(&own, "$1");
        let is_free = |name: &String| {
            let is_copied = |path: &PathBuf| self.input(path).split('/').next() == Some(name);
            !self.names.values().contains(name)
                && !self.project.files.contents.keys().any(is_copied)
        };

        let numbered = (2..).map(|number| format!("{number}-{short}"));
        let name = [short.to_string()]
            .into_iter()
            .chain(numbered)
            .find(is_free)
            .unwrap_or_default();
        self.names.insert(output, name);
    }
}

//! All that stands behind one command: the commands that made its objects, archives and modules, and
//! their sources and headers.

use super::{
    command::ToolCall,
    guess::{self, ProjectSources},
    history::History,
};
use crate::{
    exec::node,
    source::{Include, ProjectFiles, References, common_folder, normalised},
    text,
    toolchain::{Argument, ArgumentKind, FlagRole},
};
use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;
use regex::regex;
use std::{
    cell::OnceCell,
    collections::BTreeSet,
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
};

/// A command of a build, with all the commands and files that it depends on.
#[derive(Default)]
pub struct Project {
    /// In an order in which they can be repeated. The one that it is about comes last.
    pub commands: Vec<ToolCall>,
    pub files: ProjectFiles,
    /// For each object or library that a command takes, the file that one of `commands` makes.
    pub made: HashMap<PathBuf, PathBuf>,
    /// The project's own objects and modules that no known command has made, and whose source was not found.
    pub built_earlier: IndexSet<PathBuf>,
    /// Those whose source was found. Their commands are guesses.
    pub guessed: IndexSet<PathBuf>,
    /// The deepest folder that has the commands' folders and their sources.
    home: PathBuf,
}

struct ProjectGatherer<'h> {
    history: &'h History,
    project: Project,
    /// Positions in the history.
    needed: BTreeSet<usize>,
    waiting: Vec<usize>,
    /// They are looked for only if a command has to be guessed.
    sources: OnceCell<ProjectSources>,
    /// The object of each source that has a guessed command.
    guessed_objects: HashMap<PathBuf, PathBuf>,
    /// Each comes after those whose modules it uses.
    guessed_commands: Vec<ToolCall>,
}

impl Project {
    pub fn gather(last: &ToolCall, history: &History) -> Self {
        let started_in = env::current_dir().unwrap_or_default();
        let mut project = Self {
            home: last.folder.clone(),
            ..Self::default()
        };
        if last.folder.starts_with(&started_in) {
            project.home = started_in;
        }
        let mut gatherer = ProjectGatherer {
            history,
            project,
            needed: BTreeSet::new(),
            waiting: Vec::new(),
            sources: OnceCell::new(),
            guessed_objects: HashMap::default(),
            guessed_commands: Vec::new(),
        };

        gatherer.follow(last);
        while let Some(position) = gatherer.waiting.pop() {
            gatherer.follow(history.get(position));
        }

        let mut project = gatherer.project;
        let needed = gatherer.needed.iter().map(|&at| history.get(at));
        project.commands = gatherer.guessed_commands;
        project.commands.extend(needed.chain([last]).cloned());
        project
    }

    /// That of its top folder, unless every project has a folder of that name.
    pub fn name(&self) -> Option<&OsStr> {
        let is_generic = |name: &&OsStr| {
            regex!(r"(?i)^(?:src|sources?|bin|obj|_?build.*|cmake-build.*)$")
                .is_match(&name.to_string_lossy())
        };
        self.home
            .ancestors()
            .filter_map(Path::file_name)
            .find(|name| !is_generic(name))
    }

    pub fn last(&self) -> &ToolCall {
        self.commands.last().expect("a project has its own command")
    }

    /// Whether a file is the project's, and not the system's or an installed library's.
    pub fn is_own(&self, path: &Path) -> bool {
        // A build may be started in `src` or in `build`, with `include` beside it.
        let user_home = env::var_os("HOME").map(PathBuf::from);
        let is_wide =
            |folder: &Path| folder.iter().count() <= 2 || Some(folder) == user_home.as_deref();
        let around = self
            .home
            .parent()
            .filter(|parent| !is_wide(parent))
            .unwrap_or(&self.home);

        let is_installed =
            regex!(r"^/(?:usr|opt|lib\d*)/|/(?:opt/spack|site-packages|conda[^/]*)/");
        let is_inside = path.starts_with(&self.home) && self.home.iter().count() > 1;
        let is_installed = |own: &Path| is_installed.is_match(&format!("{}/", own.display()));
        (is_inside || path.starts_with(around)) && (!is_installed(path) || is_installed(&self.home))
    }

    /// Adds those of the paths that are files of the project, such as the input of its program.
    pub fn add_own_files<'p>(&mut self, paths: impl Iterator<Item = &'p PathBuf>) {
        for path in paths {
            if path.is_file() && self.is_own(path) {
                self.files.read(path);
            }
        }
    }

    /// The file that the linker takes for `-l` with this name, if it is the project's.
    pub fn own_library(&self, name: &str, arguments: &[Argument]) -> Option<PathBuf> {
        let names = match name.strip_prefix(':') {
            Some(exact) => vec![exact.into()],
            None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
        };

        for argument in arguments {
            if argument.kind == ArgumentKind::LibraryFolder
                && let Some(path) = names
                    .iter()
                    .map(|name| Path::new(&argument.value).join(name))
                    .find(|path| path.is_file() || self.made.contains_key(path))
            {
                return self.is_own(&path).then_some(path);
            }
        }
        None
    }
}

impl ProjectGatherer<'_> {
    fn follow(&mut self, command: &ToolCall) {
        let arguments = command.arguments();
        let sources = command.sources();
        let folders = sources.iter().filter_map(|source| source.parent());
        let home = common_folder(folders.chain([self.project.home.as_path()]));

        // A source from far away, such as from `/tmp`, does not make everything the project's.
        if home.iter().count() > 2 {
            self.project.home = home;
        }

        for argument in &arguments {
            let path = Path::new(&argument.value);
            match argument.kind {
                ArgumentKind::Source => self.follow_source(path, command),
                ArgumentKind::ForcedInclude if self.project.is_own(path) && path.is_file() => {
                    self.follow_source(path, command)
                }
                ArgumentKind::Object => self.follow_object(path, command),
                ArgumentKind::Library => {
                    if let Some(path) = self.project.own_library(&argument.value, &arguments) {
                        self.follow_object(&path, command);
                    }
                }
                _ => {}
            }
        }
    }

    fn follow_object(&mut self, path: &Path, user: &ToolCall) {
        let makers = self.history.makers_of(path);
        let Some(&last) = makers.last() else {
            if self.project.is_own(path) {
                self.guess_object(path, user);
            }
            return;
        };

        let outputs = self.history.get(last).expected_outputs();
        let same_name = outputs
            .iter()
            .find(|output| output.file_name() == path.file_name());
        self.project
            .made
            .insert(path.into(), same_name.unwrap_or(&outputs[0]).clone());
        for maker in makers {
            self.need(maker);
        }
    }

    fn follow_source(&mut self, path: &Path, command: &ToolCall) {
        let folders = search_folders(command);
        let mut files = std::mem::take(&mut self.project.files);
        let project = &self.project;

        let mut find = |include: &Include| {
            let mut paths = folders
                .iter()
                .map(|folder| normalised(&folder.join(&include.name)));
            paths
                .find(|path| path.is_file())
                .filter(|path| project.is_own(path))
        };
        let reached = files.add_with_headers(path, command.dialect(path), &mut find);
        if reached
            .values()
            .any(|references| references.has_computed_include)
        {
            for header in headers_by_compiler(command, path)
                .iter()
                .filter(|header| project.is_own(header))
            {
                files.read(header);
            }
        }
        self.project.files = files;

        let defined = reached
            .values()
            .flat_map(|references| &references.modules_defined)
            .collect_vec();
        for name in reached
            .values()
            .flat_map(|references| &references.modules_used)
        {
            if !defined.contains(&name) {
                self.follow_module(name, command, &folders);
            }
        }
    }

    /// Of several modules with one name, the one that lies where this command looks is taken.
    fn follow_module(&mut self, name: &str, command: &ToolCall, folders: &[PathBuf]) {
        // The history also has earlier builds. A command whose object has been deleted or made anew is of those.
        let mut makers = self.history.makers_of_module(name);
        if makers.iter().any(|&maker| self.history.is_current(maker)) {
            makers.retain(|&maker| self.history.is_current(maker));
        } else {
            makers.retain(|&maker| self.history.is_of_this_build(maker));
        }

        let is_in_sight =
            |&maker: &usize| folders.contains(&module_folder(self.history.get(maker)));
        if let Some(maker) = makers
            .iter()
            .copied()
            .rfind(is_in_sight)
            .or(makers.last().copied())
        {
            return self.need(maker);
        }

        let is_made_here = command.sources().iter().any(|source| {
            References::of(self.project.files.read(source), command.dialect(source))
                .modules_defined
                .iter()
                .any(|own| own == name)
        });
        let mut files = folders
            .iter()
            .map(|folder| folder.join(format!("{name}.mod")));
        if !is_made_here
            && let Some(file) = files.find(|file| file.is_file() && self.project.is_own(file))
        {
            self.guess_module(name, file, command);
        }
    }

    fn sources(&self) -> &ProjectSources {
        self.sources
            .get_or_init(|| ProjectSources::below(&self.project.home))
    }

    /// It is taken to have been compiled as the last source of its language was, or else as it is linked.
    fn guess_object(&mut self, object: &Path, user: &ToolCall) {
        let Some(source) = self
            .sources()
            .of_object(object)
            .filter(|_| object.is_file())
            .map(Path::to_owned)
        else {
            self.project.built_earlier.insert(object.into());
            return;
        };

        let is_alike = |command: &&ToolCall| {
            let mut languages = command
                .sources()
                .into_iter()
                .map(|other| guess::lang_of(&other));
            command.has(FlagRole::CompileOnly) && languages.contains(&guess::lang_of(&source))
        };
        let model = self.history.newest_first().find(is_alike).unwrap_or(user);
        let made = self.guess_compile(model, &source, object);
        self.project.made.insert(object.into(), made);
        self.project.guessed.insert(object.into());
    }

    /// It is taken to have been compiled as its user is.
    fn guess_module(&mut self, name: &str, file: PathBuf, user: &ToolCall) {
        let near = user.sources().pop().unwrap_or_default();
        let Some(source) = self.sources().of_module(name, &near).map(Path::to_owned) else {
            self.project.built_earlier.insert(file);
            return;
        };

        self.guess_compile(user, &source, &source.with_extension("o"));
        self.project.guessed.insert(file);
    }

    /// Returns the source's object. That is another than `object` if the source has a command already.
    fn guess_compile(&mut self, model: &ToolCall, source: &Path, object: &Path) -> PathBuf {
        if let Some(known) = self.guessed_objects.get(source) {
            return known.clone();
        }

        self.guessed_objects.insert(source.into(), object.into());
        let command = guess::compile_like(model, source, object);
        self.follow(&command);
        self.guessed_commands.push(command);
        object.into()
    }

    fn need(&mut self, position: usize) {
        if self.needed.insert(position) {
            self.waiting.push(position);
        }
    }
}

/// Where a command looks for headers and modules, in its order.
fn search_folders(command: &ToolCall) -> Vec<PathBuf> {
    let mut folders = command.paths(&[ArgumentKind::IncludeFolder, ArgumentKind::ModuleFolder]);
    folders.extend(folders_of_variables(command));
    if command.is_fortran() {
        folders.push(command.folder.clone());
    }
    folders
}

pub fn folders_of_variables(command: &ToolCall) -> Vec<PathBuf> {
    let lists = command
        .variables
        .iter()
        .filter(|(name, _)| name.ends_with("INCLUDE_PATH") || *name == "CPATH");
    lists
        .flat_map(|(_, list)| env::split_paths(list))
        .map(|folder| normalised(&command.folder.join(folder)))
        .collect()
}

fn module_folder(command: &ToolCall) -> PathBuf {
    command
        .paths(&[ArgumentKind::ModuleFolder])
        .pop()
        .unwrap_or(command.folder.clone())
}

/// Only the preprocessor knows which header a macro names.
fn headers_by_compiler(command: &ToolCall, source: &Path) -> Vec<PathBuf> {
    let mut words = vec![text::quote_path(&command.program)];
    for argument in command.arguments() {
        match argument.kind {
            ArgumentKind::IncludeFolder | ArgumentKind::ForcedInclude => {
                words.extend([argument.flag.into(), text::quote(&argument.value)])
            }
            ArgumentKind::Flag if argument.is_option() => words.push(argument.written()),
            _ => {}
        }
    }

    // It writes its list to standard output, and nothing into the project.
    let line = format!("{} -M {}", words.join(" "), text::quote_path(source));
    let output = node::output_of(&line, &env::temp_dir()).unwrap_or_default();
    let listing = String::from_utf8_lossy(&output);
    let paths = listing
        .split_whitespace()
        .filter(|word| word.starts_with('/'));
    paths
        .map(|path| normalised(Path::new(path)))
        .filter(|path| path.is_file())
        .collect()
}

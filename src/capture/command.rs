//! One call of a compiler or an archiver, as a build made it.

use crate::{
    model::{Lang, Word},
    source::{Dialect, normalised},
    text,
    toolchain::{self, Argument, ArgumentKind, FlagRole},
};
use indexmap::IndexMap;
use itertools::Itertools;
use regex::regex;
use serde::{Deserialize, Serialize};
use std::{
    env,
    ffi::OsString,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

/// How deep response files may name further ones.
const RESPONSE_FILE_DEPTH: usize = 4;

/// A shell's exit statuses for SIGHUP, SIGINT, SIGPIPE and SIGTERM.
const INTERRUPTED: [i32; 4] = [129, 130, 141, 143];

/// One call of a compiler or an archiver, as a build made it.
#[derive(Clone, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: Tool,
    /// Absolute, if it could be found.
    pub program: PathBuf,
    /// With their response files read.
    pub words: Vec<String>,
    pub folder: PathBuf,
    /// Only those that bear on a compiler or an offload runtime.
    pub variables: IndexMap<String, String>,
    pub status: i32,
    pub outputs: Vec<Product>,
}

/// The kind of program that a captured command runs.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tool {
    Compiler,
    /// Such as `mpif90` or ccache. It may start a compiler that we know.
    Wrapper,
    Archiver,
}

/// A file that a command has made. Its inode finds it after a build has renamed it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Product {
    pub path: PathBuf,
    pub inode: u64,
    pub modified: [i64; 2],
}

impl ToolCall {
    /// None unless the process has just become a compiler, a wrapper of one or an archiver.
    pub fn of_process(pid: i32) -> Option<Self> {
        let list = |name: &str| {
            let bytes = fs::read(format!("/proc/{pid}/{name}")).ok()?;
            let text = String::from_utf8_lossy(&bytes);
            Some(text.split_terminator('\0').map(String::from).collect_vec())
        };

        let mut words = list("cmdline")?;
        let executable = fs::read_link(format!("/proc/{pid}/exe")).ok()?;
        let is_script = regex!(r"(?-u)^(?:(?:ba|da|k|z|t?c)?sh|python[\d.]*|perl[\d.]*)$")
            .is_match(&executable.file_name()?.to_string_lossy());
        if is_script {
            // A script's first line may give its interpreter one option.
            let is_option = |word: &String| word.starts_with('-') && !word.contains('c');
            let option = usize::from(words.get(1).is_some_and(is_option));
            words.drain(..words.len().min(1 + option));
        }

        let tool = tool_of(words.first()?, &executable)?;
        let environment = list("environ")?;
        let assignments = environment.iter().filter_map(|line| line.split_once('='));
        let variables = assignments.map(|(name, value)| (name.into(), value.into()));
        let folder = fs::read_link(format!("/proc/{pid}/cwd")).ok()?;
        Self::new(tool, words, folder, variables.collect())
    }

    pub fn of_wrapped(words: &[OsString]) -> Option<Self> {
        let text_of = |word: &OsString| word.to_string_lossy().into_owned();
        let words = words.iter().map(text_of).collect_vec();
        let variables = env::vars_os().map(|(name, value)| (text_of(&name), text_of(&value)));

        // The user has said that it is a compiler.
        let tool = tool_of(words.first()?, Path::new("")).unwrap_or(Tool::Compiler);
        Self::new(tool, words, env::current_dir().ok()?, variables.collect())
    }

    fn new(
        tool: Tool,
        mut words: Vec<String>,
        folder: PathBuf,
        mut variables: IndexMap<String, String>,
    ) -> Option<Self> {
        while is_launcher(words.first()?) {
            words.remove(0);
        }
        let name = words.remove(0);

        let search_path = variables.get("PATH").cloned().unwrap_or_default();
        let program = which::which_in(&name, Some(search_path), &folder).ok();

        variables.retain(|name, _| matters(name));
        Some(Self {
            tool,
            program: program.unwrap_or(name.into()),
            words: with_response_files(words, &folder, RESPONSE_FILE_DEPTH),
            folder,
            variables,
            status: 0,
            outputs: Vec::new(),
        })
    }

    pub fn is_compiler(&self) -> bool {
        self.tool != Tool::Archiver
    }

    pub fn is_real_compiler(&self) -> bool {
        self.tool == Tool::Compiler
    }

    /// A wrapper gives way to the compiler that does its work, which a vendor can run without it.
    pub fn note_inner(&mut self, inner: Self) {
        let does_the_same = inner.expected_outputs() == self.expected_outputs()
            && inner.inputs().len() >= self.inputs().len()
            && inner.has(FlagRole::PreprocessOnly) == self.has(FlagRole::PreprocessOnly);

        if self.tool == Tool::Wrapper && inner.is_compiler() && does_the_same {
            *self = inner;
        }
    }

    pub fn finish(&mut self, status: i32) {
        self.status = status;
        if status == 0 {
            self.outputs = self
                .expected_outputs()
                .iter()
                .filter_map(|path| Product::at(path))
                .collect();
        }
    }

    /// A configure step makes its compiler fail on purpose.
    pub fn is_failure_to_record(&self) -> bool {
        if !self.is_compiler() || self.status == 0 || INTERRUPTED.contains(&self.status) {
            return false;
        }

        let of_probe = regex!(
            r"/conftest[^/]*$|/CMakeFiles/(?:CMakeTmp|CMakeScratch|[\d.]+|FortranCInterface)/|/meson-private/|/\.conf_check_|^/dev/(?:null|stdin|fd/)"
        );
        let inputs = self.inputs();
        // CMake also probes with sources of the project, in a scratch folder of its own.
        let is_in_scratch =
            regex!(r"/CMakeFiles/CMake(?:Tmp|Scratch)\b").is_match(&self.folder.to_string_lossy());

        !inputs.is_empty()
            && !is_in_scratch
            && !self.has(FlagRole::PreprocessOnly)
            && !inputs
                .iter()
                .any(|path| of_probe.is_match(&path.to_string_lossy()))
    }

    /// Their paths are absolute. The flags that serve only the build system are left out.
    pub fn arguments(&self) -> Vec<Argument> {
        let words = self.words.iter().map(|word| Word::quoted(word));
        let mut arguments = match self.tool {
            Tool::Archiver => archiver_arguments(&self.words),
            _ => Argument::list(&words.collect_vec()),
        };
        arguments.retain(|argument| !argument.is(FlagRole::Bookkeeping));

        for argument in &mut arguments {
            let path = normalised(&self.folder.join(&argument.value));
            if argument.kind == ArgumentKind::Unknown && path.is_file() {
                argument.kind = ArgumentKind::Source;
            }
            if !matches!(
                argument.kind,
                ArgumentKind::Flag | ArgumentKind::Library | ArgumentKind::Unknown
            ) {
                argument.value = path.to_string_lossy().into();
            }
        }
        arguments
    }

    pub fn paths(&self, kinds: &[ArgumentKind]) -> Vec<PathBuf> {
        let mut arguments = self.arguments();
        arguments.retain(|argument| kinds.contains(&argument.kind));
        arguments
            .into_iter()
            .map(|kept| kept.value.into())
            .collect()
    }

    pub fn inputs(&self) -> Vec<PathBuf> {
        self.paths(&[ArgumentKind::Source, ArgumentKind::Object])
    }

    pub fn sources(&self) -> Vec<PathBuf> {
        self.paths(&[ArgumentKind::Source])
    }

    /// How one of its sources is read, with the headers of that.
    pub fn dialect(&self, source: &Path) -> Dialect {
        let lang = self.is_fortran().then_some(Lang::Fortran);
        let flags = self.arguments().iter().map(Argument::written).join(" ");
        Dialect::of(&source.to_string_lossy(), lang, &flags)
    }

    pub fn is_fortran(&self) -> bool {
        self.sources()
            .iter()
            .any(|path| Lang::of_file(&path.to_string_lossy()) == Some(Lang::Fortran))
    }

    pub fn has(&self, role: FlagRole) -> bool {
        self.arguments().iter().any(|argument| argument.is(role))
    }

    pub fn expected_outputs(&self) -> Vec<PathBuf> {
        if let Some(output) = self.paths(&[ArgumentKind::Output]).pop() {
            return vec![output];
        }

        if !self.has(FlagRole::CompileOnly) {
            return vec![self.folder.join("a.out")];
        }
        let objects = self
            .sources()
            .into_iter()
            .filter_map(|source| Some(self.folder.join(source.with_extension("o").file_name()?)));
        objects.collect()
    }

    /// What to call its compiler in a command: the usual name, if `PATH` leads to the same file.
    pub fn driver(&self) -> String {
        let name = self
            .program
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let real = self.program.canonicalize().ok();
        let leads_there =
            |own: &str| which::which(own).is_ok_and(|path| path.canonicalize().ok() == real);

        // One file may be the C and the C++ compiler, depending on its name.
        let mut usual = toolchain::compilers().flat_map(|compiler| &compiler.drivers);
        let is_generic = regex!(r"^(?:cc|c\+\+|f95|f77)$").is_match(&name);
        if is_generic
            && let Some(found) =
                usual.find(|own| own.contains("++") == name.contains("++") && leads_there(own))
        {
            return found.clone();
        }

        if leads_there(&name) {
            return name.into();
        }
        self.program.to_string_lossy().into()
    }
}

impl Product {
    pub fn at(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self {
            path: path.canonicalize().ok()?,
            inode: metadata.ino(),
            modified: [metadata.mtime(), metadata.mtime_nsec()],
        })
    }
}

fn tool_of(name: &str, executable: &Path) -> Option<Tool> {
    let is_known = |name: &str| toolchain::compiler(&toolchain::compiler_of_driver(name)).is_some();

    if regex!(r"(?:^|[/-])ar(?:-\d+)?$").is_match(name) {
        Some(Tool::Archiver)
    } else if is_known(&executable.to_string_lossy()) {
        Some(Tool::Compiler)
    } else if is_launcher(name) || toolchain::is_driver(text::base_name(name)) {
        Some(Tool::Wrapper)
    } else {
        None
    }
}

fn is_launcher(name: &str) -> bool {
    matches!(
        text::base_name(name),
        "ccache" | "sccache" | "distcc" | "icecc"
    )
}

fn matters(name: &str) -> bool {
    let of_any_vendor =
        regex!(r"(?-u)^(?:LOADEDMODULES|(?:OMP|ACC)_\w+|(?:OMPI|MPICH|I_MPI)_(?:CC|CXX|FC|F90))$");
    of_any_vendor.is_match(name) || toolchain::is_relevant_variable(name)
}

/// Such as `ar qc libheat.a grid.o`. Nothing, unless it adds members.
fn archiver_arguments(words: &[String]) -> Vec<Argument> {
    // The words of `--plugin PATH` may come first.
    let words = match words {
        [plugin, _, rest @ ..] if plugin == "--plugin" => rest,
        _ => words,
    };
    let [key, rest @ ..] = words else {
        return Vec::new();
    };
    if !key.contains(['r', 'q']) || key.starts_with("--") {
        return Vec::new();
    }

    let files = rest
        .iter()
        .filter(|word| !word.starts_with('-'))
        .map(|word| Word::quoted(word));
    let mut arguments = Argument::list(&files.collect_vec());
    for (position, argument) in arguments.iter_mut().enumerate() {
        argument.kind = match position {
            0 => ArgumentKind::Output,
            _ => ArgumentKind::Object,
        };
    }
    arguments
}

/// They are read at once, since a build may delete them.
fn with_response_files(words: Vec<String>, folder: &Path, depth: usize) -> Vec<String> {
    if depth == 0 {
        return words;
    }

    let mut expanded = Vec::new();
    for word in words {
        let file = word.strip_prefix('@');
        let content = file.and_then(|file| crate::watch::read_text(&folder.join(file)).ok());
        match content.and_then(|content| shlex::split(&content)) {
            Some(inner) => expanded.extend(with_response_files(inner, folder, depth - 1)),
            None => expanded.push(word),
        }
    }
    expanded
}

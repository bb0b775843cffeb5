//! Which of a command's words are files and folders. Every path in the result is absolute.

use super::headers::normalised;
use crate::{model::Lang, text::regex};
use std::path::{Path, PathBuf};

/// The flags that take the next word, which is no path that we follow.
const FLAGS_WITH_VALUE: [&str; 17] = [
    "-D",
    "-U",
    "-x",
    "-u",
    "-z",
    "-h",
    "-e",
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
    "-Xclang",
    "-Xopenmp-target",
    "-Xoffload-linker",
    "-Xcuda-ptxas",
    "-mllvm",
    "--param",
    "-target",
];

const INCLUDE_FLAGS: [&str; 4] = ["-isystem", "-iquote", "-idirafter", "-I"];

#[derive(Clone)]
pub enum Argument {
    Source(PathBuf),
    /// An object, an archive or a shared library.
    Object(PathBuf),
    Output(PathBuf),
    IncludeFolder {
        flag: &'static str,
        path: PathBuf,
    },
    /// Such as `-include config.h`.
    ForcedInclude {
        flag: &'static str,
        path: PathBuf,
    },
    /// Where Fortran modules are written.
    ModuleFolder(PathBuf),
    LibraryFolder(PathBuf),
    /// What follows `-l`.
    Library(String),
    Other(String),
}

impl Argument {
    pub fn include_folder(self) -> Option<PathBuf> {
        match self {
            Self::IncludeFolder { path, .. } => Some(path),
            _ => None,
        }
    }
}

/// It leaves out the flags that serve only the build system, such as those for dependency files.
pub fn of_compiler(words: &[String], folder: &Path) -> Vec<Argument> {
    let serves_build = regex!(
        r"^-M(?:M?D|P)$|^-Wp,-M|^-Wl,(?:-soname|--dependency-file)|^-f(?:diagnostics-color|color-diagnostics)|^-M[FTQ]."
    );
    let mut arguments = Vec::new();
    let mut rest = words.iter().map(String::as_str);

    while let Some(word) = rest.next() {
        if matches!(word, "-MF" | "-MT" | "-MQ") {
            rest.next();
        } else if FLAGS_WITH_VALUE.contains(&word) || word.starts_with("-Xopenmp-target=") {
            arguments.extend(
                [word]
                    .into_iter()
                    .chain(rest.next())
                    .map(|own| Argument::Other(own.into())),
            );
        } else if !serves_build.is_match(word) {
            arguments.push(argument_of(word, &mut rest, folder));
        }
    }
    arguments
}

fn argument_of<'w>(
    word: &'w str,
    rest: &mut impl Iterator<Item = &'w str>,
    folder: &Path,
) -> Argument {
    let path = |text: &str| normalised(&folder.join(text));
    let mut value_of = |flag: &str| {
        let attached = word.strip_prefix(flag)?;
        if attached.is_empty() {
            rest.next()
        } else {
            Some(attached)
        }
    };

    for flag in INCLUDE_FLAGS {
        if let Some(value) = value_of(flag) {
            return Argument::IncludeFolder {
                flag,
                path: path(value),
            };
        }
    }
    for flag in ["-include", "-imacros"] {
        if word == flag
            && let Some(value) = value_of(flag)
        {
            return Argument::ForcedInclude {
                flag,
                path: path(value),
            };
        }
    }

    if let Some(value) = ["-module-dir", "-module", "-J"]
        .into_iter()
        .find_map(&mut value_of)
    {
        Argument::ModuleFolder(path(value))
    } else if let Some(value) = value_of("-L") {
        Argument::LibraryFolder(path(value))
    } else if let Some(value) = value_of("-l") {
        Argument::Library(value.into())
    } else if !regex!("^-(?:openmp|offload)").is_match(word)
        && let Some(value) = value_of("-o")
    {
        Argument::Output(path(value))
    } else if word.starts_with('-') {
        Argument::Other(word.into())
    } else if Lang::of_file(word).is_some()
        || regex!(r"\.(?:cu|hip|ii?|[sS]|ftn|fpp)$").is_match(word)
    {
        Argument::Source(path(word))
    } else if regex!(r"\.(?:o|obj|lo|a|so[.\d]*)$").is_match(word) {
        Argument::Object(path(word))
    } else if path(word).is_file() {
        Argument::Source(path(word))
    } else {
        Argument::Other(word.into())
    }
}

/// Such as `ar qc libheat.a grid.o`. Nothing, unless it adds members.
pub fn of_archiver(words: &[String], folder: &Path) -> Vec<Argument> {
    // The words of `--plugin PATH` may come first.
    let skipped = if words.first().is_some_and(|word| word == "--plugin") {
        2
    } else {
        0
    };
    let [key, rest @ ..] = words.get(skipped..).unwrap_or_default() else {
        return Vec::new();
    };
    if !key.contains(['r', 'q']) || key.starts_with("--") {
        return Vec::new();
    }

    let mut paths = rest
        .iter()
        .filter(|word| !word.starts_with('-'))
        .map(|word| normalised(&folder.join(word)));
    paths
        .next()
        .map(Argument::Output)
        .into_iter()
        .chain(paths.map(Argument::Object))
        .collect()
}

//! The one model of a compiler's command line: its driver, and what each of its arguments is.
//!
//! `model::Build` reads the shell's syntax, and this reads the words of one command.

use super::{Compiler, FlagRole, is_driver, vendors};
use crate::{
    model::{Build, BuildCommand, Lang, Word},
    text,
};
use itertools::Itertools;
use regex::regex;

/// One call of a compiler.
#[derive(Clone, Debug)]
pub struct CompilerCall {
    /// The words before the driver, such as `timeout 60` or `ccache`.
    wrapper: Vec<Word>,
    pub driver: Word,
    pub arguments: Vec<Argument>,
}

/// A file, or a flag with its value.
#[derive(Clone, Debug)]
pub struct Argument {
    pub kind: ArgumentKind,
    /// Its words without their quotes, with a blank between them.
    pub text: String,
    /// What comes before its value, such as `-isystem`. Empty for a file.
    pub flag: &'static str,
    /// The path or the library that it names. Empty for any other flag.
    pub value: String,
    /// As they were written.
    pub words: Vec<Word>,
}

/// What an argument stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ArgumentKind {
    Source,
    /// An object, an archive or a shared library.
    Object,
    Output,
    IncludeFolder,
    /// Such as `-include config.h`.
    ForcedInclude,
    /// Where Fortran modules are written.
    ModuleFolder,
    LibraryFolder,
    Library,
    /// Any other flag. Its `FlagRole`s say what it is for.
    Flag,
    /// A word that is none of those, such as `$FLAGS` or `2>&1`.
    Unknown,
}

impl CompilerCall {
    /// None unless the command calls a compiler. A driver may follow a wrapper, or be in a variable.
    /// One that we do not know gives itself away by taking the source and making an output.
    pub fn of(command: &BuildCommand) -> Option<Self> {
        let words = &command.arguments;
        let program = words.first()?.value();
        let is_wrapper = regex!(
            r"^(?:env|time|timeout|nice|not|s?ccache|distcc|icecc|srun|command|exec|libtool:)$"
        );
        let is_known = |word: &Word| {
            let name = word.value();
            is_driver(&name) || regex!(r"^\$\{?(?:CC|CXX|FC|F90)\b").is_match(&name)
        };

        let reach = if is_wrapper.is_match(text::base_name(&program)) {
            words.len()
        } else {
            1
        };
        let position = match words[..reach].iter().position(is_known) {
            Some(position) => position,
            None => {
                let has = |wanted: &str| words.iter().any(|word| word.value() == wanted);
                let is_other_tool =
                    regex!(r"(?:^|/)(?:make|sort|[a-z]*sh|cpp|fypp)$").is_match(&program);
                (has("{source}") && has("-o") && !is_other_tool).then_some(0)?
            }
        };

        Some(Self {
            wrapper: words[..position].to_vec(),
            driver: words[position].clone(),
            arguments: Argument::list(&words[position + 1..]),
        })
    }

    /// The calls of a build, in order.
    pub fn all_in(build: &str) -> Vec<Self> {
        let mut calls = Vec::new();
        Build::parse(build).edit_commands(&mut |command| calls.extend(Self::of(command)));
        calls
    }

    /// The build after `edit` has seen each call. A call that is left with no arguments is dropped.
    pub fn edit_all(build: &str, mut edit: impl FnMut(&mut Self)) -> String {
        let mut build = Build::parse(build);
        build.edit_commands(&mut |command| {
            let Some(mut call) = Self::of(command).filter(|call| !call.arguments.is_empty()) else {
                return;
            };

            edit(&mut call);
            command.arguments = call.words();
            if call.arguments.is_empty() {
                command.clear();
            }
        });
        build.drop_empty_commands();
        build.to_string()
    }

    pub fn words(&self) -> Vec<Word> {
        let arguments = self.arguments.iter().flat_map(|argument| &argument.words);
        itertools::chain!(&self.wrapper, [&self.driver], arguments)
            .cloned()
            .collect()
    }

    pub fn has(&self, role: FlagRole) -> bool {
        self.arguments.iter().any(|argument| argument.is(role))
    }

    /// The paths of one kind, without a leading `./`.
    pub fn paths(&self, kind: ArgumentKind) -> impl Iterator<Item = &str> {
        let of_kind = self
            .arguments
            .iter()
            .filter(move |argument| argument.kind == kind);
        of_kind.map(|argument| argument.value.trim_start_matches("./"))
    }

    pub fn compiles(&self) -> bool {
        self.paths(ArgumentKind::Source).next().is_some()
    }

    /// Leaves only what another compiler can be given too, in that compiler's spelling. The flags
    /// for directives and devices go, since each compiler has its own.
    pub fn port_to(&mut self, compiler: &Compiler) {
        for argument in std::mem::take(&mut self.arguments) {
            if argument.kind == ArgumentKind::ModuleFolder {
                let flag = compiler.module_folder.as_deref().unwrap_or("-J");
                self.add(&format!("{flag} {}", Word::quoted(&argument.value).written));
            } else if argument.kind != ArgumentKind::Flag || argument.is(FlagRole::Portable) {
                self.arguments.push(argument);
            } else if argument.is(FlagRole::Optimisation) {
                self.add("-O2");
            } else if let Some((_, spelt)) = compiler
                .spelling
                .iter()
                .find(|(role, _)| argument.is(**role))
            {
                self.add(spelt);
            }
        }
    }

    /// Adds flags at the end. They are shell text.
    pub fn add(&mut self, flags: &str) {
        self.arguments.extend(Argument::parse(flags));
    }
}

/// The words of all a build's commands, read as if each were a compiler's. So it also finds the
/// flags in `make CFLAGS="..."`.
pub fn arguments_in(build: &str) -> Vec<Argument> {
    let mut arguments = Vec::new();
    Build::parse(build)
        .edit_commands(&mut |command| arguments.extend(Argument::list(&command.arguments)));
    arguments
}

/// Whether a command calls a compiler, or is one of the few others that a plain build has.
pub fn is_plain_step(command: &BuildCommand) -> bool {
    let tool = regex!(r"(?:^|[/-])(?:ar|ranlib|mkdir)$");
    let is_tool = |first: &Word| tool.is_match(&first.written);
    command.arguments.first().is_some_and(is_tool) || CompilerCall::of(command).is_some()
}

impl Argument {
    /// `flags` are shell text.
    pub fn parse(flags: &str) -> Vec<Self> {
        let commands = Build::parse(flags).commands;
        commands
            .iter()
            .flat_map(|command| Self::list(&command.arguments))
            .collect()
    }

    pub fn list(mut words: &[Word]) -> Vec<Self> {
        let mut arguments = Vec::new();
        while !words.is_empty() {
            let argument = Self::first_of(words);
            words = &words[argument.words.len()..];
            arguments.push(argument);
        }
        arguments
    }

    fn first_of(words: &[Word]) -> Self {
        let first = words[0].value();
        let next = words.get(1).map(Word::value);
        let argument = |kind, value: &str, length: usize| Self {
            kind,
            flag: "",
            text: words[..length].iter().map(Word::value).join(" "),
            value: value.into(),
            words: words[..length].to_vec(),
        };

        if !first.starts_with('-') {
            return argument(kind_of_file(&first), &first, 1);
        }
        if next
            .as_ref()
            .is_some_and(|next| FlagRole::TakesValue.fits(&format!("{first} {next}")))
        {
            return argument(ArgumentKind::Flag, "", 2);
        }

        // The longest flag wins, so that `-openmp` is not `-o penmp`.
        let path_flags = vendors().iter().flat_map(|vendor| &vendor.path_flags);
        let fitting = path_flags.filter(|(flag, _)| first.starts_with(*flag));
        match (fitting.max_by_key(|(flag, _)| flag.len()), &next) {
            (Some((_, ArgumentKind::Flag)) | None, _) => argument(ArgumentKind::Flag, "", 1),
            (Some((flag, &kind)), Some(next)) if first == *flag => Self {
                flag,
                ..argument(kind, next, 2)
            },
            (Some((flag, &kind)), _) => Self {
                flag,
                ..argument(kind, &first[flag.len()..], 1)
            },
        }
    }

    pub fn is(&self, role: FlagRole) -> bool {
        role.fits(&self.text)
    }

    /// Whether it turns directives on, or says how they are to be treated.
    pub fn is_about_directives(&self) -> bool {
        self.is(FlagRole::Openmp)
            || self.is(FlagRole::Openacc)
            || self.is(FlagRole::DirectiveOption)
    }

    /// Whether it is a flag that a build might do without, unlike its files.
    pub fn is_option(&self) -> bool {
        use ArgumentKind::{Object, Output, Source, Unknown};
        !matches!(self.kind, Source | Object | Output | Unknown) && !self.is(FlagRole::CompileOnly)
    }

    /// As shell text.
    pub fn written(&self) -> String {
        self.words.iter().map(|word| &word.written).join(" ")
    }
}

fn kind_of_file(name: &str) -> ArgumentKind {
    if name == "{source}"
        || Lang::of_file(name).is_some()
        || regex!(r"\.(?:cu|hip|ii?|[sS]|ftn|fpp)$").is_match(name)
    {
        ArgumentKind::Source
    } else if regex!(r"\.(?:o|obj|lo|a|so[.\d]*)$").is_match(name) {
        ArgumentKind::Object
    } else {
        ArgumentKind::Unknown
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use strum::VariantArray;

    #[test]
    fn each_argument_has_its_kind_and_keeps_its_value() {
        let build = "ccache ftn -M 296 -h omp -openmp -I inc -J../m -include c.h -x c t.f90 u.o -lm -o 'a b' $X";
        let call = CompilerCall::all_in(build).remove(0);
        let read = call
            .arguments
            .iter()
            .map(|argument| format!("{:?}({})", argument.kind, argument.value))
            .join(" ");

        let expected = "Flag() Flag() Flag() IncludeFolder(inc) ModuleFolder(../m) ForcedInclude(c.h) Flag() \
                        Source(t.f90) Object(u.o) Library(m) Output(a b) Unknown($X)";
        assert_eq!(read, expected);
        assert!(call.has(FlagRole::Openmp) && !call.has(FlagRole::PreprocessOnly));
        assert_eq!(CompilerCall::edit_all(build, |_| ()), build);
    }

    #[test]
    fn every_role_has_a_valid_pattern_that_does_not_fit_every_flag() {
        assert!(FlagRole::VARIANTS.iter().all(|role| !role.fits("-?")));
    }
}

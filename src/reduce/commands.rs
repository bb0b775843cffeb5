//! Edits a build's commands as its program shrinks.

use crate::{
    model::{Build, BuildCommand, Lang, Word},
    rerun::flags::calls_compiler,
    text::{self, regex},
    toolchain,
};
use itertools::Itertools;

/// Some words of a compiler's command that belong together.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Part {
    role: Role,
    written: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    /// With the wrappers before it.
    Driver,
    Flag,
    Source,
    /// An object or an archive.
    Product,
    Output,
    CompileOnly,
}

fn parts(command: &BuildCommand) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    for word in command.environment.iter().chain(&command.arguments) {
        let value = word.value();
        let takes_value = parts.last().is_some_and(|last| {
            matches!(
                last.written.as_str(),
                "-o" | "-include" | "-Xlinker" | "-mllvm" | "-Xclang"
            )
        });

        let role = match value.as_str() {
            _ if parts.is_empty() => Some(Role::Driver),
            _ if takes_value => None,
            "-o" => Some(Role::Output),
            "-c" | "-S" | "-fsyntax-only" => Some(Role::CompileOnly),
            _ if value.starts_with('-') => Some(Role::Flag),
            _ if Lang::of_file(&value).is_some() => Some(Role::Source),
            _ if regex!(r"^[^/].*\.(?:o|a|so[.\d]*)$").is_match(&value) => Some(Role::Product),
            _ if parts
                .last()
                .is_some_and(|last| matches!(last.role, Role::Driver | Role::Flag)) =>
            {
                None
            }
            _ => Some(Role::Flag),
        };

        match (role, parts.last_mut()) {
            (None, Some(last)) => last.written += &format!(" {}", word.written),
            _ => parts.push(Part {
                role: role.unwrap_or(Role::Driver),
                written: word.written.clone(),
            }),
        }
    }
    parts
}

impl Part {
    fn new(role: Role, written: &str) -> Self {
        Self {
            role,
            written: written.into(),
        }
    }

    /// The file that it names.
    fn path(&self) -> String {
        Word::new(self.written.trim_start_matches("-o "))
            .value()
            .trim_start_matches("./")
            .into()
    }
}

fn has(parts: &[Part], role: Role) -> bool {
    parts.iter().any(|part| part.role == role)
}

fn compiler_calls(build: &str) -> Vec<Vec<Part>> {
    let build = Build::parse(build);
    build
        .commands
        .iter()
        .filter(|command| calls_compiler(command))
        .map(parts)
        .collect()
}

/// A command that `edit` leaves without parts is dropped.
fn edited(build: &str, mut edit: impl FnMut(&mut Vec<Part>)) -> String {
    let mut build = Build::parse(build);
    for command in build
        .commands
        .iter_mut()
        .filter(|command| calls_compiler(command))
    {
        let mut own = parts(command);
        edit(&mut own);
        command.environment.clear();
        command.arguments = own.iter().map(|part| Word::new(&part.written)).collect();
    }

    build.drop_empty_commands();
    build.to_string()
}

/// The files that it compiles, in order.
pub fn sources(build: &str) -> Vec<String> {
    let parts = compiler_calls(build).into_iter().flatten();
    parts
        .filter(|part| part.role == Role::Source)
        .map(|part| part.path())
        .unique()
        .collect()
}

pub fn links(build: &str) -> bool {
    compiler_calls(build)
        .last()
        .is_none_or(|last| !has(last, Role::CompileOnly))
}

/// The flags that might not be needed. Those that choose the target stay, since another
/// installation has other defaults.
pub fn flags(build: &str) -> Vec<String> {
    let parts = compiler_calls(build).into_iter().flatten();
    let flags = parts
        .filter(|part| part.role == Role::Flag)
        .map(|part| part.written)
        .unique();
    let chooses_target = |flag: &String| {
        flag.starts_with("-foffload=")
            || toolchain::target_in(&without_flag(build, flag)) != toolchain::target_in(build)
    };
    flags.filter(|flag| !chooses_target(flag)).collect()
}

pub fn without_flag(build: &str, flag: &str) -> String {
    edited(build, |parts| {
        parts.retain(|part| part.role != Role::Flag || part.written != flag)
    })
}

/// None unless it compiles this file and another.
pub fn without_source(build: &str, name: &str) -> Option<String> {
    let compiled = sources(build);
    if compiled.len() < 2 || !compiled.iter().any(|own| own == name) {
        return None;
    }

    let mut objects = vec![format!("{}.o", text::base_name(name).rsplit_once('.')?.0)];
    let shorter = edited(build, |parts| {
        let count_before = parts.len();
        parts.retain(|part| part.role != Role::Source || part.path() != name);
        if parts.len() < count_before && !has(parts, Role::Source) && has(parts, Role::CompileOnly)
        {
            objects.extend(
                parts
                    .iter()
                    .filter(|part| part.role == Role::Output)
                    .map(Part::path),
            );
            parts.clear();
        }
    });

    let mut shorter = Build::parse(&shorter);
    for command in &mut shorter.commands {
        command
            .arguments
            .retain(|word| !objects.contains(&word.value()));
    }
    Some(shorter.to_string())
}

/// One command in the place of all that compile, archive and link.
pub fn as_one_command(build: &str) -> Option<String> {
    let parsed = Build::parse(build);
    let is_plain = |command: &BuildCommand| {
        calls_compiler(command)
            || command.arguments.first().is_some_and(|first| {
                regex!(r"(?:^|[/-])(?:ar|ranlib|mkdir)$").is_match(&first.written)
            })
    };
    if parsed.commands.len() < 2 || parsed.changes_folder() || !parsed.commands.iter().all(is_plain)
    {
        return None;
    }

    let calls = compiler_calls(build);
    let last = calls.last()?;
    let compiling = calls
        .iter()
        .filter(|call| has(call, Role::Source))
        .flatten();
    let is_own_library = |part: &Part| {
        part.written
            .strip_prefix("-l")
            .is_some_and(|name| build.contains(&format!("lib{name}.")))
    };

    let mut flags: Vec<&Part> = compiling
        .clone()
        .chain(last)
        .filter(|part| part.role == Role::Flag && !is_own_library(part))
        .unique()
        .collect();
    flags.retain(|part| part.written != "-shared" || last.contains(part));
    let libraries = flags
        .extract_if(.., |part| part.written.starts_with("-l"))
        .collect_vec();

    let sources = compiling
        .filter(|part| part.role == Role::Source)
        .unique()
        .collect_vec();
    let ending = last.iter().filter(|part| {
        part.role == Role::CompileOnly
            || (part.role == Role::Output && !has(last, Role::CompileOnly))
    });
    let parts = itertools::chain!(&last[..1], flags, sources, ending, libraries);
    Some(parts.map(|part| &part.written).join(" "))
}

/// None unless it is one command.
pub fn with_one_source(build: &str, name: &str) -> Option<String> {
    let one_source = edited(build, |parts| {
        let first = parts
            .iter()
            .position(|part| part.role == Role::Source)
            .unwrap_or(parts.len());
        parts.retain(|part| part.role != Role::Source);
        parts.insert(first, Part::new(Role::Source, &text::quote(name)));
    });
    (compiler_calls(build).len() == 1).then_some(one_source)
}

/// None unless it is one command that links.
pub fn without_linking(build: &str) -> Option<String> {
    let compile_only = edited(build, |parts| {
        parts.retain(|part| part.role != Role::Output);
        let first = parts
            .iter()
            .position(|part| part.role == Role::Source)
            .unwrap_or(parts.len());
        parts.insert(first, Part::new(Role::CompileOnly, "-c"));
    });
    (links(build) && compiler_calls(build).len() == 1).then_some(compile_only)
}

/// Only the front ends run, with these flags too. None if it compiles nothing.
pub fn front_end(build: &str, flags: &str) -> Option<String> {
    let mut checks = Build::parse(&edited(build, |parts| {
        parts.retain(|part| matches!(part.role, Role::Driver | Role::Flag | Role::Source));
        if has(parts, Role::Source) {
            parts.push(Part::new(
                Role::Flag,
                format!("-fsyntax-only {flags}").trim_end(),
            ));
        } else {
            parts.clear();
        }
    }));

    for command in &mut checks.commands {
        if !calls_compiler(command)
            && command
                .arguments
                .first()
                .is_some_and(|first| first.written != "mkdir")
        {
            command.arguments.clear();
        }
    }
    checks.drop_empty_commands();
    (!sources(build).is_empty()).then(|| checks.to_string())
}

/// The front end of another compiler, with the flags that all compilers share.
pub fn other_front_end(build: &str, driver: &str) -> Option<String> {
    let is_shared =
        regex!(r"^-(?:[DUI]|std=|fopenmp$|fopenacc$|fsyntax-only|ffree-form|ffixed-form)");
    Some(edited(&front_end(build, "")?, |parts| {
        parts.retain(|part| part.role != Role::Flag || is_shared.is_match(&part.written));
        parts[0].written = driver.into();
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROJECT: &str = "gcc -Iinc -O2 -c a.c -o a.o &&\ngcc -Iinc -O2 -c b.c -o b.o &&\nar rcs libk.a a.o b.o &&\ngcc -O2 -fopenmp m.c -o app -L. -lk -lm";

    #[test]
    fn a_project_becomes_one_command() {
        assert_eq!(
            as_one_command(PROJECT).unwrap(),
            "gcc -Iinc -O2 -fopenmp -L. a.c b.c m.c -o app -lm"
        );
        assert_eq!(as_one_command("./configure && make"), None);
    }

    #[test]
    fn a_source_takes_its_command_and_its_object_with_it() {
        let expected = "gcc -Iinc -O2 -c b.c -o b.o &&\nar rcs libk.a b.o &&\ngcc -O2 -fopenmp m.c -o app -L. -lk -lm";
        assert_eq!(without_source(PROJECT, "a.c").unwrap(), expected);
        assert_eq!(without_source("gcc a.c", "a.c"), None);
    }

    #[test]
    fn the_front_end_check_neither_archives_nor_links() {
        let build = "gcc -c a.c -o a.o && ar rcs libk.a a.o && gcc libk.a -o app";
        assert_eq!(
            front_end(build, "-Wall").unwrap(),
            "gcc a.c -fsyntax-only -Wall"
        );
    }

    #[test]
    fn a_flag_goes_with_its_value_and_the_target_stays() {
        let build = "gcc -I inc -fopenmp -foffload=nvptx-none a.c -o a";
        assert_eq!(flags(build), ["-I inc", "-fopenmp"]);
        assert_eq!(
            without_flag(build, "-I inc"),
            "gcc -fopenmp -foffload=nvptx-none a.c -o a"
        );
    }
}

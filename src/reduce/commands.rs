//! Edits a build's commands as its program shrinks.

use crate::{
    model::{Build, Lang, Model, Word},
    text,
    toolchain::{self, Argument, ArgumentKind, Compiler, CompilerCall, FlagEdit, FlagRole},
};
use itertools::Itertools;

/// The files that it compiles, in order.
pub fn sources(build: &str) -> Vec<String> {
    let calls = CompilerCall::all_in(build);
    let paths = calls
        .iter()
        .flat_map(|call| call.paths(ArgumentKind::Source));
    paths.unique().map(Into::into).collect()
}

pub fn links(build: &str) -> bool {
    CompilerCall::all_in(build)
        .last()
        .is_none_or(|last| !last.has(FlagRole::CompileOnly))
}

/// The flags that might not be needed. Those that choose the target stay, since another
/// installation has other defaults.
pub fn flags(build: &str) -> Vec<Argument> {
    let chooses_target = |flag: &Argument| {
        flag.is(FlagRole::ChoosesTarget)
            || toolchain::target_in(&without_flag(build, flag)) != toolchain::target_in(build)
    };

    let arguments = CompilerCall::all_in(build)
        .into_iter()
        .flat_map(|call| call.arguments);
    let options = arguments
        .filter(Argument::is_option)
        .unique_by(|flag| flag.text.clone());
    options.filter(|flag| !chooses_target(flag)).collect()
}

pub fn without_flag(build: &str, flag: &Argument) -> String {
    FlagEdit::Remove(flag.text.clone())
        .apply(build)
        .unwrap_or(build.into())
}

/// None unless it compiles this file and another.
pub fn without_source(build: &str, name: &str) -> Option<String> {
    let compiled = sources(build);
    if compiled.len() < 2 || !compiled.iter().any(|source| source == name) {
        return None;
    }

    let mut objects = vec![format!("{}.o", text::base_name(name).rsplit_once('.')?.0)];
    let shorter = CompilerCall::edit_all(build, |call| {
        let has_compiled = call.compiles();
        call.arguments.retain(|argument| {
            argument.kind != ArgumentKind::Source || argument.value.trim_start_matches("./") != name
        });
        if has_compiled && !call.compiles() && call.has(FlagRole::CompileOnly) {
            objects.extend(call.paths(ArgumentKind::Output).map(Into::into));
            call.arguments.clear();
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

    if parsed.commands.len() < 2
        || parsed.changes_folder()
        || !parsed.commands.iter().all(toolchain::is_plain_step)
    {
        return None;
    }

    let calls = CompilerCall::all_in(build);
    let last = calls.last()?;
    let compiling = calls
        .iter()
        .filter(|call| call.compiles())
        .flat_map(|call| &call.arguments);
    let all = compiling
        .chain(&last.arguments)
        .unique_by(|argument| &argument.text)
        .collect_vec();

    let is_of_last = |argument: &Argument| {
        last.arguments
            .iter()
            .any(|other| other.text == argument.text)
    };
    let place_of = |argument: &Argument| match argument.kind {
        ArgumentKind::Object => None,
        ArgumentKind::Library if build.contains(&format!("lib{}.", argument.value)) => None,
        ArgumentKind::Library => Some(3),
        ArgumentKind::Source => Some(1),
        ArgumentKind::Output => {
            (is_of_last(argument) && !last.has(FlagRole::CompileOnly)).then_some(2)
        }
        _ if argument.is(FlagRole::CompileOnly) || argument.text == "-shared" => {
            is_of_last(argument).then_some(2)
        }
        _ => Some(0),
    };

    let mut call = last.clone();
    let kept = all
        .into_iter()
        .filter(|argument| place_of(argument).is_some());
    call.arguments = kept
        .sorted_by_key(|argument| place_of(argument))
        .cloned()
        .collect();
    Some(call.words().iter().map(|word| &word.written).join(" "))
}

/// None unless it is one command.
pub fn with_one_source(build: &str, name: &str) -> Option<String> {
    let one_source = CompilerCall::edit_all(build, |call| {
        let first = first_source(call);
        call.arguments
            .retain(|argument| argument.kind != ArgumentKind::Source);
        call.arguments
            .splice(first..first, Argument::parse(&text::quote(name)));
    });
    (CompilerCall::all_in(build).len() == 1).then_some(one_source)
}

/// None unless it is one command that links.
pub fn without_linking(build: &str) -> Option<String> {
    let compile_only = CompilerCall::edit_all(build, |call| {
        call.arguments
            .retain(|argument| argument.kind != ArgumentKind::Output);
        let first = first_source(call);
        call.arguments.splice(first..first, Argument::parse("-c"));
    });
    (links(build) && CompilerCall::all_in(build).len() == 1).then_some(compile_only)
}

fn first_source(call: &CompilerCall) -> usize {
    let position = call
        .arguments
        .iter()
        .position(|argument| argument.kind == ArgumentKind::Source);
    position.unwrap_or(call.arguments.len())
}

/// Only the compiler's front end runs, with these flags too. None if the build compiles nothing.
pub fn front_end(build: &str, compiler: &Compiler, flags: &str) -> Option<String> {
    let only_front_end = compiler.validity.front_end.as_deref().unwrap_or("-c");
    let mut checks = Build::parse(&CompilerCall::edit_all(build, |call| {
        call.arguments.retain(|argument| {
            argument.is_option()
                || matches!(argument.kind, ArgumentKind::Source | ArgumentKind::Unknown)
        });
        call.add(&format!("{only_front_end} {flags}"));
        if !call.compiles() {
            call.arguments.clear();
        }
    }));

    for command in &mut checks.commands {
        let makes_folder = command
            .arguments
            .first()
            .is_some_and(|first| first.written == "mkdir");
        if CompilerCall::of(command).is_none() && !makes_folder {
            command.arguments.clear();
        }
    }
    checks.drop_empty_commands();
    (!sources(build).is_empty()).then(|| checks.to_string())
}

/// The front end of another compiler, with the flags that it can be given.
pub fn other_front_end(build: &str, driver: &str, lang: Lang) -> Option<String> {
    let other = toolchain::front_end_of(&toolchain::compiler_of_driver(driver), lang);
    let ported = CompilerCall::edit_all(build, |call| {
        let models = [Model::Openmp, Model::Openacc]
            .into_iter()
            .filter(|&model| call.has(FlagRole::of_model(model)));
        let model_flags = models
            .filter_map(|model| other.site.flags.get(&model.to_string()))
            .join(" ");

        call.port_to(other);
        call.add(&model_flags);
        call.driver.written = Word::quoted(driver).written;
    });
    front_end(&ported, other, "")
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
            front_end(build, toolchain::fallback_compiler(), "-Wall").unwrap(),
            "gcc a.c -fsyntax-only -Wall"
        );
    }

    #[test]
    fn a_flag_goes_with_its_value_and_the_target_stays() {
        let build = "gcc -I inc -fopenmp -foffload=nvptx-none a.c -o a";
        let flags = flags(build);
        assert_eq!(
            flags.iter().map(Argument::written).collect_vec(),
            ["-I inc", "-fopenmp"]
        );
        assert_eq!(
            without_flag(build, &flags[0]),
            "gcc -fopenmp -foffload=nvptx-none a.c -o a"
        );
    }
}

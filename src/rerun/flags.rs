//! Changes the flags of a build. Only its compiler's commands are touched.

use crate::{
    model::{Build, BuildCommand, Word},
    text::regex,
    toolchain,
};
use anyhow::{Result, ensure};

/// The build at `-O0`.
pub fn without_optimisation(build: &str) -> Result<String> {
    let level = regex!(r#"^(?<before>\w+=["']?)?-(?:O(?:\d|[sgz]|fast)?|fast)(?<after>["']?)$"#);

    let mut build = Build::parse(build);
    let mut has_changed = false;
    build.edit_commands(&mut |command| {
        // To `make` or `wget`, a plain `-O` means something else.
        let takes_flags = calls_compiler(command) || is_flag_list(command);
        let mut has_level = false;
        for word in command.environment.iter_mut().chain(&mut command.arguments) {
            if (takes_flags || word.variable().is_some()) && level.is_match(&word.written) {
                word.written = level.replace(&word.written, "${before}-O0${after}").into();
                has_level = true;
            }
        }

        if !has_level && calls_compiler(command) {
            command.arguments.push(Word::new("-O0"));
            has_level = true;
        }
        has_changed |= has_level;
    });

    ensure!(
        has_changed,
        "the build names no compiler that -O0 could be given to"
    );
    Ok(build.to_string())
}

/// The build with offloading off. `host_flag` is for a compiler that offloads unless told not to.
pub fn without_offloading(build: &str, host_flag: Option<&str>) -> Result<String> {
    let mut edited = Build::parse(build);
    let mut names_compiler = false;
    edited.edit_commands(&mut |command| {
        remove_offload_flags(command);
        if calls_compiler(command) {
            names_compiler = true;
            command.arguments.extend(host_flag.map(Word::new));
        }
    });

    let edited = edited.to_string();
    ensure!(
        names_compiler || edited != build,
        "the build names no compiler whose offloading could be turned off"
    );
    Ok(edited)
}

/// The build with more flags for each call of a compiler.
pub fn with_added(build: &str, flags: &str) -> Result<String> {
    let mut edited = Build::parse(build);
    let mut names_compiler = false;
    edited.edit_commands(&mut |command| {
        if calls_compiler(command) {
            names_compiler = true;
            command
                .arguments
                .extend(flags.split_whitespace().map(Word::new));
        }
    });

    ensure!(
        names_compiler,
        "the build names no compiler that {flags} could be given to"
    );
    Ok(edited.to_string())
}

/// The build without the flags that make a compiler heed directives.
pub fn without_directives(build: &str) -> String {
    let heeds_directives = regex!(r"^-f(?:openmp|openacc)(?:$|[=-])");

    let mut edited = Build::parse(build);
    edited.edit_commands(&mut |command| {
        command
            .arguments
            .retain(|word| !heeds_directives.is_match(&word.written));
    });
    edited.to_string()
}

/// A driver may follow a wrapper such as `timeout 60` or `ccache`, or be in a variable. One that we
/// do not know gives itself away by taking the source and flags.
pub fn calls_compiler(command: &BuildCommand) -> bool {
    let words: Vec<String> = command.arguments.iter().map(Word::value).collect();
    let Some((program, arguments)) = words.split_first() else {
        return false;
    };

    let is_driver = |word: &String| {
        toolchain::is_driver(word) || regex!(r"^\$\{?(?:CC|CXX|FC|F90)\b").is_match(word)
    };
    let is_wrapper =
        regex!(r"(?:^|/)(?:env|time|timeout|nice|s?ccache|srun|command|exec)$").is_match(program);
    if is_driver(program) || (is_wrapper && arguments.iter().any(is_driver)) {
        return !arguments.is_empty();
    }

    let has_source = arguments.iter().any(|word| word == "{source}");
    let has_output = arguments.iter().any(|word| word == "-o");
    has_source
        && has_output
        && !regex!(r"(?:^|/)(?:make|sort|[a-z]*sh|cpp|fypp)$").is_match(program)
}

/// Such as the inside of `CFLAGS="-g -O2"`.
fn is_flag_list(command: &BuildCommand) -> bool {
    command
        .arguments
        .first()
        .is_some_and(|word| word.written.starts_with('-'))
}

/// Every vendor's flags are looked for, since a wrapper may stand for any compiler.
fn remove_offload_flags(command: &mut BuildCommand) {
    let words = &mut command.arguments;
    for offload in toolchain::vendors().iter().map(|vendor| &vendor.offload) {
        for (first, second) in &offload.flag_pairs {
            let is_pair =
                |[a, b]: &[Word; 2]| a.written.starts_with(first) && b.written.starts_with(second);
            while let Some(position) = words.array_windows().position(is_pair) {
                words.drain(position..position + 2);
            }
        }

        words.retain(|word| {
            !offload
                .flags
                .iter()
                .any(|flag| word.written.starts_with(flag))
        });

        for (start, host_flag) in &offload.host_flags {
            for word in words
                .iter_mut()
                .filter(|word| word.written.starts_with(start))
            {
                word.written.replace_range(..start.len(), host_flag);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn o0_goes_to_every_compiler_and_to_nothing_else() {
        let check =
            |build, expected: &str| assert_eq!(without_optimisation(build).unwrap(), expected);

        check(
            "gcc t.c -o t && chmod +x t",
            "gcc t.c -o t -O0 && chmod +x t",
        );
        check(
            "ftn -O3 -c m.f90; ftn t.f90 m.o",
            "ftn -O0 -c m.f90; ftn t.f90 m.o -O0",
        );
        check(
            "wget -O t.c URL && $CC t.c | tee log",
            "wget -O t.c URL && $CC t.c -O0 | tee log",
        );
        check(
            "timeout 9 ccache /opt/bin/clang-19 t.c",
            "timeout 9 ccache /opt/bin/clang-19 t.c -O0",
        );
        check(
            "acme {source} -o t; strip t",
            "acme {source} -o t -O0; strip t",
        );
        check(
            "make -O CFLAGS='-g -O2' FFLAGS=-O3",
            "make -O CFLAGS='-g -O0' FFLAGS=-O0",
        );

        assert!(without_optimisation("make all").is_err());
    }

    #[test]
    fn offloading_is_turned_off_for_every_vendor() {
        let check =
            |build, expected: &str| assert_eq!(without_offloading(build, None).unwrap(), expected);

        check(
            "gcc -foffload=nvptx-none -foffload-options='-O3 -lm' t.c",
            "gcc t.c",
        );
        check(
            "clang -fopenmp-targets=amdgcn -Xopenmp-target=amdgcn -march=gfx90a t.c",
            "clang t.c",
        );
        check(
            "nvc -mp=gpu,align -gpu=cc90 t.c",
            "nvc -mp=multicore,align t.c",
        );
        check(
            "cd a && amdflang --offload-arch=gfx942 t.f90",
            "cd a && amdflang t.f90",
        );

        let with_flag = without_offloading("gcc t.c && cp a.out t", Some("-foffload=disable"));
        assert_eq!(
            with_flag.unwrap(),
            "gcc t.c -foffload=disable && cp a.out t"
        );
        assert!(without_offloading("make all", Some("-foffload=disable")).is_err());
    }
}

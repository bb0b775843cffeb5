//! Changes to the flags of a build. Only its compiler's commands are touched.

use super::{Argument, CompilerCall, FlagRole, vendors};
use crate::model::Build;
use anyhow::{Result, ensure};
use regex::regex;

/// One change to every call of a compiler in a build.
#[derive(Clone, Debug, PartialEq)]
pub enum FlagEdit {
    /// These flags come at the end. They are shell text.
    Add(String),
    /// The flag whose `Argument::text` this is goes, with its value.
    Remove(String),
    /// All the flags with this role go.
    RemoveAll(FlagRole),
    Unoptimised,
    /// Some compilers offload all the same, until they also get their `host_flag`.
    WithoutOffloading,
    WithoutDirectives,
}

impl FlagEdit {
    /// It fails if the build has nothing that the change could be made to.
    pub fn apply(&self, build: &str) -> Result<String> {
        let mut names_compiler = false;
        let mut edited = CompilerCall::edit_all(build, |call| {
            names_compiler = true;
            self.edit_arguments(&mut call.arguments);

            match self {
                Self::Add(flags) => call.add(flags),
                Self::Unoptimised if !call.has(FlagRole::Optimisation) => call.add("-O0"),
                _ => {}
            }
        });

        edited = self.edit_variables(&edited);
        ensure!(
            names_compiler || edited != build,
            "the build names no compiler whose flags could be changed"
        );
        Ok(edited)
    }

    /// Makes the change to the flags that a build hands on, as in `make CFLAGS="-g -O2" FFLAGS=-O3`.
    fn edit_variables(&self, build: &str) -> String {
        let mut build = Build::parse(build);
        build.edit_commands(&mut |command| {
            // The inside of quotes comes here as a command of its own.
            if command
                .arguments
                .first()
                .is_some_and(|word| word.written.starts_with('-'))
            {
                let mut arguments = Argument::list(&command.arguments);
                self.edit_arguments(&mut arguments);
                command.arguments = arguments
                    .into_iter()
                    .flat_map(|argument| argument.words)
                    .collect();
            }

            for word in command.environment.iter_mut().chain(&mut command.arguments) {
                if let Some(found) =
                    regex!(r#"^(\w+=["']?)(-[^\s"']+)(["']?)$"#).captures(&word.written)
                {
                    let mut arguments = Argument::parse(&found[2]);
                    self.edit_arguments(&mut arguments);
                    let flag = arguments.first().map(Argument::written).unwrap_or_default();
                    word.written = format!("{}{flag}{}", &found[1], &found[3]);
                }
            }
        });
        build.to_string()
    }

    fn edit_arguments(&self, arguments: &mut Vec<Argument>) {
        match self {
            Self::Add(_) => {}
            Self::Remove(text) => arguments.retain(|argument| argument.text != *text),
            Self::RemoveAll(role) => arguments.retain(|argument| !argument.is(*role)),
            Self::WithoutDirectives => arguments.retain(|argument| !argument.is_about_directives()),
            Self::Unoptimised => {
                for level in arguments
                    .iter_mut()
                    .filter(|argument| argument.is(FlagRole::Optimisation))
                {
                    *level = Argument::parse("-O0").remove(0);
                }
            }
            Self::WithoutOffloading => {
                arguments.retain(|argument| !argument.is(FlagRole::Offload));
                for argument in arguments {
                    use_host_form(argument);
                }
            }
        }
    }
}

/// Some flags turn directives on and choose the device at once.
fn use_host_form(argument: &mut Argument) {
    for (start, for_host) in vendors().iter().flat_map(|vendor| &vendor.host_flags) {
        if let Some(rest) = argument.text.strip_prefix(start) {
            *argument = Argument::parse(&format!("{for_host}{rest}")).remove(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn o0_goes_to_every_compiler_and_to_nothing_else() {
        let check = |build, expected: &str| {
            assert_eq!(FlagEdit::Unoptimised.apply(build).unwrap(), expected)
        };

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

        assert!(FlagEdit::Unoptimised.apply("make all").is_err());
    }

    #[test]
    fn offloading_is_turned_off_for_every_vendor() {
        let check = |build, expected: &str| {
            assert_eq!(FlagEdit::WithoutOffloading.apply(build).unwrap(), expected)
        };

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
        check(
            "gcc '-foffload-options=nvptx-none=-misa=sm_80 -lm' t.c",
            "gcc t.c",
        );
        check("make F='-O2 -foffload=nvptx-none'", "make F='-O2'");

        assert!(FlagEdit::WithoutOffloading.apply("make all").is_err());
    }

    #[test]
    fn directives_are_turned_off_for_every_vendor() {
        let build = "nvc -mp -acc=gpu t.c && ifx -qopenmp t.f90 && ftn -h omp t.f90 && clang -fopenmp-version=51 t.c";
        let expected = "nvc t.c && ifx t.f90 && ftn t.f90 && clang t.c";
        assert_eq!(FlagEdit::WithoutDirectives.apply(build).unwrap(), expected);
    }
}

//! Changes to the flags of a build. Only its compiler's commands are touched.

use super::{Argument, CompilerCall, FlagRole, vendors};
use crate::model::Build;
use anyhow::{Result, ensure};
use regex::regex;

/// One change to every call of a compiler in a build.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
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
                for argument in arguments {
                    if argument.is(FlagRole::Optimisation) {
                        *argument = Argument::parse("-O0").remove(0);
                    }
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
    fn an_edit_reaches_every_vendors_compiler_and_nothing_else() {
        #[derive(serde::Deserialize)]
        struct FlagCase {
            edit: FlagEdit,
            build: String,
            expected: Option<String>,
        }

        for case in crate::testing::cases::<FlagCase>("flag-edits.toml") {
            assert_eq!(case.edit.apply(&case.build).ok(), case.expected);
        }
    }
}

//! What a vendor's file says about mending builds, and about the flags that experiments use.

use super::{Argument, Compiler, CompilerCall, FlagEdit, FlagRole, spelt_for};
use crate::{
    model::{Lang, Run, Toolchain},
    text::{self, OrEmpty},
};
use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;

/// A change of flags that is known to mend one kind of failing build.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuildRemedy {
    /// Patterns for the build's log and for its command. Either may be left out.
    pub message: Option<String>,
    pub build: Option<String>,
    pub add: Option<String>,
    pub remove: Option<String>,
    /// A pattern for the flag of the build that has brought the trouble, if one has.
    pub culprit: Option<String>,
    /// A sentence that says why it helps.
    pub because: String,
    /// The program and its flags are right, and the compiler should not need this.
    #[serde(default)]
    pub is_of_compiler: bool,
}

/// By language, the flags that fill unset variables.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Filling {
    pub zero: IndexMap<Lang, String>,
    pub pattern: IndexMap<Lang, String>,
}

/// A flag that makes the optimiser put up with a mistake of the program.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lenience {
    pub flag: String,
    /// It reads on from "the program may".
    pub allows: String,
}

/// How to build and run a program under a thread sanitizer that understands OpenMP.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RaceSanitizer {
    pub flags: String,
    pub variables: String,
}

impl Compiler {
    /// The remedies that fit a failed build.
    pub fn remedies_for(&self, failure: &Run) -> Vec<BuildRemedy> {
        let log = failure.output();
        let build = failure.commands.build.or_empty();
        let fitting = self
            .remedies
            .iter()
            .filter(|remedy| remedy.fits(&log, build));
        flags_for_link(build)
            .into_iter()
            .chain(fitting.cloned())
            .collect()
    }
}

/// Build systems often give the flags for directives and devices only to the commands that compile.
fn flags_for_link(build: &str) -> Option<BuildRemedy> {
    let calls = CompilerCall::all_in(build);
    let (link, compiles) = calls
        .split_last()
        .filter(|(last, _)| !last.has(FlagRole::CompileOnly))?;

    let mut lacking = Vec::new();
    for role in [FlagRole::Openmp, FlagRole::Openacc, FlagRole::ChoosesTarget] {
        if !link.has(role)
            && let Some(compile) = compiles.iter().find(|compile| compile.has(role))
        {
            let flags = compile.arguments.iter().filter(|flag| flag.is(role));
            lacking.extend(flags.map(Argument::written));
        }
    }
    if lacking.is_empty() {
        return None;
    }

    let flags = lacking.into_iter().unique().join(" ");
    Some(BuildRemedy {
        because: format!(
            "The objects are compiled with {flags}, but the command that links them lacks that."
        ),
        add: Some(flags),
        ..BuildRemedy::default()
    })
}

impl BuildRemedy {
    /// As this release spells them.
    pub fn edits(&self, toolchain: &Toolchain) -> Vec<FlagEdit> {
        let added = self
            .add
            .iter()
            .map(|flags| FlagEdit::Add(spelt_for(toolchain, flags)));
        added
            .chain(self.remove.clone().map(FlagEdit::Remove))
            .collect()
    }

    /// Such as "adding -lm".
    pub fn change(&self, toolchain: &Toolchain) -> String {
        let mut changes = Vec::new();
        if let Some(flags) = &self.add {
            changes.push(format!("adding {}", spelt_for(toolchain, flags)));
        }
        if let Some(flag) = &self.remove {
            changes.push(format!("dropping {flag}"));
        }
        text::list(&changes)
    }

    fn fits(&self, log: &str, build: &str) -> bool {
        let fits = |pattern: &Option<String>, text| {
            pattern
                .as_ref()
                .is_none_or(|pattern| matches(pattern, text))
        };
        fits(&self.message, log) && fits(&self.build, build)
    }

    pub fn is_about(&self, flag: &str) -> bool {
        self.culprit
            .as_ref()
            .is_some_and(|pattern| matches(pattern, flag))
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    Regex::new(pattern)
        .expect("a valid built-in pattern")
        .is_match(text)
}

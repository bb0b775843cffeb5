//! The preprocessed sources that some vendors want with a report.
//!
//! Nobody approves this, so it runs no command from a row. It calls only a known compiler on
//! `PATH` that has the row's release, with flags that we know to be harmless.

use super::Subject;
use crate::{
    exec::node,
    model::{Lang, Outcome, Run},
    source::{Dialect, Source, SourceFile},
    text::{self, OrEmpty},
    toolchain::{self, CompilerCall, Wanted},
};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use regex::regex;
use std::path::Path;

pub fn is_wanted(subject: &Subject) -> bool {
    let Some(compiler) = toolchain::compiler(subject.compiler()) else {
        return false;
    };
    match compiler.preprocessed_source {
        Wanted::Never => false,
        Wanted::WithCrashes => subject.quoted.outcome() == Outcome::Ice,
        Wanted::Always => true,
    }
}

/// Each of the program's source files, preprocessed, under a name that its compiler takes as such.
pub fn sources(subject: &Subject) -> Result<Vec<SourceFile>> {
    let source = subject.source().context("the source is missing")?;
    let run = subject.run();
    let build = run.commands.build.or_empty();

    let folder = tempfile::tempdir()?;
    let driver = installed_driver(run, folder.path())?;
    source.write_into(folder.path())?;

    let mut preprocessed = Vec::new();
    for file in compiled_files(source, source.dialect(run)) {
        let lang = Lang::of_file(&file.name).or(run.program.lang);
        let mut line = format!("{driver} {}", harmless_flags(build));
        if lang == Some(Lang::Fortran) {
            line += " -cpp";
        }

        let bytes = node::output_of(&format!("{line} -E {}", file.name), folder.path());
        preprocessed.push(SourceFile {
            name: preprocessed_name(file, source, lang),
            bytes: bytes.with_context(|| format!("{driver} could not preprocess it"))?,
        });
    }
    Ok(preprocessed)
}

fn installed_driver(run: &Run, folder: &Path) -> Result<String> {
    let calls = CompilerCall::all_in(run.commands.build.or_empty());
    let driver = calls
        .iter()
        .map(|call| text::base_name(&call.driver.value()).to_owned())
        .find(|name| is_known_driver(name))
        .context("the build does not call the compiler by its usual name")?;

    let wanted = toolchain::of(&run.platform);
    let banner = node::output_of(&format!("{driver} --version"), folder).unwrap_or_default();
    let banner = String::from_utf8_lossy(&banner);
    let is_installed = toolchain::from_banner(&banner).is_some()
        && toolchain::really_used(&wanted, &banner) == wanted;
    ensure!(is_installed, "{wanted} is not on PATH here");
    Ok(driver)
}

/// Such as `gfortran` or `clang-16`.
fn is_known_driver(name: &str) -> bool {
    let without_release = regex!(r"-[\d.]+$").replace(name, "");
    toolchain::compilers()
        .filter(|compiler| compiler.preprocessed_source != Wanted::Never)
        .flat_map(|compiler| &compiler.drivers)
        .any(|driver| *driver == without_release)
}

/// Without the headers, and the sources that another includes.
fn compiled_files(source: &Source, dialect: Dialect) -> impl Iterator<Item = &SourceFile> {
    let included: Vec<String> = source
        .files()
        .flat_map(|file| file.references(dialect).own_headers())
        .collect();
    let is_compiled = move |file: &&SourceFile| {
        let is_included = included.iter().any(|name| file.name.ends_with(name));
        regex!(r"(?i)\.(?:c|cc|cpp|cxx|f|for|f\d\d)$").is_match(&file.name) && !is_included
    };
    [&source.main]
        .into_iter()
        .chain(source.others.iter().filter(is_compiled))
}

/// As shell text. It is a list of what is allowed, and each word is quoted anew.
fn harmless_flags(build: &str) -> String {
    let harmless = regex!(
        r"(?x)^-(?: [DU]\ ?\w.* | (?:I|isystem|iquote)\ ?[\w./][\w./+\ -]* | O\w* | std=[\w+]+
                  | fopen(?:mp|acc) | fopenmp-version=\d+ | ffree-form | ffixed-form )$"
    );

    let mut arguments = toolchain::arguments_in(build);
    arguments.retain(|argument| harmless.is_match(&argument.text));
    let words = arguments.iter().flat_map(|argument| &argument.words);
    words.map(|word| text::quote(&word.value())).join(" ")
}

/// A Fortran compiler takes a file named `.i` for C. A lower-case extension tells it that the
/// file needs no preprocessing.
fn preprocessed_name(file: &SourceFile, source: &Source, lang: Option<Lang>) -> String {
    let (stem, own_extension) = file.name.rsplit_once('.').unwrap_or((&file.name, "f90"));
    let extension = match lang {
        Some(Lang::Fortran) => own_extension.to_lowercase(),
        Some(Lang::Cxx) => "ii".into(),
        Some(Lang::C) | None => "i".into(),
    };

    if file.name == source.main.name {
        format!("preprocessed.{extension}")
    } else {
        format!("preprocessed-{}.{extension}", stem.replace('/', "-"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn preprocessed_fortran_is_still_named_as_fortran() {
        let source = Source::of_text("t.F90", "");
        let name = preprocessed_name(&source.main, &source, Some(Lang::Fortran));
        assert_eq!(name, "preprocessed.f90");
    }
}

//! The preprocessed sources that some vendors want with a report.
//!
//! Nobody approves this, so it runs no command from a row. It calls only a known compiler on
//! `PATH` that has the row's release, with flags that we know to be harmless.

use super::Subject;
use crate::{
    exec::node,
    model::{Build, Lang, Outcome, Run},
    source::{Source, SourceFile},
    text::{self, OrEmpty, regex},
    toolchain::{self, Wanted},
};
use anyhow::{Context, Result, ensure};
use std::path::Path;

/// Flags whose value may be the next word.
const FLAGS_WITH_VALUE: [&str; 5] = ["-I", "-D", "-U", "-isystem", "-iquote"];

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
    let words: Vec<String> = Build::parse(run.commands.build.or_empty())
        .arguments()
        .collect();

    let folder = tempfile::tempdir()?;
    let driver = installed_driver(run, &words, folder.path())?;
    source.write_into(folder.path())?;

    let mut preprocessed = Vec::new();
    for file in compiled_files(source) {
        let lang = Lang::of_file(&file.name).or(run.program.lang);
        let mut arguments = harmless_flags(&words);
        if lang == Some(Lang::Fortran) {
            arguments.push("-cpp");
        }
        arguments.extend(["-E", &file.name]);

        preprocessed.push(SourceFile {
            name: preprocessed_name(file, source, lang),
            bytes: output_of(driver, &arguments, folder.path())?,
        });
    }
    Ok(preprocessed)
}

fn installed_driver<'w>(run: &Run, words: &'w [String], folder: &Path) -> Result<&'w str> {
    let driver = words
        .iter()
        .map(|word| text::base_name(word))
        .find(|name| is_known_driver(name))
        .context("the build does not call the compiler by its usual name")?;

    let wanted = toolchain::of(&run.platform);
    let banner = output_of(driver, &["--version"], folder).unwrap_or_default();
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
fn compiled_files(source: &Source) -> impl Iterator<Item = &SourceFile> {
    let included: Vec<String> = source
        .files()
        .flat_map(|file| crate::source::included_files(&file.text()))
        .collect();
    let is_compiled = move |file: &&SourceFile| {
        let is_included = included.iter().any(|name| file.name.ends_with(name));
        regex!(r"(?i)\.(?:c|cc|cpp|cxx|f|for|f\d\d)$").is_match(&file.name) && !is_included
    };
    [&source.main]
        .into_iter()
        .chain(source.others.iter().filter(is_compiled))
}

fn harmless_flags(words: &[String]) -> Vec<&str> {
    let harmless = regex!(
        r"(?x)^-(?: [DU]\w.* | I[\w./][\w./+-]* | O\w* | std=[\w+]+
                  | fopen(?:mp|acc) | fopenmp-version=\d+ | ffree-form | ffixed-form )$"
    );

    let mut flags = Vec::new();
    for (position, word) in words.iter().enumerate() {
        if harmless.is_match(word) {
            flags.push(word.as_str());
        } else if FLAGS_WITH_VALUE.contains(&word.as_str())
            && let Some(value) = words.get(position + 1)
            && !value.starts_with(['-', '@'])
        {
            flags.extend([word.as_str(), value]);
        }
    }
    flags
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

fn output_of(driver: &str, arguments: &[&str], folder: &Path) -> Result<Vec<u8>> {
    let output = node::limited_command(driver)
        .args(arguments)
        .current_dir(folder)
        .output()?;
    ensure!(output.status.success(), "{driver} could not preprocess it");
    Ok(output.stdout)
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

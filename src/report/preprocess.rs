//! The preprocessed source that some vendors want with a compiler crash.
//!
//! Nobody approves this, so it runs no command from a row. It calls only a known compiler on
//! `PATH` that has the row's release, with flags that we know to be harmless.

use super::Subject;
use crate::{
    exec::node,
    model::{Lang, Outcome, Run},
    source::Source,
    text::{self, OrEmpty, regex},
    toolchain,
};
use anyhow::{Context, Result, ensure};
use std::path::Path;

pub fn if_wanted(subject: &Subject) -> Option<Result<String>> {
    let compiler = toolchain::compiler(subject.compiler())?;
    if subject.quoted.outcome() != Outcome::Ice || !compiler.wants_preprocessed_source {
        return None;
    }

    Some(preprocess(subject.run(), subject.source()?))
}

fn preprocess(run: &Run, source: &Source) -> Result<String> {
    let words = shlex::split(run.commands.build.or_empty()).unwrap_or_default();
    let driver = words
        .iter()
        .map(|word| text::base_name(word))
        .find(|name| is_known_driver(name))
        .context("the build calls neither GCC nor Clang")?;

    let folder = tempfile::tempdir()?;
    let wanted = toolchain::of(&run.platform);
    let banner = output_of(driver, &["--version"], folder.path()).unwrap_or_default();
    let is_installed = toolchain::from_banner(&banner).is_some()
        && toolchain::really_used(&wanted, &banner) == wanted;
    ensure!(is_installed, "{wanted} is not on PATH here");

    let harmless = regex!(
        r"^-(?:[DU]\w.*|I[\w.][\w./-]*|O\w*|std=[\w+]+|fopen(?:mp|acc)|fopenmp-version=\d+)$"
    );
    let mut arguments: Vec<&str> = words.iter().map(String::as_str).collect();
    arguments.retain(|flag| harmless.is_match(flag));
    if run.program.lang == Some(Lang::Fortran) {
        arguments.push("-cpp");
    }
    arguments.extend(["-E", &source.main.name]);

    source.write_into(folder.path())?;
    output_of(driver, &arguments, folder.path())
}

/// Such as `gfortran` or `clang-16`.
fn is_known_driver(name: &str) -> bool {
    let without_release = regex!(r"-[\d.]+$").replace(name, "");
    toolchain::compilers()
        .filter(|compiler| compiler.wants_preprocessed_source)
        .flat_map(|compiler| &compiler.drivers)
        .any(|driver| *driver == without_release)
}

fn output_of(driver: &str, arguments: &[&str], folder: &Path) -> Result<String> {
    let output = node::limited_command(driver)
        .args(arguments)
        .current_dir(folder)
        .output()?;
    ensure!(output.status.success(), "{driver} could not preprocess it");
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

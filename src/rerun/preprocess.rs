//! The preprocessed source that GCC and LLVM want with a compiler crash.

use super::probe;
use crate::{
    model::{Lang, Run},
    text::regex,
    workspace::Source,
};
use anyhow::{Context, Result, ensure};
use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

/// It runs no command from a row: only a compiler on `PATH` that has the row's release, with flags that we know to be harmless.
pub fn preprocess(run: &Run, source: &Source) -> Result<String> {
    let words = shlex::split(&run.build).unwrap_or_default();
    let known = regex!(r"^(?:gcc|g\+\+|gfortran|clang|clang\+\+|flang|flang-new)(?:-[\d.]+)?$");
    let driver = words
        .iter()
        .filter_map(|word| word.rsplit('/').next())
        .find(|name| known.is_match(name))
        .context("the build calls neither GCC nor Clang")?;
    let folder = tempfile::tempdir()?;
    let banner = output(driver, &["--version"], folder.path())
        .ok()
        .filter(|banner| probe::toolchain_of(banner).is_some());
    ensure!(
        banner.is_some_and(
            |banner| probe::real_toolchain(&run.toolchain(), &banner) == run.toolchain()
        ),
        "{} is not on PATH here",
        run.toolchain()
    );
    for (name, bytes) in source.all_files() {
        fs::create_dir_all(folder.path().join(name).with_file_name(""))?;
        fs::write(folder.path().join(name), bytes)?;
    }
    let harmless = regex!(
        r"^-(?:[DU]\w.*|I[\w.][\w./-]*|O\w*|std=[\w+]+|fopen(?:mp|acc)|fopenmp-version=\d+)$"
    );
    let flags = words
        .iter()
        .map(String::as_str)
        .filter(|flag| harmless.is_match(flag));
    let fortran = (run.lang == Some(Lang::Fortran)).then_some("-cpp");
    output(
        driver,
        &flags
            .chain(fortran)
            .chain(["-E", &source.name])
            .collect::<Vec<_>>(),
        folder.path(),
    )
}

fn output(program: &str, arguments: &[&str], folder: &Path) -> Result<String> {
    let done = Command::new("timeout")
        .args(["20", program])
        .args(arguments)
        .current_dir(folder)
        .stdin(Stdio::null())
        .output()?;
    ensure!(done.status.success(), "{program} could not preprocess it");
    Ok(String::from_utf8_lossy(&done.stdout).into())
}

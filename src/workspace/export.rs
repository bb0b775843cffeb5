//! Writes a bundle, with the preprocessed source where a compiler crash calls for it.

use crate::{
    model::Outcome,
    report::{Draft, write_bundle},
    rerun,
};
use anyhow::Result;
use std::path::Path;

/// Returns the files' names, and why the preprocessed source is missing if it is.
pub fn save(
    draft: &Draft,
    folder: &Path,
    overwrite: bool,
) -> Result<(Vec<String>, Option<String>)> {
    let (subject, pick) = (&draft.subject, &draft.subject.witness.pick);
    let is_wanted = pick.outcome == Outcome::Ice
        && ["GCC", "Clang", "Flang"].contains(&pick.toolchain.compiler.as_str());
    let preprocessed = subject
        .source()
        .filter(|_| is_wanted)
        .map(|source| rerun::preprocess(subject.run(), source))
        .transpose();
    let remark = preprocessed
        .as_ref()
        .err()
        .map(|error| format!("no preprocessed source: {error}"));
    Ok((
        write_bundle(draft, preprocessed.ok().flatten(), folder, overwrite)?,
        remark,
    ))
}

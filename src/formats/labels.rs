//! The user's names for the GPU and release of results that give none.

use crate::model::{Run, UNKNOWN};
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Label {
    /// A file, or a folder and all below it.
    pub path: PathBuf,
    /// Only runs of this compiler, or on this system, in a report that mixes them.
    only_compiler: Option<String>,
    only_system: Option<String>,
    compiler: Option<String>,
    version: Option<String>,
    gpu: Option<String>,
    mode: Option<String>,
}

/// The labels that cover a file, the most specific first.
pub fn for_file(labels: &[Label], file: &Path) -> Vec<Label> {
    if labels.is_empty() {
        return Vec::new();
    }
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let file = real(file);
    let mut covering: Vec<_> = labels
        .iter()
        .filter(|label| file.starts_with(real(&label.path)))
        .cloned()
        .collect();
    covering.sort_by_key(|label| std::cmp::Reverse(real(&label.path).components().count()));
    covering
}

impl Label {
    /// Fills in what is missing. It never overrules a GPU or release that the results name.
    pub fn apply(&self, run: &mut Run) {
        let fits = |wanted: &Option<String>, actual: &str| {
            wanted
                .as_ref()
                .is_none_or(|wanted| wanted.eq_ignore_ascii_case(actual))
        };
        if !fits(&self.only_compiler, &run.compiler) || !fits(&self.only_system, &run.node) {
            return;
        }
        let missing = |label: &str| label.is_empty() || label == UNKNOWN;
        if let Some(gpu) = self.gpu.as_ref().filter(|_| missing(&run.gpu)) {
            (run.gpu, run.mode) = (gpu.clone(), self.mode.clone().unwrap_or_default());
        }
        // Cray's `cc` and `ftn` wrap whichever compiler is loaded.
        if let Some(compiler) = self
            .compiler
            .as_ref()
            .filter(|_| ["cc", "CC", "ftn", UNKNOWN].contains(&run.compiler.as_str()))
        {
            run.compiler.clone_from(compiler);
        }
        if let Some(version) = self.version.as_ref().filter(|_| missing(&run.version)) {
            run.version.clone_from(version);
        }
    }
}

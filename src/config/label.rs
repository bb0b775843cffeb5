//! The user's names for the compiler, release and GPU of results that give none.

use crate::{
    model::{Platform, UNKNOWN},
    text::OrEmpty,
    toolchain,
    watch::real_path,
};
use serde::Deserialize;
use std::{
    cmp::Reverse,
    path::{Path, PathBuf},
};

/// One `[[label]]` of the settings.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Label {
    /// A file, or a folder and all below it.
    pub path: PathBuf,
    /// Only the runs of this compiler, in a report that mixes several.
    only_compiler: Option<String>,
    /// Only the runs on this system, in a report that mixes several.
    only_system: Option<String>,
    compiler: Option<String>,
    version: Option<String>,
    gpu: Option<String>,
    mode: Option<String>,
}

/// The compiler, release and GPU that the command line gives for results that name none.
#[derive(Clone, Debug, Default)]
pub struct GivenLabels {
    pub compiler: Option<String>,
    pub release: Option<String>,
    pub gpu: Option<String>,
}

impl GivenLabels {
    /// A baseline is taken to have the same compiler and GPU, but not the same release.
    pub fn for_paths(&self, paths: &[PathBuf], baseline: Option<&Path>) -> Vec<Label> {
        if self.compiler.is_none() && self.release.is_none() && self.gpu.is_none() {
            return Vec::new();
        }

        let label = |path: &Path, version: &Option<String>| Label {
            path: path.into(),
            compiler: self.compiler.clone(),
            version: version.clone(),
            gpu: self.gpu.clone(),
            ..Label::default()
        };
        let mut labels: Vec<Label> = paths
            .iter()
            .map(|path| label(path, &self.release))
            .collect();
        labels.extend(baseline.map(|path| label(path, &None)));
        labels
    }
}

impl Label {
    /// Fills in what is missing. It never overrules a GPU or release that the results name.
    pub fn apply(&self, platform: &mut Platform) {
        if !allows(&self.only_compiler, &platform.compiler)
            || !allows(&self.only_system, platform.node.or_empty())
        {
            return;
        }

        if self.gpu.is_some() && is_missing(&platform.gpu) {
            platform.gpu.clone_from(&self.gpu);
            platform.mode.clone_from(&self.mode);
        }
        if let Some(compiler) = &self.compiler
            && (platform.compiler == UNKNOWN || toolchain::is_wrapper(&platform.compiler))
        {
            platform.compiler.clone_from(compiler);
        }
        if self.version.is_some() && is_missing(&platform.version) {
            platform.version.clone_from(&self.version);
        }
    }
}

/// The labels that cover a file, the most specific first.
pub fn labels_for_file(labels: &[Label], file: &Path) -> Vec<Label> {
    if labels.is_empty() {
        return Vec::new();
    }

    let file = real_path(file);
    let mut covering = labels.to_vec();
    covering.retain(|label| file.starts_with(real_path(&label.path)));
    covering.sort_by_key(|label| Reverse(real_path(&label.path).components().count()));
    covering
}

fn allows(only: &Option<String>, actual: &str) -> bool {
    only.as_ref()
        .is_none_or(|only| only.eq_ignore_ascii_case(actual))
}

fn is_missing(label: &Option<String>) -> bool {
    matches!(label.or_empty(), "" | UNKNOWN)
}

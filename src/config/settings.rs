//! `config.toml`, of the user and of a campaign's folder. It holds no commands.

use crate::{formats::Label, model::Problem, watch};
use indexmap::IndexMap;
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    pub theme: Option<String>,
    pub keymap: Option<String>,
    pub source_root: Option<PathBuf>,
    /// Saved queries, by name.
    pub filters: IndexMap<String, String>,
    pub label: Vec<Label>,
    /// Patterns for more text that must not leave the site.
    pub scrub: Vec<String>,
    pub rerun: Option<Limits>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Limits {
    pub local_jobs: usize,
    pub launcher_jobs: usize,
    pub build_seconds: u64,
    pub run_seconds: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            local_jobs: 1,
            launcher_jobs: 4,
            build_seconds: 300,
            run_seconds: 120,
        }
    }
}

impl Settings {
    /// Paths in the file are relative to `base`.
    pub fn read(path: &Path, base: &Path) -> Result<Self, Problem> {
        let Some(text) = watch::read_small(path)? else {
            return Ok(Self::default());
        };
        let mut settings: Self = super::parse(path, &text)?;
        settings
            .label
            .iter_mut()
            .map(|label| &mut label.path)
            .chain(&mut settings.source_root)
            .for_each(|path| *path = base.join(&*path));
        if let Some(error) = settings
            .scrub
            .iter()
            .find_map(|pattern| regex::Regex::new(pattern).err())
        {
            return Err(Problem::new(
                path,
                None,
                format!("scrub: {}", crate::text::one_line(&error.to_string())),
            ));
        }
        Ok(settings)
    }

    /// Our values win; lists are joined.
    pub fn over(self, other: Self) -> Self {
        Self {
            theme: self.theme.or(other.theme),
            keymap: self.keymap.or(other.keymap),
            source_root: self.source_root.or(other.source_root),
            filters: other.filters.into_iter().chain(self.filters).collect(),
            label: [self.label, other.label].concat(),
            scrub: [self.scrub, other.scrub].concat(),
            rerun: self.rerun.or(other.rerun),
        }
    }
}

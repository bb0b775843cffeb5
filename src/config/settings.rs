//! `config.toml`, of the user and of a campaign's state folder. It holds no commands.

use super::{Label, parse_toml};
use crate::{
    model::{Commands, Problem},
    text, watch,
};
use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// The contents of `config.toml`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    pub theme: Option<String>,
    pub keymap: Option<String>,
    pub source_root: Option<PathBuf>,
    /// Catalogues of known bugs.
    pub known: Vec<PathBuf>,
    /// Saved queries, by name.
    pub filters: IndexMap<String, String>,
    #[serde(rename = "label")]
    pub labels: Vec<Label>,
    /// Patterns for more text that must not leave the site.
    pub scrub: Vec<String>,
    pub rerun: Option<Limits>,
}

/// How many trials may go at once, and what each may use.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Limits {
    /// Without it, the node's processors decide.
    pub local_jobs: Option<usize>,
    pub launcher_jobs: usize,
    pub build_seconds: u64,
    pub run_seconds: u64,
    /// For a program that we have edited.
    pub memory_gib: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            local_jobs: None,
            launcher_jobs: 4,
            build_seconds: 300,
            run_seconds: 120,
            memory_gib: 8,
        }
    }
}

impl Limits {
    pub fn for_commands(self, commands: &Commands) -> Self {
        Self {
            build_seconds: commands.build_seconds.unwrap_or(self.build_seconds),
            run_seconds: commands.run_seconds.unwrap_or(self.run_seconds),
            ..self
        }
    }
}

impl Settings {
    /// Paths in the file are relative to `base`.
    pub fn read(path: &Path, base: &Path) -> Result<Self, Problem> {
        let Some(content) = watch::read_optional_text(path)? else {
            return Ok(Self::default());
        };
        let mut settings: Self = parse_toml(path, &content)?;

        settings.source_root = settings.source_root.map(|root| base.join(root));
        for catalogue in &mut settings.known {
            *catalogue = base.join(&catalogue);
        }
        for label in &mut settings.labels {
            label.path = base.join(&label.path);
        }

        for filter in settings.filters.values_mut() {
            migrate_filter(filter);
        }

        for pattern in &settings.scrub {
            if let Err(error) = Regex::new(pattern) {
                let cause = text::one_line(&error.to_string());
                return Err(Problem::new(path, None, format!("scrub: {cause}")));
            }
        }
        Ok(settings)
    }

    /// Combines two files. Our values win, and lists are joined.
    pub fn over(self, other: Self) -> Self {
        Self {
            theme: self.theme.or(other.theme),
            keymap: self.keymap.or(other.keymap),
            source_root: self.source_root.or(other.source_root),
            known: [self.known, other.known].concat(),
            filters: other.filters.into_iter().chain(self.filters).collect(),
            labels: [self.labels, other.labels].concat(),
            scrub: [self.scrub, other.scrub].concat(),
            rerun: self.rerun.or(other.rerun),
        }
    }
}

/// Brings a stored filter up to date. Releases 1 and 2 spelt `is:curated` as `is:declared`, which
/// could be shortened.
pub fn migrate_filter(filter: &mut String) {
    let old_word = regex::regex!(r#"(?i)(\bis:"?(?:[\w-]+,)*)de(?:c|cl|cla|clar|clare|clared)?\b"#);
    *filter = old_word.replace_all(filter, "${1}curated").into();
}

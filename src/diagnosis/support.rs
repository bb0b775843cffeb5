//! What each release of a compiler implements, as far as its vendor says.

use super::catalog::{FeatureCatalog, FeatureId};
use crate::model::{Lang, Model, Toolchain, compare_releases, is_numbered_release};
use foldhash::HashMap;
use itertools::Itertools;
use serde::Deserialize;
use std::sync::Arc;

/// Whether a release has a feature, as far as its vendor says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Support<'k> {
    Has,
    Lacks(Lack<'k>),
    Unknown,
}

/// What is known of a feature that a release does not have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lack<'k> {
    /// A release that has the feature.
    pub since: Option<&'k str>,
    /// The release takes the feature without a word, and does not act on it.
    pub is_skipped: bool,
}

/// A `[[support]]` table.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SupportSpec {
    compiler: String,
    model: Model,
    /// All of them, if it is empty.
    #[serde(default)]
    languages: Vec<Lang>,
    since: Option<String>,
    lacking_through: Option<String>,
    #[serde(default)]
    is_skipped: bool,
    #[serde(default)]
    features: Vec<String>,
    /// Every feature of this version of the specification and of those before.
    up_to: Option<String>,
}

/// A `[[compiler]]` table.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompilerHabits {
    pub name: String,
    /// The languages in which it passes over a directive that it does not know.
    #[serde(default)]
    pub skips_unknown_directives: Vec<Lang>,
    /// Any of these makes it say so. An experiment adds the first.
    #[serde(default)]
    pub warning_flags: Vec<String>,
    /// They build a program with the host's sanitizers, and link its runtime routines.
    #[serde(default)]
    pub sanitizer_flags: HashMap<Lang, String>,
    /// The start of the flag that chooses a version of OpenMP, which follows it without its dot.
    pub version_flag: Option<String>,
    /// The version that every release takes without that flag.
    #[serde(default)]
    pub usual_version: String,
    /// The features that it takes only under a later version than the one that brought them.
    #[serde(default)]
    pub later_versions: HashMap<String, String>,
}

impl CompilerHabits {
    /// The version of OpenMP that a build asks for. Its last flag counts.
    pub fn version_in(&self, build: &str) -> Option<String> {
        let flag = self.version_flag.as_deref()?;
        let mut words = build.split_whitespace().rev();
        let digits = words.find_map(|word| word.strip_prefix(flag))?;

        let (major, minor) = digits.split_at_checked(1)?;
        Some(format!("{major}.{minor}"))
    }
}

/// What vendors say about which releases have which features.
#[derive(Debug, Default)]
pub struct SupportTable {
    /// Of those that fit, the last one counts.
    by_feature: HashMap<FeatureId, Vec<Arc<SupportSpec>>>,
}

impl SupportTable {
    pub fn add(&mut self, spec: SupportSpec, catalog: &FeatureCatalog) -> Result<(), String> {
        let releases = spec.since.iter().chain(&spec.lacking_through).collect_vec();
        if releases.is_empty() || !releases.iter().all(|release| is_numbered_release(release)) {
            return Err(
                "give a release, such as \"13\", as `since` or as `lacking_through`".into(),
            );
        }

        let mut features = Vec::new();
        for name in &spec.features {
            features.push(catalog.require(spec.model, name)?);
        }

        if let Some(version) = &spec.up_to {
            features.extend(catalog.ids().filter(|&id| {
                let feature = catalog.get(id);
                feature.model == spec.model && compare_releases(&feature.version, version).is_le()
            }));
        }

        let spec = Arc::new(spec);
        for feature in features {
            self.by_feature
                .entry(feature)
                .or_default()
                .push(spec.clone());
        }
        Ok(())
    }

    pub fn get(
        &self,
        feature: FeatureId,
        toolchain: &Toolchain,
        lang: Option<Lang>,
    ) -> Support<'_> {
        let fits = |spec: &&Arc<SupportSpec>| {
            let has_lang = spec.languages.is_empty()
                || lang.is_some_and(|lang| spec.languages.contains(&lang));
            has_lang && spec.compiler.eq_ignore_ascii_case(&toolchain.compiler)
        };

        match self
            .by_feature
            .get(&feature)
            .and_then(|specs| specs.iter().rfind(fits))
        {
            Some(spec) if is_numbered_release(&toolchain.version) => {
                spec.support_in(&toolchain.version)
            }
            _ => Support::Unknown,
        }
    }
}

impl SupportSpec {
    fn support_in(&self, release: &str) -> Support<'_> {
        let since = self.since.as_deref();
        if since.is_some_and(|since| compare_releases(release, since).is_ge()) {
            return Support::Has;
        }

        // An older release than the one that completed a version has some of it.
        let is_lacking = match &self.lacking_through {
            Some(last) => is_in_or_before(release, last),
            None => self.up_to.is_none(),
        };

        if is_lacking {
            Support::Lacks(Lack {
                since,
                is_skipped: self.is_skipped,
            })
        } else {
            Support::Unknown
        }
    }
}

/// 15.2.0 is in the series 15.
fn is_in_or_before(release: &str, series: &str) -> bool {
    let start = release.split('.').take(series.split('.').count()).join(".");
    compare_releases(&start, series).is_le()
}

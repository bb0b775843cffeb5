//! Loads what we know beforehand: features, what releases implement, and what messages mean.
//!
//! The built-in files in `knowledge/` and a site's own have one format, which `docs/knowledge.md`
//! describes.

use super::{
    catalog::{FeatureCatalog, FeatureKind, FeatureList},
    rule::MeaningRule,
    support::{CompilerHabits, SupportSpec, SupportTable},
    usage::uses_in,
};
use crate::{
    config::parse_toml,
    model::{Lang, Model, Problem, compare_releases},
    signature::RuleFile,
    source::Outline,
};
use include_dir::{Dir, include_dir};
use itertools::Itertools;
use serde::Deserialize;
use strum::VariantArray;
use toml::Spanned;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/diagnosis/knowledge");

/// What we know beforehand: the features, the releases that have them, and what messages mean.
#[derive(Debug, Default)]
pub struct Knowledge {
    pub(super) catalog: FeatureCatalog,
    pub(super) support: SupportTable,
    /// A site's own come first.
    pub(super) rules: Vec<MeaningRule>,
    compilers: Vec<CompilerHabits>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct KnowledgeTables {
    features: Vec<Spanned<FeatureList>>,
    support: Vec<Spanned<SupportSpec>>,
    compiler: Vec<CompilerHabits>,
    rule: Vec<Spanned<MeaningRule>>,
}

struct ParsedFile<'f> {
    file: &'f RuleFile,
    content: KnowledgeTables,
    /// Tests check the built-in patterns, so only a site's are compiled before they are needed.
    is_built_in: bool,
}

impl Knowledge {
    pub fn built_in() -> Self {
        Self::with(&[]).expect("valid built-in knowledge")
    }

    /// The built-in knowledge, and a site's files on top of it.
    pub fn with(own_files: &[RuleFile]) -> Result<Self, Problem> {
        let built_in = built_in_files();

        let mut parsed = Vec::new();
        for (position, file) in built_in.iter().chain(own_files).enumerate() {
            parsed.push(ParsedFile {
                file,
                content: parse_toml(&file.path, &file.text)?,
                is_built_in: position < built_in.len(),
            });
        }

        // Any file may speak of another's features.
        let mut knowledge = Self::default();
        for file in &mut parsed {
            knowledge.add_features(file)?;
        }
        for file in parsed {
            knowledge.add_the_rest(file)?;
        }
        Ok(knowledge)
    }

    /// Forgets what vendors say that their releases implement, so that only the runs decide.
    pub fn forget_support(&mut self) {
        self.support = SupportTable::default();
    }

    /// The flag that makes a compiler say which directives it ignores, if it needs one.
    pub fn warning_flag(&self, compiler: &str, lang: Option<Lang>) -> Option<&str> {
        let habits = self.habits(compiler)?;
        if !habits.skips_unknown_directives.contains(&lang?) {
            return None;
        }

        Some(habits.warning_flags.first()?)
    }

    /// The flag without which a compiler would refuse a file's newest OpenMP features. It asks for no
    /// later version than those need, since that may have dropped older features.
    pub fn version_flag(&self, compiler: &str, outline: &Outline) -> Option<String> {
        let habits = self.habits(compiler)?;
        let flag = habits.version_flag.as_ref()?;

        let features = uses_in(&self.catalog, outline)
            .into_iter()
            .map(|used| self.catalog.get(used.feature));
        let newest = features
            .filter(|feature| feature.model == Model::Openmp)
            .filter(|feature| {
                feature.kind < FeatureKind::Routine
                    || habits.later_versions.contains_key(&feature.name)
            })
            .map(|feature| {
                habits
                    .later_versions
                    .get(&feature.name)
                    .unwrap_or(&feature.version)
            })
            .max_by(|a, b| compare_releases(a, b))?;

        let is_needed = compare_releases(newest, &habits.usual_version).is_gt();
        is_needed.then(|| format!("{flag}{}", newest.replace('.', "")))
    }

    /// The flags that build a serial program with the host's sanitizers.
    pub fn sanitizer_flags(&self, compiler: &str, lang: Lang) -> Option<&str> {
        Some(self.habits(compiler)?.sanitizer_flags.get(&lang)?)
    }

    pub(super) fn habits(&self, compiler: &str) -> Option<&CompilerHabits> {
        self.compilers
            .iter()
            .rfind(|habits| habits.name.eq_ignore_ascii_case(compiler))
    }

    fn add_features(&mut self, parsed: &mut ParsedFile) -> Result<(), Problem> {
        for list in parsed.content.features.drain(..) {
            let start = list.span().start;
            let mistake = |cause| parsed.file.mistake_at(start, cause);
            self.catalog.add(list.into_inner()).map_err(mistake)?;

            if !parsed.is_built_in {
                for pattern in self.catalog.patterns() {
                    pattern.validate().map_err(mistake)?;
                }
            }
        }
        Ok(())
    }

    fn add_the_rest(&mut self, parsed: ParsedFile) -> Result<(), Problem> {
        let ParsedFile {
            file,
            content,
            is_built_in,
        } = parsed;
        self.compilers.extend(content.compiler);

        for spec in content.support {
            let start = spec.span().start;
            self.support
                .add(spec.into_inner(), &self.catalog)
                .map_err(|cause| file.mistake_at(start, cause))?;
        }

        let mut rules = Vec::new();
        for rule in content.rule {
            if !is_built_in {
                self.validate(rule.get_ref())
                    .map_err(|cause| file.mistake_at(rule.span().start, cause))?;
            }
            rules.push(rule.into_inner());
        }

        // A rule replaces an earlier one of its name.
        self.rules
            .retain(|old| rules.iter().all(|new| new.name != old.name));
        self.rules.splice(0..0, rules);
        Ok(())
    }

    pub(super) fn validate(&self, rule: &MeaningRule) -> Result<(), String> {
        for name in &rule.features {
            if !Model::VARIANTS
                .iter()
                .any(|&model| self.catalog.named(model, name).is_some())
            {
                return Err(format!("rule {}: there is no feature {name:?}", rule.name));
            }
        }
        rule.validate()
            .map_err(|cause| format!("rule {}: {cause}", rule.name))
    }
}

fn built_in_files() -> Vec<RuleFile> {
    let files = BUILT_IN.files().sorted_by_key(|file| file.path());

    files
        .map(|file| RuleFile {
            path: file.path().into(),
            text: String::from_utf8_lossy(file.contents()).into(),
        })
        .collect()
}

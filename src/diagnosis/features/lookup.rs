//! Finds the features that a person's words or an application's sources name.

use super::{FeatureRow, FeatureTable};
use crate::{
    diagnosis::{
        Knowledge,
        catalog::{FeatureCatalog, FeatureId},
        support::Support,
        usage::{features_in_dotted_name, uses_in},
    },
    model::{Lang, Model, Toolchain},
    source::{Directive, Outline},
    text,
};
use itertools::Itertools;
use regex::regex;
use strum::VariantArray;

/// How alike two names have to be, from 0 to 1, for one to be suggested for the other.
const LEAST_LIKENESS: f64 = 0.8;
const MOST_SUGGESTIONS: usize = 5;

/// One use of a feature in a source file.
pub struct ProgramFeature {
    pub name: String,
    pub model: Model,
    pub line: usize,
    id: FeatureId,
}

/// The rows that the words stand for. Both models may have a feature of one name, and a whole
/// directive has several. The error says why there is none.
pub fn find_features<'t>(
    knowledge: &Knowledge,
    table: &'t FeatureTable,
    words: &str,
) -> Result<Vec<&'t FeatureRow>, String> {
    let catalog = &knowledge.catalog;
    let features = features_called(catalog, words)
        .into_iter()
        .map(|id| catalog.get(id))
        .collect_vec();
    let rows = features
        .iter()
        .filter_map(|feature| table.row(feature.model, &feature.name))
        .collect_vec();
    if !rows.is_empty() {
        return Ok(rows);
    }

    let mut complaint = match features.first() {
        Some(feature) => format!("no program with a verdict uses `{}`", feature.name),
        None => format!("no feature is called {words:?}"),
    };
    let near = near_names(table, &words.to_lowercase());
    if !near.is_empty() {
        complaint += &format!("; the nearest that have runs are {}", text::list(&near));
    }
    Err(complaint)
}

fn features_called(catalog: &FeatureCatalog, typed: &str) -> Vec<FeatureId> {
    let mut dotted = features_in_dotted_name(catalog, &typed.to_lowercase());
    if let Some(&most_particular) = dotted.first() {
        dotted.retain(|&id| catalog.get(id).name == catalog.get(most_particular).name);
        return dotted;
    }

    let sentinel =
        regex!(r"(?i)^\s*(?:#\s*pragma\s+|[!c*]\$)?(omp|acc|openmp|openacc)\s+").captures(typed);
    let stated = sentinel
        .as_ref()
        .and_then(|found| Model::from_word(&found[1]));
    let words = text::one_line(&typed[sentinel.map_or(0, |found| found.get_match().end())..]);
    let models = Model::VARIANTS
        .iter()
        .copied()
        .filter(|&model| stated.is_none_or(|own| own == model));

    let by_name = models
        .clone()
        .filter_map(|model| feature_called(catalog, model, &words))
        .collect_vec();
    if !by_name.is_empty() {
        return by_name;
    }

    // It may be a whole directive, as long as none of its words is unknown.
    let mut found = Vec::new();
    for model in models {
        let directive = Directive::parse(model, &words);
        let knows_constructs = directive
            .constructs
            .iter()
            .all(|name| catalog.named(model, name).is_some());
        if knows_constructs
            && directive
                .clauses
                .iter()
                .all(|clause| catalog.clause(model, &clause.name).is_some())
        {
            found.extend(catalog.features_of(&directive));
        }
    }
    found
}

/// Takes `map(present)` also as `map (present:)` and as `map present`.
fn feature_called(catalog: &FeatureCatalog, model: Model, words: &str) -> Option<FeatureId> {
    let lower_case = words.to_lowercase();
    let parts = regex!(r"[\w-]+")
        .find_iter(&lower_case)
        .map(|part| part.as_str())
        .collect_vec();

    let mut spellings = vec![words.to_owned(), parts.join(" "), words.to_uppercase()];
    if let [clause, modifier] = parts[..] {
        spellings.push(format!("{clause}({modifier})"));
    }

    let by_name = spellings.iter().find_map(|name| catalog.named(model, name));
    by_name.or_else(|| catalog.spelt(model, &parts.join("_").replace('-', "_")))
}

fn near_names(table: &FeatureTable, typed: &str) -> Vec<String> {
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let likeness = strsim::jaro(&name, typed);
        if name.contains(typed) {
            likeness.max(LEAST_LIKENESS)
        } else {
            likeness
        }
    };

    table
        .rows
        .iter()
        .map(|row| row.name.as_str())
        .unique()
        .filter(|name| likeness(name) >= LEAST_LIKENESS)
        .sorted_by(|a, b| likeness(b).total_cmp(&likeness(a)))
        .take(MOST_SUGGESTIONS)
        .map(|name| format!("`{name}`"))
        .collect()
}

pub fn features_of_file(knowledge: &Knowledge, outline: &Outline) -> Vec<ProgramFeature> {
    let mut found = Vec::new();
    for used in uses_in(&knowledge.catalog, outline) {
        let feature = knowledge.catalog.get(used.feature);
        found.push(ProgramFeature {
            name: feature.name.clone(),
            model: feature.model,
            line: used.line().unwrap_or(1),
            id: used.feature,
        });
    }
    found
}

impl ProgramFeature {
    pub fn is_said_to_be_missing(
        &self,
        knowledge: &Knowledge,
        toolchain: &Toolchain,
        lang: Lang,
    ) -> bool {
        matches!(
            knowledge.support.get(self.id, toolchain, Some(lang)),
            Support::Lacks(_)
        )
    }
}

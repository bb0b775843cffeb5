//! The query that narrows the list.

use super::{
    Campaign, Change, Finding,
    index::{TargetId, ToolchainId},
};
use crate::model::{Lang, Legality, Model, Outcome, Status};
use anyhow::{Result, bail};
use fuzzy_matcher::{FuzzyMatcher, skim::SkimMatcherV2};
use itertools::Itertools;
use std::sync::Arc;
use strum::VariantNames;

#[derive(Clone, Debug, Default)]
pub struct Query(Vec<Term>);

#[derive(Clone, Debug)]
struct Term {
    negated: bool,
    /// None for a word.
    field: Option<Field>,
    /// In lower case. Any one of them will do.
    values: Vec<String>,
}

crate::model::string_enum! {
    enum Field { Compiler, Gpu, Outcome, Lang, Model, Is, Change, Signature }
}

const TRAITS: [&str; 6] = [
    "new",
    "to-review",
    "stale",
    "host-only",
    "declared",
    "merged",
];

impl Query {
    /// Words, and `field:value` or `field:a,b`; `-` or `!` negates, and quotes keep spaces. A value may be cut short.
    pub fn parse(query: &str) -> Result<Self> {
        let mut terms: Vec<Term> = Vec::new();
        for token in crate::text::regex!(r#"(?:[^\s"]|"[^"]*"?)+"#).find_iter(&query.to_lowercase())
        {
            let negated = token.as_str().starts_with(['-', '!']);
            let token = token.as_str()[usize::from(negated)..].replace('"', "");
            let (field, values) = match token
                .split_once(':')
                .and_then(|(field, values)| Some((field.parse::<Field>().ok()?, values)))
            {
                Some((field, values)) => (
                    Some(field),
                    values
                        .split(',')
                        .map(|value| field.complete(value))
                        .flatten_ok()
                        .try_collect()?,
                ),
                None => (None, Vec::from_iter((!token.is_empty()).then_some(token))),
            };
            // A finding has one outcome, so two of them can only mean either.
            let same = terms.iter_mut().find(|term| {
                !negated
                    && !term.negated
                    && term.field == field
                    && matches!(field, Some(Field::Outcome | Field::Change))
            });
            match same {
                Some(term) => term.values.extend(values),
                None if values.is_empty() => {}
                None => terms.push(Term {
                    negated,
                    field,
                    values,
                }),
            }
        }
        Ok(Self(terms))
    }
}

impl Field {
    /// The whole words that a value stands for.
    fn complete(self, value: &str) -> Result<Vec<String>> {
        let known = match self {
            _ if value.is_empty() => return Ok(Vec::new()),
            Self::Compiler | Self::Gpu | Self::Signature => return Ok(vec![value.into()]),
            Self::Outcome => Outcome::VARIANTS.to_vec(),
            Self::Lang => Lang::VARIANTS.to_vec(),
            Self::Model => Model::VARIANTS.to_vec(),
            Self::Change => Change::VARIANTS.to_vec(),
            Self::Is => [Legality::VARIANTS, Status::VARIANTS, &TRAITS].concat(),
        };
        let alias = Lang::from_word(value)
            .map(|lang| lang.to_string())
            .or(Model::from_word(value).map(|model| model.to_string()));
        if let Some(word) = known
            .iter()
            .find(|word| **word == value || Some(**word) == alias.as_deref())
        {
            return Ok(vec![word.to_string()]);
        }
        let completed = known
            .iter()
            .filter(|word| word.starts_with(value))
            .map(ToString::to_string)
            .collect_vec();
        if completed.is_empty() {
            bail!("{self}:{value} is not one of {}", known.join(", "));
        }
        Ok(completed)
    }
}

impl Campaign {
    pub(super) fn filter<'f>(
        &self,
        query: &Query,
        mut findings: Vec<&'f Arc<Finding>>,
    ) -> Vec<&'f Arc<Finding>> {
        let only = |field| {
            query
                .0
                .iter()
                .filter(|term| term.field == Some(field) && !term.negated)
                .exactly_one()
                .ok()
        };
        // A compiler and a GPU together mean that cell.
        if let Some((compiler, gpu)) = only(Field::Compiler).zip(only(Field::Gpu)) {
            findings.retain(|finding| {
                finding.cells.iter().any(|&(toolchain, target)| {
                    self.is_toolchain(toolchain, compiler) && self.is_target(target, gpu)
                })
            });
        }
        for term in &query.0 {
            let Some(field) = term.field else {
                findings = self.with_word(&term.values[0], term.negated, findings);
                continue;
            };
            findings.retain(|finding| self.has_field(finding, field, term) != term.negated);
        }
        findings
    }

    fn is_toolchain(&self, id: ToolchainId, term: &Term) -> bool {
        let label = self.index.toolchain(id).to_string();
        term.values.iter().any(|value| starts_like(&label, value))
    }

    fn is_target(&self, id: TargetId, term: &Term) -> bool {
        let label = self.index.target(id).to_string();
        term.values.iter().any(|value| starts_like(&label, value))
    }

    fn has_field(&self, finding: &Finding, field: Field, term: &Term) -> bool {
        let is = |word: &dyn ToString| term.values.contains(&word.to_string());
        match field {
            Field::Compiler => finding
                .cells
                .iter()
                .any(|&(toolchain, _)| self.is_toolchain(toolchain, term)),
            Field::Gpu => finding
                .cells
                .iter()
                .any(|&(_, target)| self.is_target(target, term)),
            Field::Outcome => is(&finding.outcome),
            Field::Lang => finding.langs.iter().any(|lang| is(lang)),
            Field::Model => finding.models.iter().any(|model| is(model)),
            Field::Change => finding.change().is_some_and(|change| is(&change)),
            Field::Signature => finding.signatures.iter().any(|signature| {
                term.values
                    .iter()
                    .any(|value| signature.id.starts_with(value))
            }),
            Field::Is => {
                let is_new =
                    finding.legality() == Legality::Unreviewed && finding.status == Status::Open;
                let traits = [
                    is_new,
                    finding.needs_review(),
                    !finding.review.stale.is_empty(),
                    finding.host_only,
                    finding.declared.is_some(),
                    finding.groups.len() > 1,
                ];
                is(&finding.legality())
                    || is(&finding.status)
                    || TRAITS
                        .iter()
                        .zip(traits)
                        .any(|(name, holds)| holds && is(name))
            }
        }
    }

    /// A word matches as it is spelt. Only if it matches nothing so does it match loosely, so that "all that match" holds no surprises.
    fn with_word<'f>(
        &self,
        word: &str,
        negated: bool,
        findings: Vec<&'f Arc<Finding>>,
    ) -> Vec<&'f Arc<Finding>> {
        let Ok(pattern) = regex::RegexBuilder::new(&regex::escape(word))
            .case_insensitive(true)
            .build()
        else {
            return Vec::new();
        };
        // Names are many and short, and starting a regex on each would take longer than the search.
        let in_name = |name: &str| match word.is_ascii() {
            true => name
                .as_bytes()
                .windows(word.len())
                .any(|part| part.eq_ignore_ascii_case(word.as_bytes())),
            false => pattern.is_match(name),
        };
        let programs = self
            .index
            .program_ids()
            .filter(|&program| in_name(self.index.program_name(program)))
            .collect_vec();
        let spelt = |finding: &Finding| {
            let in_programs = || match programs.len() < finding.programs {
                true => programs
                    .iter()
                    .any(|&program| self.is_member(finding, program)),
                false => self
                    .members(finding)
                    .any(|program| programs.binary_search(&program).is_ok()),
            };
            finding.id.starts_with(word) && word.len() >= 6
                || texts(finding).any(|text| pattern.is_match(text))
                || in_programs()
        };
        let exact = findings
            .iter()
            .copied()
            .filter(|finding| spelt(finding) != negated)
            .collect_vec();
        if negated || !exact.is_empty() || word.len() < 3 {
            return exact;
        }
        let matcher = SkimMatcherV2::default().ignore_case();
        let loosely = |text: &str| {
            let found = matcher.fuzzy_indices(text, word);
            found.is_some_and(|(_, at)| at[at.len() - 1] - at[0] < 4 * at.len())
        };
        // A cheap test first: most texts lack the letters altogether.
        let has_letters = |text: &&str| {
            let mut rest = text.bytes();
            word.bytes()
                .all(|letter| rest.any(|byte| byte.eq_ignore_ascii_case(&letter)))
        };
        let programs = |finding: &'f Finding| {
            self.members(finding)
                .take(200)
                .map(|program| self.index.program_name(program))
        };
        findings
            .into_iter()
            .filter(|finding| {
                texts(finding)
                    .chain(programs(finding))
                    .filter(has_letters)
                    .any(loosely)
            })
            .collect()
    }
}

fn texts(finding: &Finding) -> impl Iterator<Item = &str> {
    let declared = finding
        .declared
        .iter()
        .flat_map(|declared| [&declared.name, &declared.summary]);
    let signatures = finding
        .signatures
        .iter()
        .flat_map(|signature| [&signature.title, &signature.sample]);
    [&finding.title]
        .into_iter()
        .chain(declared)
        .chain(signatures)
        .map(String::as_str)
}

/// `gcc-12` and `gcc12` both start `GCC 12.2.0`.
fn starts_like(label: &str, value: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace([' ', '-', '_', '/'], "");
    letters(label).starts_with(&letters(value))
}

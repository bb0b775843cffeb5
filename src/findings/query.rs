//! Parses the query that narrows the list.
//!
//! A query is words, and terms such as `field:value` or `field:a,b`. A leading `-` or `!` negates,
//! quotes keep spaces, and a value may be cut short.

use super::Change;
use crate::model::{Diagnosis, Lang, Legality, Model, Outcome, Status, string_enum};
use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use regex::regex;
use strum::VariantNames;

/// A filter for the list, as parsed from what the user typed.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// A finding has to fit all of them.
    pub(super) terms: Vec<Term>,
    /// It has a field with no value, which fits everything. That is harmless while somebody types.
    pub(super) is_unfinished: bool,
}

/// One word or one `field:value` of a query.
#[derive(Clone, Debug)]
pub(super) struct Term {
    pub is_negated: bool,
    /// None for a word.
    pub field: Option<Field>,
    /// In lower case. Any one of them will do.
    pub values: Vec<String>,
}

string_enum! {
    /// What a term of a query can ask about.
    pub(super) enum Field {
        Compiler,
        Gpu,
        Outcome,
        Lang,
        Model,
        Is,
        Change,
        Signature,
        Diagnosis,
        Feature,
        Family,
        Id,
    }
}

string_enum! {
    /// The values of `is:` that are neither a legality nor a status.
    pub(super) enum Trait {
        New,
        ToReview,
        Stale,
        HostOnly,
        Flaky,
        Curated,
        Merged,
        /// A person has accepted or given its diagnosis.
        Accepted,
    }
}

impl Query {
    pub fn parse(text: &str) -> Result<Self> {
        let mut query = Self::default();
        for token in regex!(r#"(?:[^\s"]|"[^"]*"?)+"#).find_iter(&text.to_lowercase()) {
            query.add(Term::parse(token.as_str())?);
        }
        Ok(query)
    }

    fn add(&mut self, term: Term) {
        self.is_unfinished |= term.values.is_empty();

        // A finding has just one of each of these, so asking for two can only mean either.
        let is_alternative = !term.is_negated
            && matches!(
                term.field,
                Some(Field::Outcome | Field::Change | Field::Diagnosis | Field::Family | Field::Id)
            );
        let is_same_field =
            |earlier: &&mut Term| earlier.field == term.field && !earlier.is_negated;

        if is_alternative && let Some(earlier) = self.terms.iter_mut().find(is_same_field) {
            earlier.values.extend(term.values);
        } else if !term.values.is_empty() {
            self.terms.push(term);
        }
    }

    /// The term that asks for this field, if there is exactly one.
    pub(super) fn only_term_for(&self, field: Field) -> Option<&Term> {
        let asking = self
            .terms
            .iter()
            .filter(|term| term.field == Some(field) && !term.is_negated);
        asking.exactly_one().ok()
    }
}

impl Term {
    fn parse(token: &str) -> Result<Self> {
        let negated = token.strip_prefix(['-', '!']);
        let text = negated.unwrap_or(token).replace('"', "");
        let mut term = Self {
            is_negated: negated.is_some(),
            field: None,
            values: Vec::new(),
        };

        if let Some((name, values)) = text.split_once(':')
            && let Ok(field) = name.parse::<Field>()
        {
            term.field = Some(field);
            for value in values.split(',').filter(|value| !value.is_empty()) {
                term.values.extend(field.complete(value)?);
            }
        } else if !text.is_empty() {
            refuse_unknown_field(negated.unwrap_or(token))?;
            term.values.push(text);
        }
        Ok(term)
    }

    pub fn with_only(&self, value: &str) -> Self {
        Self {
            values: vec![value.into()],
            ..self.clone()
        }
    }

    pub fn has(&self, value: impl ToString) -> bool {
        self.values.contains(&value.to_string())
    }
}

impl Field {
    /// The whole words that a value stands for.
    fn complete(self, value: &str) -> Result<Vec<String>> {
        let known = match self {
            Self::Compiler
            | Self::Gpu
            | Self::Signature
            | Self::Feature
            | Self::Family
            | Self::Id => {
                return Ok(vec![value.into()]);
            }
            Self::Diagnosis => Diagnosis::VARIANTS.to_vec(),
            Self::Outcome => Outcome::VARIANTS.to_vec(),
            Self::Lang => Lang::VARIANTS.to_vec(),
            Self::Model => Model::VARIANTS.to_vec(),
            Self::Change => Change::VARIANTS.to_vec(),
            Self::Is => [Legality::VARIANTS, Status::VARIANTS, Trait::VARIANTS].concat(),
        };

        let whole = full_word(value);
        if known.contains(&whole.as_str()) {
            return Ok(vec![whole]);
        }

        let starting_so = known.iter().filter(|word| word.starts_with(value));
        let completed = starting_so.map(ToString::to_string).collect_vec();
        ensure!(
            !completed.is_empty(),
            "{self}:{value} is not one of {}",
            known.join(", ")
        );
        Ok(completed)
    }
}

/// Such a term would silently match nothing. Text with a colon in it can be put in quotes.
fn refuse_unknown_field(token: &str) -> Result<()> {
    if let Some(found) = regex!(r"^([a-z]+):[^:]").captures(token) {
        let known = Field::VARIANTS.join(": ");
        bail!(
            "{}: is not one of {known}:; put the word in quotes to search for it",
            &found[1]
        );
    }
    Ok(())
}

/// Our word for another name of a language or a model, such as `f90` or `acc`.
fn full_word(value: &str) -> String {
    if let Some(lang) = Lang::from_word(value) {
        lang.to_string()
    } else if let Some(model) = Model::from_word(value) {
        model.to_string()
    } else {
        value.into()
    }
}

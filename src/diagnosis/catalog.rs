//! The features of OpenMP and OpenACC, and how a directive's text maps to them.

use super::pattern::Pattern;
use crate::{
    index::id_types,
    model::{Model, compare_releases},
    source::{Clause, Directive},
    text,
    text::OrEmpty,
};
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;
use std::borrow::Cow;

id_types!(FeatureId);

/// Something of OpenMP or OpenACC that a program can use.
#[derive(Debug)]
pub struct Feature {
    pub name: String,
    pub model: Model,
    /// Of the specification that brought it. The oldest that we list stands for all before it too.
    pub version: String,
    pub kind: FeatureKind,
    /// Ignoring it changes no result.
    pub is_hint: bool,
    /// A program can tell by it whether it has a device with a memory of its own.
    pub is_device_dependent: bool,
    /// It lets work run out of order.
    pub is_asynchronous: bool,
}

/// What sort of thing a feature is, from the most particular to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FeatureKind {
    /// A particular way to use others, such as a clause on one directive.
    Form,
    Modifier,
    Keyword,
    Clause,
    Directive,
    Routine,
    Variable,
}

/// A `[[features]]` table.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FeatureList {
    pub model: Model,
    version: String,
    #[serde(default)]
    directives: Vec<String>,
    #[serde(default)]
    clauses: Vec<String>,
    #[serde(default)]
    modifiers: Vec<String>,
    #[serde(default)]
    keywords: Vec<String>,
    #[serde(default)]
    routines: Vec<String>,
    #[serde(default)]
    variables: Vec<String>,
    #[serde(default)]
    forms: Vec<FormSpec>,
    #[serde(default)]
    aliases: IndexMap<String, String>,
    #[serde(default)]
    hints: Vec<String>,
    #[serde(default)]
    device_dependent: Vec<String>,
    #[serde(default)]
    asynchronous: Vec<String>,
}

/// With no pattern at all, only a rule can find it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct FormSpec {
    name: String,
    directive: Option<Pattern>,
    clause: Option<Pattern>,
    arguments: Option<Pattern>,
    outermost: Option<Pattern>,
    unless_in: Option<Pattern>,
}

#[derive(Debug)]
struct Form {
    feature: FeatureId,
    directive: Option<Pattern>,
    clause: Option<Pattern>,
    arguments: Option<Pattern>,
    outermost: Option<Pattern>,
    unless_in: Option<Pattern>,
}

/// All the features that we know, by their names.
#[derive(Debug, Default)]
pub struct FeatureCatalog {
    features: Vec<Feature>,
    openmp: Vocabulary,
    openacc: Vocabulary,
}

#[derive(Debug, Default)]
struct Vocabulary {
    /// By name and by alias.
    by_name: HashMap<String, FeatureId>,
    /// The same, with underscores for blanks, as in a file's name.
    by_spelling: HashMap<String, FeatureId>,
    /// The words with which those spellings start.
    first_words: HashSet<String>,
    forms: Vec<Form>,
}

impl FeatureCatalog {
    pub fn add(&mut self, list: FeatureList) -> Result<(), String> {
        let model = list.model;

        self.add_all(&list, FeatureKind::Directive, &list.directives);
        self.add_all(&list, FeatureKind::Clause, &list.clauses);
        self.add_all(&list, FeatureKind::Modifier, &list.modifiers);
        self.add_all(&list, FeatureKind::Keyword, &list.keywords);
        self.add_all(&list, FeatureKind::Routine, &list.routines);
        self.add_all(&list, FeatureKind::Variable, &list.variables);

        for spec in list.forms {
            let feature = self.add_one(model, &list.version, FeatureKind::Form, &spec.name);
            self.vocabulary_mut(model).forms.push(Form {
                feature,
                directive: spec.directive.map(Pattern::whole),
                clause: spec.clause.map(Pattern::whole),
                arguments: spec.arguments,
                outermost: spec.outermost,
                unless_in: spec.unless_in.map(Pattern::whole),
            });
        }

        for (alias, name) in &list.aliases {
            let feature = self.require(model, name)?;
            self.vocabulary_mut(model).name(alias, feature);
        }

        self.flag(model, &list.hints, |feature| feature.is_hint = true)?;
        self.flag(model, &list.device_dependent, |feature| {
            feature.is_device_dependent = true
        })?;
        self.flag(model, &list.asynchronous, |feature| {
            feature.is_asynchronous = true
        })
    }

    pub fn get(&self, id: FeatureId) -> &Feature {
        &self.features[id.index()]
    }

    pub fn ids(&self) -> impl Iterator<Item = FeatureId> + use<> {
        (0..self.features.len()).map(FeatureId::new)
    }

    pub fn named(&self, model: Model, name: &str) -> Option<FeatureId> {
        self.vocabulary(model).by_name.get(name).copied()
    }

    pub fn require(&self, model: Model, name: &str) -> Result<FeatureId, String> {
        self.named(model, name)
            .ok_or_else(|| format!("{} has no feature {name:?}", model.name()))
    }

    /// By its name with underscores for blanks.
    pub fn spelt(&self, model: Model, spelling: &str) -> Option<FeatureId> {
        self.vocabulary(model).by_spelling.get(spelling).copied()
    }

    /// False for most generated names, and much quicker than reading the features out of a name.
    pub fn may_be_named_in(&self, program: &str) -> bool {
        let mut file_name = Cow::from(text::base_name(program));
        if file_name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            file_name.to_mut().make_ascii_lowercase();
        }

        let mut words = file_name
            .split(|letter: char| !letter.is_ascii_alphanumeric())
            .filter(|word| word.starts_with(char::is_alphabetic));
        words.any(|word| {
            let mut models = [Model::Openmp, Model::Openacc].into_iter();
            models.any(|model| self.vocabulary(model).first_words.contains(word))
        })
    }

    pub fn clause(&self, model: Model, name: &str) -> Option<FeatureId> {
        self.named(model, &clause_beside_directive(name))
            .or_else(|| self.named(model, name))
    }

    /// A routine, constant or variable, whose name tells its model. A Fortran symbol may end in `_`.
    pub fn runtime_name(&self, name: &str) -> Option<FeatureId> {
        let (prefix, _) = name.split_once('_')?;
        self.named(Model::from_word(prefix)?, name.trim_end_matches('_'))
    }

    /// Its constructs come first.
    pub fn features_of(&self, directive: &Directive) -> Vec<FeatureId> {
        let model = directive.model;
        let mut found = directive
            .constructs
            .iter()
            .filter_map(|name| self.named(model, name))
            .collect_vec();

        for clause in &directive.clauses {
            found.extend(self.features_of_clause(model, clause));
        }

        let name = directive.name();
        for form in &self.vocabulary(model).forms {
            if form.fits(&name, directive) {
                found.push(form.feature);
            }
        }
        found.into_iter().unique().collect()
    }

    /// Whether no feature of its model is from an earlier version.
    pub fn is_of_oldest_version(&self, id: FeatureId) -> bool {
        let feature = self.get(id);
        let mut others = self
            .features
            .iter()
            .filter(|other| other.model == feature.model);
        others.all(|other| compare_releases(&feature.version, &other.version).is_le())
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let forms = self.openmp.forms.iter().chain(&self.openacc.forms);
        forms
            .flat_map(|form| {
                [
                    &form.directive,
                    &form.clause,
                    &form.arguments,
                    &form.unless_in,
                    &form.outermost,
                ]
            })
            .flatten()
    }

    fn features_of_clause(&self, model: Model, clause: &Clause) -> Vec<FeatureId> {
        let mut found = Vec::from_iter(self.clause(model, &clause.name));

        // Without a colon, the `present` of `map(present)` is a variable.
        for word in clause.leading_words() {
            if let Some(id) = self.named(model, &format!("{}({word})", clause.name))
                && (self.get(id).kind == FeatureKind::Keyword || clause.has_modifiers())
            {
                found.push(id);
            }
        }
        found
    }

    fn add_all(&mut self, list: &FeatureList, kind: FeatureKind, names: &[String]) {
        for mut name in names.iter().cloned() {
            let namesake = self.named(list.model, &name).map(|id| self.get(id).kind);

            if kind == FeatureKind::Clause && namesake == Some(FeatureKind::Directive) {
                name = clause_beside_directive(&name);
            }
            self.add_one(list.model, &list.version, kind, &name);
        }
    }

    /// A feature that is listed again stays as it was.
    fn add_one(&mut self, model: Model, version: &str, kind: FeatureKind, name: &str) -> FeatureId {
        if let Some(known) = self.named(model, name) {
            return known;
        }

        let id = FeatureId::new(self.features.len());
        self.vocabulary_mut(model).name(name, id);
        self.features.push(Feature {
            name: name.into(),
            model,
            version: version.into(),
            kind,
            is_hint: false,
            is_device_dependent: false,
            is_asynchronous: false,
        });
        id
    }

    fn flag(
        &mut self,
        model: Model,
        names: &[String],
        set: fn(&mut Feature),
    ) -> Result<(), String> {
        for name in names {
            let id = self.require(model, name)?;
            set(&mut self.features[id.index()]);
        }
        Ok(())
    }

    fn vocabulary(&self, model: Model) -> &Vocabulary {
        match model {
            Model::Openmp => &self.openmp,
            Model::Openacc => &self.openacc,
        }
    }

    fn vocabulary_mut(&mut self, model: Model) -> &mut Vocabulary {
        match model {
            Model::Openmp => &mut self.openmp,
            Model::Openacc => &mut self.openacc,
        }
    }
}

/// What a clause is called if a directive has its name.
fn clause_beside_directive(name: &str) -> String {
    format!("{name} clause")
}

impl Vocabulary {
    fn name(&mut self, name: &str, feature: FeatureId) {
        self.by_name.insert(name.into(), feature);
        self.first_words
            .extend(name.split([' ', '_']).next().map(String::from));
        self.by_spelling
            .entry(name.replace(' ', "_"))
            .or_insert(feature);
    }
}

impl Form {
    fn fits(&self, name: &str, directive: &Directive) -> bool {
        let allows = |pattern: &Option<Pattern>, text: &str| {
            pattern
                .as_ref()
                .is_none_or(|pattern| pattern.is_match(text))
        };

        if self.clause.is_none() && self.arguments.is_none() {
            return self.directive.is_some() && allows(&self.directive, name);
        }

        let fits_own_arguments =
            self.clause.is_none() && allows(&self.arguments, directive.arguments.or_empty());
        let fits_clause = |clause: &Clause| {
            // The colons of `std::size` are not those of an array section.
            let arguments = || {
                regex::regex!(r"(\w)::([a-z_])")
                    .replace_all(clause.arguments.or_empty(), "${1}__$2")
            };

            allows(&self.clause, &clause.name)
                && self
                    .arguments
                    .as_ref()
                    .is_none_or(|pattern| pattern.is_match(&arguments()))
                && self
                    .outermost
                    .as_ref()
                    .is_none_or(|pattern| pattern.is_match(&clause.outside_brackets()))
                && self
                    .unless_in
                    .as_ref()
                    .is_none_or(|others| has_variable_outside(clause, others, directive))
        };

        allows(&self.directive, name)
            && (fits_own_arguments || directive.clauses.iter().any(fits_clause))
    }
}

/// Whether the clause lists a plain variable that none of the other clauses covers.
fn has_variable_outside(clause: &Clause, others: &Pattern, directive: &Directive) -> bool {
    let mut covered = Vec::new();
    for other in &directive.clauses {
        if others.is_match(&other.name) {
            // Such a clause covers every variable.
            if other.name.starts_with("default") {
                return false;
            }
            covered.extend(other.list());
        }
    }

    let is_plain = |item: &String| regex::regex!(r"^(?-u)\w+$").is_match(item);
    clause
        .list()
        .iter()
        .any(|item| is_plain(item) && !covered.contains(item))
}

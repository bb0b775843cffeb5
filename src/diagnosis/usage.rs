//! The features that a program uses, by its source or, failing that, by what is said of it.

use super::{
    Knowledge,
    catalog::{FeatureCatalog, FeatureId},
};
use crate::{
    model::{Model, Run},
    source::{BuildMacros, Outline, Source, macro_flags},
    text::{self, OrEmpty},
    toolchain,
};
use itertools::Itertools;
use regex::regex;
use std::ops::RangeInclusive;

/// The most words in a feature's name, as in `acc_memcpy_from_device_async`.
const LONGEST_NAME: usize = 5;

/// The features that one program uses.
#[derive(Debug, Default)]
pub struct Usage {
    pub basis: Basis,
    pub uses: Vec<Use>,
    /// The features that the program's name mentions, and so most likely tests.
    pub named: Vec<FeatureId>,
    /// The source's file name, if its lines are numbered as the compiler saw them.
    pub file_name: Option<String>,
    /// The `-D` flags with which it has these uses. None if it has them with any.
    pub macro_flags: Option<Vec<String>>,
    /// The names that have a body in the source, in lower case. None unless it failed to link.
    defined: Option<Vec<String>>,
}

/// How we know what a program uses, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Basis {
    #[default]
    Name,
    Harness,
    Source,
}

/// One place where a program uses a feature.
#[derive(Clone, Debug)]
pub struct Use {
    pub feature: FeatureId,
    /// Of its directive, or of its call.
    pub lines: Option<RangeInclusive<usize>>,
    /// The first construct of its directive. If that is skipped, so is all the rest.
    pub directive: Option<FeatureId>,
}

impl Usage {
    pub fn of_name(catalog: &FeatureCatalog, program: &str, model: Option<Model>) -> Self {
        let named = features_in_name(catalog, program, model);

        Self {
            uses: named.iter().copied().map(Use::somewhere).collect(),
            named,
            ..Self::default()
        }
    }

    pub fn of_run(catalog: &FeatureCatalog, run: &Run, source: Option<&Source>) -> Self {
        let program = &run.program;
        let mut usage = Self::of_name(catalog, &program.name, program.model);

        let stated = program
            .features
            .iter()
            .flat_map(|name| features_in_dotted_name(catalog, name))
            .unique()
            .collect_vec();
        if !stated.is_empty() {
            usage.basis = Basis::Harness;
            usage.named = features_in_dotted_name(catalog, &program.features[0]);
            usage.uses = stated.into_iter().map(Use::somewhere).collect();
        }

        if let Some(source) = source {
            let dialect = source.dialect(run);
            let build = run.commands.build.or_empty();
            let models_off = toolchain::models_off(&toolchain::of(&run.platform).compiler, build);
            let macros = BuildMacros::of(source, program.lang, build, &models_off);
            let outline = Outline::of_build(&source.main.bytes, dialect, &macros);
            usage.macro_flags = outline.depends_on_flags.then(|| macro_flags(build));

            usage.basis = Basis::Source;
            usage.uses = uses_in(catalog, &outline);
            usage
                .uses
                .extend(variables_of(catalog, run).into_iter().map(Use::somewhere));

            // A name may hold a word such as `reverse` by chance.
            usage
                .named
                .retain(|&named| usage.uses.iter().any(|used| used.feature == named));
            if !source.is_part
                && regex!("[Uu]nresolved|[Uu]ndefined").is_match(&run.observation.build_log)
            {
                usage.defined = Some(source.main.names_defined(dialect));
            }
            if !source.is_part {
                usage.file_name = Some(text::base_name(&source.main.name).into());
            }
        }
        usage
    }

    pub fn features(&self) -> impl Iterator<Item = FeatureId> {
        self.uses.iter().map(|used| used.feature).unique()
    }

    /// Whether the program's main source may have the body of a symbol, such as `eos::pressure(int)`.
    pub fn may_define(&self, symbol: &str) -> bool {
        let path = symbol.split(['(', '<']).next().unwrap_or(symbol);
        let name = path
            .rsplit([':', ' '])
            .next()
            .unwrap_or(path)
            .trim_end_matches('_')
            .to_lowercase();
        self.defined
            .as_ref()
            .is_none_or(|defined| defined.contains(&name))
    }

    /// Its features, after those that its name mentions.
    pub fn named_first(&self) -> impl Iterator<Item = FeatureId> {
        self.named.iter().copied().chain(self.features())
    }

    pub fn first_use(&self, feature: FeatureId) -> Option<&Use> {
        self.uses.iter().find(|used| used.feature == feature)
    }

    pub fn at_line(&self, line: usize) -> impl Iterator<Item = &Use> {
        self.uses.iter().filter(move |used| used.is_at(line))
    }
}

impl Use {
    fn somewhere(feature: FeatureId) -> Self {
        Self {
            feature,
            lines: None,
            directive: None,
        }
    }

    pub fn is_at(&self, line: usize) -> bool {
        self.lines
            .as_ref()
            .is_some_and(|lines| lines.contains(&line))
    }

    pub fn line(&self) -> Option<usize> {
        Some(*self.lines.as_ref()?.start())
    }
}

/// The line at which a file first uses the feature of this name. Without one, it is where the file
/// first uses the most particular feature that the program's name mentions.
pub fn line_of_feature(
    knowledge: &Knowledge,
    outline: &Outline,
    program: &str,
    feature: Option<&str>,
) -> Option<usize> {
    let catalog = &knowledge.catalog;
    let uses = uses_in(catalog, outline);

    let of_feature = uses
        .iter()
        .find(|used| Some(catalog.get(used.feature).name.as_str()) == feature);
    let named = features_in_name(catalog, program, Some(outline.model()));
    let of_name = uses
        .iter()
        .filter(|used| named.contains(&used.feature))
        .min_by_key(|used| catalog.get(used.feature).kind);

    of_feature.or(of_name)?.line()
}

pub fn uses_in(catalog: &FeatureCatalog, outline: &Outline) -> Vec<Use> {
    let mut uses = Vec::new();

    for directive in outline
        .directives
        .iter()
        .filter(|directive| !directive.is_end)
    {
        let first = directive
            .constructs
            .first()
            .and_then(|name| catalog.named(directive.model, name));

        for feature in catalog.features_of(directive) {
            uses.push(Use {
                feature,
                lines: Some(directive.lines.clone()),
                directive: first,
            });
        }
    }

    for name in &outline.names {
        if let Some(feature) = catalog.runtime_name(&name.text) {
            uses.push(Use {
                feature,
                lines: Some(name.line..=name.line),
                directive: None,
            });
        }
    }
    uses
}

/// The variables of the environment that its commands set.
fn variables_of(catalog: &FeatureCatalog, run: &Run) -> Vec<FeatureId> {
    let commands = &run.commands;
    let lines = commands
        .setup
        .iter()
        .map(String::as_str)
        .chain([commands.run.or_empty()]);

    lines
        .flat_map(|line| regex!(r"(?-u)\b(?:OMP|ACC)_[A-Z_]+=").find_iter(line))
        .filter_map(|assignment| catalog.runtime_name(assignment.as_str().trim_end_matches('=')))
        .collect()
}

fn features_in_name(
    catalog: &FeatureCatalog,
    program: &str,
    model: Option<Model>,
) -> Vec<FeatureId> {
    let file_name = text::base_name(program).to_lowercase();
    let words = file_name
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .collect_vec();

    let guessed = if words.contains(&"acc") {
        Model::Openacc
    } else {
        Model::Openmp
    };
    let model = model.unwrap_or(guessed);

    let mut found = Vec::new();
    let mut rest = &words[..];
    while !rest.is_empty() {
        let mut taken = 1;

        // The longest name wins, so that `reverse_offload` is not `reverse`.
        for length in (1..=rest.len().min(LONGEST_NAME)).rev() {
            if let Some(feature) = catalog.spelt(model, &rest[..length].join("_")) {
                found.push(feature);
                taken = length;
                break;
            }
        }
        rest = &rest[taken..];
    }

    for clause in found.clone() {
        let clause = &catalog.get(clause).name;
        let modified = |word| catalog.named(model, &format!("{clause}({word})"));
        found.extend(words.iter().filter_map(modified));
    }
    found.into_iter().unique().collect()
}

/// Reads one of OffTarget's names, such as `omp.clause.map.present`. The most particular feature
/// comes first. Without its model, the name may be of either.
pub fn features_in_dotted_name(catalog: &FeatureCatalog, name: &str) -> Vec<FeatureId> {
    let mut parts = name.split('.').peekable();
    let stated = parts
        .next_if(|part| Model::from_word(part).is_some())
        .and_then(Model::from_word);

    let (Some(kind), Some(word)) = (parts.next(), parts.next()) else {
        return Vec::new();
    };
    let modifier = parts.next();

    let mut found = Vec::new();
    for model in [Model::Openmp, Model::Openacc] {
        if stated.is_some_and(|stated| stated != model) {
            continue;
        }

        let modified = modifier.map(|modifier| format!("{word}({modifier})"));
        found.extend(modified.and_then(|name| catalog.named(model, &name)));
        found.extend(match kind {
            "clause" => catalog.clause(model, word),
            "directive" | "routine" | "api" | "env" => catalog.spelt(model, word),
            _ => None,
        });
    }
    found
}

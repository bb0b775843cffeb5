//! What the text of one run tells a diagnosis, boiled down so that the text can be dropped.

use super::{
    Knowledge,
    catalog::{FeatureCatalog, FeatureId},
    rule::{Meaning, with_plain_quotes},
};
use crate::{
    model::{Inquiry, Lang, Model, Outcome, Run},
    signature::{self, ClassificationTrace, Explanation, Rules, SourceLine},
    source,
    source::Directive,
    text::{self, OrEmpty},
    toolchain,
};
use indexmap::IndexSet;
use itertools::Itertools;
use regex::regex;
use std::sync::Arc;

/// What the text of one run tells a diagnosis.
#[derive(Debug, Default)]
pub struct Clues {
    /// The warnings that say that something has no effect.
    pub ignored: Vec<Ignored>,
    /// The build has a flag that makes its compiler name the directives that it skips.
    pub has_warnings_on: bool,
    /// The version of OpenMP that a flag of the build asks for, such as `5.2`.
    pub openmp_version: Option<String>,
    /// The models whose directives the build does not turn on.
    pub models_off: Vec<Model>,
    pub macro_flags: Vec<String>,
    pub seconds: Option<f64>,
    pub message: Option<Box<ErrorClue>>,
    /// What a sanitizer has found.
    pub sanitizer_error: Option<String>,
    pub inquiry: Option<Box<StoredInquiry>>,
}

/// An inquiry, with the time of its row.
#[derive(Debug)]
pub struct StoredInquiry {
    pub inquiry: Arc<Inquiry>,
    pub time: Option<String>,
}

/// A compiler's warning that something in the program has no effect.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Ignored {
    pub feature: Option<FeatureId>,
    pub line: Option<usize>,
}

/// The error that decided a failure.
#[derive(Debug)]
pub struct ErrorClue {
    /// Without its place.
    pub text: String,
    pub place: Option<SourceLine>,
    /// The line of source that the compiler quotes.
    pub quoted: Option<String>,
    /// The features of that line, if it is a directive.
    pub features: Vec<FeatureId>,
    /// The routines and constants that the message itself names.
    pub runtime_names: Vec<FeatureId>,
    /// The directive or clause that the compiler points at.
    pub pointed_at: Option<FeatureId>,
    pub rules: Vec<MatchedRule>,
}

/// A rule of the knowledge that a message matches, with the word that it captured.
#[derive(Debug)]
pub struct MatchedRule {
    /// A position among the rules.
    pub rule: usize,
    pub word: Option<String>,
}

/// Finds the clues of runs, one after another.
pub struct ClueFinder<'k> {
    pub knowledge: &'k Knowledge,
    rules: &'k Rules,
    /// Most runs are built like the one before them, and parsing a build is slow.
    last_build: Option<ParsedBuild>,
}

/// What the flags of one build with one compiler say.
struct ParsedBuild {
    compiler: String,
    build: String,
    models_off: Vec<Model>,
    macro_flags: Vec<String>,
}

impl<'k> ClueFinder<'k> {
    pub fn new(knowledge: &'k Knowledge, rules: &'k Rules) -> Self {
        Self {
            knowledge,
            rules,
            last_build: None,
        }
    }

    pub fn clues_of(&mut self, run: &Run, trace: &ClassificationTrace) -> Clues {
        let knowledge = self.knowledge;
        let signature = trace.classification.signature();
        let build = run.commands.build.or_empty();
        let compiler = toolchain::of(&run.platform).compiler;
        let habits = knowledge.habits(&compiler);
        let mut flags = habits.iter().flat_map(|habits| &habits.warning_flags);

        let mut clues = Clues {
            ignored: ignored_in(knowledge, run),
            has_warnings_on: flags.any(|flag| build.split_whitespace().contains(flag.as_str())),
            openmp_version: habits.and_then(|habits| habits.version_in(build)),
            models_off: Vec::new(),
            macro_flags: Vec::new(),
            seconds: run.observation.seconds,
            message: None,
            sanitizer_error: None,
            inquiry: None,
        };

        // A compiler's crash needs no further look at its message.
        if signature
            .is_some_and(|signature| signature.has_message() && signature.outcome != Outcome::Ice)
        {
            let explanation = trace.explain(self.rules, run);
            clues.message = Some(Box::new(ErrorClue::of(knowledge, run, &explanation)));
        }

        // Only a pass can vouch for a feature, and most of the runs that are read are failures.
        if signature.is_none() {
            let parsed = self.parse_build(&compiler, build);
            clues.models_off.clone_from(&parsed.models_off);
            clues.macro_flags.clone_from(&parsed.macro_flags);
        }

        if let Some(inquiry) = run.observation.inquiry.clone() {
            let time = run.observation.time.clone();
            clues.inquiry = Some(Box::new(StoredInquiry { inquiry, time }));
        }
        if run.origin.is_experiment {
            clues.sanitizer_error =
                toolchain::sanitizer_error(&run.observation.stderr).map(Into::into);
        }
        clues
    }

    fn parse_build(&mut self, compiler: &str, build: &str) -> &ParsedBuild {
        self.last_build
            .take_if(|last| last.compiler != compiler || last.build != build);
        self.last_build.get_or_insert_with(|| ParsedBuild {
            compiler: compiler.into(),
            build: build.into(),
            models_off: toolchain::models_off(compiler, build),
            macro_flags: source::macro_flags(build),
        })
    }
}

impl ErrorClue {
    fn of(knowledge: &Knowledge, run: &Run, explanation: &Explanation) -> Self {
        let catalog = &knowledge.catalog;
        let line = with_plain_quotes(&explanation.line);
        let directive = explanation
            .quoted
            .as_deref()
            .and_then(|quoted| directive_in(catalog, quoted, run));

        let mut rules = Vec::new();
        for (position, rule) in knowledge.rules.iter().enumerate() {
            if rule.means != Meaning::Ignored
                && let Some(found) = rule.pattern.find(&line)
            {
                rules.push(MatchedRule {
                    rule: position,
                    word: found.word,
                });
            }
        }

        // What the compiler suggests is not what the program uses.
        let text = without_place(line.split("; did you mean").next().unwrap_or_default());
        let names = regex!(r"(?i-u)\b(?:omp|acc)_\w+").find_iter(&text);
        let runtime_names = names
            .filter_map(|name| catalog.runtime_name(&name.as_str().to_lowercase()))
            .collect();

        let model = directive
            .as_ref()
            .map(|directive| directive.model)
            .or(run.program.model);
        let pointed_word = explanation.construct.as_deref().or_else(|| {
            let found = regex!(r"(?-u)near identifier (\w+)").captures(&text)?;
            Some(found.get(1)?.as_str())
        });

        Self {
            place: explanation.place(),
            quoted: explanation.quoted.clone(),
            features: directive
                .map(|directive| catalog.features_of(&directive))
                .unwrap_or_default(),
            runtime_names,
            pointed_at: pointed_word.and_then(|word| catalog.named(model?, word)),
            rules,
            text,
        }
    }
}

/// A later line of a C directive has no sentinel, but opens with a clause.
fn directive_in(catalog: &FeatureCatalog, quoted: &str, run: &Run) -> Option<Directive> {
    if let Some(directive) = Directive::of_line(quoted) {
        return Some(directive);
    }

    let model = run.program.model.unwrap_or(Model::Openmp);
    let first_word = regex!(r"(?-u)^\s*(\w+)\s*\(").captures(quoted)?;
    let is_clause = catalog.clause(model, &first_word[1]).is_some() || &first_word[1] == "when";
    let is_statement = &first_word[1] == "if" || quoted.contains(';');

    if is_clause && !is_statement && run.program.lang != Some(Lang::Fortran) {
        Some(Directive::of_clauses(model, quoted))
    } else {
        None
    }
}

fn without_place(line: &str) -> String {
    let place = regex!(
        r"^.*?(?:\b(?:[Ee]rror|ERROR|unimplemented)\s*: |-[SF]-\d+-)|\s*\[-W[\w-]+\]$| at \(1\)| \(\S+: \d+\)$| \(first use in this function\)"
    );
    text::one_line(&place.replace_all(line, ""))
}

fn ignored_in(knowledge: &Knowledge, run: &Run) -> Vec<Ignored> {
    let log = text::clean(&run.observation.build_log);
    let catalog = &knowledge.catalog;

    let mut found = IndexSet::new();
    for line in log.lines().filter(|line| line.contains("arning")) {
        let plain = with_plain_quotes(line);
        let mut rules = knowledge
            .rules
            .iter()
            .filter(|rule| rule.means == Meaning::Ignored);
        let Some(matched) = rules.find_map(|rule| rule.pattern.find(&plain)) else {
            continue;
        };

        let model = if line.contains("pragma acc") {
            Model::Openacc
        } else {
            Model::Openmp
        };
        let feature = match matched.word {
            Some(word) => catalog
                .runtime_name(&word)
                .or_else(|| ignored_directive(catalog, model, &word, line)),
            None => ignored_at_caret(catalog, &log, text::offset_in(&log, line)),
        };

        let ignored = Ignored {
            feature,
            line: SourceLine::in_text(line).map(|place| place.line),
        };
        found.insert(ignored);
    }
    found.into_iter().collect()
}

/// The warning may give more of a name than its first word, as in `begin metadirective`.
fn ignored_directive(
    catalog: &FeatureCatalog,
    model: Model,
    word: &str,
    line: &str,
) -> Option<FeatureId> {
    let named = Directive::parse(model, &line[line.rfind(word)?..]);
    catalog
        .named(model, named.constructs.first()?)
        .or_else(|| catalog.named(model, word))
}

/// The most particular feature of the clause at the caret.
fn ignored_at_caret(catalog: &FeatureCatalog, log: &str, line_start: usize) -> Option<FeatureId> {
    let quotation = signature::quotation(log, line_start)?;
    let mut directive = Directive::of_line(&quotation.source)?;
    let construct = quotation.construct?;

    directive.constructs.clear();
    directive.clauses.retain(|clause| clause.name == construct);
    catalog
        .features_of(&directive)
        .into_iter()
        .min_by_key(|&id| catalog.get(id).kind)
}

//! All rules in force, and the search for the line that decides.

use super::{
    Kind, Signature, lines,
    rule::{Rank, Rule, Written},
    template::{Match, Template},
};
use crate::{
    model::{Problem, Stage},
    text,
};
use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashMap;
use indexmap::IndexMap;
use itertools::Itertools;
use regex::RegexSet;
use serde::Deserialize;
use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

macro_rules! built_in {
    ($($name:literal),*) => { [$((concat!($name, ".toml"), include_str!(concat!("rules/", $name, ".toml")))),*] };
}

/// On one line the first rule wins, so the general grammar comes last.
const BUILT_IN: [(&str, &str); 9] = built_in!(
    "system", "linkers", "amd", "cray", "nvidia", "intel", "llvm", "gcc", "general"
);

/// A site's or user's own rules.
#[derive(Clone, Debug, PartialEq)]
pub struct RuleFile {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileContent {
    /// Patterns for lines that are never a message.
    #[serde(default)]
    chatter: Vec<String>,
    #[serde(default)]
    rule: Vec<toml::Spanned<Written>>,
}

#[derive(Debug)]
pub struct Rules {
    pub(super) rules: Vec<Rule>,
    triggers: AhoCorasick,
    rules_of_trigger: Vec<Vec<usize>>,
    chatter_patterns: Vec<String>,
    chatter: OnceLock<RegexSet>,
    /// Changes whenever signatures may.
    pub digest: String,
}

/// The line that decides, and what its rule makes of it.
pub(super) struct Decision<'r> {
    pub rule: &'r Rule,
    pub line_start: usize,
    pub signature: Arc<Signature>,
}

/// A campaign says the same few things over and over.
#[derive(Default)]
pub(super) struct Cache {
    rules: HashMap<usize, Known>,
    window: String,
}

/// What one rule has made of the text that it saw, and of what it captured where that text was new.
#[derive(Default)]
struct Known {
    by_text: HashMap<String, Option<Arc<Signature>>>,
    by_captures: HashMap<String, Arc<Signature>>,
}

const REMEMBERED: usize = 512;

impl Rules {
    pub fn built_in() -> Self {
        Self::with(&[]).expect("valid built-in rules")
    }

    /// The built-in rules, with `files` before them. A rule replaces any later one of its name.
    pub fn with(files: &[RuleFile]) -> Result<Self, Problem> {
        let own = files
            .iter()
            .map(|file| (file.path.to_string_lossy(), file.text.as_str()));
        let all = own
            .chain(BUILT_IN.map(|(name, text)| (format!("built-in {name}").into(), text)))
            .collect_vec();
        let (mut rules, mut chatter_patterns, mut to_check) =
            (IndexMap::new(), Vec::new(), Vec::new());
        for (position, (origin, source)) in all.iter().enumerate() {
            let is_own = position < files.len();
            let problem = |offset: Option<usize>, cause: &str| {
                let line = offset.map(|offset| source[..offset].matches('\n').count() as u32 + 1);
                Problem::new(origin.as_ref(), line, cause)
            };
            let content: FileContent = toml::from_str(source)
                .map_err(|error| problem(error.span().map(|span| span.start), error.message()))?;
            if is_own {
                RegexSet::new(&content.chatter).map_err(|error| {
                    problem(
                        None,
                        &format!("chatter: {}", text::one_line(&error.to_string())),
                    )
                })?;
            }
            chatter_patterns.extend(content.chatter);
            for written in content.rule {
                let (offset, name) = (written.span().start, written.get_ref().name.clone());
                let mistake =
                    |cause: String| problem(Some(offset), &format!("rule {name}: {cause}"));
                let rule = Rule::new(written.into_inner(), origin).map_err(mistake)?;
                if is_own {
                    rule.validate().map_err(mistake)?;
                    to_check.push((name.clone(), mistake(String::new())));
                }
                rules.entry(name).or_insert(rule);
            }
        }
        let mut by_trigger = IndexMap::<&str, Vec<usize>>::new();
        for (number, rule) in rules.values().enumerate() {
            rule.written
                .contains
                .iter()
                .for_each(|trigger| by_trigger.entry(trigger).or_default().push(number));
        }
        let triggers = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::DFA))
            .prefilter(false)
            .build(by_trigger.keys());
        let sources = all.iter().map(|(_, source)| *source).join("\n");
        let set = Self {
            triggers: triggers.map_err(|error| Problem::new(all[0].0.as_ref(), None, error))?,
            rules_of_trigger: by_trigger.into_values().collect(),
            rules: rules.into_values().collect(),
            chatter_patterns,
            chatter: OnceLock::new(),
            digest: text::sha256(sources + env!("CARGO_PKG_VERSION"))[..12].into(),
        };
        for (name, mut problem) in to_check {
            if let Some(cause) = set
                .rules
                .iter()
                .find(|rule| rule.written.name == name)
                .and_then(|rule| set.failed_example(rule))
            {
                problem.cause += &cause;
                return Err(problem);
            }
        }
        Ok(set)
    }

    /// What is wrong with the first of the rule's examples that it does not get right.
    pub(super) fn failed_example(&self, rule: &Rule) -> Option<String> {
        rule.written.examples.iter().find_map(|example| {
            let stage = rule.written.stage.unwrap_or(Stage::Run);
            let wanted =
                |rank| (rank == Rank::NotOffloaded) == (rule.written.rank == Rank::NotOffloaded);
            match self.decide(
                &text::clean(&example.text),
                stage,
                wanted,
                &mut Cache::default(),
            ) {
                None => Some(format!("no rule matches the example {:?}", example.text)),
                Some(found) if found.rule.written.name != rule.written.name => Some(format!(
                    "rule {} takes the example {:?}",
                    found.rule.written.name, example.text
                )),
                Some(found) if found.signature.title != example.title => Some(format!(
                    "an example's title is {:?}, not {:?}",
                    found.signature.title, example.title
                )),
                Some(_) => None,
            }
        })
    }

    pub(super) fn is_chatter(&self, line: &str) -> bool {
        let set = self
            .chatter
            .get_or_init(|| RegexSet::new(&self.chatter_patterns).expect("checked on loading"));
        line.trim().is_empty() || set.is_match(line)
    }

    /// One pass over a clean log. Each rule is tried at most once on each line that holds one of its triggers.
    pub(super) fn decide(
        &self,
        log: &str,
        stage: Stage,
        wanted: impl Fn(Rank) -> bool,
        cache: &mut Cache,
    ) -> Option<Decision<'_>> {
        let mut best: Option<Decision> = None;
        let mut hits = self.triggers.find_overlapping_iter(log).peekable();
        let mut candidates = Vec::new();
        while let Some(first) = hits.next() {
            let span = lines::around(log, first.start());
            candidates.clear();
            for hit in [first].into_iter().chain(std::iter::from_fn(|| {
                hits.next_if(|hit| hit.start() < span.end)
            })) {
                for &number in &self.rules_of_trigger[hit.pattern()] {
                    let rule = &self.rules[number].written;
                    if wanted(rule.rank)
                        && rule.stage.is_none_or(|only| only == stage)
                        && !candidates.contains(&number)
                    {
                        candidates.push(number);
                    }
                }
            }
            let improves = |rule: &Rule| {
                best.as_ref()
                    .is_none_or(|best| rule.written.rank < best.rule.written.rank)
            };
            if !candidates
                .iter()
                .any(|&number| improves(&self.rules[number]))
            {
                continue;
            }
            let line = lines::unwrapped(&log[span.clone()]);
            if lines::is_echo(line) {
                continue;
            }
            candidates.sort_unstable();
            let is_notice = lines::is_notice(line);
            let mut applicable = candidates.iter().filter(|&&number| {
                let rule = &self.rules[number].written;
                let is_chatter = || {
                    rule.rank == Rank::Guess && rule.component.is_empty() && self.is_chatter(line)
                };
                (!is_notice || rule.notices) && !is_chatter()
            });
            let owner =
                applicable.find_map(|&number| self.apply(number, log, span.start, line, cache));
            best = owner.filter(|owner| improves(owner.rule)).or(best);
            if best
                .as_ref()
                .is_some_and(|best| best.rule.written.rank == Rank::Crash)
            {
                break;
            }
        }
        best
    }

    fn apply(
        &self,
        number: usize,
        log: &str,
        line_start: usize,
        line: &str,
        cache: &mut Cache,
    ) -> Option<Decision<'_>> {
        let (rule, known) = (&self.rules[number], cache.rules.entry(number).or_default());
        let window = &mut cache.window;
        window.clear();
        lines::push_without_place(line, window);
        for next in log[line_start..]
            .split('\n')
            .take(rule.written.lines)
            .skip(1)
        {
            window.extend(["\n", lines::unwrapped(next)]);
        }
        let decide = |signature| Decision {
            rule,
            line_start,
            signature,
        };
        if let Some(signature) = known.by_text.get(window) {
            return signature.clone().map(decide);
        }
        let Some(captures) = rule.regex().ok()?.captures(window) else {
            return remember(&mut known.by_text, window.clone(), None).map(decide);
        };
        let make = || {
            Arc::new(signature(
                rule,
                &Match {
                    log,
                    line_start,
                    captures: &captures,
                },
            ))
        };
        if rule.templates().any(Template::uses_context) {
            return Some(decide(make()));
        }
        let names = rule.templates().flat_map(Template::captures);
        let captured = names
            .map(|name| captures.name(name).map_or("", |text| text.as_str()))
            .join("\0");
        let signature = known.by_captures.get(&captured).cloned();
        let signature =
            signature.unwrap_or_else(|| remember(&mut known.by_captures, captured, make()));
        remember(&mut known.by_text, window.clone(), Some(signature)).map(decide)
    }
}

fn remember<T: Clone>(known: &mut HashMap<String, T>, key: String, value: T) -> T {
    if known.len() >= REMEMBERED {
        known.clear();
    }
    known.insert(key, value.clone());
    value
}

fn signature(rule: &Rule, found: &Match) -> Signature {
    let written = &rule.written;
    let title = rule.title.render(found);
    let identity = rule
        .identity
        .as_ref()
        .map(|template| template.render(found));
    let identity = identity.as_ref().unwrap_or(&title);
    let kind = if identity.specific {
        written.kind
    } else {
        Kind::Symptom
    };
    let sample = text::clip(
        lines::unwrapped(&found.log[lines::around(found.log, found.line_start)]),
        400,
    )
    .into();
    Signature {
        sample,
        ..Signature::new(
            written.outcome,
            kind,
            &written.component,
            &identity.text,
            &title.text,
            &written.name,
        )
    }
}

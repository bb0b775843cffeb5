//! Searches a log for the line that decides, and makes that line's signature.
//!
//! It takes one pass. Each rule is tried at most once on each line that holds one of its triggers.

use super::{
    Kind, LONGEST_SHOWN_LINE, Rules, Signature, lines,
    rule::{Rank, Rule},
    template::{RuleMatch, Template},
};
use crate::{model::Stage, text};
use foldhash::HashMap;
use itertools::Itertools;
use std::sync::Arc;

/// How many messages are remembered for each rule.
const CACHE_SIZE: usize = 512;

/// Searches logs one after another. A campaign says the same few things over and over, so it
/// remembers what each rule has made of them.
pub struct Searcher<'r> {
    rules: &'r Rules,
    /// By the rule's position.
    caches: HashMap<usize, Cache>,
    /// The lines that a rule's pattern is looking at.
    window: String,
}

/// What a log is searched for.
#[derive(Clone, Copy, PartialEq)]
pub enum Sought {
    /// A failure or a set-up problem.
    Failure,
    /// A failure, and no set-up problem.
    FailureOfProgram,
    /// A sign that the program was not built for, or run on, a device.
    NotOffloaded,
}

/// The line that decides, and what its rule makes of it.
pub struct Found<'r> {
    pub rule: &'r Rule,
    /// Where the line starts in the log's clean text.
    pub line_start: usize,
    pub signature: Arc<Signature>,
}

#[derive(Default)]
struct Cache {
    /// None where the pattern does not match.
    by_window: HashMap<String, Option<Arc<Signature>>>,
    /// By the part of the window that the pattern matches, which leaves out clocks and addresses.
    by_match: HashMap<String, Arc<Signature>>,
    by_captures: HashMap<String, Arc<Signature>>,
}

impl<'r> Searcher<'r> {
    pub fn new(rules: &'r Rules) -> Self {
        Self {
            rules,
            caches: HashMap::default(),
            window: String::new(),
        }
    }

    pub fn search(&mut self, log: &str, stage: Stage, sought: Sought) -> Option<Found<'r>> {
        if log.is_empty() {
            return None;
        }

        let rules = self.rules;
        let log = &*text::clean(log);
        let mut candidates = Vec::new();
        let mut best: Option<Found> = None;

        // Line by line, so that nothing is searched after a line that decides.
        for line in log.split('\n') {
            candidates.clear();
            rules.triggers.for_each_rule(line, |position| {
                if applies(&rules.all[position], stage, sought) && !candidates.contains(&position) {
                    candidates.push(position);
                }
            });

            let best_rank = best.as_ref().map(|best| best.rule.spec.rank);
            let improves = |rule: &Rule| best_rank.is_none_or(|rank| rule.spec.rank < rank);
            if !candidates
                .iter()
                .any(|&position| improves(&rules.all[position]))
            {
                continue;
            }

            candidates.sort_unstable();
            if let Some(found) = self.first_match(&candidates, log, text::offset_in(log, line))
                && improves(found.rule)
            {
                if found.rule.spec.rank == Rank::Crash {
                    return Some(found);
                }
                best = Some(found);
            }
        }
        best
    }

    /// A line belongs to the first of the rules that matches it.
    fn first_match(
        &mut self,
        candidates: &[usize],
        log: &str,
        line_start: usize,
    ) -> Option<Found<'r>> {
        let line = &*lines::with_continuation(&log[line_start..]);
        if lines::is_echo(line) {
            return None;
        }
        let is_notice = lines::is_notice(line);
        for &position in candidates {
            let rule = &self.rules.all[position];
            if is_notice && !rule.spec.notices {
                continue;
            }
            let is_blind_guess = rule.spec.rank == Rank::Guess && rule.spec.component.is_empty();
            if is_blind_guess && self.rules.is_chatter(line) {
                continue;
            }

            self.fill_window(line, &log[line_start..], rule.spec.lines);
            if let Some(signature) = self.apply(position, log, line_start) {
                return Some(Found {
                    rule,
                    line_start,
                    signature,
                });
            }
        }
        None
    }

    fn fill_window(&mut self, line: &str, log_from_line: &str, length: usize) {
        self.window.clear();
        lines::push_without_place(line, &mut self.window);
        for next in log_from_line.split('\n').take(length).skip(1) {
            self.window.push('\n');
            self.window.push_str(lines::unwrapped(next));
        }
    }

    /// The signature that a rule gives the window, if its pattern matches.
    fn apply(&mut self, position: usize, log: &str, line_start: usize) -> Option<Arc<Signature>> {
        let rule = &self.rules.all[position];
        let cache = self.caches.entry(position).or_default();
        if let Some(known) = cache.by_window.get(&self.window) {
            return known.clone();
        }

        // Finding a match is several times as quick as finding its captures.
        let regex = rule.regex().ok()?;
        let Some(matched) = regex.find(&self.window) else {
            remember(&mut cache.by_window, self.window.clone(), None);
            return None;
        };
        if let Some(known) = cache.by_match.get(matched.as_str()) {
            return Some(known.clone());
        }

        let captures = regex.captures_at(&self.window, matched.start())?;
        let found = RuleMatch {
            log,
            line_start,
            captures: &captures,
        };

        // Such a signature depends on lines outside the window, so it cannot be remembered.
        if rule.templates().any(Template::uses_context) {
            return Some(make_signature(rule, &found));
        }

        let names = rule.templates().flat_map(Template::captures);
        let captured = names.map(|name| found.capture(name)).join("\0");
        let signature = match cache.by_captures.get(&captured) {
            Some(known) => known.clone(),
            None => {
                let signature = make_signature(rule, &found);
                remember(&mut cache.by_captures, captured, signature.clone());
                signature
            }
        };

        remember(
            &mut cache.by_match,
            matched.as_str().into(),
            signature.clone(),
        );
        let window = self.window.clone();
        remember(&mut cache.by_window, window, Some(signature.clone()));
        Some(signature)
    }
}

fn applies(rule: &Rule, stage: Stage, sought: Sought) -> bool {
    let is_sought = match sought {
        Sought::Failure => rule.spec.rank != Rank::NotOffloaded,
        Sought::FailureOfProgram => {
            rule.spec.rank != Rank::NotOffloaded && rule.spec.outcome.is_failure()
        }
        Sought::NotOffloaded => rule.spec.rank == Rank::NotOffloaded,
    };
    is_sought && rule.spec.stage.is_none_or(|only| only == stage)
}

fn remember<T>(cache: &mut HashMap<String, T>, key: String, value: T) {
    if cache.len() >= CACHE_SIZE {
        cache.clear();
    }
    cache.insert(key, value);
}

fn make_signature(rule: &Rule, found: &RuleMatch) -> Arc<Signature> {
    let spec = &rule.spec;
    let title = rule.title.render(found);
    let own_identity = rule
        .identity
        .as_ref()
        .map(|template| template.render(found));
    let identity = own_identity.as_ref().unwrap_or(&title);
    let kind = if identity.is_specific {
        spec.kind
    } else {
        Kind::Symptom
    };

    let mut signature = Signature::new(
        spec.outcome,
        kind,
        &spec.component,
        &identity.text,
        &title.readable,
        &spec.name,
    );
    signature.general_title = title.text;
    signature.symbol = title.symbol;
    signature.is_of_device_link = spec.device_link;
    signature.sample = text::clip(lines::unwrapped(found.line()), LONGEST_SHOWN_LINE).into();
    Arc::new(signature)
}

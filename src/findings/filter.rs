//! Applies a query to findings.

use super::{
    Finding, Query, ShownMark, Triage,
    grouping::Grouping,
    query::{Field, Term, Trait},
};
use crate::index::{CellId, ProgramId};
use anyhow::{Result, ensure};
use foldhash::HashSet;
use fuzzy_matcher::{FuzzyMatcher, skim::SkimMatcherV2};
use itertools::Itertools;
use regex::{Regex, RegexBuilder};
use std::sync::Arc;
use strum::VariantArray;

/// A shorter word would match the start of an id by chance.
const SHORTEST_ID_PREFIX: usize = 6;

/// A shorter word would loosely match almost anything.
const SHORTEST_LOOSE_WORD: usize = 3;

/// A loose match may spread over this many times the word's length.
const WIDEST_SPREAD: usize = 4;

/// How many of a finding's programs are matched loosely, which is slow.
const LOOSELY_MATCHED_PROGRAMS: usize = 200;

pub fn apply<'f>(
    query: &Query,
    grouping: Grouping,
    mut findings: Vec<&'f Arc<Finding>>,
) -> Vec<&'f Arc<Finding>> {
    // A compiler and a GPU together mean that one cell.
    if let Some(compiler) = query.only_term_for(Field::Compiler)
        && let Some(gpu) = query.only_term_for(Field::Gpu)
    {
        let cells = &cells_named(grouping, Field::Compiler, compiler)
            & &cells_named(grouping, Field::Gpu, gpu);
        findings.retain(|finding| finding.cells.iter().any(|cell| cells.contains(cell)));
    }

    for term in &query.terms {
        match term.field {
            Some(field) => {
                let cells = cells_named(grouping, field, term);
                let fits = |finding| has_field(grouping, finding, field, term, &cells);
                findings.retain(|finding| fits(finding) != term.is_negated);
            }
            None => findings = with_word(grouping, term, findings),
        }
    }
    findings
}

/// Refuses a filter that picks findings only by accident, as one with a typing mistake or an unset
/// shell variable does.
pub fn check_for_marking(query: &Query, triage: &Triage) -> Result<()> {
    ensure!(
        !query.terms.is_empty() && !query.is_unfinished,
        "the filter is empty, or has a term with no value; is:open,regressed,reported,ignored,fixed takes every finding"
    );
    check_labels(query, triage)?;

    let grouping = triage.grouping();
    for term in &query.terms {
        for value in &term.values {
            let mut findings = triage.findings.failures();
            let is_known = match term.field {
                None => WordSearch::new(grouping, value)
                    .is_some_and(|search| findings.any(|finding| search.is_in(finding))),
                Some(field @ (Field::Signature | Field::Feature | Field::Family | Field::Id)) => {
                    let alone = term.with_only(value);
                    findings.any(|finding| {
                        has_field(grouping, finding, field, &alone, &HashSet::default())
                    })
                }
                Some(_) => true,
            };
            ensure!(
                is_known,
                "no finding matches {value:?}, so nothing was marked"
            );
        }
    }
    Ok(())
}

/// Refuses a filter that names a compiler or a GPU which the results do not have.
pub fn check_labels(query: &Query, triage: &Triage) -> Result<()> {
    for term in &query.terms {
        if let Some(field @ (Field::Compiler | Field::Gpu)) = term.field {
            for value in &term.values {
                let cells = cells_named(triage.grouping(), field, &term.with_only(value));
                ensure!(!cells.is_empty(), "the results have no {field} {value:?}");
            }
        }
    }
    Ok(())
}

/// `cells` are those that the term names.
fn has_field(
    grouping: Grouping,
    finding: &Finding,
    field: Field,
    term: &Term,
    cells: &HashSet<CellId>,
) -> bool {
    match field {
        Field::Compiler | Field::Gpu => finding.cells.iter().any(|cell| cells.contains(cell)),
        Field::Outcome => term.has(finding.outcome),
        Field::Lang => finding.langs.iter().any(|lang| term.has(lang)),
        Field::Model => finding.models.iter().any(|model| term.has(model)),
        Field::Change => finding.change().is_some_and(|change| term.has(change)),
        Field::Signature => itertools::iproduct!(&finding.signatures, &term.values)
            .any(|(signature, value)| signature.id.starts_with(value)),
        Field::Id => term
            .values
            .iter()
            .any(|value| finding.id.starts_with(value)),
        Field::Diagnosis => term.has(finding.diagnosis()),
        Field::Feature => term.values.iter().any(|name| finding.has_feature(name)),
        Field::Family => term.values.iter().any(|value| {
            finding.family_id().starts_with(value)
                || finding.family_title().to_lowercase().contains(value)
        }),
        Field::Is => {
            let mut wanted = Trait::VARIANTS.iter().filter(|own| term.has(own));
            term.has(finding.legality())
                || term.has(finding.status)
                || wanted.any(|&own| has_trait(grouping, finding, own))
        }
    }
}

fn has_trait(grouping: Grouping, finding: &Finding, wanted: Trait) -> bool {
    match wanted {
        Trait::New => finding.is_new(),
        Trait::ToReview => finding.needs_review(),
        Trait::Stale => finding.review.is_stale() || finding.mark() == ShownMark::Stale,
        Trait::HostOnly => finding.is_host_only,
        Trait::Flaky => grouping.is_flaky(finding),
        Trait::Curated => finding.is_curated(),
        Trait::Accepted => finding.is_accepted(),
        Trait::Merged => finding.groups.len() > 1,
    }
}

/// The cells whose toolchain or target a term names. A value that is some cell's whole label means
/// that label alone. Otherwise it may be the start of one.
fn cells_named(grouping: Grouping, field: Field, term: &Term) -> HashSet<CellId> {
    let labels = &grouping.index.labels;
    let names_of = |cell: &CellId| {
        if field == Field::Compiler {
            let toolchain = labels.toolchain(cell.toolchain);
            [
                letters(&toolchain.to_string()),
                letters(&toolchain.compiler),
            ]
        } else {
            let target = labels.target(cell.target);
            [letters(&target.to_string()), letters(&target.gpu)]
        }
    };

    let mut named = HashSet::default();
    if !matches!(field, Field::Compiler | Field::Gpu) {
        return named;
    }

    let all = labels.all_cells().collect_vec();
    for value in term.values.iter().map(|value| letters(value)) {
        let mut fitting = all
            .iter()
            .filter(|cell| names_of(cell).contains(&value))
            .collect_vec();
        if fitting.is_empty() {
            fitting = all
                .iter()
                .filter(|cell| starts_with(&names_of(cell)[0], &value))
                .collect();
        }
        named.extend(fitting);
    }
    named
}

/// Punctuation does not count, so `gcc-12` and `gcc12` both start `GCC 12.2.0`.
fn letters(label: &str) -> String {
    label.to_lowercase().replace([' ', '-', '_', '/'], "")
}

/// A number has to be whole: `A10` is not the start of `A100`, nor `25.1` of `25.11`.
fn starts_with(label: &str, value: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    match label.strip_prefix(value) {
        Some(rest) => !(value.ends_with(is_digit) && rest.starts_with(is_digit)),
        None => false,
    }
}

/// A word matches loosely only if nothing has it as it is spelt. That way "mark all that match"
/// holds no surprises.
fn with_word<'f>(
    grouping: Grouping,
    term: &Term,
    mut findings: Vec<&'f Arc<Finding>>,
) -> Vec<&'f Arc<Finding>> {
    let word = &term.values[0];
    let Some(search) = WordSearch::new(grouping, word) else {
        return Vec::new();
    };

    let mut exact = findings.clone();
    exact.retain(|finding| search.is_in(finding) != term.is_negated);
    if term.is_negated || !exact.is_empty() || word.len() < SHORTEST_LOOSE_WORD {
        return exact;
    }

    let matcher = SkimMatcherV2::default().ignore_case();
    findings.retain(|finding| {
        let programs = grouping.members(finding).take(LOOSELY_MATCHED_PROGRAMS);
        let names = programs.map(|program| grouping.index.programs.name(program));
        texts(finding)
            .chain(names)
            .any(|text| matches_loosely(&matcher, text, word))
    });
    findings
}

/// A search for a word as it is spelt, in any case.
struct WordSearch<'a> {
    grouping: Grouping<'a>,
    word: &'a str,
    pattern: Regex,
    /// The programs whose names have it, in order.
    programs: Vec<ProgramId>,
}

impl<'a> WordSearch<'a> {
    fn new(grouping: Grouping<'a>, word: &'a str) -> Option<Self> {
        let pattern = RegexBuilder::new(&regex::escape(word))
            .case_insensitive(true)
            .build()
            .ok()?;

        // Names are many and short. Starting a regex on each would take longer than the search.
        let is_in_name = |name: &str| {
            if !word.is_ascii() {
                return pattern.is_match(name);
            }
            let mut parts = name.as_bytes().windows(word.len());
            parts.any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
        };
        let all = &grouping.index.programs;
        let programs = all
            .ids()
            .filter(|&id| is_in_name(all.name(id)))
            .collect_vec();

        Some(Self {
            grouping,
            word,
            pattern,
            programs,
        })
    }

    fn is_in(&self, finding: &Finding) -> bool {
        let is_id = self.word.len() >= SHORTEST_ID_PREFIX && finding.id.starts_with(self.word);
        is_id
            || texts(finding).any(|text| self.pattern.is_match(text))
            || self.is_in_programs(finding)
    }

    /// Goes through the shorter of the two lists.
    fn is_in_programs(&self, finding: &Finding) -> bool {
        if self.programs.len() < finding.program_count {
            let mut programs = self.programs.iter();
            programs.any(|&program| self.grouping.is_member(finding, program))
        } else {
            let mut members = self.grouping.members(finding);
            members.any(|program| self.programs.binary_search(&program).is_ok())
        }
    }
}

fn matches_loosely(matcher: &SkimMatcherV2, text: &str, word: &str) -> bool {
    // A cheap test comes first, since most texts lack the letters altogether.
    let mut rest = text.bytes();
    if !word
        .bytes()
        .all(|letter| rest.any(|byte| byte.eq_ignore_ascii_case(&letter)))
    {
        return false;
    }

    let Some((_, places)) = matcher.fuzzy_indices(text, word) else {
        return false;
    };
    places[places.len() - 1] - places[0] < WIDEST_SPREAD * places.len()
}

fn texts(finding: &Finding) -> impl Iterator<Item = &str> {
    let messages = finding
        .signatures
        .iter()
        .flat_map(|signature| [&signature.title, &signature.sample]);
    let family_title = finding.family.as_ref().map(|family| &family.title);
    itertools::chain!(
        [&finding.title],
        family_title,
        finding.curated_texts(),
        messages
    )
    .map(String::as_str)
}

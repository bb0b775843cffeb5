//! Findings that may be one defect. They are only ever suggested: merging is up to a person.

use super::{Finding, Triage, grouping::Grouping};
use crate::{index::ProgramId, signature::Kind};
use foldhash::HashSet;
use std::sync::Arc;

/// Limits that keep the search quick in a large campaign.
const COMPARED_PROGRAMS: usize = 50;
const MOST_CANDIDATES: usize = 200;

const MOST_SUGGESTED: usize = 12;

/// The share of their words that two program names, and two titles, must have in common.
const SIMILAR_NAME: f32 = 0.5;
const SIMILAR_TITLE: f32 = 0.8;

/// Another finding that may be the same defect.
#[derive(Clone, Debug)]
pub struct Duplicate {
    pub finding: Arc<Finding>,
    pub reason: Reason,
}

/// Why two findings may be one defect. The strongest reason comes first.
#[derive(Clone, Debug, strum::Display, strum::EnumDiscriminants)]
#[strum_discriminants(name(Strength), derive(PartialOrd, Ord))]
pub enum Reason {
    #[strum(to_string = "its curators call it the same issue")]
    CuratorsSaySo,
    #[strum(to_string = "{0} fails both ways with this compiler")]
    ProgramFailsBothWays(String),
    #[strum(to_string = "the same symptom in the same cells, and a similar program name")]
    SimilarSymptom,
    #[strum(to_string = "nearly the same message")]
    SimilarMessage,
}

/// The likeliest first.
pub fn likely_duplicates(triage: &Triage, finding: &Finding) -> Vec<Duplicate> {
    let grouping = triage.grouping();
    let search = DuplicateSearch {
        grouping,
        finding,
        some_programs: grouping.members(finding).take(COMPARED_PROGRAMS).collect(),
        name_words: words(first_program(grouping, finding)),
        title_words: words(&finding.plain_title),
    };

    let mut found: Vec<Duplicate> = triage
        .findings
        .failures()
        .filter(|other| other.id != finding.id && !other.is_baseline_only())
        .filter_map(|other| {
            Some(Duplicate {
                reason: search.reason(other)?,
                finding: other.clone(),
            })
        })
        .take(MOST_CANDIDATES)
        .collect();

    found.sort_by(|a, b| {
        Strength::from(&a.reason)
            .cmp(&Strength::from(&b.reason))
            .then_with(|| a.finding.title.cmp(&b.finding.title))
    });
    found.truncate(MOST_SUGGESTED);
    found
}

struct DuplicateSearch<'t> {
    grouping: Grouping<'t>,
    finding: &'t Finding,
    some_programs: Vec<ProgramId>,
    name_words: HashSet<&'t str>,
    title_words: HashSet<&'t str>,
}

impl DuplicateSearch<'_> {
    fn reason(&self, other: &Finding) -> Option<Reason> {
        let Self {
            grouping, finding, ..
        } = *self;
        if finding.is_said_to_be(other) || other.is_said_to_be(finding) {
            return Some(Reason::CuratorsSaySo);
        }
        if !other
            .compilers
            .iter()
            .any(|name| finding.compilers.contains(name))
        {
            return None;
        }

        let mut programs = self.some_programs.iter().copied();
        if other.outcome == finding.outcome
            && let Some(shared) = programs.find(|&program| grouping.is_member(other, program))
        {
            let name = grouping.index.programs.name(shared);
            return Some(Reason::ProgramFailsBothWays(name.into()));
        }

        let own = finding.signatures.first()?;
        let others = other.signatures.first()?;
        if own.id == others.id
            && other.cells == finding.cells
            && overlap(&self.name_words, first_program(grouping, other)) >= SIMILAR_NAME
        {
            return Some(Reason::SimilarSymptom);
        }

        let are_causes = own.kind == Kind::Cause && others.kind == Kind::Cause;
        if are_causes
            && own.rule == others.rule
            && overlap(&self.title_words, &other.plain_title) >= SIMILAR_TITLE
        {
            return Some(Reason::SimilarMessage);
        }
        None
    }
}

fn first_program<'t>(grouping: Grouping<'t>, finding: &Finding) -> &'t str {
    let first = grouping.members(finding).next();
    first.map_or("", |program| grouping.index.programs.name(program))
}

fn words(text: &str) -> HashSet<&str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect()
}

/// The share of all their words that both have.
fn overlap(own_words: &HashSet<&str>, other: &str) -> f32 {
    let other_words = words(other);
    let shared = own_words.intersection(&other_words).count();
    let all = own_words.union(&other_words).count();
    shared as f32 / all.max(1) as f32
}

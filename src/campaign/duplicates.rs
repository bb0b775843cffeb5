//! Findings that may be one defect. They are only ever suggested.

use super::{Campaign, Finding};
use foldhash::HashSet;
use itertools::Itertools;
use std::sync::Arc;

impl Campaign {
    /// The likeliest first, each with the reason.
    pub fn likely_duplicates(&self, finding: &Finding) -> Vec<(Arc<Finding>, String)> {
        let some_programs = self.members(finding).take(50).collect_vec();
        let name = |finding: &Finding| {
            self.members(finding)
                .next()
                .map_or("", |program| self.index.program_name(program))
        };
        let (own_name, own_title) = (words(name(finding)), words(&finding.plain_title));
        let reason = |other: &Finding| {
            let signatures = finding.signatures.first().zip(other.signatures.first());
            let same_signature = signatures.is_some_and(|(a, b)| a.id == b.id);
            let same_compiler = other
                .compilers
                .iter()
                .any(|compiler| finding.compilers.contains(compiler));
            let names = |a: &Finding, b: &Finding| {
                a.declared
                    .iter()
                    .flat_map(|a| &a.notes)
                    .any(|(_, text)| b.declared.as_ref().is_some_and(|b| b.name == *text))
            };
            if names(finding, other) || names(other, finding) {
                return Some((0, "its curators call it the same issue".to_owned()));
            }
            if !same_compiler {
                return None;
            }
            if other.outcome == finding.outcome
                && let Some(&program) = some_programs
                    .iter()
                    .find(|&&program| self.is_member(other, program))
            {
                return Some((
                    1,
                    format!(
                        "{} fails both ways with this compiler",
                        self.index.program_name(program)
                    ),
                ));
            }
            if same_signature
                && other.cells == finding.cells
                && overlap(&own_name, &words(name(other))) >= 0.5
            {
                return Some((
                    2,
                    "the same symptom in the same cells, and a similar program name".into(),
                ));
            }
            let same_rule = signatures.is_some_and(|(a, b)| {
                a.rule == b.rule && a.kind == crate::signature::Kind::Cause && b.kind == a.kind
            });
            (same_rule && overlap(&own_title, &words(&other.plain_title)) >= 0.8)
                .then(|| (3, "nearly the same message".into()))
        };
        let others = self
            .findings()
            .filter(|other| other.id != finding.id && !other.baseline_only);
        let found = others
            .filter_map(|other| reason(other).map(|(rank, reason)| (rank, other.clone(), reason)))
            .take(200);
        found
            .sorted_by(|a, b| (a.0, &a.1.title).cmp(&(b.0, &b.1.title)))
            .take(12)
            .map(|(_, other, reason)| (other, reason))
            .collect()
    }
}

fn words(text: &str) -> HashSet<&str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect()
}

/// The share of all their words that both have.
fn overlap(a: &HashSet<&str>, b: &HashSet<&str>) -> f32 {
    a.intersection(b).count() as f32 / a.union(b).count().max(1) as f32
}

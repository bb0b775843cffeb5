//! Why a run has its signature, and why a finding's runs are together.

use super::{Line, Page, Role, diagnosis, messages::with_noise_dimmed};
use crate::{
    campaign::FindingDetail,
    signature::{
        Classification, Explanation, Kind, Signature,
        mask::{self, QuotedNames},
    },
    text,
};
use itertools::Itertools;

const EXPLAINED_SIGNATURES: usize = 8;

/// Masked text that is shorter than this may be in a title by chance.
const SHORTEST_TELLING_TEXT: usize = 3;

/// The line that decided, what was masked, and the rule.
pub fn explanation(explanation: &Explanation) -> Page {
    let mut page = Page::default();
    let mut add = |name: &str, value: Line| {
        page.line(Line::new(Role::Dim, format!("{name:11}")).then(value));
    };

    let outcome = explanation.classification.outcome();
    add("Outcome", Line::new(Role::of(outcome), outcome.to_string()));

    match &explanation.classification {
        Classification::Pass => {}
        Classification::NoVerdict(reason) | Classification::Built(reason) => {
            add("Because", Line::new(Role::Plain, reason));
        }
        Classification::Signed(signature) => {
            add("Signature", with_aside(&signature.title, &signature.id));
            add("Rule", with_aside(&signature.rule, &explanation.origin));
            add("Decided by", deciding_line(explanation));

            let masked = masked_texts(&explanation.line, signature);
            if !masked.is_empty() && signature.has_message() {
                add("Masked", Line::new(Role::Plain, masked));
            }
            add("Grouping", Line::new(Role::Plain, grouping(signature)));
        }
    }
    page
}

/// Why it fails, why these runs are together, and which findings may belong with them.
pub fn why(detail: &FindingDetail) -> Page {
    let finding = detail.finding();
    let mut page = Page::joined([diagnosis::diagnosis(finding), diagnosis::family(detail)]);

    if finding.is_curated() {
        let words = "Its curators declared this finding: its cells are theirs, \
            and campaign runs join it by their index of programs.";
        page.text(Role::Plain, words);
    } else if !finding.merged_ids.is_empty() {
        let merged = text::list(&finding.merged_ids);
        page.text(
            Role::Plain,
            &format!("A person merged {merged} into it; the history says who."),
        );
    }

    let examples = detail
        .failures()
        .unique_by(|run| run.reference.signature_id());
    for example in examples.take(EXPLAINED_SIGNATURES) {
        page.heading(format!("{}, {}", example.program(), example.label()));
        page.append(explanation(&example.explanation));
    }

    if !detail.summary.duplicates.is_empty() {
        page.heading("Likely duplicates, which only you can merge");
    }
    for duplicate in &detail.summary.duplicates {
        let other = &duplicate.finding;
        let id = Line::new(Role::Accent, format!("  {}  ", other.id));
        page.line(id.then(with_aside(&other.title, &duplicate.reason.to_string())));
    }
    page
}

fn with_aside(text: &str, aside: &str) -> Line {
    Line::new(Role::Plain, text).with(Role::Dim, format!("  {aside}"))
}

fn deciding_line(explanation: &Explanation) -> Line {
    if explanation.line.is_empty() {
        Line::new(Role::Plain, "how it ended: it printed no error message")
    } else {
        with_noise_dimmed(&explanation.line, Role::Plain)
    }
}

/// What looks like noise in the line, unless the rule kept it in the title.
fn masked_texts(line: &str, signature: &Signature) -> String {
    let mut masked = Vec::new();
    for noise in mask::noise(line, QuotedNames::Mask) {
        let text = &line[noise.range];
        if text.len() < SHORTEST_TELLING_TEXT || !signature.general_title.contains(text) {
            masked.push(format!("{text} ({})", noise.kind));
        }
    }
    masked.iter().unique().join(", ")
}

fn grouping(signature: &Signature) -> &'static str {
    if !signature.outcome.is_failure() {
        return "A set-up problem: all runs that show it are listed together, \
            apart from the findings.";
    }

    match signature.kind {
        Kind::Cause => {
            "A cause: it names a defect, so it is one finding over every program that shows it."
        }
        Kind::Symptom => {
            "A symptom: unrelated defects print the same, \
            so it is one finding per program and compiler."
        }
    }
}

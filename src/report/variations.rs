//! What a draft says of controls and experiments: how each differs from the program, and how it
//! fared.

use super::{
    Subject,
    facts::{NamedText, missing},
};
use crate::{
    campaign::{Control, LoadedRun},
    model::{Lang, Outcome, Variation, reduced_from},
    text::{self, OrEmpty},
};
use itertools::Itertools;
use regex::regex;
use similar::{ChangeTag, TextDiff};

const CONTEXT_LINES: usize = 2;

pub fn controls(subject: &Subject) -> Vec<NamedText> {
    let mut described = Vec::new();
    for control in subject.controls() {
        let mut name = control.name.clone();
        if !control.description.is_empty() {
            name += &format!(" ({})", control.description);
        }
        name += &format!(" {}", control_results(&control, subject.compiler()));

        let text = match &control.source {
            Some(source) => difference(subject, &source.main.name, &source.main.text()),
            None => missing("the control's source"),
        };
        described.push(NamedText { name, text });
    }
    described
}

/// Empty unless the program is a reduced one, whose controls each differ by a word or two.
pub fn changes_that_pass(subject: &Subject) -> String {
    let passes = |control: &&Control| control.cells_by_outcome().keys().eq([&Outcome::Pass]);
    let controls = subject.controls();
    if reduced_from(subject.program()).is_none()
        || controls.is_empty()
        || !controls.iter().all(|control| passes(&control))
    {
        return String::new();
    }

    let verb = if subject.was_run() {
        "passes"
    } else {
        "builds"
    };
    let mut changes = controls.iter().map(|control| &control.description);
    format!(
        "It {verb} after any one of these changes: {}.",
        changes.join("; ")
    )
}

fn control_results(control: &Control, compiler: &str) -> String {
    let mut phrases = Vec::new();
    for (outcome, mut cells) in control.cells_by_outcome() {
        cells.retain(|cell| cell.starts_with(compiler));
        if cells.is_empty() {
            continue;
        }

        let cells = text::cells(&cells);
        phrases.push(match outcome {
            Outcome::Pass => format!("passes with {cells}"),
            _ => format!("gives {} with {cells}", outcome.in_words()),
        });
    }

    if phrases.is_empty() {
        return "has not been run with this compiler".into();
    }
    phrases.join("; ")
}

pub fn experiments(subject: &Subject) -> Vec<NamedText> {
    subject
        .experiments()
        .into_iter()
        .map(|experiment| describe_experiment(subject, experiment))
        .collect()
}

fn describe_experiment(subject: &Subject, experiment: &LoadedRun) -> NamedText {
    let mut text = String::new();
    let what = match Variation::of(&experiment.run) {
        Some(Variation::O0) => "At -O0".into(),
        Some(Variation::Host) => "With offloading off".into(),
        Some(Variation::Debug) => {
            "With the runtime's debug variable (the trace is in the bundle)".into()
        }
        Some(Variation::Inquiry) => "In a series of experiments".into(),
        Some(Variation::Warnings) => "With warnings for ignored directives".into(),
        Some(Variation::Stack) => "With a larger stack".into(),
        Some(Variation::Time) => "With a longer time limit".into(),
        Some(Variation::Sanitizers) => "As a serial program, with sanitizers".into(),
        Some(Variation::SanitizersWithDirectives) => "On the host, with sanitizers".into(),
        Some(Variation::Verbose) => "With the suite's verbose mode".into(),
        Some(Variation::Edited) => {
            let edited = experiment.run.program.source_text.or_empty();
            text = difference(subject, "edited", edited);
            "With the change below".into()
        }
        Some(Variation::Control) | None => format!("The control {}", experiment.program()),
    };

    let result = match experiment.signature() {
        Some(_) if experiment.fails_like(&subject.quoted) => "fails the same way".into(),
        Some(other) => format!("fails another way ({})", other.title),
        None => "passes".into(),
    };

    NamedText {
        name: format!("{what}, {}: {result}", experiment.label()),
        text,
    }
}

/// A unified diff from the program, without the hunks that change only comments.
fn difference(subject: &Subject, name: &str, changed: &str) -> String {
    let Some(source) = subject.source() else {
        return changed.into();
    };

    let comment = match subject.run().program.lang {
        Some(Lang::Fortran) => regex!(r"^\s*(?:!(?:[^$].*)?\s*)?$"),
        _ => regex!(r"^\s*(?:(?://.*|/\*[^/]*/?|[^;{}#/]*\*/)\s*)?$"),
    };

    let original = source.main.text();
    let diff = TextDiff::from_lines(original.as_ref(), changed);
    let mut unified = diff.unified_diff();
    let hunks = unified
        .context_radius(CONTEXT_LINES)
        .iter_hunks()
        .filter(|hunk| {
            hunk.iter_changes()
                .any(|line| line.tag() != ChangeTag::Equal && !comment.is_match(line.value()))
        });
    format!("--- {}\n+++ {name}\n{}", source.main.name, hunks.format(""))
}

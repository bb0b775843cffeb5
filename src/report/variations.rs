//! What a draft says of controls and experiments: how each differs from the program, and how it fared.

use super::{
    Subject,
    facts::{Named, gap},
};
use crate::{
    model::{Lang, Outcome},
    text::{self, regex},
    workspace::LoadedRun,
};
use itertools::Itertools;
use similar::{ChangeTag, TextDiff};

/// A unified diff, without the hunks that change only comments.
fn difference(subject: &Subject, name: &str, changed: &str) -> String {
    let Some(source) = subject.source() else {
        return changed.into();
    };
    let text = source.text();
    let diff = TextDiff::from_lines(text.as_ref(), changed);
    let is_comment = match subject.run().lang {
        Some(Lang::Fortran) => regex!(r"^\s*(?:!(?:[^$].*)?\s*)?$"),
        _ => regex!(r"^\s*(?:(?://.*|/\*[^/]*/?|[^;{}#/]*\*/)\s*)?$"),
    };
    let mut unified = diff.unified_diff();
    let hunks = unified.context_radius(2).iter_hunks().filter(|hunk| {
        hunk.iter_changes()
            .any(|change| change.tag() != ChangeTag::Equal && !is_comment.is_match(change.value()))
    });
    format!("--- {}\n+++ {name}\n{}", source.name, hunks.format(""))
}

pub fn controls(subject: &Subject) -> Vec<Named> {
    let compiler = &subject.witness.pick.toolchain.compiler;
    let describe = |control: crate::workspace::Control| {
        let own = control
            .results
            .iter()
            .filter(|(label, _)| label.starts_with(compiler))
            .into_group_map_by(|(_, outcome)| *outcome);
        let results =
            own.into_iter()
                .sorted_by_key(|(outcome, _)| *outcome)
                .map(|(outcome, cells)| {
                    let verb = if outcome == Outcome::Pass {
                        "passes".into()
                    } else {
                        format!("gives {}", outcome.in_words())
                    };
                    format!(
                        "{verb} with {}",
                        text::cells(&cells.iter().map(|(label, _)| label).collect_vec())
                    )
                });
        let results = Some(results.collect_vec().join("; "))
            .filter(|results| !results.is_empty())
            .unwrap_or("has not been run with this compiler".into());
        let what = if control.description.is_empty() {
            String::new()
        } else {
            format!(" ({})", control.description)
        };
        let text = control.source.map_or_else(
            || gap("the control's source"),
            |source| difference(subject, &source.name, &source.text()),
        );
        Named {
            name: format!("{}{what} {results}", control.name),
            text,
        }
    };
    subject
        .dossier
        .controls(&subject.run().program)
        .into_iter()
        .map(describe)
        .collect()
}

pub fn experiments(subject: &Subject) -> Vec<Named> {
    let describe = |trial: &LoadedRun| {
        let what = match trial.run.variant.as_str() {
            "O0" => "At -O0".into(),
            "host" => "With offloading off".into(),
            "debug" => "With the runtime's debug variable (the trace is in the bundle)".into(),
            "edited" => "With the change below".into(),
            _ => format!("The control {}", trial.run.program),
        };
        let same = trial
            .pick
            .signature
            .as_ref()
            .zip(subject.witness.pick.signature.as_ref())
            .is_some_and(|(a, b)| a.id == b.id);
        let result = match &trial.pick.signature {
            _ if same => "fails the same way".into(),
            Some(other) => format!("fails another way ({})", other.title),
            None => "passes".into(),
        };
        let text = if trial.run.variant == "edited" {
            difference(subject, "edited", &trial.run.source_text)
        } else {
            String::new()
        };
        Named {
            name: format!("{what}, {}: {result}", trial.label()),
            text,
        }
    };
    subject.experiments().into_iter().map(describe).collect()
}

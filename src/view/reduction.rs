//! A reduction while it runs, and its result.

use super::{Page, Role};
use crate::{
    reduce::{ReduceProgress, Reduction},
    text::{self, thousands},
};

/// One line, such as `1,720 → 42 tokens, 96 tries, 7 s: removing clauses`.
pub fn reduction_status(progress: &ReduceProgress) -> String {
    format!("{}: {}", figures(progress), progress.activity)
}

fn figures(progress: &ReduceProgress) -> String {
    let tries = if progress.tries == 1 { "try" } else { "tries" };
    format!(
        "{} to {} tokens, {} {tries}, {} s",
        thousands(progress.original_tokens),
        thousands(progress.tokens),
        thousands(progress.tries),
        progress.seconds
    )
}

/// The command and the files of the smallest program so far.
pub fn reduced_program(progress: &ReduceProgress) -> Page {
    let mut page = Page::default();
    page.heading("Build");
    page.commands(&progress.build);

    for file in progress.source.files() {
        page.heading(&file.name);
        for line in file.text().lines() {
            page.indented(Role::Plain, line);
        }
    }
    page
}

/// Such as "Reduced from 1,720 to 42 tokens, 96 tries, 7 s."
pub fn reduction_headline(reduction: &Reduction) -> String {
    let ending = if reduction.is_complete {
        ""
    } else {
        " It has stopped early; reducing again goes on from here."
    };
    format!("Reduced from {}.{ending}", figures(&reduction.progress))
}

pub fn reduction(reduction: &Reduction) -> Page {
    let mut head = Page::of(Role::Accent, &reduction_headline(reduction));
    for doubt in &reduction.doubts {
        head.text(Role::Warning, &format!("Note: {doubt}."));
    }

    let mut rest = Page::default();
    if !reduction.controls.is_empty() {
        rest.heading("It passes");
        for control in &reduction.controls {
            rest.indented(Role::Plain, control);
        }
    }

    rest.heading("At every step");
    rest.indented(Role::Plain, "it fails in the same way");
    for condition in &reduction.conditions {
        rest.indented(Role::Plain, condition);
    }
    if reduction.conditions.is_empty() {
        rest.indented(
            Role::Warning,
            "No check of validity accepts the original, so read the result with care.",
        );
    }

    rest.heading(format!("Saved as {}", text::base_name(&reduction.program)));
    Page::joined([head, reduced_program(&reduction.progress), rest])
}

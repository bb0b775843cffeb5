//! A program's controls: how each fared, and how it differs from the program.

use super::{Diff, Line, Page, Role};
use crate::{campaign::FindingDetail, source::Source, text};
use regex::regex;

pub fn controls(detail: &FindingDetail, program: &str) -> Page {
    let mut page = Page::default();
    for control in detail.controls(program) {
        let heading = Line::new(Role::Heading, format!("Control {}", control.name));
        page.section(heading.with(Role::Plain, format!("  {}", control.description)));

        for (outcome, cells) in control.cells_by_outcome() {
            let line = Line::new(Role::of(outcome), format!("  {outcome}"));
            page.line(line.with(Role::Dim, format!("  {}", text::cells(&cells))));
        }
        if control.results.is_empty() {
            page.indented(Role::Dim, "not run yet");
        }

        if let Ok(original) = detail.source(program)
            && let Some(changed) = &control.source
        {
            page.append(Diff::of_sources(&code(original), &code(changed)).unified());
        } else {
            page.indented(Role::Warning, "its source was not found");
        }
    }
    page
}

/// Without its comment lines. Curated programs carry long ones that their controls lack.
fn code(source: &Source) -> String {
    let comment_line = regex!(r"(?m)^\s*(?:!(?:[^$\n].*)?|//.*)\n");
    comment_line
        .replace_all(&source.main.text(), "")
        .into_owned()
}

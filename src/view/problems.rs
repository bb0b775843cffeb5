//! What could not be read, what was passed over, and the marks that find nothing.

use super::{Line, Page, Role, history::entry_line};
use crate::{
    findings::{self, EntryState, Triage},
    index::Unfinished,
    model::Problem,
};

pub fn problems(triage: &Triage, in_settings: Vec<Problem>) -> Page {
    let mut page = Page::default();
    add_section(&mut page, "Settings", in_settings);
    add_section(
        &mut page,
        "Could not be read",
        triage.problems(Unfinished::Report),
    );
    add_section(&mut page, "Passed over", triage.files.passed_over());

    let orphans = findings::orphans(triage);
    if !orphans.is_empty() {
        page.heading("Marks that find nothing in this campaign; they are kept");
    }
    for entry in orphans {
        let title = entry.anchors.first().map_or("", |anchor| &anchor.title);

        // The heading gives their state, so each line need not repeat it.
        let mut line = Line::new(Role::Plain, "  ");
        line.append(entry_line(&entry, EntryState::Standing));
        line.push(Role::Dim, format!("  {title}"));
        page.line(line);
    }
    page
}

fn add_section(page: &mut Page, heading: &str, problems: Vec<Problem>) {
    if problems.is_empty() {
        return;
    }
    page.heading(format!("{heading} ({})", problems.len()));

    let here = std::env::current_dir().unwrap_or_default();
    for mut problem in problems {
        if let Ok(shorter) = problem.file.strip_prefix(&here) {
            problem.file = shorter.into();
        }
        page.indented(Role::Plain, &problem.to_string());
    }
}

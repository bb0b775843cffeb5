//! What a person reads before something leaves or runs: a draft's checklist, and commands to approve.

use super::{Line, Page, Role};
use crate::{
    report::{Draft, Remedy},
    rerun::Job,
    workspace::Context,
};
use itertools::Itertools;

/// One line for each point, then one for each thing that it lacks. `remedy` words what closes it.
pub fn checklist(draft: &Draft, remedy: &dyn Fn(Remedy) -> String) -> Vec<Page> {
    let point = |point: &crate::report::Point| {
        let (role, symbol) = if point.open.is_empty() {
            (Role::Correct, "✓")
        } else {
            (Role::Fails, "✗")
        };
        let mut page =
            Page(vec![Line::new(role, format!("{symbol} ")).with(
                Role::Plain,
                format!("{:2} {}", point.point, point.title),
            )]);
        point
            .open
            .iter()
            .for_each(|lack| page.text(Role::Plain, "     ", lack));
        page.0.extend(
            point
                .remedy
                .map(|own| Line::new(Role::Accent, format!("     → {}", remedy(own)))),
        );
        page
    };
    draft.checklist.iter().map(point).collect()
}

/// Its warnings, and what was scrubbed.
pub fn draft_notes(draft: &Draft) -> Page {
    let mut page = Page::default();
    draft
        .warnings
        .iter()
        .for_each(|warning| page.text(Role::Warning, "", &format!("Warning: {warning}.")));
    if !draft.replaced.is_empty() {
        let replaced = itertools::join(
            draft
                .replaced
                .iter()
                .map(|(text, placeholder)| format!("{text} → {placeholder}")),
            ", ",
        );
        page.text(Role::Dim, "", &format!("Scrubbed: {replaced}"));
    }
    page
}

/// Every command that the jobs would run. Jobs with the same commands are shown once.
pub fn approval(jobs: &[Job], context: &Context) -> Page {
    let mut page = Page::default();
    if let Some(path) = context.unapproved_site() {
        page.text(
            Role::Warning,
            "",
            &format!(
                "{} is new or has changed since you approved it.",
                path.display()
            ),
        );
    }
    for (commands, alike) in &jobs.iter().chunk_by(|job| job.commands()) {
        let alike = alike.collect_vec();
        page.heading(format!(
            "{} on {}",
            alike[0].run.program,
            alike.iter().map(|job| job.label()).join("; ")
        ));
        commands.iter().for_each(|command| page.commands(command));
        alike[0]
            .caveats
            .iter()
            .for_each(|caveat| page.text(Role::Warning, "  ", &format!("Note: {caveat}.")));
    }
    page
}

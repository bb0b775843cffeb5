//! What the experiments of `diagnose` have shown: whose fault it is, the lines, and what was tried.

use super::{Line, Page, Role};
use crate::{
    findings::Finding,
    lab::{LabProgress, SavedInquiry},
    model::{Cause, ChangeResult, FaultLine, TriedChange},
    text,
};

/// The likeliest line, with its source. Empty unless an inquiry has found one.
pub fn likeliest_line(finding: &Finding) -> Page {
    finding
        .locations()
        .first()
        .map(location_line)
        .map(Page::from)
        .unwrap_or_default()
}

/// Empty unless there has been an inquiry.
pub fn inquiry(finding: &Finding) -> Page {
    let mut page = Page::default();
    let Some(inquiry) = &finding.proposal.inquiry else {
        return page;
    };

    if let Some(cause) = finding.cause() {
        let mut heading = format!("The fault is that of {}", cause.whose_fault());
        if !matches!(cause, Cause::Compiler | Cause::Flags) {
            heading += &format!(": {cause}");
        }
        page.heading(heading);
        page.indented(Role::Plain, &inquiry.answer.reason);
    }
    if let Some(mend) = &inquiry.answer.mend {
        page.indented(Role::Plain, &format!("It works after {mend}."));
    }

    if !finding.locations().is_empty() {
        page.heading("Where, the likeliest first");
    }
    for location in finding.locations() {
        page.line(location_line(location));
    }

    let workarounds = super::workaround::workarounds(inquiry);
    if !workarounds.is_empty() {
        page.separate();
        page.append(workarounds);
    }

    page.heading("What was tried, which never counts in the matrix");
    page.append(table(&inquiry.experiments));
    page
}

pub fn lab_progress(progress: &LabProgress) -> Page {
    let mut page = Page::of(Role::Accent, &lab_status(progress));
    page.append(table(&progress.done));
    page
}

pub fn lab_status(progress: &LabProgress) -> String {
    let program = text::base_name(&progress.program);
    format!(
        "{program}: experiment {}, {}",
        progress.done.len() + 1,
        progress.trying
    )
}

/// An inquiry that has just ended.
pub fn ended_inquiry(saved: &SavedInquiry) -> Page {
    let answer = &saved.inquiry.answer;
    let mut page = Page::of(
        Role::Heading,
        &format!("{}: {}", saved.program, answer.diagnosis),
    );
    page.indented(Role::Plain, &answer.to_string());

    for location in &answer.locations {
        page.line(location_line(location));
    }
    page.append(table(&saved.inquiry.experiments));
    page
}

fn location_line(location: &FaultLine) -> Line {
    Line::new(Role::Blamed, format!("  {location}"))
        .with(Role::Plain, format!("  {}", location.source))
}

fn table(experiments: &[TriedChange]) -> Page {
    let mut page = Page::default();

    for tried in experiments {
        let role = match tried.result {
            ChangeResult::Passes => Role::Correct,
            ChangeResult::DoesNotBuild | ChangeResult::CouldNotTest => Role::Dim,
            _ => Role::Fails,
        };

        let mut line = Line::new(role, format!("  {:14}  ", tried.result.in_words()))
            .with(Role::Plain, &tried.change);
        if !tried.detail.is_empty() {
            line.push(Role::Dim, format!(" ({})", tried.detail));
        }
        page.line(line);
    }
    page
}

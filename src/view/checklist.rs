//! What a person reads before a draft leaves: its text, its warnings and its checklist.

use super::{Line, Page, Role};
use crate::report::{Draft, Remedy};
use itertools::Itertools;

const POINT_INDENT: &str = "     ";

/// One point of the checklist.
pub struct PointLines {
    pub title: Line,
    /// What it lacks, and then what would close it.
    pub details: Page,
}

pub fn checklist(draft: &Draft, describe_remedy: impl Fn(Remedy) -> String) -> Vec<PointLines> {
    let mut points = Vec::new();
    for point in &draft.checklist {
        let mut title = Line::tick(point.is_met());
        title.push(Role::Plain, format!("{:2} {}", point.number, point.title));

        let mut details = Page::default();
        for lack in &point.open {
            details.prefixed(POINT_INDENT, Role::Plain, lack);
        }
        if let Some(remedy) = point.remedy {
            let words = format!("{POINT_INDENT}→ {}", describe_remedy(remedy));
            details.line(Line::new(Role::Accent, words));
        }

        points.push(PointLines { title, details });
    }
    points
}

/// Its warnings, and what was scrubbed.
pub fn draft_notes(draft: &Draft) -> Page {
    let mut page = Page::default();
    for warning in &draft.warnings {
        page.text(Role::Warning, &format!("Warning: {warning}."));
    }

    if !draft.replaced.is_empty() {
        let replaced = draft
            .replaced
            .iter()
            .map(|replacement| format!("{} → {}", replacement.original, replacement.placeholder))
            .join(", ");
        page.text(Role::Dim, &format!("Scrubbed: {replaced}"));
    }
    page
}

/// Its notes and its text. The gaps in the text stand out.
pub fn draft_preview(draft: &Draft) -> Page {
    let mut page = draft_notes(draft);
    page.separate();

    for line in draft.text.lines() {
        let has_gap = line.contains("[MISSING") || line.contains("[CUT");
        let role = if has_gap { Role::Warning } else { Role::Plain };

        // The line break keeps an empty line from being dropped.
        page.text(role, &format!("{line}\n"));
    }
    page
}

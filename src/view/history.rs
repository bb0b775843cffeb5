//! Who marked a finding, when and why.

use super::{Line, Page, Role, short_time};
use crate::{
    campaign::FindingDetail,
    findings::EntryState,
    marks::{Entry, MarkAction},
};
use itertools::Itertools;

/// The newest first.
pub fn history(detail: &FindingDetail) -> Page {
    let history = &detail.summary.history;
    if history.is_empty() {
        return Page::of(Role::Dim, "Nobody has marked it yet.");
    }

    let mut page = Page::default();
    for past in history.iter().rev() {
        page.line(entry_line(&past.entry, past.state));
    }
    page
}

/// An entry that no longer stands is dimmed, and says why.
pub fn entry_line(entry: &Entry, state: EntryState) -> Line {
    let stands = state == EntryState::Standing;
    let role = if stands { Role::Plain } else { Role::Dim };
    let mark_role = if stands { Role::Accent } else { Role::Dim };

    let mut mark = entry.describe();
    if matches!(entry.action, MarkAction::Status { .. }) {
        let compilers = entry.anchors.iter().map(|anchor| &anchor.compiler);
        mark += &format!(" for {}", compilers.unique().join(", "));
    }

    let mut line = Line::new(Role::Dim, format!("{}  ", short_time(&entry.time)));
    line.push(role, format!("{}@{}  ", entry.user, entry.host));
    line.push(mark_role, mark);
    if !entry.note.is_empty() {
        line.push(role, format!(": {}", entry.note));
    }
    if !stands {
        line.push(Role::Dim, format!("  [{state}]"));
    }
    line
}

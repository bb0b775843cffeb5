//! The footer's hints: the most useful keys for what is on top, as the live keymap has them.

use crate::{
    tui::{App, action::Action, panes::Overlay},
    view::{Line, Role},
};
use foldhash::HashMap;
use std::sync::LazyLock;

/// Hints move closer together if that keeps this many on the screen.
const ESSENTIAL_HINTS: usize = 9;

#[derive(serde::Deserialize)]
struct Hint {
    action: Action,
    words: String,
}

/// By the name of what is on top.
static HINTS: LazyLock<HashMap<String, Vec<Hint>>> =
    LazyLock::new(|| toml::from_str(include_str!("hints.toml")).expect("valid hints"));

/// As many as fit.
pub fn hints(app: &App, width: usize) -> Line {
    let mut hints = Vec::new();
    for Hint { action, words } in &HINTS[on_top(app)] {
        if let Some(key) = app.style.keymap.keys(*action).next() {
            let line = Line::new(Role::Key, format!(" {key}"));
            hints.push(line.with(Role::Dim, format!(" {words}")));
        }
    }

    let essential = hints.iter().take(ESSENTIAL_HINTS);
    let width_with_gaps: usize = essential.map(|hint| hint.width() + 1).sum();
    let gap = if width_with_gaps <= width + 1 {
        " "
    } else {
        ""
    };

    let mut line = Line::default();
    for hint in hints {
        if line.width() + hint.width() <= width {
            line.append(hint);
            line.push(Role::Plain, gap);
        }
    }
    line
}

/// Its name in `hints.toml`.
fn on_top(app: &App) -> &'static str {
    if let Some(overlay) = app.overlays.last() {
        match overlay {
            Overlay::Diff(_) => "diff",
            Overlay::Export(_) => "export",
            Overlay::Jobs { .. } => "jobs",
            Overlay::Work { kind, .. } if app.long_work.contains_key(kind) => "long-work",
            Overlay::Overview(_) => "overview",
            Overlay::Features(pane) if pane.evidence.is_some() => "feature-evidence",
            Overlay::Features(_) => "features",
            _ => "text",
        }
    } else if app.list.rows.is_empty() {
        "empty-list"
    } else if app.list.has_selection() {
        "selection"
    } else if app.is_reading_tab() {
        "tab"
    } else if app
        .list
        .current()
        .is_some_and(|finding| finding.diagnosis().is_set_aside())
    {
        "set-aside"
    } else {
        "finding"
    }
}

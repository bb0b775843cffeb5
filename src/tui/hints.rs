//! The keys that the footer and help name, as the live keymap has them.

use super::{App, action::Action, panes::Overlay};
use crate::{
    model::Diagnosis,
    view::{Line, Page, Role},
};
use foldhash::HashMap;
use serde::Deserialize;
use std::sync::LazyLock;

/// Hints move closer together if that keeps this many in the footer.
const ESSENTIAL_HINTS: usize = 6;
/// Three fit a small terminal.
const HELP_COLUMN: usize = 26;

#[derive(Deserialize)]
struct Hints {
    /// By the name of what is on top.
    views: HashMap<String, Vec<Hint>>,
    tasks: Vec<TaskHints>,
}

/// The keys for one thing that a user sets out to do.
#[derive(Deserialize)]
struct TaskHints {
    name: String,
    keys: Vec<Hint>,
}

#[derive(Deserialize)]
struct Hint {
    action: Action,
    words: String,
}

static HINTS: LazyLock<Hints> =
    LazyLock::new(|| toml::from_str(include_str!("hints.toml")).expect("valid hints"));

/// As many of the present view's keys as fit one row.
pub fn footer(app: &App, width: usize) -> Line {
    let hints = lines(app, of_view(app));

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

/// The present view's keys, and then those of each task.
pub fn help(app: &App, width: usize) -> Page {
    let mut page = Page::default();
    let mut add = |heading: &str, hints: Vec<Line>| {
        page.line(Line::new(Role::Heading, heading).into_stop());

        for row in hints.chunks((width / HELP_COLUMN).max(1)) {
            let padded = row.iter().map(|hint| hint.clone().padded(HELP_COLUMN));
            page.line(padded.fold(Line::default(), Line::then));
        }
    };

    add("Here", lines(app, of_view(app)));
    for task in &HINTS.tasks {
        add(&task.name, lines(app, task.keys.iter()));
    }
    page
}

/// An action that has no key gets no line.
fn lines<'h>(app: &App, hints: impl Iterator<Item = &'h Hint>) -> Vec<Line> {
    let mut lines = Vec::new();
    for Hint { action, words } in hints {
        if let Some(key) = app.style.keymap.keys(*action).next() {
            lines
                .push(Line::new(Role::Key, format!(" {key}")).with(Role::Dim, format!(" {words}")));
        }
    }
    lines
}

fn of_view(app: &App) -> impl Iterator<Item = &'static Hint> {
    on_top(app).into_iter().flat_map(|name| &HINTS.views[name])
}

/// The names that it has in `hints.toml`.
fn on_top(app: &App) -> Vec<&'static str> {
    if let Some(overlay) = app.overlays.last() {
        return vec![match overlay {
            Overlay::Diff(_) => "diff",
            Overlay::Export(_) => "export",
            Overlay::Jobs { .. } => "jobs",
            Overlay::Work { kind, .. } if app.long_work.contains_key(kind) => "long-work",
            Overlay::Overview(_) => "overview",
            Overlay::SetAside(_) => "set-aside",
            Overlay::Features(pane) if pane.evidence.is_some() => "feature-evidence",
            Overlay::Features(_) => "features",
            _ => "text",
        }];
    }

    if app.review_end.is_some() {
        return vec!["review-end"];
    }
    if app.list.has_selection() {
        return vec!["selection"];
    }
    let Some(finding) = app.list.current() else {
        return vec!["empty-list"];
    };

    let mut names = Vec::new();
    if !finding.needs_review() {
        names.push("decided");
    } else if finding.diagnosis() != Diagnosis::Unexplained {
        names.push("proposed");
    }
    names.push("verdicts");
    names.push(if app.is_reading_tab() {
        "tab"
    } else {
        "finding"
    });
    names
}

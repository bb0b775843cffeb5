//! The footer's hints: the most useful keys for what is on top, as the live keymap has them.

use crate::{
    tui::{
        App,
        action::Action::{self, *},
        panes::Overlay,
    },
    view::{Line, Role},
};

/// Hints move closer together if that keeps this many on the screen.
const ESSENTIAL_HINTS: usize = 9;

struct Hint {
    action: Action,
    words: &'static str,
}

const fn hint(action: Action, words: &'static str) -> Hint {
    Hint { action, words }
}

const FOR_DIFF: &[Hint] = &[
    hint(Toggle, "raw or normalised"),
    hint(Next, "next change"),
    hint(Previous, "previous"),
    hint(Filter, "search"),
    hint(Back, "back"),
];

const FOR_EXPORT: &[Hint] = &[
    hint(OtherPane, "checklist"),
    hint(Save, "save"),
    hint(Copy, "copy"),
    hint(CopyCommands, "link"),
    hint(Edit, "edit"),
    hint(Format, "format"),
    hint(Reported, "reported"),
    hint(Back, "back"),
];

const FOR_JOBS: &[Hint] = &[
    hint(StepIn, "output"),
    hint(Cancel, "cancel"),
    hint(CancelAll, "cancel all"),
    hint(Keep, "keep folder"),
    hint(Shell, "shell"),
    hint(Back, "back"),
];

const FOR_REDUCTION: &[Hint] = &[
    hint(Cancel, "stop and keep this"),
    hint(Back, "let it run in the background"),
];

const FOR_OVERVIEW: &[Hint] = &[
    hint(StepIn, "list this cell's findings"),
    hint(Back, "back"),
];

const FOR_FEATURES: &[Hint] = &[
    hint(StepIn, "evidence"),
    hint(NextTab, "language"),
    hint(Toggle, "target"),
    hint(Filter, "filter"),
    hint(Back, "back"),
];

const FOR_FEATURE_EVIDENCE: &[Hint] = &[
    hint(StepIn, "list these findings"),
    hint(Filter, "search"),
    hint(Back, "back"),
];

const FOR_TEXT: &[Hint] = &[
    hint(Filter, "search"),
    hint(Next, "next"),
    hint(Back, "back"),
];

const FOR_EMPTY_LIST: &[Hint] = &[
    hint(Filter, "filter"),
    hint(Views, "views"),
    hint(Overview, "overview"),
    hint(Problems, "problems"),
    hint(Quit, "quit"),
];

const FOR_SELECTION: &[Hint] = &[
    hint(Legal, "legal"),
    hint(Disputed, "disputed"),
    hint(Fixed, "fixed"),
    hint(Merge, "merge"),
    hint(Diff, "diff"),
    hint(Rerun, "rerun"),
    hint(Export, "export"),
    hint(Back, "unselect"),
];

const FOR_TAB: &[Hint] = &[
    hint(Filter, "search"),
    hint(Next, "next"),
    hint(NextTab, "next tab"),
    hint(Legal, "legal"),
    hint(Disputed, "disputed"),
    hint(Copy, "recipe"),
    hint(Back, "back"),
];

const FOR_SET_ASIDE: &[Hint] = &[
    hint(Accept, "accept"),
    hint(AcceptGroup, "accept all like it"),
    hint(ChooseDiagnosis, "other"),
    hint(StepIn, "step in"),
    hint(Next, "next"),
    hint(Undo, "undo"),
    hint(Filter, "filter"),
    hint(FamilyMenu, "family"),
    hint(Export, "export"),
    hint(Palette, "commands"),
    hint(Quit, "quit"),
];

const FOR_FINDING: &[Hint] = &[
    hint(Accept, "accept"),
    hint(ChooseDiagnosis, "other"),
    hint(Legal, "legal"),
    hint(Next, "next"),
    hint(Diff, "diff"),
    hint(Rerun, "rerun"),
    hint(Copy, "recipe"),
    hint(Export, "export"),
    hint(Filter, "filter"),
    hint(Reduce, "reduce"),
    hint(Diagnose, "diagnose"),
    hint(Disputed, "disputed"),
    hint(Fixed, "fixed"),
    hint(Views, "views"),
    hint(Overview, "overview"),
    hint(Features, "features"),
    hint(RerunMenu, "confirm and more"),
    hint(Select, "select"),
    hint(Undo, "undo"),
    hint(Palette, "commands"),
    hint(Quit, "quit"),
];

/// As many as fit.
pub fn hints(app: &App, width: usize) -> Line {
    let mut hints = Vec::new();
    for hint in wanted(app) {
        if let Some(key) = app.style.keymap.keys(hint.action).next() {
            let line = Line::new(Role::Key, format!(" {key}"));
            hints.push(line.with(Role::Dim, format!(" {}", hint.words)));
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

fn wanted(app: &App) -> &'static [Hint] {
    if let Some(overlay) = app.overlays.last() {
        match overlay {
            Overlay::Diff(_) => FOR_DIFF,
            Overlay::Export(_) => FOR_EXPORT,
            Overlay::Jobs { .. } => FOR_JOBS,
            Overlay::Reduction(_) if app.reduction.is_some() => FOR_REDUCTION,
            Overlay::Overview(_) => FOR_OVERVIEW,
            Overlay::Features(pane) if pane.evidence.is_some() => FOR_FEATURE_EVIDENCE,
            Overlay::Features(_) => FOR_FEATURES,
            _ => FOR_TEXT,
        }
    } else if app.list.rows.is_empty() {
        FOR_EMPTY_LIST
    } else if app.list.has_selection() {
        FOR_SELECTION
    } else if app.is_reading_tab() {
        FOR_TAB
    } else if app
        .list
        .current()
        .is_some_and(|finding| finding.diagnosis().is_set_aside())
    {
        FOR_SET_ASIDE
    } else {
        FOR_FINDING
    }
}

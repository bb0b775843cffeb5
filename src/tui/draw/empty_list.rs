//! What the screen says when it lists nothing: why, and what to do next.

use crate::{
    findings::View,
    text,
    tui::{App, action::Action},
    view::{Page, Role},
};
use itertools::Itertools;

const EXAMPLE_ROW: &str = concat!(
    r#"{"program": "saxpy", "compiler": "GCC", "version": "14.2.0", "gpu": "H100", "#,
    r#""stage": "run", "exit": 1, "stderr": "libgomp: ..."}"#
);

pub fn page(app: &App) -> Page {
    let totals = &app.totals;
    let back = app.key(Action::Back);

    let words = if app.loading.is_some() {
        "Reading…".into()
    } else if totals.runs == 0 && totals.findings == 0 {
        return waiting_for_results(app);
    } else if !app.list.filter.is_empty() {
        format!("Nothing matches. {back} clears the filter.")
    } else if app.list.view != View::All {
        format!("Nothing is in this view. {back} shows all findings.")
    } else if totals.setup_problems > 0 {
        let problems = text::count(totals.setup_problems, "set-up problem");
        let key = app.key(Action::Views);
        format!("No findings, but {problems}: {key} shows them.")
    } else {
        let runs = text::count(totals.runs, "run");
        let key = app.key(Action::Overview);
        format!("No findings in {runs}. {key} shows the pass rates.")
    };
    Page::of(Role::Plain, &words)
}

fn waiting_for_results(app: &App) -> Page {
    let options = &app.context.options;
    let paths = options.paths.iter().map(|path| path.display()).join(", ");
    let mut example = Page::default();
    example.indented(Role::Accent, EXAMPLE_ROW);

    let rows = "Rows show as they are appended to a .jsonl file there, one JSON object a line:";
    let key = app.key(Action::RerunMenu);
    let own_ways = format!("{key} offers to capture a build, or to run programs.");
    let other_formats = "The reports of the V&V suites, DejaGnu, lit, JUnit and ReFrame, plain logs and an OffTarget checkout open as they are.";
    Page::joined([
        Page::of(Role::Heading, &format!("Waiting for results in {paths}")),
        Page::of(Role::Plain, rows),
        example,
        Page::of(Role::Plain, other_formats),
        Page::of(Role::Plain, &own_ways),
        Page::of(Role::Plain, &advice(app)),
    ])
}

fn advice(app: &App) -> String {
    let unused = match app.totals.problems + app.totals.passed_over {
        0 => return "To look around first, try offtriage --demo.".into(),
        1 => "1 file or line".into(),
        count => format!("{} files or lines", text::thousands(count)),
    };
    let key = app.key(Action::Problems);
    format!("{unused} could not be used: {key} says why.")
}

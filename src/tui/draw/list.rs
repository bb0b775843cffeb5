//! The list of findings.

use super::{Canvas, empty_list, title};
use crate::{
    findings::{self, Change, ShownMark, Sort},
    model::{Diagnosis, Status},
    signature::Kind,
    text::{self, pad},
    tui::{
        App,
        app::Pane,
        layout::{LIST_HEADING, PaneLayout, inside},
        panes::{Folding, ListPane, ListRow},
    },
    view::{Line, Role},
};
use itertools::Itertools;

const NARROWEST_COMPILERS: usize = "Clang".len();
const WIDEST_COMPILERS: usize = 10;
/// A title is told from this many rows above and below those in view.
const NEIGHBOURS: usize = 40;

pub fn draw(canvas: &mut Canvas, app: &App, layout: &PaneLayout) {
    let list = &app.list;
    let area = layout.list;
    canvas.put_rule(area, heading(app), position(list));

    if list.rows.is_empty() {
        let room = inside(layout.body, LIST_HEADING + 1);
        canvas.put_all(room, &empty_list::page(app).wrapped(room.width.into()));
        return;
    }

    let in_view = list
        .rows
        .iter()
        .skip(list.top)
        .take(layout.list_rows())
        .collect_vec();
    let longest = in_view.iter().map(|row| compilers(row).len()).max();
    let compilers_width = longest
        .unwrap_or(0)
        .clamp(NARROWEST_COMPILERS, WIDEST_COMPILERS);

    let around = list.rows.iter().skip(list.top.saturating_sub(NEIGHBOURS));
    let neighbours = around
        .take(in_view.len() + 2 * NEIGHBOURS)
        .map(|row| whole_title(row, list.folding))
        .collect_vec();

    for (offset, row) in in_view.into_iter().enumerate() {
        let is_current = list.current_row == Some(list.top + offset);
        let cursor = if is_current { '>' } else { ' ' };

        let mut line = Line::new(Role::Accent, format!(" {cursor}{}", marker(list, row)));
        line.push(Role::Dim, pad(&compilers(row), compilers_width));
        line.push(Role::Plain, " ");

        let verdict = verdict(row);
        let before_verdict = usize::from(area.width).saturating_sub(verdict.width() + 1);
        let room = before_verdict.saturating_sub(line.width() + 1);
        line.append(row_title(row, list.folding, &neighbours, room));
        let line = line.padded(before_verdict).then(verdict);

        let y = usize::from(LIST_HEADING) + offset;
        if is_current && app.active_pane == Pane::List {
            canvas.put_selected(area, y, &line);
        } else {
            canvas.put(area, y, &line);
        }
    }
}

fn heading(app: &App) -> Line {
    let list = &app.list;
    let role = if app.active_pane == Pane::List {
        Role::Heading
    } else {
        Role::Dim
    };

    let mut line = Line::new(role, format!(" {}", list.view.name()));
    let mut add = |remark: &str| {
        line.push(Role::Border, " ── ");
        line.push(Role::Accent, remark);
    };

    if !list.filter.is_empty() {
        add(&format!("/ {}", list.filter));
    }
    if list.sort != Sort::default() {
        add(&format!("by {}", list.sort));
    }
    match list.folding {
        Folding::ByFamily => {}
        Folding::BySignature => add("by signature"),
        Folding::None => add("one by one"),
    }
    if list.has_selection() {
        add(&format!("{} selected", list.selected_ids.len()));
    }
    if app.has_diagnoses && app.loading.is_none() && list.left_to_review > 0 {
        add(&format!("{} left", text::thousands(list.left_to_review)));
    }
    line
}

fn position(list: &ListPane) -> Option<String> {
    let number = text::thousands(list.current_row? + 1);
    Some(format!(
        "row {number} of {}",
        text::thousands(list.rows.len())
    ))
}

fn marker(list: &ListPane, row: &ListRow) -> char {
    if list.is_selected(row) {
        '*'
    } else if row.findings.iter().any(|finding| list.unread.has(finding)) {
        '•'
    } else {
        ' '
    }
}

fn compilers(row: &ListRow) -> String {
    let failing = row.findings.iter().flat_map(|finding| &finding.compilers);
    failing.sorted().dedup().join(",")
}

/// How it has changed against the baseline, and then where its review stands.
fn verdict(row: &ListRow) -> Line {
    let change = row
        .findings
        .iter()
        .filter_map(|finding| finding.change())
        .min();
    let line = match change {
        None | Some(Change::Unchanged) => Line::default(),
        Some(Change::Regression) => Line::new(Role::Fails, "regression  "),
        Some(Change::Gone) => return Line::new(Role::Correct, "gone: it passes now"),
        Some(other) => Line::new(Role::Warning, format!("{other}  ")),
    };

    line.then(mark(row))
}

/// What people have said, or else what we propose. Only a guess has a question mark.
fn mark(row: &ListRow) -> Line {
    let telling = row.first_to_review();
    if !telling.outcome.is_failure() {
        return Line::default();
    }

    let diagnosis = findings::family_diagnosis(&row.findings);
    let is_shown = telling.is_shown() && telling.diagnosis() == diagnosis;

    match telling.mark() {
        ShownMark::New if is_shown || diagnosis == Diagnosis::Unexplained => {
            Line::new(Role::of_diagnosis(diagnosis), diagnosis.to_string())
        }
        ShownMark::New => Line::new(Role::Plain, format!("{diagnosis}?")),
        ShownMark::Accepted => Line::new(Role::Accent, format!("✓ {diagnosis}")),
        other if telling.status == Status::Regressed => Line::new(Role::Fails, other.to_string()),
        other if telling.needs_review() => Line::new(Role::Warning, other.to_string()),
        other => Line::new(Role::Accent, format!("✓ {other}")),
    }
}

fn whole_title(row: &ListRow, folding: Folding) -> &str {
    let first = row.first();
    match folding {
        Folding::BySignature if row.is_fold() => &first.signatures[0].title,
        Folding::ByFamily => first.family_title(),
        _ => &first.title,
    }
}

fn row_title(row: &ListRow, folding: Folding, neighbours: &[&str], room: usize) -> Line {
    let first = row.first();

    let mut line = Line::default();
    if row.is_fold() {
        line.push(Role::Accent, format!("[{}] ", row.findings.len()));
    }

    let whole = whole_title(row, folding);
    line.push(
        Role::Plain,
        title::fitted(whole, neighbours, room.saturating_sub(line.width())),
    );

    // The title of a symptom says how it fails. That of a cause may be a bare name.
    let mut remarks = Vec::new();
    if first
        .signatures
        .iter()
        .any(|signature| signature.kind != Kind::Symptom)
    {
        remarks.push(first.outcome.in_words());
    }
    if row.findings.iter().all(|finding| finding.is_host_only) {
        remarks.push("host only");
    }

    let remark = format!("  {}", remarks.join(", "));
    if line.width() + remark.len() <= room {
        line.push(Role::Dim, remark);
    }
    line
}

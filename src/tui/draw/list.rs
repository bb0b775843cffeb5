//! The list of findings.

use super::{Canvas, empty_list};
use crate::{
    findings::{self, Change, Finding, ShownMark, Sort},
    model::{Diagnosis, Status},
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

const CHANGE_WIDTH: usize = 11;
const OUTCOME_WIDTH: usize = 13;
const NARROWEST_COMPILERS: usize = "FAILS ON".len();
const WIDEST_COMPILERS: usize = 10;
const MARK_WIDTH: usize = 11;

/// How much must show of the part of a title that tells it from another.
const TELLING_LETTERS: usize = 6;

/// In less room than this, a title has no middle to leave out.
const NARROWEST_ELISION: usize = 12;

/// The widths that depend on what is listed.
struct Widths {
    /// Zero without a baseline.
    change: usize,
    compilers: usize,
}

pub fn draw(canvas: &mut Canvas, app: &App, layout: &PaneLayout) {
    let list = &app.list;
    let area = layout.list;
    canvas.put_rule(area, title(app), position(list));

    if list.rows.is_empty() {
        let room = inside(layout.body, LIST_HEADING);
        canvas.put_all(room, &empty_list::page(app).wrapped(room.width.into()));
        return;
    }

    let from_top = list.rows.iter().skip(list.top);
    let in_view = from_top.take(layout.list_rows()).collect_vec();
    let widths = Widths::fitting(app, &in_view);
    canvas.put(area, 1, &widths.heading());

    for (offset, row) in in_view.into_iter().enumerate() {
        let is_current = list.current_row == Some(list.top + offset);
        let cursor = if is_current { '>' } else { ' ' };
        let star = if list.is_selected(row) { '*' } else { ' ' };

        let mut line = Line::new(Role::Accent, format!(" {cursor}{star}"));
        line.append(widths.columns(row));
        let room = usize::from(area.width).saturating_sub(line.width());
        line.append(row_title(row, list.folding, room));

        let y = usize::from(LIST_HEADING) + offset;
        if is_current && app.active_pane == Pane::List {
            canvas.put_selected(area, y, &line);
        } else {
            canvas.put(area, y, &line);
        }
    }
}

fn title(app: &App) -> Line {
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
        Folding::ByFamily => add("by family"),
        Folding::BySignature => add("folded"),
        Folding::None => {}
    }
    if list.has_selection() {
        add(&format!("{} selected", list.selected_ids.len()));
    }
    line
}

fn position(list: &ListPane) -> Option<String> {
    let number = text::thousands(list.current_row? + 1);
    Some(format!("{number} of {}", text::thousands(list.rows.len())))
}

impl Widths {
    fn fitting(app: &App, rows: &[&ListRow]) -> Self {
        let has_baseline = app.context.options.baseline.is_some();
        let longest = rows.iter().map(|row| row.first().fails_on().len()).max();

        Self {
            change: if has_baseline { CHANGE_WIDTH } else { 0 },
            compilers: longest
                .unwrap_or(0)
                .clamp(NARROWEST_COMPILERS, WIDEST_COMPILERS),
        }
    }

    fn heading(&self) -> Line {
        let names = format!(
            "   {}{} {} PROGS {}TITLE",
            pad("CHANGE", self.change),
            pad("OUTCOME", OUTCOME_WIDTH),
            pad("FAILS ON", self.compilers),
            pad("MARK", MARK_WIDTH)
        );
        Line::new(Role::Dim, names)
    }

    /// All that comes before a row's title.
    fn columns(&self, row: &ListRow) -> Line {
        let findings = &row.findings;
        let outcome = row.first().outcome;
        let change = findings.iter().filter_map(|finding| finding.change()).min();
        let change_name = change.map(|change| change.to_string()).unwrap_or_default();
        let failing = findings.iter().flat_map(|finding| &finding.compilers);
        let compilers = failing.sorted().dedup().join(",");
        let programs: usize = findings.iter().map(|finding| finding.program_count).sum();

        let mut line = Line::new(change_role(change), pad(&change_name, self.change));
        line.push(Role::of(outcome), format!("{outcome:OUTCOME_WIDTH$} "));
        line.push(Role::Plain, pad(&compilers, self.compilers));
        line.push(Role::Plain, format!("{programs:>6} "));
        line.push(mark_role(row), pad(&mark(row), MARK_WIDTH));
        line
    }
}

fn change_role(change: Option<Change>) -> Role {
    match change {
        Some(Change::Regression) => Role::Fails,
        Some(Change::New | Change::NotRun) => Role::Warning,
        Some(Change::Gone) => Role::Correct,
        _ => Role::Dim,
    }
}

/// What people have said or, with a question mark, what we propose.
fn mark(row: &ListRow) -> String {
    let telling = row.first_to_review();
    if !telling.outcome.is_failure() {
        return String::new();
    }

    let word = match findings::family_diagnosis(&row.findings) {
        Diagnosis::Bug => "bug",
        Diagnosis::Unexplained => "unclear",
        Diagnosis::NotImplemented => "not impl",
        Diagnosis::TestMistake => "bad test",
        Diagnosis::NeedsDevice => "needs GPU",
    };

    match telling.mark() {
        ShownMark::New => format!("{word}?"),
        ShownMark::Accepted => format!("✓{word}"),
        other => other.to_string(),
    }
}

fn mark_role(row: &ListRow) -> Role {
    let telling = row.first_to_review();
    if telling.status == Status::Regressed {
        Role::Fails
    } else if telling.needs_review() {
        Role::Plain
    } else {
        Role::Accent
    }
}

fn row_title(row: &ListRow, folding: Folding, room: usize) -> Line {
    let first = row.first();
    let title = match folding {
        Folding::BySignature if row.is_fold() => &first.signatures[0].title,
        Folding::ByFamily => first.family_title(),
        _ => &first.title,
    };

    if row.is_fold() {
        let count = Line::new(Role::Accent, format!("[{}] ", row.findings.len()));
        return count.with(Role::Plain, title);
    }
    if title != first.title {
        return Line::new(Role::Plain, text::clip(title, room));
    }

    let mut line = Line::default();
    if first.is_host_only {
        line.push(Role::Dim, "host: ");
    }
    let room = room.saturating_sub(line.width());
    line.with(Role::Plain, fitted_title(first, room))
}

/// Where clipping its end would hide what tells a title from another, its middle goes instead.
fn fitted_title(finding: &Finding, width: usize) -> String {
    let letters = finding.title.chars().collect_vec();
    let shows_difference = finding.distinct_from + TELLING_LETTERS < width;
    if letters.len() <= width || shows_difference || width < NARROWEST_ELISION {
        return text::clip(&finding.title, width).into();
    }

    // A third of the room goes to the start. The rest resumes a little before the difference.
    let head = width / 3;
    let tail = width - head - 1;
    let resume = finding
        .distinct_from
        .saturating_sub(width / 5)
        .min(letters.len() - tail);

    let start = String::from_iter(&letters[..head]);
    let end = String::from_iter(&letters[resume..]);
    text::clip(&format!("{start}…{end}"), width).into()
}

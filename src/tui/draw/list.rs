//! The list of findings.

use super::{Canvas, below, layout::Layout};
use crate::{
    campaign::{Change, Finding, Sort, View},
    model::Status,
    text::{self, pad},
    tui::{App, action::Action, list::Row},
    view::{Line, Page, Role},
};
use itertools::Itertools;

const EXAMPLE: &str = r#"{"program": "saxpy", "compiler": "GCC", "version": "14.2.0", "gpu": "H100", "stage": "run", "exit": 1, "stderr": "libgomp: ..."}"#;

pub fn draw(canvas: &mut Canvas, layout: &Layout) {
    let (app, list, area) = (canvas.app, &canvas.app.list, layout.list);
    let mut title = Line::new(
        if app.in_detail {
            Role::Dim
        } else {
            Role::Heading
        },
        format!(" {}", list.view.name()),
    );
    let remarks = [
        (!list.filter.is_empty()).then(|| format!("/ {}", list.filter)),
        (list.sort != Sort::Priority).then(|| format!("by {}", list.sort)),
        list.is_folded.then(|| "folded".into()),
        (!list.picked.is_empty()).then(|| format!("{} selected", list.picked.len())),
    ];
    remarks.into_iter().flatten().for_each(|remark| {
        title = std::mem::take(&mut title)
            .with(Role::Border, " ── ")
            .with(Role::Accent, remark)
    });
    let position = list.cursor.map(|row| {
        format!(
            "{} of {}",
            text::thousands(row + 1),
            text::thousands(list.rows.len())
        )
    });
    canvas.put_rule(area, title, &position.unwrap_or_default());
    if list.rows.is_empty() {
        let room = below(layout.body, 2);
        return canvas.put_all(
            room,
            &nothing_listed(app)
                .0
                .iter()
                .flat_map(|line| line.wrap(room.width.into()))
                .collect_vec(),
        );
    }
    let rows = list
        .rows
        .iter()
        .enumerate()
        .skip(list.top)
        .take(layout.list_rows())
        .collect_vec();
    let has_changes = app.context.options.baseline.is_some();
    let compiler_width = rows
        .iter()
        .map(|(_, row)| row.0[0].fails_on().len())
        .fold(8, usize::max)
        .min(10);
    let start = |marker: &str, [change, outcome, compilers, programs, mark]: [(Role, &str); 5]| {
        let line = Line::new(Role::Accent, marker)
            .with(change.0, pad(change.1, if has_changes { 11 } else { 0 }));
        let line = line
            .with(outcome.0, pad(outcome.1, 13) + " ")
            .with(compilers.0, pad(compilers.1, compiler_width));
        line.with(programs.0, format!("{:>6} ", programs.1))
            .with(mark.0, pad(mark.1, 10))
    };
    canvas.put(
        area,
        1,
        &start(
            "   ",
            ["CHANGE", "OUTCOME", "FAILS ON", "PROGS", "MARK"].map(|name| (Role::Dim, name)),
        )
        .with(Role::Dim, "TITLE"),
    );
    for (line_number, (number, Row(findings))) in (2..).zip(rows) {
        let (first, is_current) = (&findings[0], list.cursor == Some(number));
        let marker = format!(
            " {}{}",
            if is_current { '>' } else { ' ' },
            if findings
                .iter()
                .all(|finding| list.picked.contains(&finding.id))
            {
                '*'
            } else {
                ' '
            }
        );
        let programs: usize = findings.iter().map(|finding| finding.programs).sum();
        let compilers = findings
            .iter()
            .flat_map(|finding| &finding.compilers)
            .sorted()
            .dedup()
            .join(",");
        let mark = match findings
            .iter()
            .filter(|finding| finding.needs_review())
            .count()
        {
            _ if !first.outcome.is_failure() => String::new(),
            left if findings.len() > 1 => format!("{left} new"),
            _ => first.mark(),
        };
        let change = findings.iter().filter_map(|finding| finding.change()).min();
        let change_role = match change {
            Some(Change::Regression) => Role::Fails,
            Some(Change::New | Change::NotRun) => Role::Warning,
            Some(Change::Gone) => Role::Correct,
            _ => Role::Dim,
        };
        let mark_role = if first.status == Status::Regressed {
            Role::Fails
        } else if first.needs_review() {
            Role::Plain
        } else {
            Role::Accent
        };
        let cells = [
            change.map(|change| change.to_string()).unwrap_or_default(),
            first.outcome.to_string(),
            compilers,
            programs.to_string(),
            mark,
        ];
        let line = start(
            &marker,
            [
                (change_role, &cells[0]),
                (Role::of(first.outcome), &cells[1]),
                (Role::Plain, &cells[2]),
                (Role::Plain, &cells[3]),
                (mark_role, &cells[4]),
            ],
        );
        let room = usize::from(area.width).saturating_sub(line.width());
        let line = match &findings[..] {
            [only] if only.host_only => line
                .with(Role::Dim, "host: ")
                .with(Role::Plain, fitted_title(only, room.saturating_sub(6))),
            [only] => line.with(Role::Plain, fitted_title(only, room)),
            _ => line
                .with(Role::Accent, format!("[{}] ", findings.len()))
                .with(Role::Plain, &first.signatures[0].title),
        };
        if is_current && !app.in_detail {
            canvas.put_selected(area, line_number, &line)
        } else {
            canvas.put(area, line_number, &line)
        }
    }
}

/// Where clipping would hide what tells it from another title, the middle goes instead.
fn fitted_title(finding: &Finding, width: usize) -> String {
    let letters = finding.title.chars().collect_vec();
    if letters.len() <= width || finding.distinct_from + 6 < width || width < 12 {
        return text::clip(&finding.title, width).into();
    }
    let resume = finding
        .distinct_from
        .saturating_sub(width / 5)
        .min(letters.len() - (width - width / 3 - 1));
    let shortened: String = letters[..width / 3]
        .iter()
        .chain(&['…'])
        .chain(&letters[resume..])
        .collect();
    text::clip(&shortened, width).into()
}

fn nothing_listed(app: &App) -> Page {
    let (counts, key) = (&app.counts, |action| app.key(action));
    let mut page = Page::default();
    let words = match () {
        () if app.loading.is_some() => "Reading…".into(),
        () if counts.runs == 0 && counts.findings == 0 => {
            let paths = app
                .context
                .options
                .paths
                .iter()
                .map(|path| path.display())
                .join(", ");
            page.text(
                Role::Heading,
                "",
                &format!("Waiting for results in {paths}"),
            );
            page.text(
                Role::Plain,
                "",
                "\nRows show as they are appended to a .jsonl file there, one JSON object a line:\n\n",
            );
            page.text(Role::Accent, "  ", EXAMPLE);
            page.text(
                Role::Plain,
                "",
                "\nAn OffTarget checkout and the V&V suites' results.json open as they are.\n\n",
            );
            match counts.problems + counts.passed_over {
                0 => "To look around first, try offtriage --demo.".into(),
                files => format!(
                    "{} could not be used: {} says why.",
                    text::count(files, "file or line"),
                    key(Action::Problems)
                )
                .replace("file or lines", "files or lines"),
            }
        }
        () if !app.list.filter.is_empty() => {
            format!("Nothing matches. {} clears the filter.", key(Action::Back))
        }
        () if app.list.view != View::All => {
            format!(
                "Nothing is in this view. {} shows all findings.",
                key(Action::Back)
            )
        }
        () if counts.setup > 0 => format!(
            "No findings, but {}: {} shows them.",
            text::count(counts.setup, "set-up problem"),
            key(Action::Views)
        ),
        () => format!(
            "No findings in {}. {} shows the pass rates.",
            text::count(counts.runs, "run"),
            key(Action::Overview)
        ),
    };
    page.text(Role::Plain, "", &words);
    page
}

//! The table of what we propose to set aside: a row for each family, with its evidence.

use super::{Canvas, title};
use crate::{
    model::Diagnosis,
    text,
    tui::{
        App,
        layout::{self, SET_ASIDE_REASON, inside},
        panes::{SetAsidePane, SetAsideRow},
    },
    view::{Line, Page, Role, Size},
};
use itertools::Itertools;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

const WIDEST_COMPILERS: usize = 10;
/// The cursor, and the blanks between the columns.
const MARGINS: usize = 6;

pub fn draw(canvas: &mut Canvas, app: &App, pane: &SetAsidePane, body: Rect) {
    let height = layout::set_aside_rows(app);
    let page = pane.page(height);
    let rows = &pane.rows[page.clone()];

    let diagnosis = pane.current().diagnosis();
    let heading = format!("Set aside as {diagnosis}?");
    let position = format!("{} to {} of {}", page.start + 1, page.end, pane.rows.len());
    canvas.put_title(body, &heading, Some(position));

    let titles = rows.iter().map(short_title).collect_vec();
    let compilers_width = rows
        .iter()
        .map(|row| compilers(row).width())
        .max()
        .unwrap_or(0)
        .min(WIDEST_COMPILERS);
    let room = usize::from(body.width).saturating_sub(compilers_width + MARGINS);
    let beside_gists = rows
        .iter()
        .map(|row| room.saturating_sub(gist(row).width()))
        .min()
        .unwrap_or(0);
    let longest_title = titles.iter().map(|title| title.width()).max().unwrap_or(0);
    let title_width = longest_title.min(beside_gists.max(room / 3));

    for (offset, row) in rows.iter().enumerate() {
        let name = title::fitted(titles[offset], &titles, title_width);
        let line = Line::new(Role::Dim, text::pad(&compilers(row), compilers_width + 1))
            .with(Role::Heading, text::pad(&name, title_width + 2))
            .then(evidence(app, row, room - title_width));

        canvas.put_choice(body, 1 + offset, line, page.start + offset == pane.cursor);
    }

    let below = inside(body, 1 + height as u16);
    let reason = Page::of(Role::Accent, &pane.current().first().reason());
    let room = Size {
        width: below.width.into(),
        height: SET_ASIDE_REASON,
    };
    canvas.put_all(below, &reason.fitted(room));
}

fn compilers(row: &SetAsideRow) -> String {
    row.findings
        .iter()
        .flat_map(|finding| &finding.compilers)
        .sorted()
        .dedup()
        .join(",")
}

/// The heading of the page says what all its titles would repeat.
fn short_title(row: &SetAsideRow) -> &str {
    let title = row.first().family_title();
    let repeated = match row.diagnosis() {
        Diagnosis::NeedsDevice => ": wrong answer",
        _ => ": not implemented",
    };
    title.split(repeated).next().unwrap_or(title)
}

fn gist(row: &SetAsideRow) -> String {
    let finding = row.first();
    finding
        .proposal
        .gist
        .clone()
        .unwrap_or_else(|| finding.reason())
}

fn evidence(app: &App, row: &SetAsideRow, room: usize) -> Line {
    let finding = row.first();
    if app.list.pulled_out.contains(finding.family_id()) {
        return Line::new(Role::Warning, "pulled out, to review by itself");
    }

    let mut line = Line::new(Role::Plain, gist(row)).clipped(room);
    let outcome = format!("; {}", finding.outcome.in_words());
    if line.width() + outcome.len() <= room {
        line.push(Role::Dim, outcome);
    }
    line
}

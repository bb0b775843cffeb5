//! A draft and its checklist: side by side where there is room, and else whichever has the keys.

use super::Canvas;
use crate::{
    report::{Draft, Remedy},
    tui::{
        App,
        action::Action,
        layout::{ExportLayout, inside},
        panes::ExportPane,
    },
    view::{self, Line, PointLines, Role},
};
use ratatui::layout::Rect;

pub fn draw(canvas: &mut Canvas, app: &App, pane: &ExportPane, body: Rect) {
    if let Some(width) = ExportLayout::of(app).checklist_width {
        let left = Rect {
            width: body.width - width,
            ..body
        };
        let right = Rect {
            x: left.right(),
            width,
            ..body
        };
        draw_draft(canvas, pane, left);
        draw_checklist(canvas, app, pane, right);
    } else if pane.point.is_some() {
        draw_checklist(canvas, app, pane, body);
    } else {
        draw_draft(canvas, pane, body);
    }
}

fn draw_draft(canvas: &mut Canvas, pane: &ExportPane, area: Rect) {
    let title = format!(
        "Draft for {}: {}",
        pane.draft.format,
        readiness(&pane.draft)
    );
    canvas.put_reader(area, &title, &pane.reader, 1);
}

/// Only the point under the cursor is unfolded, so that all the points show.
fn draw_checklist(canvas: &mut Canvas, app: &App, pane: &ExportPane, area: Rect) {
    canvas.put_title(area, "Checklist", Some(readiness(&pane.draft)));
    let area = inside(area, 1);

    let key = app.key(Action::StepIn);
    let points = view::checklist(&pane.draft, |remedy| {
        format!("{key}: {}", remedy_words(remedy))
    });

    let mut lines = Vec::new();
    let mut end_of_current = 0;
    for (number, point) in points.into_iter().enumerate() {
        if pane.point == Some(number) {
            lines.push(Line::new(Role::Selected, point.title.to_string()));
            lines.extend(point.details.wrapped(area.width.into()));
            end_of_current = lines.len();
        } else {
            lines.push(folded(point));
        }
    }

    let top = end_of_current.saturating_sub(area.height.into());
    canvas.put_all(area, &lines[top..]);
}

fn folded(point: PointLines) -> Line {
    match point.details.lines.first() {
        Some(lack) => point
            .title
            .with(Role::Dim, format!(": {}", lack.to_string().trim())),
        None => point.title,
    }
}

fn readiness(draft: &Draft) -> String {
    if draft.is_ready() {
        return "ready".into();
    }
    let points = draft.checklist.len();
    format!("{} of {points} points open", draft.open_points())
}

fn remedy_words(remedy: Remedy) -> &'static str {
    match remedy {
        Remedy::Rerun => "rerun it",
        Remedy::Confirm => "confirm it",
        Remedy::AtO0 => "run it at -O0",
        Remedy::OnHost => "run it with offloading off",
        Remedy::Trace => "run it with the debug variable",
        Remedy::MarkLegal => "mark it legal",
        Remedy::Answer(_) => "answer",
    }
}

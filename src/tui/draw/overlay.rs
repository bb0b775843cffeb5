//! What lies on top: menus, texts, the diff, the preview, the jobs and the overview.

use super::{Canvas, below, size};
use crate::{
    campaign::Overview,
    report::Remedy,
    rerun::{Phase, Verdict, confirmation},
    text,
    tui::{
        App,
        action::Action,
        export::Export,
        overlay::{Menu, Overlay},
        reader::Reader,
    },
    view::{self, Grid, Line, Page, Role},
};
use itertools::Itertools;
use ratatui::layout::Rect;

pub fn covers_all(app: &App) -> bool {
    app.overlays
        .iter()
        .any(|overlay| !matches!(overlay, Overlay::Prompt(_) | Overlay::Menu(_)))
}

pub fn draw(canvas: &mut Canvas, body: Rect) {
    let overlays = &canvas.app.overlays;
    let first = overlays
        .iter()
        .rposition(|overlay| !matches!(overlay, Overlay::Prompt(_) | Overlay::Menu(_)));
    for overlay in &overlays[first.unwrap_or(0)..] {
        match overlay {
            Overlay::Prompt(_) => {}
            Overlay::Menu(own) => menu(canvas, body, own),
            Overlay::Text(title, reader) => text(canvas, body, title, reader),
            Overlay::Approval(_, reader) => text(canvas, body, "These commands will run", reader),
            Overlay::Diff(view) => {
                let area = below(body, 4);
                canvas.put_rule(
                    body,
                    heading(if view.is_raw {
                        "Diff, raw text"
                    } else {
                        "Diff, normalised"
                    }),
                    &view.reader.position(size(area)).unwrap_or_default(),
                );
                let [a, b] = &view.diff.labels;
                canvas.put_all(
                    below(body, 1),
                    &[
                        Line::new(Role::Removed, format!("- {a}")),
                        Line::new(Role::Added, format!("+ {b}")),
                        Line::new(Role::Heading, &view.diff.verdict),
                    ],
                );
                canvas.put_all(area, &view.reader.visible(size(area)));
            }
            Overlay::Export(own) => export(canvas, body, own),
            Overlay::Jobs(cursor) => jobs(canvas, body, *cursor),
            Overlay::Overview(own, cursor) => overview(canvas, body, own, *cursor),
        }
    }
}

fn heading(title: &str) -> Line {
    Line::new(Role::Heading, format!(" {title}"))
}

fn text(canvas: &mut Canvas, area: Rect, title: &str, reader: &Reader) {
    let inside = below(area, 1);
    canvas.put_rule(
        area,
        heading(title),
        &reader.position(size(inside)).unwrap_or_default(),
    );
    canvas.put_all(inside, &reader.visible(size(inside)));
}

fn menu(canvas: &mut Canvas, body: Rect, menu: &Menu) {
    let height = (menu.items.len().min(14) as u16 + 1).min(body.height);
    let (area, items) = (
        Rect {
            y: body.bottom() - height,
            height,
            ..body
        },
        menu.matching(),
    );
    canvas.clear(area);
    canvas.put_rule(
        area,
        heading(&menu.title),
        &format!("{} of {}", items.len(), menu.items.len()),
    );
    let top = (menu.cursor + 2).saturating_sub(height.into());
    for (number, (line, _)) in items.iter().enumerate().skip(top) {
        let line = Line::new(
            Role::Plain,
            if number == menu.cursor { " > " } else { "   " },
        )
        .then(line.clone());
        if number == menu.cursor {
            canvas.put_selected(area, number - top + 1, &line)
        } else {
            canvas.put(area, number - top + 1, &line)
        }
    }
}

fn export(canvas: &mut Canvas, body: Rect, export: &Export) {
    let (draft, beside) = (&export.draft, canvas.app.export_layout().1);
    let readiness = match draft
        .checklist
        .iter()
        .filter(|point| !point.open.is_empty())
        .count()
    {
        0 => "ready".into(),
        open => format!("{open} of 16 points open"),
    };
    if beside.is_some() || export.point.is_none() {
        text(
            canvas,
            Rect {
                width: body.width - beside.unwrap_or(0),
                ..body
            },
            &format!("Draft for {}: {readiness}", draft.format),
            &export.reader,
        );
    }
    if beside.is_none() && export.point.is_none() {
        return;
    }
    let width = beside.unwrap_or(body.width);
    let area = Rect {
        x: body.right() - width,
        width,
        ..body
    };
    canvas.put_rule(area, heading("Checklist"), &readiness);
    let remedy = |remedy| match remedy {
        Remedy::Rerun => "rerun it".into(),
        Remedy::Confirm => "confirm it".into(),
        Remedy::AtO0 => "run it at -O0".into(),
        Remedy::OnHost => "run it with offloading off".into(),
        Remedy::Trace => "run it with the debug variable".into(),
        Remedy::MarkLegal => "mark it legal".into(),
        Remedy::Answer(_) => "answer".to_owned(),
    };
    // Only the point under the cursor is unfolded, so that all sixteen show.
    let inside = below(area, 1);
    let points = view::checklist(draft, &|own| {
        format!("{}: {}", canvas.app.key(Action::StepIn), remedy(own))
    });
    let lines_of = |(number, point): (usize, &Page)| match export.point == Some(number) {
        true => [Line::new(Role::Selected, point.0[0].to_string())]
            .into_iter()
            .chain(
                point.0[1..]
                    .iter()
                    .flat_map(|line| line.wrap(inside.width.into())),
            )
            .collect_vec(),
        false => vec![
            point.0[0].clone().with(
                Role::Dim,
                point
                    .0
                    .get(1)
                    .map(|lack| format!(": {}", lack.to_string().trim()))
                    .unwrap_or_default(),
            ),
        ],
    };
    let lines = points.iter().enumerate().map(lines_of).collect_vec();
    let end: usize = lines
        .iter()
        .take(export.point.map_or(0, |point| point + 1))
        .map(Vec::len)
        .sum();
    canvas.put_all(
        inside,
        &lines.concat()[end.saturating_sub(inside.height.into())..],
    );
}

fn jobs(canvas: &mut Canvas, body: Rect, cursor: usize) {
    let jobs = &canvas.app.jobs;
    canvas.put_rule(
        body,
        heading("Jobs"),
        &format!(
            "{} of {} finished",
            jobs.iter().filter(|job| job.phase >= Phase::Done).count(),
            jobs.len()
        ),
    );
    let Some(current) = jobs.get(cursor) else {
        return canvas.put(
            below(body, 1),
            0,
            &Line::new(
                Role::Dim,
                format!(
                    "None yet: {} reruns the cell under the cursor.",
                    canvas.app.key(Action::Rerun)
                ),
            ),
        );
    };
    let rows = jobs.len().min(usize::from(body.height / 3).max(1));
    for (row, job) in (1..).zip(
        jobs.iter()
            .skip((cursor + 1).saturating_sub(rows))
            .take(rows),
    ) {
        let (role, state) = match job.answer.as_ref().map(|answer| answer.verdict) {
            Some(Verdict::Passed) => (Role::Correct, Verdict::Passed.to_string()),
            Some(Verdict::CouldNotTest) => (Role::Unknown, Verdict::CouldNotTest.to_string()),
            Some(verdict) => (Role::Fails, verdict.to_string()),
            None => (Role::Accent, job.phase.to_string()),
        };
        let line = Line::new(Role::Plain, if job.id == cursor { " > " } else { "   " })
            .with(role, text::pad(&state, 18));
        let line = line
            .with(Role::Plain, format!("{:>4} s  {}", job.seconds, job.label))
            .with(
                Role::Dim,
                format!(
                    "  {}{}",
                    job.program,
                    if job.keeps_folder { " (kept)" } else { "" }
                ),
            );
        if job.id == cursor {
            canvas.put_selected(body, row, &line)
        } else {
            canvas.put(body, row, &line)
        }
    }
    let area = below(body, rows as u16 + 2);
    canvas.put_rule(
        Rect {
            x: body.x,
            y: area.y.saturating_sub(1),
            ..body
        }
        .intersection(body),
        heading("Output"),
        "",
    );
    let series = jobs
        .iter()
        .filter(|job| job.series.is_some() && job.series == current.series)
        .collect_vec();
    let confirmed = series
        .last()
        .filter(|last| last.phase == Phase::Done)
        .map(|_| confirmation(&series).1);
    let verdict = current
        .answer
        .iter()
        .map(|_| current.describe())
        .chain(confirmed)
        .flat_map(|words| Line::new(Role::Heading, words).wrap(area.width.into()))
        .collect_vec();
    let room = usize::from(area.height).saturating_sub(verdict.len());
    let output = current
        .output
        .lines()
        .rev()
        .take(room)
        .collect_vec()
        .into_iter()
        .rev()
        .flat_map(|line| Line::new(Role::Plain, text::clip(line, 600)).wrap(area.width.into()));
    canvas.put_all(area, &[output.tail(room).collect(), verdict].concat());
}

fn overview(canvas: &mut Canvas, body: Rect, overview: &Overview, cursor: (usize, usize)) {
    canvas.put_rule(body, heading("Overview"), "pass rate and findings");
    let (area, (width, height)) = (below(body, 1), size(below(body, 1)));
    let grid = Grid::new(
        overview
            .toolchains
            .iter()
            .map(ToString::to_string)
            .collect(),
        &overview.targets,
        overview.cells.iter().map(view::overview_cell).collect(),
    );
    let mut lines = grid.page(Some(cursor), width, (height / 2).max(3)).0;
    if let Some(cell) = overview
        .cells
        .get(cursor.0 * overview.targets.len() + cursor.1)
    {
        let counts = cell.counts;
        lines.push(Line::new(
            Role::Dim,
            format!(
                " {} pass, {} fail, {} set-up problems, {} without a verdict",
                counts.passed, counts.failed, counts.environment, counts.no_verdict
            ),
        ));
    }
    let sections = view::overview_facts(overview);
    let each = height.saturating_sub(lines.len() + 4) / sections.len().saturating_sub(1).max(1);
    for (number, (title, items)) in sections.into_iter().enumerate() {
        lines.push(Line::new(Role::Heading, title));
        let items = items
            .iter()
            .map(|item| Line::new(Role::Plain, format!(" {item}")));
        if number == 0 {
            lines.extend(items.flat_map(|line| line.wrap(width)))
        } else {
            lines.extend(items.take(each.saturating_sub(1).max(1)))
        }
    }
    canvas.put_all(area, &lines);
}

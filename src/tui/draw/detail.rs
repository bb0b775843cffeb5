//! The pane that shows one finding.

use super::{Canvas, below, layout::Layout, size};
use crate::{
    tui::{App, detail::Tab},
    view::{self, Line, Page, Role},
    workspace::Dossier,
};
use itertools::Itertools;
use ratatui::layout::Rect;
use strum::VariantArray;

pub fn draw(canvas: &mut Canvas, layout: &Layout) {
    let (app, detail) = (canvas.app, &canvas.app.detail);
    if app.list.rows.is_empty() {
        return;
    }
    if layout.is_wide {
        let border = Rect {
            x: layout.detail.x - 1,
            width: 1,
            ..layout.detail
        };
        canvas.put_all(
            border,
            &vec![Line::new(Role::Border, "│"); border.height.into()],
        );
    }
    let tabs = Tab::VARIANTS.iter().fold(Line::default(), |line, &tab| {
        match tab == detail.wanted.tab {
            true => line.with(
                if app.in_detail {
                    Role::Selected
                } else {
                    Role::Heading
                },
                format!("[{tab:?}]"),
            ),
            false if tab > detail.wanted.tab => line.with(
                Role::Dim,
                format!(
                    "{}{tab:?}",
                    if tab as usize == detail.wanted.tab as usize + 1 {
                        " "
                    } else {
                        "  "
                    }
                ),
            ),
            false => line.with(Role::Dim, format!(" {tab:?} ")),
        }
    });
    canvas.put_rule(layout.detail, tabs, &detail.wanted.id);
    let area = below(layout.detail, 1);
    // Another finding's content must not pass for this one's.
    match detail.dossier.as_ref().filter(|_| detail.is_current()) {
        Some(dossier) if detail.shown.tab == Tab::Matrix => {
            canvas.put_all(area, &matrix_tab(app, dossier, size(area)))
        }
        Some(_) => canvas.put_all(area, &detail.reader.visible(size(area))),
        None if app.list.current().is_some() => {
            canvas.put(area, 0, &Line::new(Role::Dim, "Reading…"))
        }
        None => {}
    }
}

/// Its parts share the height: each gets its minimum in order of importance, and then more while there is some.
fn matrix_tab(app: &App, dossier: &Dossier, (width, height): (usize, usize)) -> Vec<Line> {
    let wrapped = |page: Page| {
        page.0
            .iter()
            .flat_map(|line| line.wrap(width))
            .collect_vec()
    };
    let (cell, before, finding) = (
        app.detail.cell(),
        dossier.study.before.as_ref(),
        dossier.finding(),
    );
    let grid = view::matrix_grid(dossier.matrix(), before);
    let focus = dossier
        .study
        .focus
        .program
        .iter()
        .chain(&dossier.study.focus.variant)
        .join(" ");
    let narrowed = if focus.is_empty() {
        Line::default()
    } else {
        Line::new(Role::Accent, format!("{focus}: "))
    };
    let sentence = wrapped(Page(vec![
        narrowed.with(Role::Plain, view::sentence(dossier)),
    ]));
    let about_cell = cell
        .map(|cell| wrapped(view::cell_detail(dossier, cell)))
        .unwrap_or_default();
    let title = wrapped(Page::of(Role::Heading, &finding.title));
    let mut facts = view::header(dossier);
    // On a small screen, only what the list does not already say.
    let is_small = height < grid.height() + 16;
    facts
        .0
        .retain(|line| !is_small || view::says_something(line));
    let facts = wrapped(facts);

    let lengths = [
        title.len(),
        sentence.len(),
        grid.height(),
        1,
        about_cell.len(),
        facts.len(),
    ];
    let [title_at, sentence_at, grid_at, legend_at, cell_at, facts_at] = [0, 1, 2, 3, 4, 5];
    let claims = [
        (grid_at, 4),
        (cell_at, 2),
        (sentence_at, 1),
        (legend_at, 1),
        (grid_at, usize::MAX),
        (sentence_at, 2),
        (facts_at, 1),
        (cell_at, 3),
        (
            title_at,
            if is_small && finding.title.len() < 40 {
                0
            } else {
                2
            },
        ),
        (facts_at, 3),
        (cell_at, 6),
        (sentence_at, 4),
        (facts_at, usize::MAX),
        (cell_at, usize::MAX),
    ];
    let mut given = [0; 6];
    for (part, most) in claims {
        given[part] = given[part].max(
            most.min(lengths[part])
                .min(given[part] + height - given.iter().sum::<usize>()),
        );
    }
    let grid = grid
        .page(
            cell.map(|cell| (cell.row, cell.column)),
            width,
            given[grid_at],
        )
        .0;
    let is_airy = given.iter().sum::<usize>() + 4 <= height;
    let parts = [
        title,
        sentence,
        grid,
        vec![view::legend(before.is_some())],
        about_cell,
        facts,
    ]
    .into_iter()
    .zip(given)
    .enumerate();
    let mut lines = parts
        .flat_map(|(part, (lines, given))| {
            lines.into_iter().take(given).chain(
                (is_airy && given > 0 && part != grid_at && part != title_at).then(Line::default),
            )
        })
        .collect_vec();
    lines.extend(glimpse(
        &app.detail.reader.page.0,
        height.saturating_sub(lines.len()),
    ));
    lines
}

/// A program's name and as much of it as fits, from just above the blamed line or else the first directive.
fn glimpse(program: &[Line], room: usize) -> Vec<Line> {
    let Some((name, lines)) = program.split_first().filter(|_| room >= 8) else {
        return Vec::new();
    };
    let telling = lines
        .iter()
        .position(|line| line.is_stop)
        .or_else(|| lines.iter().position(|line| line.has(Role::Directive)));
    let start = telling
        .unwrap_or(0)
        .saturating_sub(3)
        .min(lines.len().saturating_sub(room - 1));
    [name]
        .into_iter()
        .chain(&lines[start..])
        .take(room)
        .cloned()
        .collect()
}

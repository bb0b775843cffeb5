//! The overview: its grid, the counts of the cell under the cursor, and its sections.

use super::Canvas;
use crate::{
    index::Counts,
    tui::{
        layout::{inside, size},
        panes::OverviewPane,
    },
    view::{self, Line, Role, Size},
};
use ratatui::layout::Rect;

const SMALLEST_GRID: usize = 3;

/// About what the first section takes.
const FIRST_SECTION_HEIGHT: usize = 5;

pub fn draw(canvas: &mut Canvas, pane: &OverviewPane, body: Rect) {
    canvas.put_title(body, "Overview", Some("pass rate and findings".into()));
    let area = inside(body, 1);
    let room = size(area);

    let height = (room.height / 2).max(SMALLEST_GRID);
    let grid = view::overview_grid(&pane.overview);
    let mut lines = grid.page(Some(pane.cursor), Size { height, ..room }).lines;
    if let Some(cell) = pane.overview.at(pane.cursor) {
        lines.push(counts_line(cell.counts));
    }

    // The first section shows whole, and the others share the rows that are left.
    let sections = view::overview_sections(&pane.overview);
    let rows_left = room
        .height
        .saturating_sub(lines.len() + FIRST_SECTION_HEIGHT);
    let rows_each = rows_left / sections.len().saturating_sub(1).max(1);
    let items_each = rows_each.saturating_sub(1).max(1);

    for (number, section) in sections.iter().enumerate() {
        lines.push(Line::new(Role::Heading, section.heading));

        let items = section
            .items
            .iter()
            .map(|item| Line::new(Role::Plain, format!(" {item}")));
        if number == 0 {
            lines.extend(items.flat_map(|line| line.wrap(room.width)));
        } else {
            let is_cut = section.items.len() > items_each;
            let shown = if is_cut {
                (items_each - 1).max(1)
            } else {
                items_each
            };
            lines.extend(items.take(shown));

            if is_cut {
                let more = section.items.len() - shown;
                lines.push(Line::new(
                    Role::Dim,
                    format!(" and {more} more, which `offtriage summary` or a view lists"),
                ));
            }
        }
    }
    canvas.put_all(area, &lines);
}

fn counts_line(counts: Counts) -> Line {
    let words = format!(
        " {} pass, {} fail, {} set-up problems, {} without a verdict",
        counts.passed, counts.failed, counts.environment, counts.no_verdict
    );
    Line::new(Role::Dim, words)
}

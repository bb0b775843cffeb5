//! The feature table: its grid, and what stands behind the cell under the cursor.

use super::canvas::Canvas;
use crate::{
    tui::{
        layout::{inside, size},
        panes::FeaturesPane,
    },
    view::{self, Line, Page, Role, Size, SliceRow},
};
use ratatui::layout::Rect;

/// The rows below the legend.
const SUMMARY_HEIGHT: usize = 4;

pub fn draw(canvas: &mut Canvas, pane: &FeaturesPane, body: Rect) {
    let area = inside(body, 1);
    let Some(table) = &pane.table else {
        canvas.put_title(body, "Features", None);
        canvas.put(area, 0, &Line::new(Role::Dim, "Reading the programs…"));
        return;
    };

    let mut title = format!("Features of {}", pane.slice.title(table));
    if let (Some(reader), Some(row)) = (&pane.evidence, pane.feature()) {
        return canvas.put_reader(body, &format!("{title}: {}", row.name), reader, 1);
    }
    if !pane.filter.is_empty() {
        title += &format!(" ── / {}", pane.filter);
    }

    let rows = pane.rows();
    let is_feature = |row: &&SliceRow| matches!(row, SliceRow::Feature(_));
    let up_to_cursor = rows.get(..=pane.cursor.row).unwrap_or_default();
    let number = up_to_cursor.iter().filter(is_feature).count();
    let count = rows.iter().filter(is_feature).count();
    canvas.put_title(body, &title, Some(format!("{number} of {count}")));

    let room = size(area);
    let height = room.height.saturating_sub(SUMMARY_HEIGHT + 1);
    let mut lines = vec![Line::new(Role::Dim, "No feature fits.")];
    if !rows.is_empty() {
        let grid = pane.slice.grid(table, &rows);
        lines = grid.page(Some(pane.cursor), Size { height, ..room }).lines;
    }
    lines.resize(height, Line::default());
    lines.push(view::feature_legend());

    let mut summary = Page::default();
    if let (Some(row), Some(cell)) = (pane.feature(), pane.cell()) {
        let sentence = view::feature_sentence(table, row, pane.slice.lang);
        let name = format!("{} ({}): ", row.name, row.specification());
        summary.line(Line::new(Role::Heading, name).with(Role::Plain, sentence));
        summary.text(Role::Plain, &view::feature_cell_summary(table, cell));
    }
    let caveat = view::feature_caveat(table).unwrap_or_default();
    summary.text(Role::Warning, &caveat);

    lines.extend(summary.wrapped(room.width));
    canvas.put_all(area, &lines);
}

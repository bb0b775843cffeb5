//! Draws the overlays that are in view. Menus, texts and the diff are small enough to be here.

use super::{Canvas, export, jobs, overview};
use crate::{
    tui::{
        App,
        layout::{DIFF_HEADING, inside},
        panes::{DiffPane, Menu, Overlay},
    },
    view::{DiffText, Line, Role},
};
use ratatui::layout::Rect;

const MOST_MENU_ROWS: usize = 14;

pub fn draw(canvas: &mut Canvas, app: &App, body: Rect) {
    // An overlay without a field hides all that lies under it.
    let lowest_in_view = app
        .overlays
        .iter()
        .rposition(|overlay| !overlay.has_field());

    for overlay in &app.overlays[lowest_in_view.unwrap_or(0)..] {
        match overlay {
            // It is in the footer.
            Overlay::Prompt(_) => {}
            Overlay::Menu(menu) => draw_menu(canvas, menu, body),
            Overlay::Text { title, reader } => canvas.put_reader(body, title, reader, 1),
            Overlay::Approval(pane) => canvas.put_reader(body, &pane.title, &pane.reader, 1),
            Overlay::Work { kind, reader } => canvas.put_reader(body, kind.title(), reader, 1),
            Overlay::Diff(pane) => draw_diff(canvas, pane, body),
            Overlay::Export(pane) => export::draw(canvas, app, pane, body),
            Overlay::Jobs { cursor } => jobs::draw(canvas, app, *cursor, body),
            Overlay::Features(pane) => super::features::draw(canvas, pane, body),
            Overlay::SetAside(pane) => super::set_aside::draw(canvas, app, pane, body),
            Overlay::Overview(pane) => overview::draw(canvas, pane, body),
        }
    }
}

fn draw_menu(canvas: &mut Canvas, menu: &Menu, body: Rect) {
    let height = (menu.items.len().min(MOST_MENU_ROWS) as u16 + 1).min(body.height);
    let area = Rect {
        y: body.bottom() - height,
        height,
        ..body
    };
    let items = menu.matching();

    canvas.clear(area);
    let count = format!("{} of {}", items.len(), menu.items.len());
    canvas.put_title(area, menu.title, Some(count));

    let rows = usize::from(height).saturating_sub(1);
    let top = (menu.cursor + 1).saturating_sub(rows);
    for (number, item) in items.iter().enumerate().skip(top) {
        let row = 1 + number - top;
        canvas.put_choice(area, row, item.line.clone(), number == menu.cursor);
    }
}

fn draw_diff(canvas: &mut Canvas, pane: &DiffPane, body: Rect) {
    let title = match pane.text {
        DiffText::Raw => "Diff, raw text",
        DiffText::Normalised => "Diff, normalised",
    };
    canvas.put_reader(body, title, &pane.reader, DIFF_HEADING);

    let heading = [
        Line::new(Role::Removed, format!("- {}", pane.diff.left_label)),
        Line::new(Role::Added, format!("+ {}", pane.diff.right_label)),
        Line::new(Role::Heading, &pane.diff.verdict),
    ];
    canvas.put_all(inside(body, 1), &heading);
}

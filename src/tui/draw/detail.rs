//! The pane that shows one finding: its row of tabs, and the tab that is open.

use super::{Canvas, matrix_tab};
use crate::{
    tui::{
        App,
        app::Pane,
        layout::{PaneLayout, inside, size},
        panes::Tab,
    },
    view::{Line, Role},
};
use ratatui::layout::Rect;
use strum::VariantArray;

pub fn draw(canvas: &mut Canvas, app: &App, layout: &PaneLayout) {
    if app.list.rows.is_empty() {
        return;
    }

    if layout.is_wide {
        let border = Rect {
            x: layout.detail.x - 1,
            width: 1,
            ..layout.detail
        };
        let lines = vec![Line::new(Role::Border, "│"); border.height.into()];
        canvas.put_all(border, &lines);
    }
    if let Some(page) = &app.review_end {
        canvas.put_title(layout.detail, "Done", None);
        let area = inside(layout.detail, 2);
        return canvas.put_all(area, &page.wrapped(area.width.into()));
    }

    let finding_id = app.detail.wanted.finding_id.clone();
    canvas.put_rule(layout.detail, tabs(app), finding_id);

    let area = inside(layout.detail, 1);
    let Ok(detail) = app.detail.current() else {
        if app.list.current().is_some() {
            canvas.put(area, 0, &Line::new(Role::Dim, "Reading…"));
        }
        return;
    };

    if app.detail.shows_text() {
        canvas.put_all(area, &app.detail.reader.visible(size(area)));
    } else {
        canvas.put_all(area, &matrix_tab::lines(&app.detail, detail, size(area)));
    }
}

/// The open tab's brackets take the place of blanks, so that no name moves.
fn tabs(app: &App) -> Line {
    let open = app.detail.wanted.tab;
    let open_role = if app.active_pane == Pane::Detail {
        Role::Selected
    } else {
        Role::Heading
    };

    let mut line = Line::default();
    for &tab in Tab::VARIANTS {
        if tab == open {
            line.push(open_role, format!("[{tab}]"));
        } else if tab > open && Tab::VARIANTS.last() == Some(&tab) {
            line.push(Role::Dim, format!(" {tab}"));
        } else {
            line.push(Role::Dim, format!(" {tab} "));
        }
    }
    line
}

//! Where things go on the screen. Updating needs to know too, to scroll by pages.

use super::{
    App,
    app::Pane,
    panes::{Overlay, Tab},
};
use crate::view::{self, Size};
use ratatui::layout::Rect;

/// From this width on, the list and the detail pane lie side by side.
const WIDE: u16 = 170;

/// Side by side, the detail pane gets 80 columns and a border, and the titles get the rest.
const DETAIL_WIDTH: u16 = 81;

const WIDEST_LIST: u16 = 130;

/// The list's title.
pub const LIST_HEADING: u16 = 1;
const FEWEST_LIST_ROWS: u16 = 4;

/// A matrix comes with its tabs, the diagnosis, a message and a stretch of the program.
const AROUND_MATRIX: u16 = 24;
const USUAL_MATRIX_HEIGHT: usize = 5;
const TALLEST_MATRIX: usize = 100;

/// Below the table of what is set aside, the whole reason of one row has this many.
pub const SET_ASIDE_REASON: usize = 3;

/// A diff's title, its two labels and its verdict.
pub const DIFF_HEADING: u16 = 4;

/// From this width on, the checklist lies beside the draft.
const WIDE_EXPORT: u16 = 120;
const DRAFT_WIDTH: u16 = 80;
const WIDEST_CHECKLIST: u16 = 60;

/// Where the list and the detail pane lie on the screen.
pub struct PaneLayout {
    /// All between the header and the footer.
    pub body: Rect,
    pub list: Rect,
    pub detail: Rect,
    pub is_wide: bool,
}

impl PaneLayout {
    pub fn of(app: &App) -> Self {
        let body = body(app);
        let mut list = body;
        let mut detail = body;
        let is_wide = body.width >= WIDE;

        if is_wide {
            list.width = (body.width - DETAIL_WIDTH).min(WIDEST_LIST);
            detail.x = list.width + 1;
            detail.width -= detail.x;
        } else {
            list.height = (rows_above_detail(app, body) + LIST_HEADING).min(body.height);
            detail.y += list.height;
            detail.height -= list.height;
        }
        Self {
            body,
            list,
            detail,
            is_wide,
        }
    }

    pub fn list_rows(&self) -> usize {
        self.list.height.saturating_sub(LIST_HEADING).into()
    }

    /// The room for the text of a tab.
    pub fn tab_size(&self) -> Size {
        size(inside(self.detail, 1))
    }
}

/// The room that a draft's preview and its checklist each have.
pub struct ExportLayout {
    /// The room for the draft's text.
    pub draft: Size,
    /// None if the checklist does not fit beside the draft.
    pub checklist_width: Option<u16>,
}

impl ExportLayout {
    pub fn of(app: &App) -> Self {
        let mut layout = Self {
            draft: size(inside(body(app), 1)),
            checklist_width: None,
        };

        if app.screen.width >= WIDE_EXPORT {
            let width = (app.screen.width - DRAFT_WIDTH).min(WIDEST_CHECKLIST);
            layout.draft.width -= usize::from(width);
            layout.checklist_width = Some(width);
        }
        layout
    }
}

/// The room for the text of the overlay on top.
pub fn overlay_size(app: &App) -> Size {
    let has_diff = app
        .overlays
        .iter()
        .any(|overlay| matches!(overlay, Overlay::Diff(_)));
    let heading = if has_diff { DIFF_HEADING } else { 1 };
    size(inside(body(app), heading))
}

/// An area without its heading's rows, and without a column's margin on the left.
pub fn inside(area: Rect, heading: u16) -> Rect {
    Rect {
        x: area.x + area.width.min(1),
        y: area.y + area.height.min(heading),
        width: area.width.saturating_sub(1),
        height: area.height.saturating_sub(heading),
    }
}

pub fn size(area: Rect) -> Size {
    Size {
        width: area.width.into(),
        height: area.height.into(),
    }
}

/// How many rows of the table of what is set aside make a page.
pub fn set_aside_rows(app: &App) -> usize {
    overlay_size(app).height.saturating_sub(SET_ASIDE_REASON)
}

fn body(app: &App) -> Rect {
    let screen = app.screen;

    Rect {
        y: screen.height.min(1),
        height: screen.height.saturating_sub(2),
        ..screen
    }
}

/// How many findings are listed on a narrow screen.
fn rows_above_detail(app: &App, body: Rect) -> u16 {
    if app.detail.wanted.tab == Tab::Matrix {
        let matrix_height = match &app.detail.loaded {
            Some(detail) => view::matrix_grid(detail.matrix(), None).height(),
            None => USUAL_MATRIX_HEIGHT,
        };
        let needed = matrix_height.min(TALLEST_MATRIX) as u16 + AROUND_MATRIX;

        let most = (body.height * 3 / 5).max(FEWEST_LIST_ROWS);
        body.height
            .saturating_sub(needed)
            .clamp(FEWEST_LIST_ROWS, most)
    } else if app.active_pane == Pane::Detail {
        1
    } else {
        (body.height / 4).max(FEWEST_LIST_ROWS)
    }
}

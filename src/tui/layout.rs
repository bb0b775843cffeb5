//! Where things go on the screen. Updating needs to know too, to scroll by pages.

use super::{
    App,
    app::Pane,
    panes::{Overlay, Tab},
};
use crate::view::{self, Size};
use ratatui::layout::Rect;

/// From this width on, the list and the detail pane lie side by side.
const WIDE: u16 = 140;

/// Side by side, the detail pane gets 80 columns and a border, as far as the list can spare them.
const DETAIL_WIDTH: u16 = 81;
const NARROWEST_LIST: u16 = 62;
const WIDEST_LIST: u16 = 110;

/// The list's title, and the names of its columns.
pub const LIST_HEADING: u16 = 2;
const FEWEST_LIST_ROWS: u16 = 4;

const TALL_ENOUGH_FOR_COUNTS: u16 = 20;

/// A matrix comes with its tabs, the diagnosis, a sentence, a legend and a few lines on the cell.
const AROUND_MATRIX: u16 = 13;
const USUAL_MATRIX_HEIGHT: usize = 5;
const TALLEST_MATRIX: usize = 100;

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
            list.width = (body.width - DETAIL_WIDTH).clamp(NARROWEST_LIST, WIDEST_LIST);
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

/// The second row counts the diagnoses. It gives way to an overlay, which needs the room.
pub fn header_height(app: &App) -> u16 {
    let shows_list = app.overlays.iter().all(Overlay::has_field);
    if shows_list && app.screen.height >= TALL_ENOUGH_FOR_COUNTS && !app.totals.diagnoses.is_empty()
    {
        2
    } else {
        1
    }
}

fn body(app: &App) -> Rect {
    let screen = app.screen;
    let header = header_height(app);
    Rect {
        y: screen.height.min(header),
        height: screen.height.saturating_sub(header + 1),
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

//! Where things go. Updating needs to know too, to scroll by pages.

use super::{below, size};
use crate::{
    tui::{App, detail::Tab, overlay::Overlay, reader::Reader},
    view,
};
use ratatui::layout::Rect;

/// From this width on, panes lie side by side.
const WIDE: u16 = 140;

pub struct Layout {
    /// All between the header and the footer.
    pub body: Rect,
    pub list: Rect,
    pub detail: Rect,
    pub is_wide: bool,
}

impl Layout {
    pub fn list_rows(&self) -> usize {
        usize::from(self.list.height).saturating_sub(2)
    }

    pub fn reader_size(&self) -> (usize, usize) {
        size(below(self.detail, 1))
    }
}

impl App {
    fn body(&self) -> Rect {
        Rect::new(
            0,
            1.min(self.size.1),
            self.size.0,
            self.size.1.saturating_sub(2),
        )
    }

    pub fn layout(&self) -> Layout {
        let body = self.body();
        if body.width >= WIDE {
            let width = (body.width - 81).clamp(62, 110);
            return Layout {
                body,
                list: Rect { width, ..body },
                detail: Rect {
                    x: width + 1,
                    width: body.width - width - 1,
                    ..body
                },
                is_wide: true,
            };
        }
        let grid = self.detail.dossier.as_ref().map_or(5, |dossier| {
            view::matrix_grid(dossier.matrix(), None).height().min(100) as u16
        });
        // The matrix comes with its tabs, a sentence, a legend, and a few lines on the cell.
        let rows = match self.detail.wanted.tab {
            Tab::Matrix => body
                .height
                .saturating_sub(grid + 11)
                .clamp(4, (body.height * 3 / 5).max(4)),
            _ if self.in_detail => 1,
            _ => (body.height / 4).max(4),
        };
        let height = (rows + 2).min(body.height);
        Layout {
            body,
            list: Rect { height, ..body },
            detail: Rect {
                y: body.y + height,
                height: body.height - height,
                ..body
            },
            is_wide: false,
        }
    }

    /// The room for the text of the overlay on top.
    pub fn overlay_size(&self) -> (usize, usize) {
        let is_diff = self
            .overlays
            .iter()
            .any(|overlay| matches!(overlay, Overlay::Diff(_)));
        size(below(self.body(), if is_diff { 4 } else { 1 }))
    }

    /// The room for the preview, and the width of the checklist beside it if it fits there.
    pub fn export_layout(&self) -> ((usize, usize), Option<u16>) {
        let ((width, height), beside) = (
            size(below(self.body(), 1)),
            (self.size.0 >= 120).then(|| (self.size.0 - 80).min(60)),
        );
        ((width - usize::from(beside.unwrap_or(0)), height), beside)
    }

    /// Adjusts what depends on the screen's size.
    pub fn fit(&mut self) {
        let (rows, width) = (self.layout().list_rows(), self.overlay_size().0);
        self.list.scroll_into_view(rows);
        for overlay in &mut self.overlays {
            if let Overlay::Diff(view) = overlay
                && view.width != width
            {
                (view.reader, view.width) = (Reader::new(view.diff.page(width)), width);
            }
        }
    }
}

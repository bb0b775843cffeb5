//! A buffer that takes lines, and styles them by the theme. What does not fit an area is cut off.

use crate::{
    text,
    tui::{
        layout::{inside, size},
        panes::Pager,
        theme::Theme,
    },
    view::{Line, Role},
};
use ratatui::{buffer::Buffer, layout::Rect};
use unicode_width::UnicodeWidthStr;

/// A frame that is being drawn. It takes lines, and styles them by the theme.
pub struct Canvas<'t> {
    pub buffer: Buffer,
    theme: &'t Theme,
}

impl<'t> Canvas<'t> {
    pub fn new(screen: Rect, theme: &'t Theme) -> Self {
        Self {
            buffer: Buffer::empty(screen),
            theme,
        }
    }

    pub fn put(&mut self, area: Rect, row: usize, line: &Line) {
        let area = area.intersection(self.buffer.area);
        if row >= usize::from(area.height) {
            return;
        }

        let y = area.y + row as u16;
        let mut x = area.x;
        for span in line.spans() {
            let room = usize::from(area.right() - x);
            let style = self.theme.style(span.role);
            (x, _) = self.buffer.set_stringn(x, y, &span.text, room, style);
        }
    }

    pub fn put_all(&mut self, area: Rect, lines: &[Line]) {
        for (row, line) in lines.iter().enumerate() {
            self.put(area, row, line);
        }
    }

    /// A whole row in one style, so that it reads as a bar.
    pub fn put_selected(&mut self, area: Rect, row: usize, line: &Line) {
        let bar = text::pad(&line.to_string(), area.width.into());
        self.put(area, row, &Line::new(Role::Selected, bar));
    }

    /// One row of a list to choose from.
    pub fn put_choice(&mut self, area: Rect, row: usize, line: Line, is_current: bool) {
        if is_current {
            self.put_selected(area, row, &Line::new(Role::Plain, " > ").then(line));
        } else {
            self.put(area, row, &Line::new(Role::Plain, "   ").then(line));
        }
    }

    /// A rule along the top of an area, with a remark at its right if there is room for one.
    pub fn put_rule(&mut self, area: Rect, title: Line, remark: Option<String>) {
        let room = usize::from(area.width).saturating_sub(title.width() + 1);
        let remark = remark.map(|remark| format!(" {remark} "));
        let remark = remark
            .filter(|remark| remark.width() < room)
            .unwrap_or_default();

        let rule = "─".repeat(room - remark.width());
        let line = title
            .with(Role::Border, format!(" {rule}"))
            .with(Role::Dim, remark);
        self.put(area, 0, &line);
    }

    pub fn put_title(&mut self, area: Rect, title: &str, remark: Option<String>) {
        self.put_rule(area, Line::new(Role::Heading, format!(" {title}")), remark);
    }

    /// A title with the reader's position, and its text below `heading` rows.
    pub fn put_reader(&mut self, area: Rect, title: &str, reader: &Pager, heading: u16) {
        let text_area = inside(area, heading);
        self.put_title(area, title, reader.position(size(text_area)));
        self.put_all(text_area, &reader.visible(size(text_area)));
    }

    pub fn clear(&mut self, area: Rect) {
        for position in area.intersection(self.buffer.area).positions() {
            self.buffer[position].reset();
        }
    }
}

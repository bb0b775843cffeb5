//! Draws the screen's state into a buffer, and changes nothing.

mod bars;
mod detail;
mod layout;
mod list;
mod overlay;

use super::App;
use crate::view::{Line, Role};
use ratatui::{buffer::Buffer, layout::Rect, style::Style};

struct Canvas<'a> {
    app: &'a App,
    buffer: Buffer,
}

pub fn frame(app: &App) -> Buffer {
    let mut canvas = Canvas {
        app,
        buffer: Buffer::empty(Rect::new(0, 0, app.size.0, app.size.1)),
    };
    let layout = app.layout();
    if !overlay::covers_all(app) {
        list::draw(&mut canvas, &layout);
        detail::draw(&mut canvas, &layout);
    }
    overlay::draw(&mut canvas, layout.body);
    bars::draw(&mut canvas);
    if !app.abilities.unicode {
        for cell in canvas
            .buffer
            .content
            .iter_mut()
            .filter(|cell| !cell.symbol().is_ascii())
        {
            cell.set_symbol(in_ascii(cell.symbol()));
        }
    }
    canvas.buffer
}

fn in_ascii(symbol: &str) -> &'static str {
    let pairs = [
        "✓+", "✗x", "≠~", "·.", "─-", "│|", "…~", "→>", "←<", "↑^", "↓v", "‘'", "’'", "“\"", "”\"",
        "§S",
    ];
    pairs
        .iter()
        .find_map(|pair| pair.strip_prefix(symbol))
        .unwrap_or("?")
}

impl Canvas<'_> {
    /// Writes a line into a row of `area`, as far as it fits.
    fn put(&mut self, area: Rect, row: usize, line: &Line) {
        let area = area.intersection(self.buffer.area);
        if row >= usize::from(area.height) {
            return;
        }
        let (mut x, y) = (area.x, area.y + row as u16);
        for (role, text) in line.spans() {
            x = self
                .buffer
                .set_stringn(
                    x,
                    y,
                    text,
                    usize::from(area.right() - x),
                    self.app.theme.style(*role),
                )
                .0;
        }
    }

    fn put_all(&mut self, area: Rect, lines: &[Line]) {
        lines
            .iter()
            .enumerate()
            .for_each(|(row, line)| self.put(area, row, line));
    }

    /// A row in one style, so that it reads as a bar.
    fn put_selected(&mut self, area: Rect, row: usize, line: &Line) {
        self.put(
            area,
            row,
            &Line::new(
                Role::Selected,
                crate::text::pad(&line.to_string(), area.width.into()),
            ),
        );
    }

    fn clear(&mut self, area: Rect) {
        for place in area.intersection(self.buffer.area).positions() {
            self.buffer[place].set_symbol(" ").set_style(Style::reset());
        }
    }

    /// A title, a rule, and a remark at the right if there is room for it.
    fn put_rule(&mut self, area: Rect, left: Line, right: &str) {
        let room = usize::from(area.width).saturating_sub(left.width() + 1);
        let right = Some(format!(" {right} "))
            .filter(|text| {
                !right.is_empty() && unicode_width::UnicodeWidthStr::width(text.as_str()) < room
            })
            .unwrap_or_default();
        let rule = "─".repeat(room - unicode_width::UnicodeWidthStr::width(right.as_str()));
        self.put(
            area,
            0,
            &left
                .with(Role::Border, format!(" {rule}"))
                .with(Role::Dim, right),
        );
    }
}

/// Without its first rows, and without a column's margin on the left.
fn below(area: Rect, rows: u16) -> Rect {
    Rect::new(
        area.x + 1.min(area.width),
        area.y + rows.min(area.height),
        area.width.saturating_sub(1),
        area.height.saturating_sub(rows),
    )
}

fn size(area: Rect) -> (usize, usize) {
    (area.width.into(), area.height.into())
}

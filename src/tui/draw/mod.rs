//! Draws the screen's state into a buffer, and changes nothing.

mod canvas;
mod detail;
mod empty_list;
mod export;
mod features;
mod footer;
mod header;

mod jobs;
mod list;
mod matrix_tab;
mod overlay;
mod overview;
mod set_aside;
mod title;

use super::{App, layout::PaneLayout, panes::Overlay};
use canvas::Canvas;
use ratatui::buffer::Buffer;

pub fn frame(app: &App) -> Buffer {
    let mut canvas = Canvas::new(app.screen, &app.style.theme);
    let layout = PaneLayout::of(app);

    if app.overlays.iter().all(Overlay::has_field) {
        list::draw(&mut canvas, app, &layout);
        detail::draw(&mut canvas, app, &layout);
    }
    overlay::draw(&mut canvas, app, layout.body);
    header::draw(&mut canvas, app);
    footer::draw(&mut canvas, app);

    let mut buffer = canvas.buffer;
    if !app.abilities.has_unicode {
        for cell in &mut buffer.content {
            if !cell.symbol().is_ascii() {
                cell.set_symbol(in_ascii(cell.symbol()));
            }
        }
    }
    buffer
}

fn in_ascii(symbol: &str) -> &'static str {
    match symbol {
        "✓" => "+",
        "✗" => "x",
        "≠" | "…" => "~",
        "·" => ".",
        "○" => "o",
        "•" => "!",
        "─" => "-",
        "│" => "|",
        "→" => ">",
        "←" => "<",
        "↑" => "^",
        "↓" => "v",
        "‘" | "’" => "'",
        "“" | "”" => "\"",
        "§" => "S",
        _ => "?",
    }
}

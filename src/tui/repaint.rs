//! Turns one frame into the next in few bytes.

use crossterm::{cursor::MoveTo, queue, terminal};
use itertools::Itertools;
use ratatui::{
    backend::{Backend, CrosstermBackend},
    buffer::{Buffer, Cell},
};
use std::io;
use unicode_width::UnicodeWidthStr;

/// Up to this many unchanged cells cost less to write again than to jump over.
const SHORT_GAP: u16 = 6;

pub fn repaint(mut shown: Buffer, frame: &Buffer, bytes: &mut Vec<u8>) -> io::Result<()> {
    if frame.area != shown.area {
        shown = Buffer::empty(frame.area);
        queue!(bytes, terminal::Clear(terminal::ClearType::All))?;
    }
    let width = frame.area.width;
    for y in 0..frame.area.height {
        let last = (0..width).rfind(|&x| frame[(x, y)] != Cell::EMPTY);
        let end = last.map_or(0, |x| x + frame[(x, y)].symbol().width().max(1) as u16);
        if (end..width).any(|x| shown[(x, y)] != Cell::EMPTY) {
            queue!(
                bytes,
                MoveTo(end, y),
                terminal::Clear(terminal::ClearType::UntilNewLine)
            )?;
            (end..width).for_each(|x| shown[(x, y)].reset());
        }
        let changed = (0..width)
            .filter(|&x| shown[(x, y)] != frame[(x, y)])
            .collect_vec();
        for (from, to) in changed
            .into_iter()
            .tuple_windows()
            .filter(|(from, to)| to - from <= SHORT_GAP + 1)
        {
            // A stand-in that makes these cells count as changed.
            (from + 1..to).for_each(|x| _ = shown[(x, y)].set_char('\u{e000}'));
        }
    }
    CrosstermBackend::new(bytes).draw(shown.diff(frame).into_iter())
}

#[cfg(test)]
mod tests {
    use super::*;
    use ratatui::{layout::Rect, style::Style};

    #[test]
    fn a_terminal_shows_each_frame_whatever_came_before() {
        let (mut random, area) = (fastrand::Rng::with_seed(3), Rect::new(0, 0, 30, 4));
        let (mut shown, mut screen) = (
            Buffer::default(),
            vt100::Parser::new(4.try_into().unwrap(), 30.try_into().unwrap(), 0),
        );
        for _ in 0..2000 {
            let mut frame = Buffer::empty(area);
            let lines = [(); 4].map(|()| {
                (0..random.usize(..16))
                    .map(|_| ["a", "b", " ", "✓", "漢"][random.usize(..5)])
                    .join("")
            });
            for (y, line) in (0..).zip(&lines) {
                frame.set_string(
                    0,
                    y,
                    line,
                    if random.bool() {
                        Style::new().red()
                    } else {
                        Style::new()
                    },
                );
            }
            let mut bytes = Vec::new();
            repaint(
                std::mem::replace(&mut shown, frame.clone()),
                &frame,
                &mut bytes,
            )
            .unwrap();
            screen.process(&bytes);
            let rows = screen
                .screen()
                .rows(0, 30)
                .map(|row| row.trim_end().to_owned())
                .collect_vec();
            assert_eq!(rows, lines.map(|line| line.trim_end().to_owned()));
        }
    }
}

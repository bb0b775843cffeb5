//! Turns one frame into the next in few bytes, for slow links.

use crossterm::{
    cursor::MoveTo,
    queue,
    terminal::{Clear, ClearType},
};
use itertools::Itertools;
use ratatui::{
    backend::{Backend, CrosstermBackend},
    buffer::{Buffer, Cell},
};
use std::io;
use unicode_width::UnicodeWidthStr;

/// Up to this many unchanged cells cost less to write again than to jump over.
const SHORT_GAP: u16 = 6;

/// A private-use character. A cell that we believe to hold it counts as changed.
const OUTDATED: char = '\u{e000}';

pub fn repaint(mut shown: Buffer, frame: &Buffer, bytes: &mut Vec<u8>) -> io::Result<()> {
    if frame.area != shown.area {
        shown = Buffer::empty(frame.area);
        queue!(bytes, Clear(ClearType::All))?;
    }

    for y in 0..frame.area.height {
        clear_end_of_row(&mut shown, frame, y, bytes)?;
        bridge_short_gaps(&mut shown, frame, y);
    }
    CrosstermBackend::new(bytes).draw(shown.diff(frame).into_iter())
}

/// One short sequence clears all that lies past the row's new end.
fn clear_end_of_row(
    shown: &mut Buffer,
    frame: &Buffer,
    y: u16,
    bytes: &mut Vec<u8>,
) -> io::Result<()> {
    let width = frame.area.width;
    let end = match (0..width).rfind(|&x| frame[(x, y)] != Cell::EMPTY) {
        Some(x) => x + frame[(x, y)].symbol().width().max(1) as u16,
        None => 0,
    };

    if (end..width).any(|x| shown[(x, y)] != Cell::EMPTY) {
        queue!(bytes, MoveTo(end, y), Clear(ClearType::UntilNewLine))?;
        for x in end..width {
            shown[(x, y)].reset();
        }
    }
    Ok(())
}

fn bridge_short_gaps(shown: &mut Buffer, frame: &Buffer, y: u16) {
    let changed = (0..frame.area.width)
        .filter(|&x| shown[(x, y)] != frame[(x, y)])
        .collect_vec();

    for (before, after) in changed.into_iter().tuple_windows() {
        let gap = before + 1..after;
        if gap.end - gap.start <= SHORT_GAP {
            for x in gap {
                shown[(x, y)].set_char(OUTDATED);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::{collection::vec, prelude::*};
    use ratatui::{layout::Rect, style::Style};

    const AREA: Rect = Rect::new(0, 0, 30, 4);

    #[derive(Clone, Debug)]
    struct ScreenRow {
        text: String,
        is_red: bool,
    }

    fn any_frame() -> impl Strategy<Value = Vec<ScreenRow>> {
        let row =
            ("[ab ✓漢]{0,15}", any::<bool>()).prop_map(|(text, is_red)| ScreenRow { text, is_red });
        vec(row, usize::from(AREA.height))
    }

    fn paint(rows: &[ScreenRow]) -> Buffer {
        let mut frame = Buffer::empty(AREA);
        for (y, row) in (0..).zip(rows) {
            let style = if row.is_red {
                Style::new().red()
            } else {
                Style::new()
            };
            frame.set_string(0, y, &row.text, style);
        }
        frame
    }

    fn check_frames(frames: &[Vec<ScreenRow>]) {
        let height = AREA.height.try_into().unwrap();
        let width = AREA.width.try_into().unwrap();
        let mut terminal = vt100::Parser::new(height, width, 0);

        let mut shown = Buffer::default();
        for rows in frames {
            let frame = paint(rows);
            let mut bytes = Vec::new();
            repaint(shown, &frame, &mut bytes).unwrap();
            terminal.process(&bytes);
            shown = frame;

            for (seen, row) in terminal.screen().rows(0, AREA.width).zip(rows) {
                assert_eq!(seen.trim_end(), row.text.trim_end());
            }
        }
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn a_terminal_shows_each_frame_whatever_came_before(frames in vec(any_frame(), 2..12)) {
            check_frames(&frames);
        }
    }
}

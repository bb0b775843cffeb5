//! A page of lines, and the room that there is for one.

use super::{LONGEST_LINE, Line, Role};
use crate::text;
use std::fmt;

/// Lines of text, for the screen or for standard output.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page {
    pub lines: Vec<Line>,
}

/// In columns and rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

/// Of a longer text, a page has the two ends. Each line costs a hundred times an empty one's size.
const MOST_LINES: usize = 200_000;

impl Size {
    pub const UNLIMITED: Self = Self {
        width: usize::MAX,
        height: usize::MAX,
    };
}

impl Page {
    pub fn of(role: Role, text: &str) -> Self {
        let mut page = Self::default();
        page.text(role, text);
        page
    }

    /// The parts that have any lines, with a blank line between them.
    pub fn joined(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut page = Self::default();
        for part in parts {
            if !part.is_empty() {
                page.separate();
                page.append(part);
            }
        }
        page
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn line(&mut self, line: Line) {
        self.lines.push(line);
    }

    pub fn append(&mut self, other: Self) {
        self.lines.extend(other.lines);
    }

    /// Adds a blank line, unless it would be the first.
    pub fn separate(&mut self) {
        if !self.is_empty() {
            self.line(Line::default());
        }
    }

    pub fn heading(&mut self, text: impl AsRef<str>) {
        self.section(Line::new(Role::Heading, text));
    }

    /// Starts a section with this line.
    pub fn section(&mut self, line: Line) {
        self.separate();
        self.line(line.into_stop());
    }

    pub fn text(&mut self, role: Role, text: &str) {
        self.prefixed("", role, text);
    }

    pub fn indented(&mut self, role: Role, text: &str) {
        self.prefixed("  ", role, text);
    }

    /// Each after a prompt, so that a wrapped command does not read as two.
    pub fn commands(&mut self, commands: &str) {
        self.prefixed("$ ", Role::Plain, commands);
    }

    pub fn prefixed(&mut self, prefix: &str, role: Role, text: &str) {
        let text = text::clean(text);
        let count = text.lines().count();
        let left_out = MOST_LINES / 2..count.saturating_sub(MOST_LINES / 2);

        for (number, mut rest) in text.lines().enumerate() {
            if left_out.contains(&number) {
                if number == left_out.start {
                    self.line(Line::new(
                        Role::Warning,
                        format!("[{} left out]", text::count(left_out.len(), "line")),
                    ));
                }
                continue;
            }
            loop {
                let piece = text::head(rest, LONGEST_LINE);
                self.line(Line::new(role, prefix).with(role, piece));

                rest = &rest[piece.len()..];
                if rest.is_empty() {
                    break;
                }
            }
        }
    }

    /// Its first rows, with an ellipsis if the last of them breaks off in a line.
    pub fn fitted(&self, room: Size) -> Vec<Line> {
        let mut rows = Vec::new();

        for line in &self.lines {
            let free = room.height - rows.len();
            let mut wrapped = line.wrap(room.width);

            if free > 0 && wrapped.len() > free {
                let mut rest = wrapped.split_off(free - 1).into_iter();
                let joined = rest.next().unwrap_or_default().with(Role::Plain, " ");
                let following = rest.next().unwrap_or_default().to_string();
                wrapped.push(
                    joined
                        .with(Role::Plain, following.trim())
                        .padded(room.width + 1)
                        .clipped(room.width),
                );
            }
            rows.extend(wrapped.into_iter().take(free));
        }
        rows
    }

    /// Its lines as rows of at most `width` columns.
    pub fn wrapped(&self, width: usize) -> Vec<Line> {
        self.lines
            .iter()
            .flat_map(|line| line.wrap(width))
            .collect()
    }
}

impl From<Line> for Page {
    fn from(line: Line) -> Self {
        Self { lines: vec![line] }
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for line in &self.lines {
            writeln!(f, "{}", line.to_string().trim_end())?;
        }
        Ok(())
    }
}

//! A grid, such as of toolchains and targets, which scrolls to keep its cursor in view.

use super::{Line, Page, Role, Size};
use crate::{
    findings::{Column, GridPosition},
    text,
};
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

const LONGEST_ROW_LABEL: usize = 24;

/// Such as `GCC 15.0.20260101 to 15.0.20260630`.
const LONGEST_RANGE_LABEL: usize = 44;
const LONGEST_HEADING: usize = 14;

/// The blanks around a label or a heading.
const PADDING: usize = 2;

/// A table with labelled rows and columns, which scrolls to keep its cursor in view.
pub struct Grid {
    row_labels: Vec<Line>,
    headings: Vec<Heading>,
    /// Row by row.
    cells: Vec<Line>,
}

/// The heading of a grid's column, with a detail that goes below it.
pub(super) struct Heading {
    /// A GPU or a compiler.
    name: String,
    /// Its mode or its release. It is empty where the name is enough.
    detail: String,
}

/// The part of a grid that is in view.
struct Window {
    rows: Range<usize>,
    columns: Range<usize>,
    label_width: usize,
    /// Of every column.
    widths: Vec<usize>,
}

impl Grid {
    pub(super) fn new(row_labels: &[String], columns: &[Column], cells: Vec<Line>) -> Self {
        let label = |label: &String| {
            let longest = if label.contains(" to ") {
                LONGEST_RANGE_LABEL
            } else {
                LONGEST_ROW_LABEL
            };
            Line::new(Role::Plain, shorten(label, longest))
        };
        Self::with_headings(
            row_labels.iter().map(label).collect(),
            columns.iter().map(Heading::of).collect(),
            cells,
        )
    }

    pub(super) fn with_headings(
        row_labels: Vec<Line>,
        headings: Vec<Heading>,
        cells: Vec<Line>,
    ) -> Self {
        Self {
            row_labels,
            headings,
            cells,
        }
    }

    pub fn height(&self) -> usize {
        self.heading_height() + self.row_labels.len()
    }

    /// As much as fits the room. Arrows show where there is more.
    pub fn page(&self, cursor: Option<GridPosition>, room: Size) -> Page {
        let window = self.window(cursor.unwrap_or_default(), room);

        let mut names = Line::new(
            Role::Accent,
            text::pad(&self.arrows(&window), window.label_width),
        );
        let mut details = Line::new(Role::Accent, text::pad("", window.label_width));
        for column in window.columns.clone() {
            let heading = &self.headings[column];
            let width = window.widths[column];
            names.push(
                Role::Heading,
                text::pad(&format!(" {}", heading.name), width),
            );
            details.push(Role::Dim, text::pad(&format!(" {}", heading.detail), width));
        }

        let mut page = Page::from(names);
        if self.has_details() {
            page.line(details);
        }
        for row in window.rows.clone() {
            page.line(self.row_line(row, &window, cursor));
        }
        page
    }

    fn has_details(&self) -> bool {
        self.headings
            .iter()
            .any(|heading| !heading.detail.is_empty())
    }

    fn heading_height(&self) -> usize {
        1 + usize::from(self.has_details())
    }

    fn window(&self, cursor: GridPosition, room: Size) -> Window {
        let longest_label = self.row_labels.iter().map(|label| label.width()).max();
        let label_width = longest_label.unwrap_or(0) + PADDING;
        let widths: Vec<_> = (0..self.headings.len())
            .map(|column| self.column_width(column))
            .collect();
        let heights = vec![1; self.row_labels.len()];

        Window {
            rows: stretch_around(
                cursor.row,
                &heights,
                room.height.saturating_sub(self.heading_height()),
            ),
            columns: stretch_around(
                cursor.column,
                &widths,
                room.width.saturating_sub(label_width),
            ),
            label_width,
            widths,
        }
    }

    fn column_width(&self, column: usize) -> usize {
        let heading = &self.headings[column];
        let cells = self.cells.iter().skip(column).step_by(self.headings.len());

        // The cursor's brackets take one blank more than a heading does.
        let cell_width = cells.map(Line::width).max().unwrap_or(0) + 1;
        cell_width
            .max(heading.name.width())
            .max(heading.detail.width())
            + PADDING
    }

    fn arrows(&self, window: &Window) -> String {
        let mut arrows = String::new();
        if window.rows.start > 0 {
            arrows.push('↑');
        }
        if window.rows.end < self.row_labels.len() {
            arrows.push('↓');
        }
        if window.columns.start > 0 {
            arrows.push('←');
        }
        if window.columns.end < self.headings.len() {
            arrows.push('→');
        }

        if arrows.is_empty() {
            arrows
        } else {
            format!(" more {arrows}")
        }
    }

    fn row_line(&self, row: usize, window: &Window, cursor: Option<GridPosition>) -> Line {
        let label = self.row_labels[row].clone();
        let mut line = Line::new(Role::Plain, " ")
            .then(label)
            .padded(window.label_width);

        for column in window.columns.clone() {
            let content = self.cells[row * self.headings.len() + column].clone();

            // Blanks stay plain, since a blank with a colour would cost a slow link twenty bytes.
            let cell = if cursor == Some(GridPosition { row, column }) {
                Line::new(Role::Plain, " ")
                    .with(Role::Cursor, "[")
                    .then(content)
                    .with(Role::Cursor, "]")
            } else {
                Line::new(Role::Plain, "  ").then(content)
            };
            line.append(cell.padded(window.widths[column]));
        }
        line
    }
}

impl Heading {
    fn of(column: &Column) -> Self {
        let target = &column.target;
        let mode = if column.label == target.gpu {
            ""
        } else {
            &target.mode
        };
        Self::new(&target.gpu, mode)
    }

    pub(super) fn new(name: &str, detail: &str) -> Self {
        Self {
            name: shorten(name, LONGEST_HEADING),
            detail: shorten(detail, LONGEST_HEADING),
        }
    }
}

fn shorten(label: &str, width: usize) -> String {
    text::clip(&text::one_line(label), width).into_owned()
}

/// The first stretch of items that fits the room and holds the wanted one. It is never empty.
fn stretch_around(wanted: usize, sizes: &[usize], room: usize) -> Range<usize> {
    for start in 0..sizes.len() {
        let mut end = start + 1;
        let mut used = sizes[start];
        while end < sizes.len() && used + sizes[end] <= room {
            used += sizes[end];
            end += 1;
        }

        if (start..end).contains(&wanted) {
            return start..end;
        }
    }
    0..0
}

//! Compiler x GPU grids, which scroll to keep their cursor in view.

use super::{Line, Page, Role};
use crate::{
    campaign::Matrix,
    model::{CellState, Target, Toolchain},
    text,
};
use itertools::Itertools;
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

pub struct Grid {
    rows: Vec<String>,
    /// A GPU, and its mode where the label has one.
    columns: Vec<(String, String)>,
    /// Row by row.
    cells: Vec<Line>,
}

pub(super) fn symbol(state: CellState) -> (Role, &'static str) {
    match state {
        CellState::Fails => (Role::Fails, "✗"),
        CellState::FailsDifferently => (Role::Differs, "≠"),
        CellState::Correct => (Role::Correct, "✓"),
        CellState::Unknown => (Role::Unknown, "?"),
        CellState::NotApplicable => (Role::Dim, "·"),
    }
}

pub fn legend(with_baseline: bool) -> Line {
    use CellState::*;
    let entries = [
        (Fails, "fails"),
        (FailsDifferently, "fails another way"),
        (Correct, "correct"),
        (Unknown, "unknown"),
        (NotApplicable, "n/a"),
    ];
    let line = entries
        .into_iter()
        .fold(Line::default(), |line, (state, words)| {
            line.with(symbol(state).0, symbol(state).1)
                .with(Role::Dim, format!(" {words}  "))
        });
    line.with(
        Role::Dim,
        if with_baseline {
            "✓→✗ was→is"
        } else {
            ""
        },
    )
}

pub fn matrix_grid(matrix: &Matrix, before: Option<&Matrix>) -> Grid {
    let has_verdicts = |of: &Matrix, fits: &dyn Fn(&Toolchain) -> bool| {
        of.cells
            .iter()
            .any(|cell| cell.decided > 0 && fits(of.toolchain(cell)))
    };
    // A release that another has replaced since the baseline is shown as it was, not as a row of runs that are missing.
    let is_replaced = |own: &Toolchain| {
        before.is_some_and(|before| has_verdicts(before, &|other| other == own))
            && !has_verdicts(matrix, &|other| other == own)
            && has_verdicts(matrix, &|other| other.compiler == own.compiler)
    };
    let replaced = matrix.toolchains.iter().map(is_replaced).collect_vec();
    let cell = |cell: &crate::campaign::Cell| {
        let old = before.and_then(|before| {
            before
                .counterpart(matrix.toolchain(cell), matrix.target(cell))
                .filter(|old| cell.decided > 0 || before.toolchain(old) == matrix.toolchain(cell))
        });
        if replaced[cell.row] {
            return Line::new(Role::Dim, symbol(old.map_or(cell.state, |old| old.state)).1);
        }
        let was = old
            .filter(|old| old.state != cell.state)
            .map(|old| Line::new(Role::Dim, symbol(old.state).1).with(Role::Dim, "→"));
        let state = if was.is_some() && cell.state == CellState::NotApplicable {
            CellState::Unknown
        } else {
            cell.state
        };
        let line = was
            .unwrap_or_default()
            .with(symbol(state).0, symbol(state).1);
        line.with(
            Role::Unknown,
            if cell.state == CellState::Unknown && cell.failed > 0 && cell.decided < 100 {
                format!("{}/{}", cell.failed, cell.decided)
            } else {
                String::new()
            },
        )
    };
    let label = |(toolchain, &replaced)| {
        if replaced {
            format!("{toolchain} (was)")
        } else {
            format!("{toolchain}")
        }
    };
    Grid::new(
        matrix.toolchains.iter().zip(&replaced).map(label).collect(),
        &matrix.targets,
        matrix.cells.iter().map(cell).collect(),
    )
}

impl Grid {
    pub fn new(rows: Vec<String>, targets: &[(Target, String)], cells: Vec<Line>) -> Self {
        let short = |label: &str, width| text::clip(&text::one_line(label), width).into_owned();
        let heading = |(target, label): &(Target, String)| {
            (
                short(&target.gpu, 14),
                short(
                    if *label == target.gpu {
                        ""
                    } else {
                        &target.mode
                    },
                    14,
                ),
            )
        };
        Self {
            rows: rows.iter().map(|label| short(label, 24)).collect(),
            columns: targets.iter().map(heading).collect(),
            cells,
        }
    }

    fn heading_lines(&self) -> usize {
        1 + usize::from(self.columns.iter().any(|(_, mode)| !mode.is_empty()))
    }

    pub fn height(&self) -> usize {
        self.heading_lines() + self.rows.len()
    }

    /// At most `width` by `height`. Arrows show where there is more.
    pub fn page(&self, cursor: Option<(usize, usize)>, width: usize, height: usize) -> Page {
        let label_width = self
            .rows
            .iter()
            .map(|label| label.width())
            .max()
            .unwrap_or(0)
            + 2;
        let column_width = |(column, (gpu, mode)): (usize, &(String, String))| {
            let widest = self
                .cells
                .iter()
                .skip(column)
                .step_by(self.columns.len())
                .map(Line::width)
                .max()
                .unwrap_or(0);
            (widest + 1).max(gpu.width()).max(mode.width()) + 2
        };
        let widths = self
            .columns
            .iter()
            .enumerate()
            .map(column_width)
            .collect_vec();
        let (row, column) = cursor.unwrap_or((0, 0));
        let columns = window(&widths, column, width.saturating_sub(label_width));
        let rows = window(
            &vec![1; self.rows.len()],
            row,
            height.saturating_sub(self.heading_lines()),
        );
        let mut page = Page::default();
        for line in 0..self.heading_lines() {
            let more = [
                (rows.start > 0, "↑"),
                (rows.end < self.rows.len(), "↓"),
                (columns.start > 0, "←"),
                (columns.end < widths.len(), "→"),
            ];
            let arrows = more
                .iter()
                .filter(|(hidden, _)| *hidden && line == 0)
                .map(|(_, arrow)| arrow)
                .join("");
            let start = Line::new(
                Role::Accent,
                text::pad(
                    &if arrows.is_empty() {
                        arrows
                    } else {
                        format!(" more {arrows}")
                    },
                    label_width,
                ),
            );
            let names = columns.clone().map(|at| {
                text::pad(
                    &format!(
                        " {}",
                        if line == 0 {
                            &self.columns[at].0
                        } else {
                            &self.columns[at].1
                        }
                    ),
                    widths[at],
                )
            });
            page.line(start.with(
                if line == 0 { Role::Heading } else { Role::Dim },
                names.collect::<String>(),
            ));
        }
        for at_row in rows {
            let cells = columns.clone().map(|at| {
                let cell = self.cells[at_row * self.columns.len() + at].clone();
                // A blank with a colour would cost a slow link twenty bytes.
                let (role, open, close) = if cursor == Some((at_row, at)) {
                    (Role::Cursor, "[", "]")
                } else {
                    (Role::Plain, " ", " ")
                };
                Line::new(Role::Plain, " ")
                    .with(role, open)
                    .then(cell)
                    .with(role, close)
                    .padded(widths[at])
            });
            page.line(cells.fold(
                Line::new(
                    Role::Plain,
                    text::pad(&format!(" {}", self.rows[at_row]), label_width),
                ),
                Line::then,
            ));
        }
        page
    }
}

/// The first stretch of items that fits the room and holds `wanted`.
fn window(sizes: &[usize], wanted: usize, room: usize) -> Range<usize> {
    let end_from = |start: usize| {
        let mut used = 0_usize;
        let fitting = sizes[start..].iter().take_while(|&&size| {
            used += size;
            used <= room
        });
        (start + fitting.count().max(1)).min(sizes.len())
    };
    (0..sizes.len())
        .map(|start| start..end_from(start))
        .find(|range| range.contains(&wanted))
        .unwrap_or(0..0)
}

//! Sets a diff out as a page. Each change is a stop for the "next" key.

use super::{Diff, DiffRow};
use crate::{
    text,
    view::{Line, Page, Role},
};

/// From this width on, the two texts lie side by side.
const WIDE: usize = 120;

/// The two signs and the border between the sides.
const MARGINS: usize = 7;

const NO_SIGN: &str = "  ";

impl Diff {
    pub fn page(&self, width: usize) -> Page {
        if width >= WIDE {
            self.side_by_side(width)
        } else {
            self.unified()
        }
    }

    pub fn unified(&self) -> Page {
        let mut page = Page::default();
        for row in &self.rows {
            match row {
                DiffRow::Same(pair) => {
                    page.line(Line::new(Role::Plain, NO_SIGN).then(pair.left.clone()))
                }
                DiffRow::Folded { count } => page.line(fold(*count)),
                DiffRow::Changed { removed, added } => {
                    let start = page.lines.len();
                    for line in removed {
                        page.line(Line::new(Role::Removed, "- ").then(line.clone()));
                    }
                    for line in added {
                        page.line(Line::new(Role::Added, "+ ").then(line.clone()));
                    }
                    mark_stop(&mut page, start);
                }
            }
        }
        page
    }

    fn side_by_side(&self, width: usize) -> Page {
        let mut columns = Columns {
            page: Page::default(),
            width: (width - MARGINS) / 2,
        };
        for row in &self.rows {
            match row {
                DiffRow::Same(pair) => {
                    columns.add(Some(&pair.left), Some(&pair.right), Signs::Hidden)
                }
                DiffRow::Folded { count } => columns.add(Some(&fold(*count)), None, Signs::Hidden),
                DiffRow::Changed { removed, added } => {
                    let start = columns.page.lines.len();
                    for number in 0..removed.len().max(added.len()) {
                        columns.add(removed.get(number), added.get(number), Signs::Shown);
                    }
                    mark_stop(&mut columns.page, start);
                }
            }
        }
        columns.page
    }
}

struct Columns {
    page: Page,
    /// Of each side.
    width: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Signs {
    Shown,
    Hidden,
}

impl Columns {
    fn add(&mut self, left: Option<&Line>, right: Option<&Line>, signs: Signs) {
        let left = left.map_or_else(Vec::new, |line| line.wrap(self.width));
        let right = right.map_or_else(Vec::new, |line| line.wrap(self.width));

        for number in 0..left.len().max(right.len()) {
            let side = |rows: &[Line], role: Role, sign: &str| match rows.get(number) {
                Some(row) if signs == Signs::Shown => Line::new(role, sign).then(row.clone()),
                row => Line::new(role, NO_SIGN).then(row.cloned().unwrap_or_default()),
            };

            let mut line = side(&left, Role::Removed, "- ").padded(NO_SIGN.len() + self.width);
            line.push(Role::Border, " │ ");
            line.append(side(&right, Role::Added, "+ "));
            self.page.line(line);
        }
    }
}

fn mark_stop(page: &mut Page, number: usize) {
    if let Some(line) = page.lines.get_mut(number) {
        line.is_stop = true;
    }
}

fn fold(count: usize) -> Line {
    Line::new(
        Role::Dim,
        format!("  … {} the same", text::count(count, "line")),
    )
}

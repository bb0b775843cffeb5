//! The matrix tab. Its parts share the pane's height, so that a small screen shows what matters.

use crate::{
    campaign::FindingDetail,
    tui::panes::DetailPane,
    view::{self, Line, Page, Role, Size},
};
use itertools::Itertools;
use strum::{EnumCount, VariantArray};

/// With fewer rows than this beside the grid, the tab says only what the list does not.
const ROOMY: usize = 16;

/// The list shows a title of this length whole.
const SHORT_TITLE: usize = 40;

/// The blank lines between the parts, where there is room for all of them.
const GAPS: usize = 4;

const SMALLEST_GLIMPSE: usize = 8;
const ABOVE_TELLING_LINE: usize = 3;

const ALL: usize = usize::MAX;

/// From the top down.
#[derive(Clone, Copy, PartialEq, EnumCount, VariantArray)]
enum TabPart {
    Title,
    Diagnosis,
    Sentence,
    Grid,
    Legend,
    Cell,
    /// The program's most telling line, where there is no room for more of it.
    Directive,
    Header,
}

/// Hands out rows to the parts.
struct Allotment {
    free: usize,
    needed: [usize; TabPart::COUNT],
    given: [usize; TabPart::COUNT],
}

pub fn lines(pane: &DetailPane, detail: &FindingDetail, room: Size) -> Vec<Line> {
    let matrix = detail.matrix();
    let baseline = detail.summary.baseline_matrix.as_ref();
    let grid = view::matrix_grid(matrix, baseline);
    let is_small = room.height < grid.height() + ROOMY;

    let mut parts = Vec::new();
    for &part in TabPart::VARIANTS {
        parts.push(match part {
            TabPart::Title if is_small && detail.finding().title.len() < SHORT_TITLE => Vec::new(),
            TabPart::Title => Page::of(Role::Heading, &detail.finding().title).wrapped(room.width),
            TabPart::Diagnosis => view::diagnosis(detail.finding()).wrapped(room.width),
            TabPart::Directive if is_small => telling_line(&pane.reader.page),
            TabPart::Directive => Vec::new(),
            TabPart::Sentence => sentence(detail).wrap(room.width),
            // The grid is drawn once its height is known.
            TabPart::Grid => vec![Line::default(); grid.height()],
            TabPart::Legend => vec![view::legend_of(matrix, baseline)],
            TabPart::Cell => cell_detail(pane, detail).wrapped(room.width),
            TabPart::Header if is_small => view::header_remarks(detail).wrapped(room.width),
            TabPart::Header => view::header(detail).wrapped(room.width),
        });
    }

    let allotment = Allotment::by_importance(&parts, room.height);
    let position_of = |cell| view::shown_position(matrix, baseline, cell);
    let cursor = pane.cell().map(position_of);
    let height = allotment.given[TabPart::Grid as usize];
    parts[TabPart::Grid as usize] = grid.page(cursor, Size { height, ..room }).lines;

    let mut lines = allotment.stack(parts);
    let rows_left = room.height.saturating_sub(lines.len());
    lines.extend(glimpse(&pane.reader.page, rows_left));
    lines
}

impl Allotment {
    /// Each part gets its minimum in order of importance, and then more while there is some.
    fn by_importance(parts: &[Vec<Line>], height: usize) -> Self {
        let mut allotment = Self {
            free: height,
            needed: std::array::from_fn(|part| parts[part].len()),
            given: [0; TabPart::COUNT],
        };

        allotment.raise(TabPart::Grid, 4);
        allotment.raise(TabPart::Cell, 2);
        allotment.raise(TabPart::Diagnosis, 2);
        allotment.raise(TabPart::Sentence, 1);
        allotment.raise(TabPart::Legend, 1);
        allotment.raise(TabPart::Directive, 1);
        allotment.raise(TabPart::Grid, ALL);
        allotment.raise(TabPart::Header, 1);
        allotment.raise(TabPart::Diagnosis, 3);
        allotment.raise(TabPart::Sentence, 2);
        allotment.raise(TabPart::Cell, 3);
        allotment.raise(TabPart::Title, 2);

        allotment.raise(TabPart::Header, 3);
        allotment.raise(TabPart::Cell, 6);
        allotment.raise(TabPart::Diagnosis, ALL);
        allotment.raise(TabPart::Sentence, 4);
        allotment.raise(TabPart::Header, ALL);
        allotment.raise(TabPart::Cell, ALL);
        allotment
    }

    /// Raises a part's share to this many rows, as far as it needs them and they are free.
    fn raise(&mut self, part: TabPart, rows: usize) {
        let part = part as usize;
        let lacking = rows.min(self.needed[part]).saturating_sub(self.given[part]);
        let more = lacking.min(self.free);

        self.given[part] += more;
        self.free -= more;
    }

    fn stack(&self, parts: Vec<Vec<Line>>) -> Vec<Line> {
        let mut lines = Vec::new();
        for (&part, content) in TabPart::VARIANTS.iter().zip(parts) {
            let given = self.given[part as usize];
            lines.extend(content.into_iter().take(given));

            let belongs_with_next =
                matches!(part, TabPart::Title | TabPart::Diagnosis | TabPart::Grid);
            if self.free >= GAPS && given > 0 && !belongs_with_next {
                lines.push(Line::default());
            }
        }
        lines
    }
}

fn sentence(detail: &FindingDetail) -> Line {
    let focus = &detail.summary.focus;
    let narrowed_to = focus.program.iter().chain(&focus.variant).join(" ");

    let mut line = Line::default();
    if !narrowed_to.is_empty() {
        line.push(Role::Accent, format!("{narrowed_to}: "));
    }
    line.with(Role::Plain, view::sentence(detail))
}

fn cell_detail(pane: &DetailPane, detail: &FindingDetail) -> Page {
    pane.cell()
        .map(|cell| view::cell_detail(detail, cell))
        .unwrap_or_default()
}

fn telling_line(program: &Page) -> Vec<Line> {
    Vec::from_iter(program.lines.iter().find(|line| line.is_stop).cloned())
}

/// A program's name and as much of it as fits, from just above the blamed line or else the first
/// directive.
fn glimpse(program: &Page, height: usize) -> Vec<Line> {
    let [name, code @ ..] = &program.lines[..] else {
        return Vec::new();
    };
    if height < SMALLEST_GLIMPSE {
        return Vec::new();
    }

    let blamed = code.iter().position(|line| line.is_stop);
    let telling = blamed.or_else(|| code.iter().position(|line| line.has(Role::Directive)));
    let last_start = code.len().saturating_sub(height - 1);
    let start = telling
        .unwrap_or(0)
        .saturating_sub(ABOVE_TELLING_LINE)
        .min(last_start);

    [name]
        .into_iter()
        .chain(&code[start..])
        .take(height)
        .cloned()
        .collect()
}

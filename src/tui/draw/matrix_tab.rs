//! The first view of a finding, which has what is needed to decide it. Its parts share the pane's
//! height, so that a small screen shows what matters.

use crate::{
    campaign::FindingDetail,
    tui::panes::DetailPane,
    view::{self, Line, Page, Role, Size},
};
use itertools::{EitherOrBoth, Itertools};
use strum::{EnumCount, VariantArray};
use unicode_width::UnicodeWidthStr;

/// With fewer rows than this beside the grid, the tab says only what the list does not.
const ROOMY: usize = 22;
/// The list shows a title of this length whole.
const SHORT_TITLE: usize = 50;
/// It keeps the legend's symbols from looking like one more column of the grid.
const GUTTER: &str = "│ ";

/// In fewer columns than this, what is said of a cell goes below the grid and not beside it.
const NARROWEST_CAPTION: usize = 32;
const ALL: usize = usize::MAX;

/// From the top down.
#[derive(Clone, Copy, PartialEq, EnumCount, VariantArray)]
enum TabPart {
    Title,
    Diagnosis,
    Relatives,
    Sentence,
    Grid,
    /// The cell's summary and the legend, where they do not fit beside the grid.
    Caption,
    Nights,
    Message,
    Header,
    Program,
}

/// Each part gets its minimum in order of importance, and then more while there is some.
const SHARES: [(TabPart, usize); 24] = [
    (TabPart::Grid, 3),
    (TabPart::Diagnosis, 2),
    (TabPart::Message, 1),
    (TabPart::Program, 3),
    (TabPart::Caption, 1),
    (TabPart::Grid, 6),
    (TabPart::Relatives, 1),
    (TabPart::Header, 1),
    (TabPart::Message, 2),
    (TabPart::Diagnosis, 4),
    (TabPart::Nights, 1),
    (TabPart::Sentence, 1),
    (TabPart::Caption, 2),
    (TabPart::Program, 6),
    (TabPart::Grid, ALL),
    (TabPart::Message, 3),
    (TabPart::Diagnosis, ALL),
    (TabPart::Title, 2),
    (TabPart::Program, 9),
    (TabPart::Sentence, 3),
    (TabPart::Nights, ALL),
    (TabPart::Header, ALL),
    (TabPart::Message, 7),
    (TabPart::Program, ALL),
];

pub fn lines(pane: &DetailPane, detail: &FindingDetail, room: Size) -> Vec<Line> {
    let matrix = detail.matrix();
    let baseline = detail.summary.baseline_matrix.as_ref();
    let grid = view::matrix_grid(matrix, baseline);
    let cursor = pane
        .cell()
        .map(|cell| view::shown_position(matrix, baseline, cell));

    let mut caption = Page::default();
    caption
        .lines
        .extend(pane.cell().map(|cell| view::cell_heading(detail, cell)));
    caption.line(view::legend(matrix, baseline));

    let grid_width = grid
        .page(cursor, room)
        .lines
        .iter()
        .map(Line::width)
        .max()
        .unwrap_or(0);
    let beside_grid = room.width.saturating_sub(grid_width + GUTTER.width());
    let side_caption = (beside_grid >= NARROWEST_CAPTION).then(|| caption.wrapped(beside_grid));

    let is_small = room.height < grid.height() + ROOMY;
    let finding = detail.finding();
    let page_of = |part| match part {
        TabPart::Title if is_small && finding.title.len() < SHORT_TITLE => Page::default(),
        TabPart::Title => Page::of(Role::Heading, &finding.title),
        TabPart::Diagnosis => view::diagnosis(finding),
        TabPart::Relatives => view::relatives(detail),
        TabPart::Sentence => sentence(detail, is_small),
        TabPart::Caption if side_caption.is_none() => caption.clone(),
        TabPart::Nights => view::nights(detail),
        TabPart::Message => pane
            .cell()
            .map(|cell| view::cell_message(detail, cell))
            .unwrap_or_default(),
        TabPart::Header if is_small => view::header_remarks(detail),
        TabPart::Header => view::header(detail),
        TabPart::Grid | TabPart::Caption | TabPart::Program => Page::default(),
    };
    let pages = TabPart::VARIANTS
        .iter()
        .map(|&part| page_of(part))
        .collect_vec();

    let mut needed = std::array::from_fn(|part| pages[part].wrapped(room.width).len());
    needed[TabPart::Grid as usize] = grid.height().max(side_caption.as_ref().map_or(0, Vec::len));
    needed[TabPart::Program as usize] = pane.reader.page.lines.len();

    let gaps_before: &[TabPart] = if is_small {
        &[]
    } else {
        &[
            TabPart::Grid,
            TabPart::Message,
            TabPart::Header,
            TabPart::Program,
        ]
    };
    let heights = share(needed, room.height.saturating_sub(gaps_before.len()));

    let mut lines = Vec::new();
    for &part in TabPart::VARIANTS {
        let size = Size {
            height: heights[part as usize],
            ..room
        };
        if size.height > 0 && gaps_before.contains(&part) {
            lines.push(Line::default());
        }

        match part {
            TabPart::Grid => {
                let rows = side_by_side(
                    grid.page(cursor, size).lines,
                    grid_width,
                    side_caption.clone(),
                );
                lines.extend(rows.take(size.height));
            }
            TabPart::Program => {
                let rows = view::program_glimpse(&pane.reader.page, size.height);
                lines.extend(rows.into_iter().map(|row| row.clipped(room.width)));
            }
            _ => lines.extend(pages[part as usize].fitted(size)),
        }
    }
    lines
}

/// The rows that each part gets, of those that it needs.
fn share(needed: [usize; TabPart::COUNT], mut free: usize) -> [usize; TabPart::COUNT] {
    let mut given = [0; TabPart::COUNT];

    for (part, rows) in SHARES {
        let part = part as usize;
        let more = rows.min(needed[part]).saturating_sub(given[part]).min(free);
        given[part] += more;
        free -= more;
    }
    given
}

fn side_by_side(
    left: Vec<Line>,
    left_width: usize,
    right: Option<Vec<Line>>,
) -> impl Iterator<Item = Line> {
    let gutter = if right.is_some() { GUTTER } else { "" };
    let pairs = left.into_iter().zip_longest(right.unwrap_or_default());

    pairs
        .map(EitherOrBoth::or_default)
        .map(move |(left, right)| {
            left.padded(left_width)
                .with(Role::Border, gutter)
                .then(right)
        })
}

/// On a small screen the grid says the same, unless the finding is no longer in it.
fn sentence(detail: &FindingDetail, is_small: bool) -> Page {
    let focus = &detail.summary.focus;
    let narrowed_to = focus.program.iter().chain(&focus.variant).join(" ");
    if is_small && narrowed_to.is_empty() && !detail.finding().is_baseline_only() {
        return Page::default();
    }

    let mut line = Line::default();
    if !narrowed_to.is_empty() {
        line.push(Role::Accent, format!("{narrowed_to}: "));
    }
    line.with(Role::Plain, view::sentence(detail)).into()
}

//! Two texts compared without their noise.

use super::{Line, Page, Role};
use crate::{
    signature::mask::{self, Names},
    text::{self, regex},
    workspace::LoadedRun,
};
use itertools::{EitherOrBoth, Itertools};
use similar::{Algorithm, DiffTag};
use std::time::{Duration, Instant};

/// Equal lines that stay around a change.
const CONTEXT: usize = 2;
/// Past this many changed lines, words are no longer compared.
const WORD_BY_WORD: usize = 2000;

#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// What the two are, and then what the comparison found.
    pub labels: [String; 2],
    pub verdict: String,
    rows: Vec<Row>,
}

#[derive(Clone, Debug)]
enum Row {
    Same(Line, Line),
    Changed(Vec<Line>, Vec<Line>),
    Folded(usize),
}

/// A line as it is compared, and as it is shown.
struct Text {
    key: String,
    shown: String,
    dims_noise: bool,
}

impl Diff {
    /// Shows the text as it was printed if `raw`, else with placeholders. Either way noise is no change.
    pub fn of_runs(a: &LoadedRun, b: &LoadedRun, raw: bool) -> Self {
        let lines = |evidence: &LoadedRun| {
            let output = format!("{}\n({})", evidence.run.output(), evidence.run.ending());
            let line = |line: &str| {
                let line = &line[..line.floor_char_boundary(600)];
                let key = mask::masked(line, Names::Mask);
                // What a program prints of its own results is no noise.
                let key = if evidence.pick.outcome.in_words().ends_with("result")
                    || evidence.pick.signature.is_none()
                {
                    text::one_line(line)
                } else {
                    key
                };
                Text {
                    shown: if raw { line.into() } else { key.clone() },
                    key,
                    dims_noise: true,
                }
            };
            (
                text::clean(&output)
                    .lines()
                    .filter(|line| !line.trim().is_empty())
                    .map(line)
                    .collect_vec(),
                output,
            )
        };
        let ((left, left_raw), (right, right_raw)) = (lines(a), lines(b));
        let mut diff = Self::new(&left, &right);
        let changes = diff
            .rows
            .iter()
            .filter(|row| matches!(row, Row::Changed(..)))
            .count();
        let same_signature = a.pick.signature.as_ref().map(|own| &own.id)
            == b.pick.signature.as_ref().map(|own| &own.id);
        diff.verdict = match changes {
            0 if left_raw == right_raw => "The two texts are identical.".into(),
            0 => "The two texts differ only in noise, such as addresses, paths and clocks.".into(),
            _ if same_signature && a.pick.signature.is_some() => {
                format!(
                    "The same signature; the text around it differs in {}.",
                    text::count(changes, "place")
                )
            }
            _ => format!("They differ in {}.", text::count(changes, "place")),
        };
        diff.labels = [a, b].map(|own| {
            let side = if own.pick.side == crate::campaign::Side::Baseline {
                " (baseline)"
            } else {
                ""
            };
            format!(
                "{}{side}: {}, {}",
                own.label(),
                own.pick.outcome,
                own.run.program
            )
        });
        diff
    }

    pub(super) fn of_sources(a: &str, b: &str) -> Self {
        let lines = |text: &str| {
            text.lines()
                .map(|line| Text {
                    key: line.trim().into(),
                    shown: line.into(),
                    dims_noise: false,
                })
                .collect_vec()
        };
        Self::new(&lines(a), &lines(b))
    }

    fn new(left: &[Text], right: &[Text]) -> Self {
        let keys = |texts: &'_ [Text]| texts.iter().map(|text| text.key.clone()).collect_vec();
        let deadline = Some(Instant::now() + Duration::from_secs(1));
        let operations = similar::capture_diff_slices_deadline(
            Algorithm::Patience,
            &keys(left),
            &keys(right),
            deadline,
        );
        let (mut rows, mut compared) = (Vec::new(), 0);
        for (position, operation) in operations.iter().enumerate() {
            let (a, b) = (&left[operation.old_range()], &right[operation.new_range()]);
            if operation.tag() != DiffTag::Equal {
                let (mut removed, mut added) = (Vec::new(), Vec::new());
                for pair in a.iter().zip_longest(b) {
                    compared += 1;
                    match pair {
                        EitherOrBoth::Both(a, b) if compared < WORD_BY_WORD => {
                            let (a, b) = changed_words(a, b);
                            removed.push(a);
                            added.push(b);
                        }
                        pair => {
                            removed.extend(
                                pair.as_ref()
                                    .left()
                                    .map(|text| Line::new(Role::Removed, &text.shown)),
                            );
                            added.extend(
                                pair.as_ref()
                                    .right()
                                    .map(|text| Line::new(Role::Added, &text.shown)),
                            );
                        }
                    }
                }
                rows.push(Row::Changed(removed, added));
                continue;
            }
            let head = if operations.len() == 1 {
                12
            } else if position == 0 {
                0
            } else {
                CONTEXT
            };
            let tail = if position + 1 == operations.len() {
                0
            } else {
                CONTEXT
            };
            let same =
                |number: usize| Row::Same(a[number].line(Role::Plain), b[number].line(Role::Plain));
            match a.len().checked_sub(head + tail) {
                Some(folded @ 2..) => rows.extend(
                    (0..head)
                        .map(same)
                        .chain([Row::Folded(folded)])
                        .chain((a.len() - tail..a.len()).map(same)),
                ),
                _ => rows.extend((0..a.len()).map(same)),
            }
        }
        Self {
            rows,
            ..Self::default()
        }
    }

    pub fn has_changes(&self) -> bool {
        self.rows.iter().any(|row| matches!(row, Row::Changed(..)))
    }

    pub fn unified(&self) -> Page {
        let mut page = Page::default();
        for row in &self.rows {
            match row {
                Row::Same(line, _) => page.line(Line::new(Role::Plain, "  ").then(line.clone())),
                Row::Folded(count) => page.line(folded(*count)),
                Row::Changed(removed, added) => {
                    let marked = |sign, role, lines: &'_ Vec<Line>| {
                        lines
                            .iter()
                            .map(move |line| Line::new(role, sign).then(line.clone()))
                            .collect_vec()
                    };
                    let lines = [
                        marked("- ", Role::Removed, removed),
                        marked("+ ", Role::Added, added),
                    ]
                    .concat();
                    page.0.extend(
                        lines
                            .into_iter()
                            .enumerate()
                            .map(|(number, line)| if number == 0 { line.stop() } else { line }),
                    );
                }
            }
        }
        page
    }

    /// Side by side where there is room.
    pub fn page(&self, width: usize) -> Page {
        if width >= 120 {
            self.side_by_side(width)
        } else {
            self.unified()
        }
    }

    fn side_by_side(&self, width: usize) -> Page {
        let half = width.saturating_sub(7) / 2;
        let mut page = Page::default();
        let mut pair = |left: Option<&Line>, right: Option<&Line>, changed: bool, stop: bool| {
            let side = |line: Option<&Line>| line.map(|line| line.wrap(half)).unwrap_or_default();
            for (number, pair) in side(left).into_iter().zip_longest(side(right)).enumerate() {
                let sign = |present: bool, sign| if present && changed { sign } else { "  " };
                let start = Line::new(Role::Removed, sign(pair.has_left(), "- "));
                let middle =
                    Line::new(Role::Border, " │ ").with(Role::Added, sign(pair.has_right(), "+ "));
                let (a, b) = pair.or_default();
                let line = start.then(a.padded(half)).then(middle).then(b);
                page.line(if stop && number == 0 {
                    line.stop()
                } else {
                    line
                });
            }
        };
        for row in &self.rows {
            match row {
                Row::Same(left, right) => pair(Some(left), Some(right), false, false),
                Row::Folded(count) => pair(Some(&folded(*count)), None, false, false),
                Row::Changed(removed, added) => (0..removed.len().max(added.len()))
                    .for_each(|at| pair(removed.get(at), added.get(at), true, at == 0)),
            }
        }
        page
    }
}

fn folded(count: usize) -> Line {
    Line::new(
        Role::Dim,
        format!("  … {} the same", text::count(count, "line")),
    )
}

impl Text {
    /// Its words and the gaps between them, each with whether it is noise.
    fn words(&self) -> Vec<(&str, bool)> {
        let noise =
            if self.dims_noise && self.shown != self.key && text::one_line(&self.shown) != self.key
            {
                mask::noise(&self.shown, Names::Mask)
            } else {
                Vec::new()
            };
        let (mut words, mut done) = (Vec::new(), 0);
        for range in noise
            .into_iter()
            .map(|(range, _)| range)
            .chain(std::iter::once(self.shown.len()..self.shown.len()))
        {
            let tokens = regex!(r"<(?:time|file|kernel|addr|node|name|n)>|\w+|\s+|.")
                .find_iter(&self.shown[done..range.start]);
            words.extend(tokens.map(|token| {
                (
                    token.as_str(),
                    self.dims_noise && token.len() > 1 && token.as_str().starts_with('<'),
                )
            }));
            words.push((&self.shown[range.clone()], true));
            done = range.end;
        }
        words
    }

    fn line(&self, role: Role) -> Line {
        self.words()
            .into_iter()
            .fold(Line::default(), |line, (word, is_noise)| {
                line.with(if is_noise { Role::Noise } else { role }, word)
            })
    }
}

fn changed_words(a: &Text, b: &Text) -> (Line, Line) {
    let (a, b) = (a.words(), b.words());
    let keys = |words: &[(&'_ str, bool)]| {
        words
            .iter()
            .map(|(word, is_noise)| {
                if *is_noise {
                    String::new()
                } else {
                    (*word).into()
                }
            })
            .collect_vec()
    };
    let (mut removed, mut added) = (Line::default(), Line::default());
    for operation in similar::capture_diff_slices(Algorithm::Myers, &keys(&a), &keys(&b)) {
        let sides = [
            (
                &mut removed,
                &a[operation.old_range()],
                Role::Removed,
                Role::RemovedWord,
            ),
            (
                &mut added,
                &b[operation.new_range()],
                Role::Added,
                Role::AddedWord,
            ),
        ];
        for (line, words, same, changed) in sides {
            for (word, is_noise) in words {
                line.push(
                    if *is_noise {
                        Role::Noise
                    } else if operation.tag() == DiffTag::Equal {
                        same
                    } else {
                        changed
                    },
                    word,
                );
            }
        }
    }
    (removed, added)
}

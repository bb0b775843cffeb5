//! Two texts compared without their noise.
//!
//! This file compares them line by line. `words` marks what differs within a changed line, and
//! `layout` sets the result out, in one column or in two.

mod layout;
mod words;

use super::{LONGEST_LINE, Line, Role};
use crate::{
    campaign::LoadedRun,
    index::Side,
    model::Outcome,
    signature::mask::{self, QuotedNames},
    text,
};
use itertools::Itertools;
use similar::{Algorithm, DiffTag};
use std::time::{Duration, Instant};
use words::{ComparedLine, LinePair};

/// Equal lines that stay around a change.
const CONTEXT: usize = 2;

/// Equal lines that show when nothing has changed.
const CONTEXT_WITHOUT_CHANGES: usize = 12;

/// Folding fewer lines would save none, since the fold takes a line itself.
const SHORTEST_FOLD: usize = 2;

/// Past this many changed lines, words are no longer compared.
const MOST_LINES_BY_WORD: usize = 2000;

/// After this long, the comparison settles for a coarser result.
const PATIENCE: Duration = Duration::from_secs(1);

/// Two texts, compared line by line without their noise.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// What each of the two texts is.
    pub left_label: String,
    pub right_label: String,
    /// What the comparison found, in a sentence.
    pub verdict: String,
    rows: Vec<DiffRow>,
}

/// How a run's text is shown. Noise counts as no change either way.
#[derive(Clone, Copy, PartialEq)]
pub enum DiffText {
    /// With placeholders for its noise.
    Normalised,
    /// As it was printed.
    Raw,
}

#[derive(Clone, Debug)]
enum DiffRow {
    Same(LinePair),
    Changed {
        removed: Vec<Line>,
        added: Vec<Line>,
    },
    Folded {
        count: usize,
    },
}

impl Diff {
    pub fn of_runs(left: &LoadedRun, right: &LoadedRun, shown: DiffText) -> Self {
        let mut diff = Self::of_lines(&lines_of_run(left, shown), &lines_of_run(right, shown));
        diff.left_label = label(left);
        diff.right_label = label(right);
        diff.verdict = verdict(left, right, diff.change_count());
        diff
    }

    /// Indentation counts as no change.
    pub(super) fn of_sources(left: &str, right: &str) -> Self {
        let lines = |source: &str| source.lines().map(ComparedLine::of_source).collect_vec();
        Self::of_lines(&lines(left), &lines(right))
    }

    pub fn has_changes(&self) -> bool {
        self.change_count() > 0
    }

    fn change_count(&self) -> usize {
        self.rows
            .iter()
            .filter(|row| matches!(row, DiffRow::Changed { .. }))
            .count()
    }

    fn of_lines(left: &[ComparedLine], right: &[ComparedLine]) -> Self {
        let left_keys = left.iter().map(|line| &line.key).collect_vec();
        let right_keys = right.iter().map(|line| &line.key).collect_vec();
        let deadline = Some(Instant::now() + PATIENCE);
        let stretches = similar::capture_diff_slices_deadline(
            Algorithm::Patience,
            &left_keys,
            &right_keys,
            deadline,
        );

        let mut diff = Self::default();
        let mut changed_lines = 0;
        for (position, stretch) in stretches.iter().enumerate() {
            let old = &left[stretch.old_range()];
            let new = &right[stretch.new_range()];
            if stretch.tag() == DiffTag::Equal {
                diff.add_equal(old, new, DiffContext::of_stretch(position, stretches.len()));
            } else {
                diff.add_changed(old, new, &mut changed_lines);
            }
        }
        diff
    }

    fn add_equal(&mut self, old: &[ComparedLine], new: &[ComparedLine], context: DiffContext) {
        let same = |number: usize| {
            DiffRow::Same(LinePair {
                left: old[number].line(),
                right: new[number].line(),
            })
        };

        let count = old.len().saturating_sub(context.head + context.tail);
        if count < SHORTEST_FOLD {
            self.rows.extend((0..old.len()).map(same));
            return;
        }

        self.rows.extend((0..context.head).map(same));
        self.rows.push(DiffRow::Folded { count });
        self.rows
            .extend((context.head + count..old.len()).map(same));
    }

    fn add_changed(
        &mut self,
        old: &[ComparedLine],
        new: &[ComparedLine],
        changed_lines: &mut usize,
    ) {
        let mut removed = Vec::new();
        let mut added = Vec::new();
        for pair in old.iter().zip_longest(new) {
            *changed_lines += 1;

            if let (Some(old), Some(new)) = pair.left_and_right()
                && *changed_lines < MOST_LINES_BY_WORD
            {
                let marked = words::mark_changes(old, new);
                removed.push(marked.left);
                added.push(marked.right);
                continue;
            }

            if let Some(old) = pair.left() {
                removed.push(Line::new(Role::Removed, &old.shown));
            }
            if let Some(new) = pair.right() {
                added.push(Line::new(Role::Added, &new.shown));
            }
        }
        self.rows.push(DiffRow::Changed { removed, added });
    }
}

/// How many lines show at each end of a stretch of equal lines.
struct DiffContext {
    head: usize,
    tail: usize,
}

impl DiffContext {
    fn of_stretch(position: usize, stretch_count: usize) -> Self {
        let is_first = position == 0;
        let is_last = position + 1 == stretch_count;
        let head = match (is_first, is_last) {
            (true, true) => CONTEXT_WITHOUT_CHANGES,
            (true, false) => 0,
            (false, _) => CONTEXT,
        };
        let tail = if is_last { 0 } else { CONTEXT };
        Self { head, tail }
    }
}

fn whole_text(loaded: &LoadedRun) -> String {
    format!("{}\n({})", loaded.run.output(), loaded.run.ending())
}

fn lines_of_run(loaded: &LoadedRun, shown: DiffText) -> Vec<ComparedLine> {
    // The numbers that a program prints of its own results are no noise.
    let shows_results = loaded.outcome() == Outcome::WrongAnswer || loaded.signature().is_none();

    let mut lines = Vec::new();
    for line in text::clean(&whole_text(loaded)).lines() {
        if line.trim().is_empty() {
            continue;
        }

        let line = text::head(line, LONGEST_LINE);
        let key = if shows_results {
            text::one_line(line)
        } else {
            mask::masked(line, QuotedNames::Mask)
        };
        let shown = match shown {
            DiffText::Raw => line.into(),
            DiffText::Normalised => key.clone(),
        };
        lines.push(ComparedLine {
            key,
            shown,
            dims_noise: true,
        });
    }
    lines
}

fn label(loaded: &LoadedRun) -> String {
    let mut cell = loaded.label();
    if loaded.reference.side == Side::Baseline {
        cell += " (baseline)";
    }
    format!("{cell}: {}, {}", loaded.outcome(), loaded.program())
}

fn verdict(left: &LoadedRun, right: &LoadedRun, change_count: usize) -> String {
    let places = text::count(change_count, "place");

    if change_count == 0 && whole_text(left) == whole_text(right) {
        "The two texts are identical.".into()
    } else if change_count == 0 {
        "The two texts differ only in noise, such as addresses, paths and clocks.".into()
    } else if left.fails_like(right) {
        format!("The same signature; the text around it differs in {places}.")
    } else {
        format!("They differ in {places}.")
    }
}

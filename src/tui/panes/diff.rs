//! The diff of two runs.

use super::Pager;
use crate::{
    campaign::LoadedRun,
    view::{Diff, DiffText},
};
use std::sync::Arc;

/// The overlay that compares the messages of two runs.
pub struct DiffPane {
    pub runs: Arc<DiffedRuns>,
    pub text: DiffText,
    pub diff: Diff,
    pub reader: Pager,
    /// The width that the reader's page was laid out for.
    width: usize,
}

/// The two runs that a diff compares.
pub struct DiffedRuns {
    pub left: LoadedRun,
    pub right: LoadedRun,
}

impl DiffPane {
    /// This may take a second, so it is for a background thread.
    pub fn compare(runs: Arc<DiffedRuns>, text: DiffText, width: usize) -> Self {
        let diff = Diff::of_runs(&runs.left, &runs.right, text);
        let reader = Pager::new(diff.page(width));
        Self {
            runs,
            text,
            diff,
            reader,
            width,
        }
    }

    pub fn fit(&mut self, width: usize) {
        if self.width != width {
            self.reader = Pager::new(self.diff.page(width));
            self.width = width;
        }
    }
}

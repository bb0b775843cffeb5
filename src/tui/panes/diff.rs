//! The diff of two runs.

use super::Reader;
use crate::{
    campaign::LoadedRun,
    view::{Diff, DiffText},
};
use std::sync::Arc;

pub struct DiffPane {
    pub runs: Arc<DiffedRuns>,
    pub text: DiffText,
    pub diff: Diff,
    pub reader: Reader,
    /// The width that the reader's page was laid out for.
    width: usize,
}

pub struct DiffedRuns {
    pub left: LoadedRun,
    pub right: LoadedRun,
}

impl DiffPane {
    /// This may take a second, so it is for a background thread.
    pub fn compare(runs: Arc<DiffedRuns>, text: DiffText, width: usize) -> Self {
        let diff = Diff::of_runs(&runs.left, &runs.right, text);
        let reader = Reader::new(diff.page(width));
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
            self.reader = Reader::new(self.diff.page(width));
            self.width = width;
        }
    }
}

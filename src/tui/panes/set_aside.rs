//! The table of the families that we propose to set aside, which are accepted a page at a time.

use crate::{
    findings::{self, Finding},
    model::Diagnosis,
    tui::{action::Action, movement},
};
use foldhash::HashSet;
use itertools::Itertools;
use std::{ops::Range, sync::Arc};

/// The overlay that lists what we propose to set aside. Its rows do not follow arriving results, so
/// that nothing is accepted that has not been in view.
pub struct SetAsidePane {
    /// In the order of their diagnoses. There is at least one.
    pub rows: Vec<SetAsideRow>,
    pub cursor: usize,
}

/// The findings of one family that await review. They all have one diagnosis.
pub struct SetAsideRow {
    pub findings: Vec<Arc<Finding>>,
}

impl SetAsidePane {
    /// None if nothing of `listed` is left for the table. `pulled_out` has ids of families.
    pub fn of(listed: &[Arc<Finding>], pulled_out: &HashSet<String>) -> Option<Self> {
        let mut rows = Vec::new();

        for mut findings in findings::by_family(listed) {
            findings.retain(|finding| finding.needs_review());
            let Ok(diagnosis) = findings
                .iter()
                .map(|finding| finding.diagnosis())
                .all_equal_value()
            else {
                continue;
            };

            // What has come back into review, or divides people, needs a look of its own.
            let is_plain = findings
                .iter()
                .all(|finding| !finding.is_accepted() && finding.acceptance.contested.is_none());
            if diagnosis.is_set_aside() && is_plain && !pulled_out.contains(findings[0].family_id())
            {
                rows.push(SetAsideRow { findings });
            }
        }

        rows.sort_by_key(SetAsideRow::diagnosis);
        (!rows.is_empty()).then_some(Self { rows, cursor: 0 })
    }

    pub fn current(&self) -> &SetAsideRow {
        &self.rows[self.cursor]
    }

    /// The rows in view. A page has one diagnosis, so that accepting it is one step to undo.
    pub fn page(&self, height: usize) -> Range<usize> {
        let diagnosis = self.current().diagnosis();
        let first = self.rows.partition_point(|row| row.diagnosis() < diagnosis);
        let end = self
            .rows
            .partition_point(|row| row.diagnosis() <= diagnosis);

        let height = height.max(1);
        let start = self.cursor - (self.cursor - first) % height;
        start..end.min(start + height)
    }

    /// Takes the keys that move about in it.
    pub fn act(&mut self, action: Action, height: usize) {
        if let Some(moved) = movement::in_list(action, self.cursor, self.rows.len(), height) {
            self.cursor = moved;
        }
    }
}

impl SetAsideRow {
    pub fn first(&self) -> &Finding {
        &self.findings[0]
    }

    pub fn diagnosis(&self) -> Diagnosis {
        self.first().diagnosis()
    }
}

//! The list of findings. Its selection is a finding, never a row number.

use super::memory::Place;
use crate::campaign::{Campaign, Finding, Query, Sort, View, fold};
use foldhash::HashSet;
use std::sync::Arc;

/// One finding or, when folded, all that share a signature.
pub struct Row(pub Vec<Arc<Finding>>);

#[derive(Default)]
pub struct List {
    pub view: View,
    pub sort: Sort,
    pub is_folded: bool,
    pub filter: String,
    /// Why the filter, as typed, cannot be used. The last good one applies meanwhile.
    pub filter_mistake: Option<String>,
    query: Query,
    pub rows: Vec<Row>,
    /// The id under the cursor, and its row if it is in the list.
    pub selected: Option<String>,
    pub cursor: Option<usize>,
    /// Where the cursor last was, and the first row in view.
    last_row: usize,
    pub top: usize,
    /// The ids that the user has selected for one step.
    pub picked: HashSet<String>,
    /// The filter to go back to from inside a fold.
    pub unfolded_from: Option<String>,
}

impl List {
    pub fn resume(place: &Place) -> Self {
        let mut list = Self {
            view: place.view,
            sort: place.sort,
            is_folded: place.folded,
            selected: place.selected.clone(),
            ..Self::default()
        };
        list.set_filter(&place.filter);
        list
    }

    pub fn set_filter(&mut self, filter: &str) {
        self.filter = filter.into();
        self.filter_mistake = Query::parse(filter)
            .map(|query| self.query = query)
            .err()
            .map(|mistake| mistake.to_string());
    }

    /// With `keep_selected`, the finding under the cursor stays in the list even if it no longer belongs there.
    /// Without, the cursor goes to the top if its finding is not listed.
    pub fn rebuild(&mut self, campaign: &Campaign, keep_selected: bool) {
        let was_listed = self.cursor.is_some();
        let findings = campaign.list(self.view, &self.query, self.sort);
        self.rows = if self.is_folded {
            fold(&findings).into_iter().map(Row).collect()
        } else {
            findings
                .into_iter()
                .map(|finding| Row(vec![finding]))
                .collect()
        };
        let selected = self.selected.as_ref().and_then(|id| campaign.by_id(id));
        self.cursor = selected.and_then(|selected| {
            self.rows
                .iter()
                .position(|row| row.0.iter().any(|finding| Arc::ptr_eq(finding, selected)))
        });
        match (self.cursor, selected) {
            (Some(row), _) => {
                // The row keeps its place on the screen.
                self.top = if keep_selected && self.top > 0 {
                    (self.top + row).saturating_sub(self.last_row)
                } else {
                    self.top
                };
                self.last_row = row;
            }
            (None, Some(selected)) if keep_selected && was_listed => {
                self.rows.insert(
                    self.last_row.min(self.rows.len()),
                    Row(vec![selected.clone()]),
                );
                self.go_to(self.last_row);
            }
            _ if !keep_selected => self.go_to(0),
            _ => {}
        }
        // What is selected but out of sight would be marked unseen.
        if !self.picked.is_empty() {
            let listed: HashSet<&String> = self
                .rows
                .iter()
                .flat_map(|row| &row.0)
                .map(|finding| &finding.id)
                .collect();
            self.picked.retain(|id| listed.contains(id));
        }
    }

    pub fn go_to(&mut self, row: usize) {
        self.last_row = row.min(self.rows.len().saturating_sub(1));
        self.cursor = (!self.rows.is_empty()).then_some(self.last_row);
        self.selected = self.row().map(|row| row.0[0].id.clone());
    }

    /// The row that movement starts from.
    pub fn position(&self) -> usize {
        self.cursor.unwrap_or(self.last_row)
    }

    pub fn has_lost_its_finding(&self) -> bool {
        self.cursor.is_none() && !self.rows.is_empty()
    }

    pub fn row(&self) -> Option<&Row> {
        self.rows.get(self.cursor?)
    }

    pub fn current(&self) -> Option<&Arc<Finding>> {
        let findings = &self.row()?.0;
        findings
            .iter()
            .find(|finding| Some(&finding.id) == self.selected.as_ref())
            .or(findings.first())
    }

    pub fn picked(&self) -> Vec<Arc<Finding>> {
        self.rows
            .iter()
            .flat_map(|row| &row.0)
            .filter(|finding| self.picked.contains(&finding.id))
            .cloned()
            .collect()
    }

    /// Selects these rows' findings, or unselects them if they all are.
    pub fn toggle(&mut self, rows: std::ops::Range<usize>) {
        let ids: Vec<_> = self.rows[rows]
            .iter()
            .flat_map(|row| &row.0)
            .map(|finding| finding.id.clone())
            .collect();
        match ids.iter().all(|id| self.picked.contains(id)) {
            true => ids.iter().for_each(|id| _ = self.picked.remove(id)),
            false => self.picked.extend(ids),
        }
    }

    /// Wraps around. Returns whether there is one.
    pub fn go_to_unreviewed(&mut self, backwards: bool) -> bool {
        let (count, start) = (self.rows.len(), self.position());
        let mut order = (1..=count).map(|step| {
            if backwards {
                (start + count * 2 - step) % count
            } else {
                (start + step) % count
            }
        });
        order
            .find(|&row| {
                self.rows[row]
                    .0
                    .iter()
                    .any(|finding| finding.needs_review())
            })
            .map(|row| self.go_to(row))
            .is_some()
    }

    pub fn scroll_into_view(&mut self, height: usize) {
        let row = self.position();
        self.top = self
            .top
            .min(row)
            .max((row + 1).saturating_sub(height.max(1)))
            .min(self.rows.len().saturating_sub(height));
    }
}

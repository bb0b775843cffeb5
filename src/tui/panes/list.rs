//! The list of findings. Its cursor is on a finding, and never on a row number, so that arriving
//! rows cannot put another finding under the user's next key.

use super::unread::Unread;
use crate::{
    findings::{self, Finding, Query, Sort, Triage, View},
    tui::{
        action::Action,
        memory::SavedView,
        movement::{self, Direction},
    },
};
use foldhash::HashSet;
use std::{ops::Range, sync::Arc};

/// The list of findings, with its filter, its order and its cursor.
#[derive(Default)]
pub struct ListPane {
    pub view: View,
    pub sort: Sort,
    pub folding: Folding,
    pub filter: String,
    /// Why the filter, as typed, cannot be used. The last good one applies meanwhile.
    pub filter_mistake: Option<String>,
    query: Query,
    /// None unless the user has stepped into a fold.
    pub outside_fold: Option<OutsideFold>,

    pub rows: Vec<ListRow>,
    /// The finding under the cursor, and its row if it is in the list.
    pub current_id: Option<String>,
    pub current_row: Option<usize>,
    /// Where the cursor last was.
    last_row: usize,
    /// The first row in view.
    pub top: usize,
    /// The ids that the user has selected for one step.
    pub selected_ids: HashSet<String>,
    /// The families that the user has taken out of the table of what is set aside.
    pub pulled_out: HashSet<String>,
    pub unread: Unread,
    /// How many of the listed families need review.
    pub left_to_review: usize,
}

/// Which findings share a row of the list.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Folding {
    #[default]
    ByFamily,
    BySignature,
    None,
}

/// The list to go back to from inside a fold.
pub struct OutsideFold {
    pub filter: String,
    pub folding: Folding,
}

/// One finding or, in a folded list, all that share a family or a signature.
pub struct ListRow {
    pub findings: Vec<Arc<Finding>>,
}

/// What the cursor does when its finding no longer belongs in the list.
#[derive(Clone, Copy, PartialEq)]
pub enum Cursor {
    /// The finding stays listed. This is for changes that the user did not make.
    KeepsFinding,
    GoesToTop,
}

impl ListPane {
    pub fn resume(place: &SavedView) -> Self {
        let mut list = Self {
            view: place.view,
            sort: place.sort,
            folding: place.folding(),
            current_id: place.selected.clone(),
            ..Self::default()
        };
        list.set_filter(&place.filter);
        list
    }

    /// Unfolds the list, and notes what stepping back returns to.
    pub fn look_inside(&mut self) {
        self.outside_fold = Some(OutsideFold {
            filter: self.filter.clone(),
            folding: self.folding,
        });
        self.folding = Folding::None;
    }

    pub fn set_filter(&mut self, filter: &str) {
        self.filter = filter.into();
        match Query::parse(filter) {
            Ok(query) => {
                self.query = query;
                self.filter_mistake = None;
            }
            Err(mistake) => self.filter_mistake = Some(mistake.to_string()),
        }
    }

    pub fn rebuild(&mut self, triage: &Triage, cursor: Cursor) {
        let listed = findings::list(triage, self.view, &self.query, self.sort);
        self.left_to_review = findings::left_to_review(&listed);

        let folds = match self.folding {
            Folding::ByFamily => findings::by_family(&listed),
            Folding::BySignature => findings::fold(&listed),
            Folding::None => listed.into_iter().map(|finding| vec![finding]).collect(),
        };
        self.rows = folds
            .into_iter()
            .map(|findings| ListRow { findings })
            .collect();

        let current = self
            .current_id
            .as_ref()
            .and_then(|id| triage.findings.by_id(id));
        self.place_cursor(current, cursor);
        self.unselect_unlisted();
    }

    fn place_cursor(&mut self, current: Option<&Arc<Finding>>, cursor: Cursor) {
        let was_listed = self.current_row.is_some();
        self.current_row =
            current.and_then(|finding| self.rows.iter().position(|row| row.has(finding)));

        if let Some(row) = self.current_row {
            // The row keeps its place on the screen.
            if cursor == Cursor::KeepsFinding && self.top > 0 {
                self.top = (self.top + row).saturating_sub(self.last_row);
            }
            self.last_row = row;
        } else if cursor == Cursor::GoesToTop {
            self.go_to(0);
        } else if was_listed && let Some(finding) = current {
            let row = self.last_row.min(self.rows.len());
            self.rows.insert(row, ListRow::of(finding.clone()));
            self.go_to(row);
        }
    }

    /// What is selected but out of sight would be marked unseen.
    fn unselect_unlisted(&mut self) {
        if !self.selected_ids.is_empty() {
            self.selected_ids = self
                .selected()
                .iter()
                .map(|finding| finding.id.clone())
                .collect();
        }
    }

    /// Returns whether the action was a movement.
    pub fn act(&mut self, action: Action, page: usize) -> bool {
        let Some(mut row) = movement::in_list(action, self.position(), self.rows.len(), page)
        else {
            return false;
        };

        // A cursor that has lost its finding comes back where it last was.
        if self.current_row.is_none() && matches!(action, Action::Up | Action::Down) {
            row = self.position();
        }
        self.go_to(row);
        true
    }

    pub fn go_to(&mut self, row: usize) {
        self.last_row = row.min(self.rows.len().saturating_sub(1));
        self.current_row = (!self.rows.is_empty()).then_some(self.last_row);
        self.current_id = self.row().map(|row| row.first_to_review().id.clone());
    }

    /// It stays where it is if nothing is left to review.
    pub fn go_to_unreviewed(&mut self) {
        if let Some(row) = self.find_unreviewed(Direction::Forward) {
            self.go_to(row);
        }
    }

    /// Returns whether a row has the finding.
    pub fn go_to_finding(&mut self, id: &str) -> bool {
        let has_it = |row: &ListRow| row.findings.iter().any(|finding| finding.has_id(id));
        let row = self.rows.iter().position(has_it);

        if let Some(row) = row {
            self.go_to(row);
        }
        row.is_some()
    }

    pub fn read_current_row(&mut self) {
        if let Some(row) = self.current_row.and_then(|row| self.rows.get(row)) {
            for finding in &row.findings {
                self.unread.read(finding);
            }
        }
    }

    /// In the order of the list.
    pub fn listed(&self) -> Vec<Arc<Finding>> {
        self.rows
            .iter()
            .flat_map(|row| &row.findings)
            .cloned()
            .collect()
    }

    pub fn shows_families(&self) -> bool {
        self.folding == Folding::ByFamily
    }

    /// The next row that needs review. The search wraps around.
    pub fn find_unreviewed(&self, direction: Direction) -> Option<usize> {
        // A family may have more to review than the finding that has just been marked.
        let is_settled = self
            .current()
            .is_some_and(|finding| !finding.needs_review());
        if is_settled && self.row().is_some_and(ListRow::needs_review) {
            return self.current_row;
        }

        let mut rows = direction.around(self.position(), self.rows.len());
        rows.find(|&row| self.rows[row].needs_review())
    }

    pub fn scroll_into_view(&mut self, height: usize) {
        let row = self.position();
        let lowest_top = (row + 1).saturating_sub(height.max(1));
        let last_top = self.rows.len().saturating_sub(height);
        self.top = self.top.clamp(lowest_top, row).min(last_top);
    }

    /// The row that movement starts from.
    pub fn position(&self) -> usize {
        self.current_row.unwrap_or(self.last_row)
    }

    pub fn has_lost_its_finding(&self) -> bool {
        self.current_row.is_none() && !self.rows.is_empty()
    }

    pub fn row(&self) -> Option<&ListRow> {
        self.rows.get(self.current_row?)
    }

    pub fn current(&self) -> Option<&Arc<Finding>> {
        let row = self.row()?;
        let is_current = |finding: &&Arc<Finding>| Some(&finding.id) == self.current_id.as_ref();
        Some(row.findings.iter().find(is_current).unwrap_or(row.first()))
    }

    pub fn has_selection(&self) -> bool {
        !self.selected_ids.is_empty()
    }

    /// In the order of the list.
    pub fn selected(&self) -> Vec<Arc<Finding>> {
        let listed = self.rows.iter().flat_map(|row| &row.findings);
        listed
            .filter(|finding| self.selected_ids.contains(&finding.id))
            .cloned()
            .collect()
    }

    pub fn is_selected(&self, row: &ListRow) -> bool {
        row.findings
            .iter()
            .all(|finding| self.selected_ids.contains(&finding.id))
    }

    /// Selects the findings of these rows, or unselects them if they all are selected.
    pub fn toggle(&mut self, rows: Range<usize>) {
        let rows = &self.rows[rows];
        let are_selected = rows.iter().all(|row| self.is_selected(row));

        for finding in rows.iter().flat_map(|row| &row.findings) {
            if are_selected {
                self.selected_ids.remove(&finding.id);
            } else {
                self.selected_ids.insert(finding.id.clone());
            }
        }
    }
}

impl ListRow {
    fn of(finding: Arc<Finding>) -> Self {
        Self {
            findings: vec![finding],
        }
    }

    pub fn first(&self) -> &Arc<Finding> {
        &self.findings[0]
    }

    pub fn needs_review(&self) -> bool {
        self.findings.iter().any(|finding| finding.needs_review())
    }

    pub fn first_to_review(&self) -> &Arc<Finding> {
        let mut findings = self.findings.iter();
        findings
            .find(|finding| finding.needs_review())
            .unwrap_or(self.first())
    }

    pub fn is_fold(&self) -> bool {
        self.findings.len() > 1
    }

    fn has(&self, wanted: &Arc<Finding>) -> bool {
        self.findings
            .iter()
            .any(|finding| Arc::ptr_eq(finding, wanted))
    }
}

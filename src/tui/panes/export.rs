//! The preview of a draft, with its checklist.

use super::Pager;
use crate::{
    report::{Choice, Draft, DraftFormat},
    tui::{action::Action, movement},
    view::{self, Size},
};
use std::sync::Arc;

/// The overlay that previews a draft, with its checklist.
pub struct ExportPane {
    pub request: DraftRequest,
    pub draft: Arc<Draft>,
    pub reader: Pager,
    /// The point under the cursor, while the checklist has the keys.
    pub point: Option<usize>,
}

/// Which draft to make.
#[derive(Clone)]
pub struct DraftRequest {
    pub finding_id: String,
    pub choice: Choice,
    pub format: Option<DraftFormat>,
}

/// What happens once a draft's bundle has been written.
#[derive(Clone, Copy, PartialEq)]
pub enum AfterSaving {
    Stay,
    OpenEditor,
}

impl DraftRequest {
    pub fn new(finding_id: &str) -> Self {
        Self {
            finding_id: finding_id.into(),
            choice: Choice::default(),
            format: None,
        }
    }
}

impl ExportPane {
    pub fn new(request: DraftRequest, draft: Draft) -> Self {
        Self {
            request,
            reader: Pager::new(view::draft_preview(&draft)),
            draft: Arc::new(draft),
            point: None,
        }
    }

    /// Takes a newer draft and keeps its place, unless the user has asked for another meanwhile.
    pub fn renew(&mut self, newer: Self) {
        let is_same_draft = self.request.finding_id == newer.request.finding_id
            && self.request.format == newer.request.format
            && self.request.choice.program == newer.request.choice.program;

        if is_same_draft {
            self.reader.page = newer.reader.page;
            self.draft = newer.draft;
        }
    }

    /// Takes the keys that move about in it.
    pub fn act(&mut self, action: Action, draft_size: Size) {
        let checklist = &self.draft.checklist;

        match self.point {
            None if action == Action::OtherPane => {
                let first_open = checklist.iter().position(|point| !point.is_met());
                self.point = Some(first_open.unwrap_or(0));
            }
            None => {
                self.reader.act(action, draft_size);
            }
            Some(_) if action == Action::OtherPane => self.point = None,
            Some(point) => {
                let moved = movement::in_list(action, point, checklist.len(), movement::SHORT_PAGE);
                self.point = Some(moved.unwrap_or(point));
            }
        }
    }
}

//! Something that waits for a yes, with all that the user has to read first.

use super::Pager;
use crate::{
    campaign::{Context, Job},
    findings::Finding,
    text,
    tui::{update::Marking, work::Work},
    view,
};
use std::sync::Arc;

/// A page that the user has to read, and then answer with yes or no.
pub struct ApprovalPane {
    pub title: String,
    pub request: Approvable,
    pub reader: Pager,
}

/// What is done once the user has said yes.
pub enum Approvable {
    Run(Vec<Job>),
    Start(Work),
    /// The diagnosis of a whole group.
    Accept(Marking),
}

impl ApprovalPane {
    /// This reads which site file the user has approved, so it is for a background thread.
    pub fn load(jobs: Vec<Job>, context: &Context) -> Self {
        Self {
            title: "These commands will run".into(),
            reader: Pager::new(view::approval(&jobs, context)),
            request: Approvable::Run(jobs),
        }
    }

    pub fn load_work(work: Work) -> Self {
        let Self { title, reader, .. } = Self::load(work.jobs(), work.context());
        Self {
            title,
            reader,
            request: Approvable::Start(work),
        }
    }

    /// `group` has at least one finding, and all have one diagnosis.
    pub fn of_group(group: &[Arc<Finding>], marking: Marking) -> Self {
        Self {
            title: format!(
                "{}: {}",
                group[0].diagnosis(),
                text::count(group.len(), "finding")
            ),
            reader: Pager::new(view::families_to_accept(group)),
            request: Approvable::Accept(marking),
        }
    }

    pub fn question(&self) -> &'static str {
        match &self.request {
            Approvable::Run(_) => "Run this?",
            Approvable::Start(work) => work.kind().question(),
            Approvable::Accept(_) => "Accept them all?",
        }
    }
}

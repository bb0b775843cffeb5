//! Something that waits for a yes, with all that the user has to read first.

use super::Reader;
use crate::{
    campaign::{Context, Job},
    findings::Finding,
    reduce, text,
    tui::update::Marking,
    view,
};
use std::sync::Arc;

pub struct ApprovalPane {
    pub title: String,
    pub request: Request,
    pub reader: Reader,
}

pub enum Request {
    Run(Vec<Job>),
    Reduce(Box<reduce::Request>),
    /// The diagnosis of a whole group.
    Accept(Marking),
}

impl ApprovalPane {
    /// This reads which site file the user has approved, so it is for a background thread.
    pub fn load(jobs: Vec<Job>, context: &Context) -> Self {
        Self {
            title: "These commands will run".into(),
            reader: Reader::new(view::approval(&jobs, context)),
            request: Request::Run(jobs),
        }
    }

    pub fn load_reduction(request: Box<reduce::Request>) -> Self {
        let Self { title, reader, .. } = Self::load(request.jobs(), &request.context);
        Self {
            title,
            reader,
            request: Request::Reduce(request),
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
            reader: Reader::new(view::families_to_accept(group)),
            request: Request::Accept(marking),
        }
    }

    pub fn question(&self) -> &'static str {
        match self.request {
            Request::Run(_) => "Run this?",
            Request::Reduce(_) => "Reduce it?",
            Request::Accept(_) => "Accept them all?",
        }
    }
}

//! Something that waits for a yes, with all that the user has to read first.

use super::Pager;
use crate::{
    campaign::{Context, Job},
    experiments::InquiryRequest,
    findings::Finding,
    reduce, text,
    tui::update::Marking,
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
    Reduce(Box<reduce::ReduceRequest>),
    Inquire(Vec<InquiryRequest>),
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

    pub fn load_reduction(request: Box<reduce::ReduceRequest>) -> Self {
        let Self { title, reader, .. } = Self::load(request.jobs(), &request.context);
        Self {
            title,
            reader,
            request: Approvable::Reduce(request),
        }
    }

    /// `requests` has at least one.
    pub fn load_inquiries(requests: Vec<InquiryRequest>) -> Self {
        let jobs = requests
            .iter()
            .map(InquiryRequest::job_to_approve)
            .collect();
        let Self { title, reader, .. } = Self::load(jobs, &requests[0].context);
        Self {
            title,
            reader,
            request: Approvable::Inquire(requests),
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
        match self.request {
            Approvable::Run(_) => "Run this?",
            Approvable::Reduce(_) => "Reduce it?",
            Approvable::Inquire(_) => "Diagnose it?",
            Approvable::Accept(_) => "Accept them all?",
        }
    }
}

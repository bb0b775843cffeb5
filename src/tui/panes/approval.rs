//! Something that waits for a yes, with all that the user has to read first.

use super::Pager;
use crate::{
    campaign::{Context, Job},
    tui::work::Work,
    view,
};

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

    pub fn question(&self) -> &'static str {
        match &self.request {
            Approvable::Run(_) => "Run this?",
            Approvable::Start(work) => work.kind().question(),
        }
    }
}

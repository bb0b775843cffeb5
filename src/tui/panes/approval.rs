//! Jobs that wait for a yes, with the commands that they would run.

use super::Reader;
use crate::{campaign::Context, rerun::Job, view};

pub struct ApprovalPane {
    pub jobs: Vec<Job>,
    pub reader: Reader,
}

impl ApprovalPane {
    /// This reads which site file the user has approved, so it is for a background thread.
    pub fn load(jobs: Vec<Job>, context: &Context) -> Self {
        let reader = Reader::new(view::approval(&jobs, context));
        Self { jobs, reader }
    }
}

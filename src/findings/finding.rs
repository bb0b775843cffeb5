//! A finding: the unit of triage, as the list shows it.

use super::{
    Change, ChangeCount, Family, Proposal,
    groups::GroupId,
    mark_resolution::{Acceptance, CompilerStatus, Review},
};
use crate::{
    index::{CellId, ProgramId, Side},
    model::{CuratedFinding, Lang, Legality, Model, Outcome, Status},
    signature::Signature,
};
use itertools::Itertools;
use std::sync::Arc;

/// How many characters of an id are shown, unless two findings then have the same.
pub const SHORT_ID: usize = 8;

/// Failing runs that seem to be one problem, with the marks and the diagnosis that they have.
#[derive(Clone, Debug)]
pub struct Finding {
    pub id: String,
    /// The ids of the findings that were merged into it.
    pub merged_ids: Vec<String>,
    pub title: String,
    /// The character at which the title first differs from the most similar title.
    pub distinct_from: usize,
    pub outcome: Outcome,
    /// One for each of its groups, except a curated one.
    pub signatures: Vec<Arc<Signature>>,
    pub curated: Option<Arc<CuratedFinding>>,
    pub program_count: usize,
    /// Of its failing runs.
    pub run_count: usize,
    pub compilers: Vec<String>,
    pub langs: Vec<Lang>,
    pub models: Vec<Model>,
    pub is_host_only: bool,
    /// `Baseline` if only the baseline has it.
    pub side: Side,
    pub review: Review,
    pub proposal: Arc<Proposal>,
    pub acceptance: Acceptance,
    /// The proposed one, as people have changed it. None if it stands alone under its own title.
    pub family: Option<Arc<Family>>,
    /// The most urgent of `statuses`.
    pub status: Status,
    pub statuses: Vec<CompilerStatus>,
    /// The deciding change first. Empty without a baseline.
    pub changes: Vec<ChangeCount>,
    pub(super) groups: Vec<GroupId>,
    /// The cells in which it fails.
    pub(super) cells: Vec<CellId>,
    /// The curated finding's own program.
    pub(super) reproducer: Option<ProgramId>,
    /// The id and the title before they were told apart from other findings'.
    pub(super) full_id: String,
    pub(super) plain_title: String,
}

impl Finding {
    /// It stays the same when other findings come and go, which a short id may not.
    pub fn key(&self) -> &str {
        &self.full_id
    }

    /// How many toolchains it fails with.
    pub fn toolchain_count(&self) -> usize {
        self.cells.iter().unique_by(|cell| cell.toolchain).count()
    }

    pub fn legality(&self) -> Legality {
        self.review.legality
    }

    pub fn change(&self) -> Option<Change> {
        self.changes.first().map(|count| count.change)
    }

    pub fn is_baseline_only(&self) -> bool {
        self.side == Side::Baseline
    }

    /// Whether this is its id, or that of a finding that was merged into it.
    pub fn has_id(&self, id: &str) -> bool {
        self.id == id || self.merged_ids.iter().any(|merged| merged == id)
    }

    pub fn has_signature(&self, id: &str) -> bool {
        self.signatures.iter().any(|signature| signature.id == id)
    }

    /// Such as `CCE,GCC`.
    pub fn fails_on(&self) -> String {
        self.compilers.join(",")
    }

    /// Whether nobody has marked it in any way that still stands.
    pub fn is_new(&self) -> bool {
        self.legality() == Legality::Unreviewed
            && self.status == Status::Open
            && !self.is_accepted()
    }

    pub fn needs_review(&self) -> bool {
        let is_ours_to_review = self.outcome.is_failure() && !self.is_baseline_only();
        is_ours_to_review && (self.is_new() || self.status == Status::Regressed)
    }

    /// The one word that says most about where its review stands.
    pub fn mark(&self) -> ShownMark {
        if self.status != Status::Open {
            ShownMark::Status(self.status)
        } else if self.legality() != Legality::Unreviewed {
            ShownMark::Legality(self.legality())
        } else if self.is_accepted() {
            ShownMark::Accepted
        } else if self.review.is_stale() || self.acceptance.remark.is_some() {
            ShownMark::Stale
        } else {
            ShownMark::New
        }
    }
}

/// The one mark that stands for all of a finding's marks in a list.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ShownMark {
    #[strum(transparent)]
    Status(Status),
    #[strum(transparent)]
    Legality(Legality),
    Accepted,
    Stale,
    New,
}

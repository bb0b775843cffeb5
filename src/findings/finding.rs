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
    pub const WITHHELD_REASON: &str = "The reason is withheld with the program.";

    /// It stays the same when other findings come and go, which a short id may not.
    pub fn key(&self) -> &str {
        &self.full_id
    }

    /// The same finding, with no word that may come from one of its programs.
    pub fn without_quotations(&self) -> Self {
        let mut finding = self.clone();
        finding.curated = None;
        finding.family = None;
        for signature in &mut finding.signatures {
            *signature = Arc::new(signature.without_quotations());
        }

        let is_as_before = self
            .signatures
            .first()
            .zip(finding.signatures.first())
            .is_some_and(|(old, new)| old.title == new.title);
        if !is_as_before || self.is_curated() {
            finding.title = format!(
                "{} of a withheld program [{}]",
                self.outcome.in_words(),
                self.id
            );
        }
        finding.plain_title.clone_from(&finding.title);

        finding.proposal = Arc::new(Proposal {
            diagnosis: self.proposal.diagnosis,
            reason: Self::WITHHELD_REASON.into(),
            gist: None,
            program: None,
            is_objection: self.proposal.is_objection,
            feature: None,
            features: Vec::new(),
            family: None,
            inquiry: None,
            known: None,
        });
        for entry in finding
            .review
            .standing
            .iter_mut()
            .chain(&mut finding.acceptance.standing)
        {
            Arc::make_mut(entry).note.clear();
        }
        finding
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

    /// Whether it has no mark that still stands and covers all its failures.
    pub fn is_new(&self) -> bool {
        if self.acceptance.contested.is_some() {
            return true;
        }

        let is_judged = self.legality() != Legality::Unreviewed && self.review.unseen.is_none();
        let has_status =
            self.status != Status::Open && self.statuses.iter().all(|own| own.unseen.is_none());
        !is_judged && !has_status && !self.is_accepted()
    }

    /// Why a mark that it has no longer keeps it out of review.
    pub fn why_back_in_review(&self) -> Option<&String> {
        // The reason for its diagnosis says who disagrees.
        if self.acceptance.contested.is_some() {
            return None;
        }

        let mut of_statuses = self.statuses.iter().filter_map(|own| own.unseen.as_ref());
        let of_other_marks = of_statuses
            .next()
            .or(self.review.unseen.as_ref())
            .filter(|_| self.is_new());
        self.acceptance.remark.as_ref().or(of_other_marks)
    }

    pub fn needs_review(&self) -> bool {
        let is_ours_to_review = self.outcome.is_failure() && !self.is_baseline_only();
        is_ours_to_review && (self.is_new() || self.status == Status::Regressed)
    }

    /// The one word that says most about where its review stands.
    pub fn mark(&self) -> ShownMark {
        if self.acceptance.contested.is_some() {
            ShownMark::Conflict
        } else if self.is_new()
            && self.status != Status::Regressed
            && self.why_back_in_review().is_some()
        {
            ShownMark::Stale
        } else if self.status != Status::Open {
            ShownMark::Status(self.status)
        } else if self.legality() != Legality::Unreviewed {
            ShownMark::Legality(self.legality())
        } else if self.is_accepted() {
            ShownMark::Accepted
        } else if self.review.is_stale() {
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
    /// People have given it different diagnoses.
    Conflict,
    Stale,
    New,
}

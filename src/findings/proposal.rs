//! What `diagnosis` proposes for a finding, as plain data, and what people have made of it.

use super::Finding;
use crate::model::{
    Cause, Diagnosis, FaultLine, Inquiry, KnownMatch, Legality, Outcome, Workaround,
};
use foldhash::HashMap;
use std::sync::{Arc, LazyLock};

/// Our proposal for each finding, by `Finding::key`.
pub type Proposals = HashMap<String, Arc<Proposal>>;

/// The diagnosis and the family that we propose for a finding, with the reason.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub diagnosis: Diagnosis,
    pub reason: String,
    /// The evidence in a few words, for a row of a table. None if only the reason has it.
    pub gist: Option<String>,
    /// The short name of the program that the reason is about, where the finding has several.
    pub program: Option<String>,
    /// The reason speaks against setting the finding aside.
    pub is_objection: bool,
    /// The feature that the failure is put down to.
    pub feature: Option<String>,
    /// All that its programs use.
    pub features: Vec<String>,
    /// None for a finding that stands alone.
    pub family: Option<Arc<Family>>,
    /// The newest series of experiments on it.
    pub inquiry: Option<Arc<Inquiry>>,
    pub known: Option<Arc<KnownMatch>>,
}

/// Findings that most likely have one cause.
#[derive(Clone, Debug, PartialEq)]
pub struct Family {
    pub id: String,
    pub title: String,
    pub reason: String,
}

impl Proposal {
    pub const CRASH: &str = "The compiler crashes, which no program may make it do.";

    /// What stands until a finding's runs have been read.
    pub(super) fn provisional(outcome: Outcome) -> Arc<Self> {
        static CRASH: LazyLock<Arc<Proposal>> =
            LazyLock::new(|| Proposal::plain(Diagnosis::Bug, Proposal::CRASH));
        static UNREAD: LazyLock<Arc<Proposal>> = LazyLock::new(|| {
            Proposal::plain(Diagnosis::Unexplained, "Its runs have yet to be read.")
        });

        if outcome == Outcome::Ice {
            CRASH.clone()
        } else {
            UNREAD.clone()
        }
    }

    fn plain(diagnosis: Diagnosis, reason: &str) -> Arc<Self> {
        Arc::new(Self {
            diagnosis,
            reason: reason.into(),
            gist: None,
            program: None,
            is_objection: diagnosis == Diagnosis::Bug,
            feature: None,
            features: Vec::new(),
            family: None,
            inquiry: None,
            known: None,
        })
    }
}

impl Finding {
    /// A person's, or else ours. While people disagree, it is the one that hides least.
    pub fn diagnosis(&self) -> Diagnosis {
        let proposed = self.proposal.diagnosis;
        match self.acceptance.contested {
            Some(contested) => contested.min(proposed),
            None => self.acceptance.accepted.unwrap_or(proposed),
        }
    }

    /// None unless experiments have shown it, and other evidence has not overruled them.
    pub fn cause(&self) -> Option<Cause> {
        let answer = &self.proposal.inquiry.as_ref()?.answer;
        answer
            .cause
            .filter(|_| answer.diagnosis == self.proposal.diagnosis)
    }

    /// Where its fault lies, the likeliest first.
    pub fn locations(&self) -> &[FaultLine] {
        self.proposal
            .inquiry
            .as_ref()
            .map_or(&[], |inquiry| &inquiry.answer.locations)
    }

    /// The best first.
    pub fn workarounds(&self) -> &[Workaround] {
        let inquiry = self.proposal.inquiry.as_ref();
        let search = inquiry.and_then(|inquiry| inquiry.workarounds.as_ref());
        search.map_or(&[], |search| &search.found)
    }

    pub fn is_accepted(&self) -> bool {
        self.acceptance.accepted.is_some()
    }

    /// Whether a person has called it a bug or its program legal, and nobody doubts the program.
    pub fn is_judged_a_bug(&self) -> bool {
        match self.legality() {
            Legality::Legal => true,
            Legality::Unreviewed => self.acceptance.accepted == Some(Diagnosis::Bug),
            Legality::Disputed | Legality::Invalid => false,
        }
    }

    /// Whether a compiler's crash or an experiment has shown our diagnosis. Any other is a guess.
    pub fn is_shown(&self) -> bool {
        self.outcome == Outcome::Ice || self.cause().is_some()
    }

    /// Ours, unless a person has chosen another diagnosis.
    pub fn reason(&self) -> String {
        let proposal = &self.proposal;

        if self.acceptance.contested.is_some() {
            let remark = self.acceptance.remark.as_deref().unwrap_or_default();
            return format!(
                "{remark} We proposed {}. {}",
                proposal.diagnosis, proposal.reason
            );
        }

        match self.acceptance.standing.last() {
            Some(entry) if self.diagnosis() != proposal.diagnosis => {
                let note = if entry.note.is_empty() {
                    String::new()
                } else {
                    format!(": {}", entry.note.trim_end_matches('.'))
                };
                format!(
                    "{} says so{note}. We proposed {}. {}",
                    entry.user, proposal.diagnosis, proposal.reason
                )
            }
            _ => proposal.reason.clone(),
        }
    }

    /// A finding that stands alone is a family of one, with its own id.
    pub fn family_id(&self) -> &str {
        self.family.as_ref().map_or(&self.id, |family| &family.id)
    }

    pub fn family_title(&self) -> &str {
        self.family
            .as_ref()
            .map_or(&self.title, |family| &family.title)
    }

    /// Whether its failure is put down to the feature, or one of its programs uses it.
    pub fn has_feature(&self, name: &str) -> bool {
        let mut features = self.proposal.feature.iter().chain(&self.proposal.features);
        features.any(|feature| feature.eq_ignore_ascii_case(name))
    }
}

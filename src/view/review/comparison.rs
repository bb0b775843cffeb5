//! What the review page says first when there is a baseline: the findings that have changed.

use crate::findings::{Change, Finding};
use serde::Serialize;
use std::sync::Arc;

/// The changes that get a list, in the order in which a reader wants them.
const LISTED_CHANGES: [Change; 5] = [
    Change::Regression,
    Change::New,
    Change::Gone,
    Change::Changed,
    Change::NotRun,
];

/// The findings that have changed in one way.
#[derive(Serialize)]
pub struct ChangeList {
    change: Change,
    heading: &'static str,
    meaning: &'static str,
    findings: Vec<FindingLink>,
}

/// A finding, as a list that leads to it names it.
#[derive(Serialize)]
pub struct FindingLink {
    id: String,
    title: String,
    compilers: String,
    remark: String,
}

impl FindingLink {
    pub fn to(finding: &Finding) -> Self {
        Self {
            id: finding.id.clone(),
            title: finding.title.clone(),
            compilers: finding.compilers.join(", "),
            remark: format!("{}, {}", finding.outcome.in_words(), finding.diagnosis()),
        }
    }
}

pub fn change_lists(findings: &[Arc<Finding>]) -> Vec<ChangeList> {
    let mut lists = Vec::new();

    for change in LISTED_CHANGES {
        let (heading, meaning) = match change {
            Change::Regression => (
                "Regressed",
                "A program that passed in the baseline fails now.",
            ),
            Change::New => ("New", "The baseline has neither this failure nor a pass."),
            Change::Gone => (
                "Fixed",
                "The programs that failed in the baseline pass now.",
            ),
            Change::Changed => (
                "Failing another way",
                "The programs still fail, but not as they did.",
            ),
            Change::NotRun | Change::Unchanged => (
                "Not run",
                "The programs were not run again, so nothing shows a fix.",
            ),
        };

        let changed = findings
            .iter()
            .filter(|finding| finding.change() == Some(change));
        lists.push(ChangeList {
            change,
            heading,
            meaning,
            findings: changed.map(|finding| FindingLink::to(finding)).collect(),
        });
    }
    lists
}

//! A family, as `families` prints it.

use crate::{
    findings::{self, Finding},
    model::Diagnosis,
    text,
};
use itertools::Itertools;
use serde::Serialize;
use std::{fmt, sync::Arc};

/// A family, as `families` prints it.
#[derive(Serialize)]
pub struct FamilyObject<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub diagnosis: Diagnosis,
    /// For the diagnosis.
    pub reason: String,
    /// Why its findings are together. None if there is only one.
    pub joined_because: Option<&'a str>,
    pub findings: Vec<&'a str>,
    pub compilers: Vec<&'a str>,
    /// People have accepted or given the diagnosis of every finding.
    pub accepted: bool,
    pub feature: Option<&'a str>,
}

impl<'a> FamilyObject<'a> {
    /// `members` has at least one finding.
    pub fn new(members: &'a [Arc<Finding>]) -> Self {
        let diagnosis = findings::family_diagnosis(members);
        let telling = members
            .iter()
            .find(|finding| finding.diagnosis() == diagnosis)
            .unwrap_or(&members[0]);

        let mut joined_because = None;
        if members.len() > 1 {
            joined_because = telling.family.as_ref().map(|family| family.reason.as_str());
        }

        Self {
            id: telling.family_id(),
            title: telling.family_title(),
            diagnosis,
            reason: telling.reason(),
            joined_because,
            findings: members.iter().map(|finding| finding.id.as_str()).collect(),
            compilers: members
                .iter()
                .flat_map(|finding| &finding.compilers)
                .map(String::as_str)
                .sorted()
                .dedup()
                .collect(),
            accepted: members.iter().all(|finding| finding.is_accepted()),
            feature: telling.proposal.feature.as_deref(),
        }
    }
}

impl fmt::Display for FamilyObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let doubt = if self.accepted { "" } else { "?" };
        let size = text::count(self.findings.len(), "finding");

        writeln!(
            f,
            "{}  {}{doubt}  {}  {}  ({size})",
            self.id,
            self.diagnosis,
            self.compilers.join(","),
            self.title
        )?;
        writeln!(f, "    {}", text::one_line(&self.reason))?;

        if let Some(reason) = self.joined_because {
            writeln!(f, "    {reason}")?;
        }
        Ok(())
    }
}

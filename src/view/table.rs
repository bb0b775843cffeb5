//! The table of findings that `offtriage list` prints.

use crate::{
    findings::{Finding, SHORT_ID, Triage},
    signature::Signature,
    text,
};
use std::sync::Arc;

const CHANGE_WIDTH: usize = 12;
const NARROWEST_COMPILERS: usize = "FAILS ON".len();
const WIDEST_COMPILERS: usize = 20;

/// The widths of the columns in which `offtriage list` prints findings.
pub struct FindingTable {
    /// Zero without a baseline.
    change_width: usize,
    compilers_width: usize,
}

#[derive(Default)]
struct TableRow<'a> {
    id: &'a str,
    change: &'a str,
    outcome: &'a str,
    compilers: &'a str,
    programs: &'a str,
    mark: &'a str,
    diagnosis: &'a str,
    title: &'a str,
}

impl FindingTable {
    pub fn fitting(triage: &Triage, findings: &[Arc<Finding>]) -> Self {
        let longest = findings
            .iter()
            .map(|finding| finding.fails_on().len())
            .max();
        Self {
            change_width: if triage.has_baseline() {
                CHANGE_WIDTH
            } else {
                0
            },
            compilers_width: longest
                .unwrap_or(0)
                .clamp(NARROWEST_COMPILERS, WIDEST_COMPILERS),
        }
    }

    pub fn heading(&self) -> String {
        self.line(TableRow {
            id: "ID",
            change: "CHANGE",
            outcome: "OUTCOME",
            compilers: "FAILS ON",
            programs: "PROGS",
            mark: "MARK",
            diagnosis: "DIAGNOSIS",
            title: "TITLE",
        })
    }

    /// The row of one finding, or of several that are folded under their signature.
    pub fn row(&self, findings: &[Arc<Finding>]) -> String {
        let first = &findings[0];
        match first.signatures.first() {
            Some(signature) if findings.len() > 1 => self.folded_row(findings, signature),
            _ => self.finding_row(first),
        }
    }

    fn finding_row(&self, finding: &Finding) -> String {
        let change = finding.change().map(|change| change.to_string());
        let prefix = if finding.is_host_only { "host: " } else { "" };

        let mut diagnosis = String::new();
        if finding.outcome.is_failure() {
            diagnosis = finding.diagnosis().to_string();
        }

        self.line(TableRow {
            id: &finding.id,
            change: &change.unwrap_or_default(),
            outcome: &finding.outcome.to_string(),
            compilers: &finding.fails_on(),
            programs: &finding.program_count.to_string(),
            mark: &finding.mark().to_string(),
            diagnosis: &diagnosis,
            title: &format!("{prefix}{}", finding.title),
        })
    }

    fn folded_row(&self, findings: &[Arc<Finding>], signature: &Signature) -> String {
        let short_id = &signature.id[..SHORT_ID];
        self.line(TableRow {
            outcome: &findings[0].outcome.to_string(),
            programs: &findings.len().to_string(),
            title: &format!("{} (--filter signature:{short_id})", signature.title),
            ..TableRow::default()
        })
    }

    fn line(&self, row: TableRow) -> String {
        let change = text::pad(row.change, self.change_width);
        let compilers = text::pad(row.compilers, self.compilers_width);
        format!(
            "{:8}  {change}{:13} {compilers} {:>5}  {:9} {:15} {}",
            row.id, row.outcome, row.programs, row.mark, row.diagnosis, row.title
        )
    }
}

//! `offtriage mark`: judges the legality of findings, or sets their status.

use crate::{
    campaign::marking::Decision,
    cli::{
        Answer, Invocation,
        arguments::{Paths, program_named, several_findings},
        marking::decide,
    },
    findings::{self, Finding, Query, Sort, Triage, View},
    model::{Status, may_be_release},
    text::OrEmpty,
};
use anyhow::{Result, ensure};
use std::sync::Arc;

/// The legalities, and then the statuses.
const MARKS: [&str; 9] = [
    "legal",
    "disputed",
    "invalid",
    "unreviewed",
    "open",
    "reported",
    "fixed",
    "regressed",
    "ignored",
];

#[derive(clap::Args)]
pub struct Arguments {
    /// A finding; several, with commas between them; or `all` with --filter
    finding: String,

    #[arg(value_parser = MARKS)]
    mark: String,

    #[command(flatten)]
    paths: Paths,

    /// Why
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,

    /// The release that fixes it
    #[arg(long = "in", value_name = "VERSION")]
    release: Option<String>,

    /// Where it was reported, in any words
    #[arg(long = "ref", visible_alias = "reference", value_name = "TEXT")]
    reference: Option<String>,

    /// The compiler that a status is for, where several fail
    #[arg(long, value_name = "LABEL")]
    toolchain: Option<String>,

    /// Judge only this program
    #[arg(long, value_name = "NAME")]
    program: Option<String>,

    /// Replace colleagues' judgements too, to settle a dispute
    #[arg(long)]
    settle: bool,

    /// Mark all that match, as one step
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    filter: Option<String>,
}

pub fn run(invocation: &mut Invocation, arguments: Arguments) -> Result<Answer> {
    let mut decision = arguments.decision()?;
    let mut campaign = invocation.open(&arguments.paths)?;
    let findings = arguments.findings(&campaign.triage)?;

    decision.program = program_named(&campaign.triage, &findings[0], arguments.program.as_deref())?;
    decide(invocation, &mut campaign, &findings, &decision)
}

impl Arguments {
    fn decision(&self) -> Result<Decision> {
        let status = self.mark.parse::<Status>().ok();
        self.check_options(status)?;

        let mut decision = match status {
            Some(status) => {
                Decision::status(status, self.release.as_deref(), self.reference.as_deref())
            }
            None => Decision::legality(self.mark.parse()?),
        };
        decision.compiler.clone_from(&self.toolchain);
        decision.settles = self.settle;
        Ok(decision.with_note(self.note.or_empty()))
    }

    fn check_options(&self, status: Option<Status>) -> Result<()> {
        if let Some(release) = &self.release {
            ensure!(status == Some(Status::Fixed), "--in goes with `fixed`");
            ensure!(
                may_be_release(release),
                "--in takes a release, such as 13.1"
            );
        }
        if self.reference.is_some() {
            ensure!(
                status.is_some(),
                "--ref goes with a status, such as `reported`"
            );
        }
        if self.program.is_some() || self.settle {
            ensure!(
                status.is_none(),
                "--program and --settle go with a legality, such as `legal`"
            );
        }
        Ok(())
    }

    /// At least one.
    fn findings(&self, triage: &Triage) -> Result<Vec<Arc<Finding>>> {
        let Some(filter) = &self.filter else {
            return several_findings(triage, &self.finding);
        };
        ensure!(
            self.finding == "all",
            "with --filter, give `all` in place of a finding"
        );

        let found = findings::list(triage, View::All, &Query::parse(filter)?, Sort::default());
        ensure!(!found.is_empty(), "no finding matches {filter:?}");
        Ok(found)
    }
}

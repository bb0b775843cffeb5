//! `offtriage mark`: gives findings a diagnosis, a legality or a status.

use crate::{
    campaign::marking::Decision,
    cli::{
        Answer, Invocation,
        arguments::{Paths, program_named, several_findings},
        marking::decide,
        output::notice,
    },
    findings::{self, Finding, Query, Sort, Triage, View},
    model::{Diagnosis, Legality, Status, may_be_release},
    text::OrEmpty,
};
use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use std::{collections::BTreeMap, sync::Arc};
use strum::VariantNames;

/// The mark that takes each finding's diagnosis as it is proposed.
const ACCEPT: &str = "accept";

fn marks() -> PossibleValuesParser {
    let words = [
        &[ACCEPT],
        Diagnosis::VARIANTS,
        Legality::VARIANTS,
        Status::VARIANTS,
    ];
    PossibleValuesParser::new(words.concat())
}

/// The arguments of `offtriage mark`.
#[derive(clap::Args)]
pub struct MarkArguments {
    /// A finding or a family; several, with commas between them; or `all` with --filter
    finding: String,

    #[arg(value_parser = marks())]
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

pub fn run(invocation: &mut Invocation, arguments: MarkArguments) -> Result<Answer> {
    if arguments.mark == ACCEPT {
        return accept(invocation, &arguments);
    }

    let mut decision = arguments.decision()?;
    let mut campaign = invocation.open(&arguments.paths)?;
    let findings = arguments.findings(&campaign.triage)?;

    decision.program = program_named(&campaign.triage, &findings[0], arguments.program.as_deref())?;
    decide(invocation, &mut campaign, &findings, &decision)
}

/// It makes one entry for each diagnosis.
fn accept(invocation: &mut Invocation, arguments: &MarkArguments) -> Result<Answer> {
    arguments.check_options(None)?;
    let mut campaign = invocation.open(&arguments.paths)?;

    let mut by_diagnosis = BTreeMap::<Diagnosis, Vec<Arc<Finding>>>::new();
    for finding in arguments.findings(&campaign.triage)? {
        by_diagnosis
            .entry(finding.diagnosis())
            .or_default()
            .push(finding);
    }

    if let Some(unexplained) = by_diagnosis.remove(&Diagnosis::Unexplained) {
        ensure!(
            !by_diagnosis.is_empty(),
            "what is unexplained has no diagnosis to accept: give one, such as `bug`"
        );
        notice(format!(
            "left in review: {}",
            Diagnosis::Unexplained.counted(unexplained.len())
        ));
    }

    for (diagnosis, findings) in by_diagnosis {
        let mut decision = Decision::diagnosis(diagnosis).with_note(arguments.note.or_empty());
        decision.settles = arguments.settle;
        decide(invocation, &mut campaign, &findings, &decision)?;
    }

    Ok(Answer::Yes)
}

impl MarkArguments {
    fn decision(&self) -> Result<Decision> {
        let status = self.mark.parse::<Status>().ok();
        self.check_options(status)?;

        let mut decision = if let Some(status) = status {
            Decision::status(status, self.release.as_deref(), self.reference.as_deref())
        } else if let Ok(diagnosis) = self.mark.parse() {
            Decision::diagnosis(diagnosis)
        } else {
            Decision::legality(self.mark.parse()?)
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
        let is_legality = self.mark.parse::<Legality>().is_ok();
        ensure!(
            self.program.is_none() || is_legality,
            "--program goes with a legality, such as `legal`"
        );
        ensure!(
            !self.settle || status.is_none(),
            "--settle goes with a legality or a diagnosis"
        );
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

        let query = Query::parse(filter)?;
        findings::check_for_marking(&query, triage)?;

        let found = findings::list(triage, View::All, &query, Sort::default());
        ensure!(!found.is_empty(), "no finding matches {filter:?}");
        Ok(found)
    }
}

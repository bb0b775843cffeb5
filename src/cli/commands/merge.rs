//! `offtriage merge`: makes several findings one.

use crate::{
    campaign::marking::Decision,
    cli::{
        Answer, Invocation,
        arguments::{Paths, several_findings},
        marking::decide,
    },
    marks::MarkAction,
    text::OrEmpty,
};
use anyhow::Result;

/// The arguments of `offtriage merge`.
#[derive(clap::Args)]
pub struct MergeArguments {
    /// The finding that keeps its id and title
    into: String,

    /// The other, or several with commas between them
    other: String,

    #[command(flatten)]
    paths: Paths,

    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

pub fn run(invocation: &mut Invocation, arguments: MergeArguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let mut findings = several_findings(&campaign.triage, &arguments.into)?;
    findings.extend(several_findings(&campaign.triage, &arguments.other)?);

    let decision = Decision::new(MarkAction::Merge).with_note(arguments.note.or_empty());
    decide(invocation, &mut campaign, &findings, &decision)
}

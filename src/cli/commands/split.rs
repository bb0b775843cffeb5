//! `offtriage split`: takes a program out of a finding.

use crate::{
    campaign::marking::Decision,
    cli::{
        Answer, Invocation,
        arguments::{Paths, one_finding},
        marking::decide,
    },
    findings::find_program,
    marks::MarkAction,
    text::OrEmpty,
};
use anyhow::Result;

/// The arguments of `offtriage split`.
#[derive(clap::Args)]
pub struct SplitArguments {
    finding: String,

    program: String,

    #[command(flatten)]
    paths: Paths,

    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

pub fn run(invocation: &mut Invocation, arguments: SplitArguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let finding = one_finding(&campaign.triage, &arguments.finding)?;

    let mut decision = Decision::new(MarkAction::Split).with_note(arguments.note.or_empty());
    decision.program = Some(find_program(
        &campaign.triage,
        &finding,
        &arguments.program,
    )?);
    decide(invocation, &mut campaign, &[finding], &decision)
}

//! `offtriage answer`: records the answer to a question of the report checklist.

use crate::{
    campaign::marking::Decision,
    cli::{
        Answer, Invocation,
        arguments::{Paths, several_findings, word},
        marking::decide,
    },
    report::Question,
};
use anyhow::Result;

#[derive(clap::Args)]
pub struct Arguments {
    finding: String,

    #[arg(value_parser = word::<Question>())]
    question: Question,

    text: String,

    #[command(flatten)]
    paths: Paths,
}

pub fn run(invocation: &mut Invocation, arguments: Arguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let findings = several_findings(&campaign.triage, &arguments.finding)?;

    let decision = Decision::answer(arguments.question).with_note(&arguments.text);
    decide(invocation, &mut campaign, &findings, &decision)
}

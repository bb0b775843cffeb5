//! `offtriage answer`: records the answer to a question of the report checklist.

use crate::{
    campaign::marking::Decision,
    cli::{
        Answer, Invocation,
        arguments::{CellChoice, Paths, several_findings, word},
        marking::decide,
    },
    report::Question,
};
use anyhow::Result;

/// The arguments of `offtriage answer`.
#[derive(clap::Args)]
pub struct AnswerArguments {
    finding: String,

    #[arg(value_parser = word::<Question>())]
    question: Question,

    text: String,

    #[command(flatten)]
    paths: Paths,

    #[command(flatten)]
    choice: CellChoice,

    /// Replace colleagues' answers on publishing too
    #[arg(long)]
    settle: bool,
}

pub fn run(invocation: &mut Invocation, arguments: AnswerArguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let findings = several_findings(&campaign.triage, &arguments.finding)?;

    // Each answer is about the one program that the finding's report would have.
    for finding in findings {
        let subject = arguments
            .choice
            .subject(&mut campaign, &finding, &arguments.finding)?;
        let mut decision = Decision::answer(arguments.question).with_note(&arguments.text);
        decision.settles = arguments.settle;
        decision.program = Some(subject.program().into());
        decide(invocation, &mut campaign, &[finding], &decision)?;
    }
    Ok(Answer::Yes)
}

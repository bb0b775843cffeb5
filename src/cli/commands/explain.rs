//! `offtriage explain`: why a finding's runs are together, or what a log amounts to.

use crate::{
    cli::{
        Answer, Invocation,
        arguments::{Paths, one_finding, word},
    },
    findings::Focus,
    model::Stage,
    signature::{self, Explanation},
    view::{self, Page, objects::ExplanationObject},
    watch::LARGEST_DOCUMENT,
};
use anyhow::{Context, Result, ensure};
use std::io::{self, Read};

const STANDARD_INPUT: &str = "-";

/// The arguments of `offtriage explain`.
#[derive(clap::Args)]
pub struct ExplainArguments {
    /// A finding, or - for a log on standard input
    #[arg(default_value = STANDARD_INPUT)]
    finding: String,

    #[command(flatten)]
    paths: Paths,

    /// The stage that the log comes from [default: whichever a rule knows it from]
    #[arg(long, value_parser = word::<Stage>())]
    stage: Option<Stage>,
}

pub fn run(invocation: &mut Invocation, arguments: ExplainArguments) -> Result<Answer> {
    if arguments.finding == STANDARD_INPUT {
        let context = invocation.context(&arguments.paths)?;
        let explanation = signature::explain_log(&context.rules, &read_log()?, arguments.stage);
        return print(invocation, &explanation, view::explanation(&explanation));
    }

    let mut campaign = invocation.open(&arguments.paths)?;
    let finding = one_finding(&campaign.triage, &arguments.finding)?;
    let detail = campaign.detail(&finding, &Focus::default());
    let run = detail
        .representative_run()
        .context("no run of it could be read")?;
    print(invocation, &run.explanation, view::why(&detail))
}

fn read_log() -> Result<String> {
    let mut log = Vec::new();
    io::stdin()
        .take(LARGEST_DOCUMENT + 1)
        .read_to_end(&mut log)?;

    ensure!(
        log.len() as u64 <= LARGEST_DOCUMENT,
        "the log is larger than the limit of {} MiB",
        LARGEST_DOCUMENT >> 20
    );
    Ok(String::from_utf8_lossy(&log).into())
}

fn print(invocation: &mut Invocation, explanation: &Explanation, page: Page) -> Result<Answer> {
    let object = ExplanationObject::new(explanation);
    invocation.out.object_or_text(object, page)?;
    Ok(Answer::Yes)
}

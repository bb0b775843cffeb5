//! `offtriage undo`: takes back the user's last step on a finding.

use crate::{
    campaign::marking::{last_own_entry, plan_undo},
    cli::{
        Answer, Invocation,
        arguments::{Paths, one_finding},
        marking::{print_standing, save},
    },
};
use anyhow::Result;

#[derive(clap::Args)]
pub struct Arguments {
    finding: String,

    #[command(flatten)]
    paths: Paths,
}

pub fn run(invocation: &mut Invocation, arguments: Arguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let finding = one_finding(&campaign.triage, &arguments.finding)?;

    let last = last_own_entry(&campaign, &finding)?;
    let plan = plan_undo(&campaign, &last);
    save(&mut campaign, plan)?;

    let step = format!("undid \"{}\"", last.describe());
    print_standing(invocation, &campaign, &[finding], &step)
}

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

/// The arguments of `offtriage undo`.
#[derive(clap::Args)]
pub struct UndoArguments {
    finding: String,

    #[command(flatten)]
    paths: Paths,
}

pub fn run(invocation: &mut Invocation, arguments: UndoArguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let finding = one_finding(&campaign.triage, &arguments.finding)?;

    let last = last_own_entry(&campaign, &finding)?;
    let plan = plan_undo(&campaign, &last);
    save(&mut campaign, plan)?;

    let step = format!("undid \"{}\"", last.describe());
    print_standing(invocation, &campaign, &[finding], &step)
}

//! `offtriage undo`: takes back the user's last step on a finding.

use crate::{
    campaign::marking::{last_own_entry, plan_undo, plan_undo_on},
    cli::{
        Answer, Invocation,
        arguments::{Paths, one_finding},
        marking::{print_standing, save},
        output::notice,
    },
    marks::MarkAction,
    text,
};
use anyhow::Result;

/// The arguments of `offtriage undo`.
#[derive(clap::Args)]
pub struct UndoArguments {
    finding: String,

    #[command(flatten)]
    paths: Paths,

    /// If that step marked other findings too, take it back from all of them
    #[arg(long)]
    whole_step: bool,
}

pub fn run(invocation: &mut Invocation, arguments: UndoArguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let finding = one_finding(&campaign.triage, &arguments.finding)?;

    let last = last_own_entry(&campaign, &finding)?;
    let plan = if arguments.whole_step {
        plan_undo(&campaign, &last)
    } else {
        plan_undo_on(&campaign, &last, &finding)
    };
    let undo = save(&mut campaign, plan)?;

    let others = text::count(last.finding_count().saturating_sub(1), "other finding");
    if undo.action == MarkAction::UndoPart {
        notice(format!(
            "the same step marked {others}, where it still stands"
        ));
    } else if arguments.whole_step && last.finding_count() > 1 {
        notice(format!("it is taken back from {others} too"));
    }

    let step = format!("undid \"{}\"", last.describe());
    print_standing(invocation, &campaign, &[finding], &step)
}

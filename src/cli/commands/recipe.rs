//! `offtriage recipe`: a script, or just the commands, that reproduce a finding.

use crate::{
    cli::{
        Answer, Invocation,
        arguments::{CellChoice, Paths, one_finding},
        output::notice,
    },
    report::Recipe,
    view::objects::RecipeObject,
};
use anyhow::Result;

/// The arguments of `offtriage recipe`.
#[derive(clap::Args)]
pub struct RecipeArguments {
    finding: String,

    #[command(flatten)]
    paths: Paths,

    #[command(flatten)]
    choice: CellChoice,

    /// Only the command lines, scrubbed for publishing
    #[arg(long)]
    commands: bool,
}

pub fn run(invocation: &mut Invocation, arguments: RecipeArguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let finding = one_finding(&campaign.triage, &arguments.finding)?;
    let detail = arguments
        .choice
        .load(&mut campaign, &finding, &arguments.finding)?;
    let recipe = Recipe::new(&detail, arguments.choice.cell(&detail)?)?;

    if !arguments.commands
        && let Some(gap) = &recipe.gap
    {
        notice(gap);
    }

    let text = if arguments.commands {
        recipe.commands_to_publish(&detail)?
    } else {
        recipe.script()
    };
    invocation
        .out
        .object_or_text(RecipeObject::new(&recipe), text)?;
    Ok(Answer::Yes)
}

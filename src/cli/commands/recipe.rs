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

#[derive(clap::Args)]
pub struct Arguments {
    finding: String,

    #[command(flatten)]
    paths: Paths,

    #[command(flatten)]
    choice: CellChoice,

    /// Only the command lines, as one would publish them
    #[arg(long)]
    commands: bool,
}

pub fn run(invocation: &mut Invocation, arguments: Arguments) -> Result<Answer> {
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

    let out = &mut invocation.out;
    if out.is_json() {
        out.object(RecipeObject::new(&recipe))?;
    } else if arguments.commands {
        out.text(recipe.commands())?;
    } else {
        out.text(recipe.script())?;
    }
    Ok(Answer::Yes)
}

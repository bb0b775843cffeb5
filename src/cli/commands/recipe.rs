//! `offtriage recipe`: a script, or just the commands, that reproduce a finding.

use crate::{
    cli::{
        Answer, Invocation,
        arguments::{CellChoice, Paths, one_finding},
        output::notice,
    },
    report::{Recipe, Scrubbing},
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

    /// Leave secrets and a withheld program in
    #[arg(long)]
    no_scrub: bool,
}

pub fn run(invocation: &mut Invocation, arguments: RecipeArguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let finding = one_finding(&campaign.triage, &arguments.finding)?;
    let detail = arguments
        .choice
        .load(&mut campaign, &finding, &arguments.finding)?;

    let scrubbing = if arguments.no_scrub {
        Scrubbing::Off
    } else if arguments.commands {
        Scrubbing::On
    } else {
        Scrubbing::KeepingNames
    };
    let recipe = Recipe::hand_over(&detail, arguments.choice.cell(&detail)?, scrubbing)?;

    let mut text = &recipe.commands;
    if !arguments.commands {
        text = &recipe.script;
        if let Some(gap) = &recipe.gap {
            notice(gap);
        }
        if recipe.lacks_secrets {
            notice("placeholders stand for its secrets: --no-scrub leaves those in");
        }
    }
    invocation
        .out
        .object_or_text(RecipeObject::new(&recipe), text)?;
    Ok(Answer::Yes)
}

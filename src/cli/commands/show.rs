//! `offtriage show`: all about one finding.

use crate::{
    cli::{
        Answer, Invocation,
        arguments::{Paths, one_finding, program_named},
    },
    findings::Focus,
    view::{self, Extent, objects::DetailObject},
};
use anyhow::Result;

/// The arguments of `offtriage show`.
#[derive(clap::Args)]
pub struct ShowArguments {
    finding: String,

    #[command(flatten)]
    paths: Paths,

    /// Narrow the matrix to one program
    #[arg(long, value_name = "NAME")]
    program: Option<String>,

    /// Narrow the matrix to one variant
    #[arg(long)]
    variant: Option<String>,

    /// Add the program and the whole output of its runs
    #[arg(long)]
    full: bool,
}

pub fn run(invocation: &mut Invocation, arguments: ShowArguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;
    let finding = one_finding(&campaign.triage, &arguments.finding)?;
    let focus = Focus {
        program: program_named(&campaign.triage, &finding, arguments.program.as_deref())?,
        variant: arguments.variant,
    };
    let detail = campaign.detail(&finding, &focus);

    let out = &mut invocation.out;
    if out.is_json() {
        out.object(DetailObject::new(&campaign.triage, &detail))?;
    } else {
        let programs = campaign.triage.program_names(&finding);
        let extent = if arguments.full {
            Extent::Full
        } else {
            Extent::Brief
        };
        out.text(view::finding(&detail, &programs, extent))?;
    }
    Ok(Answer::Yes)
}

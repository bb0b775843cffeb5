//! `offtriage reduce`: makes a finding's program as small as it can be while it still fails.

use crate::{
    cli::{
        Answer,
        arguments::{CellChoice, Paths, one_finding},
        invocation::Invocation,
        jobs::Consent,
        output::{ProgressLine, notice},
    },
    exec::StopSignal,
    reduce::{self, ReduceOptions, ReduceRequest},
    report::{self, Choice, Draft, Scrubbing, Subject},
    text, view,
};
use anyhow::{Result, ensure};
use itertools::Itertools;
use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

/// The arguments of `offtriage reduce`.
#[derive(clap::Args)]
pub struct ReduceArguments {
    finding: String,

    #[command(flatten)]
    paths: Paths,

    #[command(flatten)]
    choice: CellChoice,

    /// Also write the reduced files and a repro.sh into this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    /// Stop after this long, with the smallest program so far
    #[arg(long, default_value_t = ReduceOptions::USUAL_MINUTES, value_parser = clap::value_parser!(u64).range(..1_000_000))]
    minutes: u64,

    /// How many candidates to try at once [default: half the processors, from 2 to 8]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// For a flaky failure: give each candidate this many runs in which to fail
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroUsize,

    /// For a wrong answer: a shell line that builds and runs the program, and succeeds while it is right
    #[arg(long, value_name = "COMMAND")]
    reference: Option<String>,

    /// A script that must succeed too. It runs in a folder with the candidate's files
    #[arg(long, value_name = "SCRIPT")]
    test: Option<PathBuf>,

    #[command(flatten)]
    consent: Consent,
}

pub fn run(invocation: &mut Invocation, arguments: ReduceArguments) -> Result<Answer> {
    if let Some(folder) = &arguments.output {
        let is_free = folder
            .read_dir()
            .map_or(!folder.exists(), |mut entries| entries.next().is_none());
        ensure!(
            is_free,
            "{} is there already; choose a new or an empty folder",
            folder.display()
        );
    }

    let mut campaign = invocation.open(&arguments.paths)?;
    let finding = one_finding(&campaign.triage, &arguments.finding)?;
    let detail = arguments
        .choice
        .load(&mut campaign, &finding, &arguments.finding)?;
    let options = ReduceOptions {
        budget: Duration::from_mins(arguments.minutes),
        workers: arguments.jobs.map(usize::from),
        repeat: arguments.repeat.into(),
        reference: arguments.reference,
        test: arguments.test,
    };
    let request = ReduceRequest::new(&detail, arguments.choice.cell(&detail)?, options)?;
    request.ensure_confinement()?;
    arguments
        .consent
        .approve(&request.jobs(), &campaign.context)?;

    let mut display = ProgressLine::default();
    let reduction = reduce::reduce(&request, &StopSignal::on_interrupt()?, &mut |progress| {
        display.show(&view::reduction_status(progress))
    })?;
    drop(display);

    if let Some(folder) = &arguments.output {
        // The campaign is read again, with the new rows.
        let mut campaign = invocation.open(&arguments.paths)?;
        let finding = one_finding(&campaign.triage, &finding.id)?;
        let choice = Choice {
            program: Some(reduction.program.clone()),
            ..Choice::default()
        };
        let subject = Subject::choose(&choice, |focus| Ok(campaign.detail(&finding, focus)))?;
        report::write_reproducer(&Draft::new(subject, None, Scrubbing::OnlySecrets)?, folder)?;
    }

    let object = view::objects::ReductionObject::new(&finding.id, &reduction);
    let out = &mut invocation.out;
    out.object_or_text(object, view::reduction(&reduction))?;
    if !out.is_json() {
        let paths = arguments.paths.paths.iter();
        let paths = paths.map(|path| text::quote_path(path)).join(" ");
        let next = if reduction.is_complete {
            "report"
        } else {
            "reduce"
        };
        notice(format!("next: offtriage {next} {} {paths}", finding.id));
    }
    Ok(Answer::Yes)
}

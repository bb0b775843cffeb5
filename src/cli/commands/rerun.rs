//! `offtriage rerun`: runs findings again, as they were or as an experiment.

use crate::{
    cli::{
        Answer, Invocation,
        arguments::{CellChoice, Paths, several_findings, word},
        jobs::JobOptions,
    },
    rerun::{self, Experiment, RerunKind},
    source::LARGEST_SOURCE,
    view::objects::RerunObject,
    watch,
};
use anyhow::{Context, Result};
use std::{io::Write, path::PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    finding: String,

    #[command(flatten)]
    paths: Paths,

    #[command(flatten)]
    choice: CellChoice,

    /// Every cell of the toolchain's row
    #[arg(long, group = "what")]
    row: bool,

    /// Every failing cell
    #[arg(long, group = "what")]
    failing: bool,

    /// The reduced program, in every cell
    #[arg(long, group = "what")]
    reduced: bool,

    /// As it was, repeated, in another folder and on another node
    #[arg(long, group = "what")]
    confirm: bool,

    /// A variation, which never counts in the matrix
    #[arg(long, group = "what", value_parser = word::<Experiment>(), ignore_case = true)]
    experiment: Option<Experiment>,

    /// An experiment with this edited copy of the program
    #[arg(long, group = "what", value_name = "FILE")]
    edited: Option<PathBuf>,

    #[command(flatten)]
    job_options: JobOptions,
}

pub fn run(invocation: &mut Invocation, arguments: Arguments) -> Result<Answer> {
    let mut campaign = invocation.open(&arguments.paths)?;

    let mut jobs = Vec::new();
    for finding in several_findings(&campaign.triage, &arguments.finding)? {
        // A program's name would narrow the finding to the original.
        let handle = if arguments.reduced {
            &finding.id
        } else {
            &arguments.finding
        };
        let detail = arguments.choice.load(&mut campaign, &finding, handle)?;
        let cell = arguments.choice.cell(&detail)?;
        jobs.extend(rerun::plan(&detail, cell, arguments.kind()?)?);
    }
    arguments.job_options.approve(&jobs, &campaign.context)?;

    let out = &mut invocation.out;
    arguments
        .job_options
        .execute(jobs, &campaign.context, |finished| {
            let series = finished.series.as_ref();
            out.item(RerunObject::new(finished.job, finished.result, series))?;
            if !out.is_json()
                && let Some(series) = series
            {
                out.line(&series.sentence)?;
            }
            Ok(out.flush()?)
        })?;
    Ok(Answer::Yes)
}

impl Arguments {
    fn kind(&self) -> Result<RerunKind> {
        let kind = if let Some(experiment) = self.experiment {
            RerunKind::Experiment(experiment)
        } else if let Some(file) = &self.edited {
            let source = watch::read_whole(file, LARGEST_SOURCE);
            RerunKind::Edited(source.with_context(|| file.display().to_string())?)
        } else if self.confirm {
            RerunKind::Confirm
        } else if self.reduced {
            RerunKind::Reduced
        } else if self.row {
            RerunKind::Row
        } else if self.failing {
            RerunKind::Failing
        } else {
            RerunKind::Cell
        };
        Ok(kind)
    }
}
